"""The torch that stored locks hold a target at, when the data has come to offer a newer one."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol

from packaging.version import Version

from gpubox.locks import store
from gpubox.locks.store import Lock, Locks
from gpubox.matrix.offer import Offer
from gpubox.model import facts


class Shelf(Protocol):
    """The part of a Matrix that is needed here."""

    @property
    def offers(self) -> dict[str, Offer]: ...

    @property
    def locks(self) -> Locks: ...

    @property
    def keeps_torch(self) -> bool: ...


def kept_offer(matrix: Shelf, offer: Offer, arch_name: str | None, python: str) -> Offer:
    """The offer with the torch of its stored lock. The user's locks count before gpubox's, and the newest first."""
    backend, stack = offer.backend, offer.stack
    usual = next((build.torch for build in backend.torch_builds(stack) if python in build.pythons), None)
    if not usual or stack.torch or not matrix.keeps_torch:
        return offer
    known = [build.torch for build in backend.known_torch(stack) if python in build.pythons]
    for folder in matrix.locks.folders:
        for torch in dict.fromkeys([usual, *known]):
            path = folder / f"{store.runtime_name(stack.origin, torch, python)}.yaml"
            if not path.is_file():
                continue
            if torch == usual:
                return offer
            kept = replace(stack, torch=torch)
            has_cards = set(offer.target(arch_name, python).archs) <= set(backend.archs(kept))
            if has_cards and _is_the_stacks(offer, path, torch, usual, python):
                return replace(offer, stack=kept)
    return offer


def _is_the_stacks(offer: Offer, path: Path, torch: str, usual: str, python: str) -> bool:
    """A lock of another torch may also be there for a recipe, or for another stack that starts from the same one."""
    if made_for := store.read(path, Lock).made_for:
        return made_for == offer.stack.name
    # The first release's locks do not say who asked. Only a torch that may once have been the default holds.
    first, origin = facts.torch().first_defaults, offer.stack.origin
    return Version(first.get(f"{origin}-py{python}") or first.get(origin, "0")) <= Version(torch) < Version(usual)


def is_set_by_another(matrix: Shelf, offer: Offer, torch: str) -> bool:
    """Whether a stack with the same origin sets `torch:` to that release. Their locks have the same names."""
    others = (one for one in matrix.offers.values() if one.stack.origin == offer.stack.origin and one.stack.torch)
    return any(
        build.torch == torch
        for one in others
        if one.stack.name != offer.stack.name
        for build in one.backend.torch_builds(one.stack)
    )
