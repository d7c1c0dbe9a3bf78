"""What a backend module provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpubox.host import Card, GroupPassing
from gpubox.model import facts, llama
from gpubox.model.facts import Releases, TorchBuild
from gpubox.model.target import PYTHONS, Alias, Base, Pairs, Parts, Stack, Target, target_name


class Backend(ABC):
    name: str

    @abstractmethod
    def stacks(self) -> list[str]:
        """The names of the built-in stacks, oldest first."""

    @abstractmethod
    def settings(self, stack: Stack) -> set[str]:
        """Which of the matrix's keys `torch`, `gcc`, `index`, `builder_image` and `runtime` mean something here."""

    @abstractmethod
    def parts(self, stack: Stack, archs: tuple[str, ...], python: str) -> Parts:
        """For a stack with no faults, and architectures and a Python that it can have."""

    def known_torch(self, stack: Stack) -> Sequence[TorchBuild]:
        """Every build of torch that the stack could take, the preferred first. Empty if it has no torch."""
        return []

    def llama_releases(self, origin: str) -> Releases:
        return Releases()

    def default_stack(self, origin: str) -> Stack:
        newest = self.llama_releases(origin).newest
        return Stack(name=origin, origin=origin, llama_cpp=newest or facts.llama_cpp().default)

    def archs(self, stack: Stack) -> list[str]:
        return []

    def why_not(self, stack: Stack, arch: str) -> str | None:
        """Why the stack cannot be built for an architecture, if it cannot."""
        return f"{stack.origin} takes no architecture"

    def runs_as(self, stack: Stack, card: str) -> tuple[str, Alias] | None:
        """For a card that the stack lacks, the architecture of the stack whose code it can be made to run."""
        return None

    def torch_builds(self, stack: Stack) -> Sequence[TorchBuild]:
        """Those that the stack does take. A target gets the first that has its Python."""
        return [build for build in self.known_torch(stack) if not stack.torch or build.is_release(stack.torch)]

    def faults(self, stack: Stack) -> dict[str, str]:
        """What makes the whole stack impossible, by the key of the matrix that is at fault."""
        found = {}
        if self.known_torch(stack) and not self.torch_builds(stack):
            known = ", ".join(dict.fromkeys(build.torch for build in self.known_torch(stack)))
            found["torch"] = f"no build of torch {stack.torch} is known for {stack.origin}; it has {known}"
        releases, asked = self.llama_releases(stack.origin), stack.llama_cpp
        oldest = releases.oldest or facts.llama_cpp().oldest
        if not llama.at_least(asked, oldest):
            found["llama_cpp"] = f"llama-cpp-python {asked} is too old; the oldest for {stack.origin} is {oldest}"
        elif releases.newest and not llama.at_least(releases.newest, asked):
            newest = releases.newest
            found["llama_cpp"] = f"llama-cpp-python {asked} is too new; the newest for {stack.origin} is {newest}"
        return found

    def pythons(self, stack: Stack) -> list[str]:
        return sorted({python for build in self.torch_builds(stack) for python in build.pythons} or PYTHONS)

    def why_not_python(self, stack: Stack, python: str) -> str | None:
        pythons, what = self.pythons(stack), "its torch" if self.known_torch(stack) else "it"
        return None if python in pythons else f"{what} is offered for Python {', '.join(pythons)}, not {python}"

    def target(self, stack: Stack, arch_name: str | None, archs: tuple[str, ...], python: str) -> Target:
        parts = self.parts(stack, archs, python)
        if stack.base_image:
            parts = replace(parts, base=Base(image=stack.base_image, suite=None))
        return Target(
            name=target_name(stack.name, arch_name, python),
            stack=stack.name,
            backend=self.name,
            archs=archs,
            python=python,
            llama_cpp=stack.llama_cpp,
            llama_source=llama.source(stack.llama_cpp),
            cmake_args=(*llama.cmake_args(stack.llama_cpp), *parts.cmake_args),
            parts=parts,
            index=stack.index or parts.runtime.extra_index,
        )


@dataclass(frozen=True)
class Drivers:
    """Branches of the host's driver: the oldest that runs a stack, and the one that came with its toolkit."""

    oldest: int = 0
    paired: int = 0


class GpuBackend(Backend):
    vendor: str
    pci_vendors: tuple[str, ...]
    # The variable that selects among the vendor's cards.
    device_mask: str | None = None
    # What makes its indexes those of the driver's own list.
    mask_order: Pairs = ()
    # All such variables, in the order in which they apply.
    user_masks: tuple[str, ...] = ()
    # Variables under which the image's programs see no GPU.
    hiding_gpus: Pairs
    # Whether the image has a driver that runs the GPU's code on the CPU.
    has_software_device = False
    # The attribute of `torch.version` that names the toolkit.
    torch_version_key: str | None = None
    # Regular expressions for the libraries, and their symbols, that the host's driver brings.
    driver_libraries: str | None = None
    driver_symbols: str | None = None
    # The libraries of which a process may have only one copy, the runtime's own first.
    runtime_libraries: tuple[str, ...] = ()
    # A regular expression for the vendor's libraries whose kernels torch and llama.cpp cannot do without.
    kernel_libraries = "$^"
    # More of those, each after the name of the library that opens it at run time.
    opened_libraries: Pairs = ()
    # The starts of the names of libraries that keep most of their kernels in a format of their own.
    opaque_libraries: tuple[str, ...] = ()
    # A regular expression for the NAME=VALUE settings that depend on the host's cards.
    host_variables: str | None = None
    # Which of the templates find-gpu-*.j2 looks for the card at a login.
    login_check: str
    distrobox_settings: tuple[str, ...] = ()
    # What to try when the engine refuses the run flags.
    passing_remedy: str
    # Apptainer's flag for the vendor's cards, and a shell's test that a node has some. None where any vendor will do.
    apptainer_flag: str | None = None
    node_check: str | None = None
    # The words that go before a command in a container that has that flag.
    apptainer_prefix: tuple[str, ...] = ()
    # Lines of Bash that print `id, percent busy, MiB in use` once for each card that the device mask leaves.
    sampler: str | None = None

    def parse_arch(self, text: str) -> str | None:
        """The canonical name, or None if `text` does not look like one of this vendor's."""
        return None

    def parse_card(self, text: str) -> str | None:
        """The same, with any settings of the card that decide which code it takes."""
        return self.parse_arch(text)

    def known_cards(self) -> list[str]:
        return []

    @abstractmethod
    def is_used_by(self, archs: Sequence[str], needs: Sequence[str]) -> bool:
        """Whether a library with code for those architectures, which links to those others, runs on this backend."""

    def code_runs_on(self, code: str, card: str) -> bool:
        """Whether machine code for one architecture, which may be any vendor's, runs on a card of another."""
        return code == card

    def ptx_runs_on(self, ptx: str, card: str) -> bool:
        return False

    def driver_for_ptx(self, version: tuple[int, int]) -> int:
        """The oldest driver that compiles that version of the language."""
        return 0

    def oldest_driver(self, needs: Sequence[str]) -> int:
        """For a library that links to those others."""
        return 0

    def serves(self, built_for: str, card: str) -> bool:
        """The same for a whole image, which can be stricter."""
        return self.code_runs_on(built_for, card)

    def settings_for(self, archs: Sequence[str], card: str) -> Pairs | None:
        """The variables under which an image for those architectures runs on a card. None if it does not."""
        return () if any(self.serves(arch, card) for arch in archs) else None

    def mask(self, indexes: Sequence[str]) -> dict[str, str]:
        return {str(self.device_mask): ",".join(indexes), **dict(self.mask_order)}

    def drivers(self, stack: Stack) -> Drivers:
        return Drivers()

    def has_bf16(self, arch: str) -> bool:
        """In hardware."""
        return False

    @abstractmethod
    def cards(self) -> Sequence[Card]:
        """The vendor's cards, as its driver names them. Raises MissingError if it does not answer."""

    def apptainer_flags(self) -> list[str]:
        """For the cards of this host."""
        return [self.apptainer_flag] if self.apptainer_flag else []

    @abstractmethod
    def run_flags(self, engine: str, groups: GroupPassing) -> list[str]:
        """The flags of `run` that pass the cards in."""
