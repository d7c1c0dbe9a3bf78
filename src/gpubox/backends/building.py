"""What the matrix and the renderer ask of a backend: which targets it can build, and how."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpubox.model import facts, llama
from gpubox.model.facts import Releases, TorchBuild
from gpubox.model.target import PYTHONS, Alias, Base, Parts, Stack, Target, target_name


@dataclass(frozen=True, kw_only=True)
class Steps:
    """A backend's part of the Dockerfile. Each tuple is one place in it, and names files of render/templates/steps."""

    # Build arguments, before the first stage.
    arguments: tuple[str, ...] = ()
    # The stage `builder`, for a backend whose compiler does not come from conda-forge.
    builder: tuple[str, ...] = ()
    after_compile: tuple[str, ...] = ()
    # More stages, which the image takes files from.
    stages: tuple[str, ...] = ()
    # The image's own steps, in this order. Python is installed after `system`, and llama.cpp after `per_card`.
    system: tuple[str, ...] = ()
    runtime: tuple[str, ...] = ()
    per_card: tuple[str, ...] = ()
    after_llama: tuple[str, ...] = ()
    # These follow also in an image with no llama.cpp.
    last: tuple[str, ...] = ()
    # These put the GPU compiler into the image, for a recipe that asks for it.
    compilers: tuple[str, ...] = ()
    # These add to the stage `runtime` what the sources of recipes need of `per_card`, for no card in particular.
    for_sources: tuple[str, ...] = ()

    @property
    def compiler_stage(self) -> str:
        return "builder" if self.builder else "installer"


class Building(ABC):
    name: str
    # Many packages on PyPI pull in gigabytes of `nvidia-*` wheels. A backend that has no use for them refuses them.
    takes_nvidia_wheels = False

    @abstractmethod
    def stacks(self) -> list[str]:
        """The names of the built-in stacks, oldest first."""

    @abstractmethod
    def settings(self, stack: Stack) -> set[str]:
        """Which of the matrix's keys `torch`, `gcc`, `index`, `builder_image`, `runtime` and `slim` apply here."""

    @abstractmethod
    def parts(self, stack: Stack, archs: tuple[str, ...], python: str) -> Parts:
        """The packages, toolchain and flags. The caller has checked that the stack allows these arguments."""

    def steps(self, target: Target) -> Steps:
        return Steps()

    def needs_builder(self, target: Target) -> bool:
        """Whether the Dockerfile has a use for the stage `builder`, whose image may be several GB."""
        return target.needs_toolchain or target.has_compilers or target.parts.shared_runtime == "system"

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
        """The torch builds that the stack accepts. A target gets the first that has its Python."""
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
