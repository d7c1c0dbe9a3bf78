"""What a target needs from the network before its context is whole: locks, and its recipes' git sources."""

import shutil
from collections.abc import Callable
from pathlib import Path

from gpubox import console, locks, solve
from gpubox.locks import Locks
from gpubox.network import Network
from gpubox.recipes import context, git, lock, resolver
from gpubox.target import Target


def is_locked(target: Target, known: Locks) -> bool:
    return all(map(known.find, locks.environments(target))) and bool(not target.recipes or lock.find(target, known))


def ensure_locked(target: Target, known: Locks, net: Network, announce: Callable[[str], None]) -> None:
    for environment in locks.environments(target):
        if not known.find(environment):
            announce(f"locking {environment.name}")
            console.note(f"  wrote {known.save(solve.solve(environment, net, target.index))}")
    if target.recipes and not lock.find(target, known):
        announce(f"locking {(name := lock.name(target))}")
        earlier = next(known.stored(name, lock.RecipeLock), None)
        console.note(f"  wrote {known.write(name, resolver.resolve(target, known, net, earlier))}")


def add_checkouts(target: Target, known: Locks, folder: Path) -> None:
    """Git sources are fetched on the host, so that no credential reaches the engine."""
    sources = lock.pinned_sources(target, lock.find(target, known)) if target.recipes else []
    for number, source in enumerate(sources, 1):
        if source.git:
            shutil.copyfile(git.archive(source, str(source.ref)), folder / context.source_folder(number) / "tree.tar")
