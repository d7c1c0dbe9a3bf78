"""One stack as a matrix offers it, and a target's name taken apart."""

from dataclasses import dataclass, replace

from gpubox.backends import Backend
from gpubox.model.target import DEFAULT_PYTHON, Stack, Target, target_name

ALL_ARCHS = "all"


@dataclass(frozen=True, kw_only=True)
class Offer:
    """One stack, with the architectures and Pythons that the matrix offers it for."""

    stack: Stack
    backend: Backend
    archs: tuple[str, ...]
    arch_sets: dict[str, tuple[str, ...]]
    pythons: tuple[str, ...]
    # The keys that the matrix sets. No recipe moves those.
    pinned: frozenset[str] = frozenset()

    @property
    def arch_names(self) -> list[str | None]:
        return [*self.archs, *self.arch_sets] or [None]

    @property
    def default_python(self) -> str:
        return DEFAULT_PYTHON if DEFAULT_PYTHON in self.pythons else self.pythons[0]

    def archs_of(self, arch_name: str | None) -> tuple[str, ...]:
        if arch_name in (None, ALL_ARCHS):
            return self.archs
        return self.arch_sets.get(arch_name, (arch_name,))

    def has_alias(self, card: str | None) -> bool:
        stand_in = card and self.backend.runs_as(self.stack, card)
        return bool(stand_in and stand_in[0] in self.archs)

    def target(self, arch_name: str | None, python: str) -> Target:
        if arch_name not in self.arch_names and (stand_in := self.backend.runs_as(self.stack, arch_name or "")):
            return replace(self.target(stand_in[0], python), alias=stand_in[1])
        return self.backend.target(self.stack, arch_name, self.archs_of(arch_name), python)


@dataclass(frozen=True)
class NamedTarget:
    """A target that is named but not yet resolved, which is much cheaper."""

    stack: str
    arch_name: str | None
    python: str
    recipes: tuple[str, ...] = ()
    has_llama: bool = True

    @property
    def name(self) -> str:
        return target_name(self.stack, self.arch_name, self.python, self.recipes, self.has_llama)
