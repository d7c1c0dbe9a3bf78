"""What a target needs from the network before its context is whole: locks, and its recipes' git sources."""

from collections.abc import Callable

from gpubox.locks import recipe_lock, resolver, solve, store
from gpubox.locks.store import Locks
from gpubox.model.target import Target
from gpubox.util import console
from gpubox.util.network import Network


def is_locked(target: Target, known: Locks) -> bool:
    return all(map(known.find, store.environments(target))) and bool(
        not target.recipes or recipe_lock.find(target, known)
    )


def ensure_locked(target: Target, known: Locks, net: Network, announce: Callable[[str], None]) -> None:
    for environment in store.environments(target):
        if not known.find(environment):
            announce(f"locking {environment.name}")
            console.note(f"  wrote {known.save(solve.solve(environment, net, target.index))}")
    if target.recipes and not recipe_lock.find(target, known):
        announce(f"locking {(name := recipe_lock.name(target))}")
        earlier = next(known.stored(name, recipe_lock.RecipeLock), None)
        console.note(f"  wrote {known.write(name, resolver.resolve(target, known, net, earlier))}")
