"""A matrix whose stacks are known to be possible, and the targets that it offers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gpubox.backends import Backend
from gpubox.levels import RequiredLevel
from gpubox.locks import Locks
from gpubox.paths import RECIPES
from gpubox.recipes.cookbook import Cookbook
from gpubox.target import DEFAULT_PYTHON, Stack, Target, target_name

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
class Choice:
    """A target that is named but not yet resolved, which is much cheaper."""

    stack: str
    arch_name: str | None
    python: str
    recipes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return target_name(self.stack, self.arch_name, self.python, self.recipes)


@dataclass(frozen=True, kw_only=True)
class Matrix:
    path: Path
    offers: dict[str, Offer]
    arch_sets: dict[str, tuple[str, ...]]
    groups: dict[str, list[str]]
    registry: str | None
    require: RequiredLevel
    locks: Locks
    cookbook: Cookbook = field(default_factory=lambda: Cookbook(RECIPES))

    @cached_property
    def choices(self) -> dict[str, Choice]:
        """Every listed target by its canonical name. `<stack>-all`, aliases and recipes are taken only by name."""
        return {choice.name: choice for choice in self._choices()}

    def _choices(self) -> Iterator[Choice]:
        for name, offer in self.offers.items():
            for arch_name in offer.arch_names:
                for python in offer.pythons:
                    yield Choice(name, arch_name, python)

    def target(self, choice: Choice) -> Target:
        found = self.target_without_digests(choice)
        return self.locks.with_digests(found) if self.locks.digests else found

    def target_without_digests(self, choice: Choice) -> Target:
        if choice.recipes:
            from gpubox.matrix import recipe_targets

            return recipe_targets.target(self, choice)
        return self.offers[choice.stack].target(choice.arch_name, choice.python)
