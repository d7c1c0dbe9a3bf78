"""Targets with recipes: the Python that they take, and the nearest target where they do not fit, or not whole."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import Protocol

from gpubox.backends import distance
from gpubox.locks import outdated, recipe_lock, store
from gpubox.matrix import fitting
from gpubox.matrix.cookbook import Cookbook
from gpubox.matrix.kept_torch import Shelf, is_set_by_another, kept_offer
from gpubox.matrix.offer import NamedTarget, Offer
from gpubox.model.findings import printable
from gpubox.model.target import Target
from gpubox.util import console
from gpubox.util.errors import InputError


class Menu(Shelf, Protocol):
    """The part of a Matrix that is needed here."""

    @property
    def cookbook(self) -> Cookbook: ...


def with_python(matrix: Menu, choice: NamedTarget, python: str | None) -> NamedTarget:
    """The target with the Python that was named, or else the first that suits the recipes. Raises InputError."""
    try:
        return _fitted(matrix, choice, python)[0]
    except fitting.Misfit as misfit:
        nearest = next((target.tag for target in _alternatives(matrix, choice)), None)
        remedy = (
            f"The nearest target that works is {nearest}."
            if nearest
            else "No stack in the matrix can have it for that card."
        )
        asked = f" with Python {python}" if python and f"py{python}" not in choice.name else ""
        raise InputError(f"{choice.name} is not possible{asked}: {misfit}.", remedy) from None


def target(matrix: Menu, choice: NamedTarget) -> Target:
    found = _as_locked(matrix, choice)
    found = found if choice.has_llama else found.without_llama()
    for warning in (warning for name in choice.recipes for warning in matrix.cookbook.get(name).warnings):
        _warn_once(warning)
    notices = list(found.notices)
    for part, reason in _lacks(found).items():
        nearest = next((other.tag for other in _alternatives(matrix, choice) if part not in _lacks(other)), None)
        where = f"The nearest target that has it is {nearest}." if nearest else "No target has it for that card."
        notices.append(f"It comes without {part}: {reason}. {where}")
    return replace(found, notices=tuple(notices))


def _as_locked(matrix: Menu, choice: NamedTarget) -> Target:
    """A target moves to the torch that its packages need, unless that would pass over a lock that it already has."""
    recipes = matrix.cookbook.combined(choice.recipes)
    offer = kept_offer(matrix, matrix.offers[choice.stack], choice.arch_name, choice.python)
    plain = fitting.fit(offer, choice.arch_name, choice.python, recipes)
    moved = fitting.with_builds(plain, offer, choice.arch_name, recipes)
    for folder in matrix.locks.folders if matrix.keeps_torch else ():
        possible = [moved, plain, *_with_other_locks(matrix, offer, choice, folder, plain)]
        stored = [one for one in possible if (folder / f"{recipe_lock.name(one)}.yaml").is_file()]
        for one in (one if choice.has_llama else one.without_llama() for one in stored):
            # A fault in a lock or in a project is reported by the task that needs them.
            with suppress(InputError):
                if lock := recipe_lock.find(one, matrix.locks):
                    if notice := outdated.notice(one, lock, matrix.locks):
                        _warn_once(f"{one.tag}: {notice}")
                    return one
        # After an edit to a recipe, the new lock keeps what it can of the old one, and so also its torch.
        if folder == matrix.locks.folder and (kept := next(filterfalse(fitting.lacking_builds, stored), None)):
            return kept
    return moved


def _with_other_locks(matrix: Menu, offer: Offer, choice: NamedTarget, folder: Path, plain: Target) -> list[Target]:
    """The target with each other torch, if the folder may have a lock of its recipes for one."""
    pattern = f"{store.runtime_name(offer.stack.origin, '*', choice.python)}-llama*-{choice.recipes[0]}*.yaml"
    if all(path.name.startswith(plain.parts.runtime.name) for path in folder.glob(pattern)):
        return []
    fits = fitting.every_fit(offer, choice.arch_name, choice.python, matrix.cookbook.combined(choice.recipes))
    return [one for one in fits if not is_set_by_another(matrix, offer, str(one.parts.torch))]


@cache
def _warn_once(warning: str) -> None:
    """It is printed when a target is made, so that every task shows it. Many targets can share one recipe."""
    console.note(printable(warning), "yellow")


def _lacks(target: Target) -> dict[str, str]:
    return dict(pair for recipe in target.recipes for pair in recipe.lacks)


def _fitted(matrix: Menu, choice: NamedTarget, named: str | None) -> tuple[NamedTarget, Target]:
    offer, recipes = matrix.offers[choice.stack], matrix.cookbook.combined(choice.recipes)
    pythons, misfits = fitting.pythons(offer, recipes), []
    if named and named not in (*pythons, *offer.pythons):
        raise fitting.Misfit(offer.backend.why_not_python(offer.stack, named) or f"the matrix has no Python {named}")
    for python in [named] if named else pythons:
        try:
            found = fitting.fit(offer, choice.arch_name, python, recipes)
            return replace(choice, python=python), found if choice.has_llama else found.without_llama()
        except fitting.Misfit as misfit:
            misfits.append(misfit)
    raise misfits[0]


def _alternatives(matrix: Menu, choice: NamedTarget) -> Iterator[Target]:
    """Other targets for the same card, the nearest stack first."""
    origin = matrix.offers[choice.stack].stack.origin
    for offer in sorted(matrix.offers.values(), key=lambda offer: distance(offer.stack.origin, origin)):
        if choice.arch_name in offer.arch_names or offer.has_alias(choice.arch_name):
            with suppress(fitting.Misfit):
                yield _fitted(matrix, replace(choice, stack=offer.stack.name), None)[1]
