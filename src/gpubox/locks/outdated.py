"""What is wrong with a lock that still matches its recipes, because an earlier gpubox knew less."""

from collections.abc import Iterator
from contextlib import suppress

from gpubox.locks import archives, bound, gathering, requirements
from gpubox.locks.gathering import STACKS_OWN
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import Lock, Locks
from gpubox.model.builds import builds
from gpubox.model.target import Target
from gpubox.util import paths
from gpubox.util.errors import InputError

NAMED = 5


def notice(target: Target, lock: RecipeLock, known: Locks) -> str | None:
    faults = list(_wrong_builds(target, lock))
    if lock.version == 1:
        faults += [
            f"the address of {line.split()[0]} with its query, which may be a token"
            for line in lock.pip
            if archives.carried_url(line)
        ]
        # A fault in a folder's files is reported when it is locked again.
        with suppress(InputError):
            faults += _not_followed(target, lock, known.find(target.parts.runtime))
    if not faults:
        return None
    more = f"; and {len(faults) - NAMED} more" if faults[NAMED:] else ""
    return (
        f"Its lock holds {'; '.join(faults[:NAMED])}{more}. Run `{paths.COMMAND} lock --update --target {target.tag}`."
    )


def _wrong_builds(target: Target, lock: RecipeLock) -> Iterator[str]:
    for line in lock.pip:
        name, exact, version = line.split()[0].partition("==")
        if exact and (why := bound.wrong_build(name, version, target)):
            yield f"a wrong build of {name}, {version}: {why}"


def _not_followed(target: Target, lock: RecipeLock, stack: Lock | None) -> Iterator[str]:
    """Version 1 follows neither a project's lock file nor every file with its requirements."""
    found, versions = gathering.gather(target), lock.versions
    of_stack = {line.split()[0].partition("==")[0] for line in (stack.pip if stack else [])}
    ignored = [
        *STACKS_OWN,
        *of_stack,
        *found.projects,
        *gathering.left_out(target),
        *builds().stack_packages,
        *builds().packages,
    ]
    for line in dict.fromkeys((*found.wants.packages, *found.wants.pins)):
        asked, name = requirements.named(line), requirements.name_of(line)
        if not asked or requirements.is_among(name, ignored) or not requirements.holds(asked.marker, target.python):
            continue
        if name not in versions and line in found.wants.packages and not lock.git and not found.unread:
            yield f"no {name}, which a project requires"
        elif (version := versions.get(name)) and not asked.specifier.contains(version, prereleases=True):
            yield f"{name} {version}, where a project has {asked.specifier}"
