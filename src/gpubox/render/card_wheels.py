"""The lists of packages for a stack whose vendor has wheels for each card."""

from gpubox.locks.store import Locks
from gpubox.model.target import Target


def lists(target: Target, locks: Locks) -> dict[str, str]:
    return {}
