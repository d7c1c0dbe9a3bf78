"""What inspect and the suites ask of a backend: whether the libraries in an image will work on a card."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from gpubox.backends.architectures import Architectures
from gpubox.model.target import Pairs


class Judging(Architectures, ABC):
    # The attribute of `torch.version` that names the toolkit.
    torch_version_key: str | None = None
    # Regular expressions for the libraries, and their symbols, that the host's driver brings.
    driver_libraries: str | None = None
    driver_symbols: str | None = None
    # The libraries of which a process may have only one copy, the runtime's own first.
    runtime_libraries: tuple[str, ...] = ()
    # A regular expression for the vendor's libraries whose kernels torch and llama.cpp cannot do without.
    kernel_libraries = "$^"
    # Such libraries that are opened at run time: the name of the opener, and an expression for what it opens.
    opened_libraries: Pairs = ()
    # The starts of the names of libraries that keep most of their kernels in a format of their own.
    opaque_libraries: tuple[str, ...] = ()
    # A regular expression for the NAME=VALUE settings that depend on the host's cards.
    host_variables: str | None = None
    # Whether the vendor's libraries load kernels from data files beside them.
    reads_kernel_data = False

    @abstractmethod
    def is_used_by(self, archs: Sequence[str], needs: Sequence[str]) -> bool:
        """Whether a library with code for those architectures, which links to those others, runs on this backend."""

    def ptx_runs_on(self, ptx: str, card: str) -> bool:
        return False

    def driver_for_ptx(self, version: tuple[int, int]) -> int:
        """The oldest driver that compiles that version of PTX."""
        return 0

    def oldest_driver(self, needs: Sequence[str]) -> int:
        """The oldest driver that runs a library which links to the libraries in `needs`."""
        return 0

    def requires_kernel_data(self, library: str, card: str, by_torch: bool) -> bool:
        """Whether a program fails on a card when that library has no kernel data for it."""
        return False
