"""What a target needs from the network before its context is whole: locks, and its recipes' git sources."""

from collections.abc import Callable
from pathlib import Path

from gpubox import console, locks, solve
from gpubox.locks import Locks
from gpubox.network import Network
from gpubox.target import Target


def is_locked(target: Target, known: Locks) -> bool:
    return all(map(known.find, locks.environments(target)))


def ensure_locked(target: Target, known: Locks, net: Network, announce: Callable[[str], None]) -> None:
    for environment in locks.environments(target):
        if not known.find(environment):
            announce(f"locking {environment.name}")
            console.note(f"  wrote {known.save(solve.solve(environment, net, target.index))}")


def add_checkouts(target: Target, known: Locks, context: Path) -> None:
    """Git sources are fetched on the host, so that no credential reaches the engine."""
