"""The locks that a target needs, and making those that it lacks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gpubox.backends import BACKENDS
from gpubox.locks import recipe_lock, resolver, solve, store
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import Lock, Locks
from gpubox.model.target import Environment, Target
from gpubox.util import console
from gpubox.util.network import Network


@dataclass(frozen=True)
class NeededLock:
    name: str
    # None for the lock of the target's recipes.
    environment: Environment | None
    # Whether a stored lock still matches what the target asks for.
    holds: bool
    # What a new lock would replace.
    earlier: Lock | RecipeLock | None

    def solve(self, target: Target, known: Locks, net: Network, afresh: bool = False) -> Lock | RecipeLock:
        if self.environment:
            lock = solve.solve(self.environment, net, target.index)
            if self.environment != target.parts.runtime:
                return lock
            # Whom an earlier lock held at this torch, the new one holds too.
            earlier = next(known.stored(self.name, Lock), None)
            return lock.model_copy(update={"made_for": earlier.made_for if earlier else _asker(target)})
        kept = self.earlier if isinstance(self.earlier, RecipeLock) and not afresh else None
        return resolver.resolve(target, known, net, kept)


def _asker(target: Target) -> str:
    """Who asked for the target's torch. It is empty for a built-in stack's default."""
    backend, name = BACKENDS[target.backend], target.parts.runtime.name
    for origin in backend.stacks():
        if name == store.runtime_name(origin, str(target.parts.torch), target.python):
            builds = backend.torch_builds(backend.default_stack(origin))
            if next((one.torch for one in builds if target.python in one.pythons), None) != target.parts.torch:
                return target.name if target.recipes else target.stack
    return ""


def needed_locks(target: Target, known: Locks) -> Iterator[NeededLock]:
    """One at a time, because whether the recipes' lock holds depends on the stack's, which may just have been made."""
    for environment in store.environments(target):
        found = known.find(environment)
        yield NeededLock(environment.name, environment, bool(found), found)
    if target.recipes:
        name, holds = recipe_lock.name(target), bool(recipe_lock.find(target, known))
        yield NeededLock(name, None, holds, next(known.stored(name, RecipeLock), None))


def is_locked(target: Target, known: Locks) -> bool:
    return all(needed.holds for needed in needed_locks(target, known))


def ensure_locked(target: Target, known: Locks, net: Network, announce: Callable[[str], None]) -> None:
    for needed in needed_locks(target, known):
        if not needed.holds:
            announce(f"locking {needed.name}")
            console.note(f"  wrote {known.write(needed.name, needed.solve(target, known, net))}")
