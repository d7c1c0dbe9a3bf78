"""Which of a host's cards an image gets, and the device masks that hide the others from it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from gpubox.backends import GPU_BACKENDS, Running
from gpubox.host import Card
from gpubox.host.model import Gpu
from gpubox.model.target import Pairs, Target

AnyCard = TypeVar("AnyCard", Card, Gpu)

# The variables by which a scheduler gives a job its GPUs.
MASKS = [name for backend in GPU_BACKENDS.values() for name in (*backend.user_masks, *dict(backend.mask_order))]
AS_THEY_ARE: Pairs = ()


def served_cards(backend: Running, archs: Sequence[str], cards: Iterable[AnyCard]) -> dict[Pairs, list[AnyCard]]:
    """The cards that an image for `archs` runs on, grouped by the variables that they need."""
    groups: dict[Pairs, list[AnyCard]] = {}
    for card in cards:
        if card.arch and (settings := backend.settings_for(archs, card.arch)) is not None:
            groups.setdefault(settings, []).append(card)
    return groups


def own_masks(backend: Running | None) -> dict[str, str]:
    """The device masks that the user or a scheduler has set. They take the place of gpubox's."""
    return {name: os.environ[name] for name in (backend.user_masks if backend else ()) if name in os.environ}


def with_own_mask(env: Mapping[str, str], target: Target) -> dict[str, str]:
    backend = GPU_BACKENDS.get(target.backend)
    own = own_masks(backend)
    ours = backend.mask([]) if backend and own else {}
    return {name: value for name, value in env.items() if name not in ours} | own
