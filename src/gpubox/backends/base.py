"""What a backend module provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from gpubox import llama
from gpubox.facts import TorchBuild
from gpubox.host import Card
from gpubox.target import Parts, Stack, Target, target_name


class Backend(ABC):
    name: str

    @abstractmethod
    def stacks(self) -> list[str]:
        """The names of the built-in stacks, oldest first."""

    @abstractmethod
    def known_torch(self, stack: Stack) -> Sequence[TorchBuild]:
        """Every build of torch that the stack could take, the preferred first."""

    @abstractmethod
    def why_not(self, stack: Stack, arch: str) -> str | None:
        """Why the stack cannot be built for an architecture, if it cannot."""

    @abstractmethod
    def parts(self, stack: Stack, archs: tuple[str, ...], python: str) -> Parts:
        """For a stack with no faults, and architectures and a Python that it can have."""

    def archs(self, stack: Stack) -> list[str]:
        return []

    def torch_builds(self, stack: Stack) -> Sequence[TorchBuild]:
        """Those that the stack does take. A target gets the first that has its Python."""
        return [build for build in self.known_torch(stack) if not stack.torch or build.is_release(stack.torch)]

    def faults(self, stack: Stack) -> dict[str, str]:
        """What makes the whole stack impossible, by the key of the matrix that is at fault."""
        found = {}
        if not self.torch_builds(stack):
            known = ", ".join(dict.fromkeys(build.torch for build in self.known_torch(stack)))
            found["torch"] = f"no build of torch {stack.torch} is known for {stack.origin}; it has {known}"
        if reason := llama.why_not(stack.llama_cpp):
            found["llama_cpp"] = reason
        return found

    def pythons(self, stack: Stack) -> list[str]:
        return sorted({python for build in self.torch_builds(stack) for python in build.pythons})

    def why_not_python(self, stack: Stack, python: str) -> str | None:
        pythons = self.pythons(stack)
        return None if python in pythons else f"its torch is offered for Python {', '.join(pythons)}, not {python}"

    def target(self, stack: Stack, arch_name: str | None, archs: tuple[str, ...], python: str) -> Target:
        parts = self.parts(stack, archs, python)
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
        )


class GpuBackend(Backend):
    vendor: str
    pci_vendor: str
    # The variable that selects among the vendor's cards.
    device_mask: str
    # The attribute of `torch.version` that names the toolkit.
    torch_version_key: str
    # Regular expressions for the libraries, and their symbols, that the host's driver brings.
    driver_libraries: str
    driver_symbols: str
    distrobox_settings: tuple[str, ...]
    # What to try when the engine refuses the run flags.
    passing_remedy: str

    @abstractmethod
    def parse_arch(self, text: str) -> str | None:
        """The canonical name, or None if `text` does not look like one of this vendor's."""

    @abstractmethod
    def code_runs_on(self, code: str, card: str) -> bool:
        """Whether machine code for one architecture runs on a card of another."""

    @abstractmethod
    def serves(self, built_for: str, card: str) -> bool:
        """The same for a whole image, which can be stricter."""

    @abstractmethod
    def cards(self) -> Sequence[Card]:
        """The vendor's cards, as its driver names them. Raises MissingError if it does not answer."""

    @abstractmethod
    def run_flags(self, engine: str, keep_groups: bool) -> list[str]:
        """The flags of `run` that pass the cards in."""
