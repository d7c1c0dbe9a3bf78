"""Which of a host's cards an image gets, and the device masks that hide the others from it."""

import os
from collections.abc import Mapping

from gpubox.backends import GPU_BACKENDS
from gpubox.model.target import Target

# The variables by which a scheduler gives a job its GPUs.
MASKS = [name for backend in GPU_BACKENDS.values() for name in (*backend.user_masks, *dict(backend.mask_order))]


def with_own_mask(env: Mapping[str, str], target: Target) -> dict[str, str]:
    """A device mask that the user or a scheduler has set takes the place of gpubox's."""
    backend = GPU_BACKENDS.get(target.backend)
    own = {name: os.environ[name] for name in (backend.user_masks if backend else ()) if name in os.environ}
    ours = backend.mask([]) if backend and own else {}
    return {name: value for name, value in env.items() if name not in ours} | own
