"""What the host fetches for a build, so that no credential reaches the engine."""

import shutil
from pathlib import Path

from gpubox.locks import archives, gathering, git, recipe_lock
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import Locks
from gpubox.model.target import Target
from gpubox.render import additions, packages
from gpubox.util import files, network, paths
from gpubox.util.errors import InputError


def add_checkouts(target: Target, known: Locks, folder: Path) -> None:
    """Adds the git sources to a context, and the archives that rendering has left out."""
    if not target.recipes:
        return
    lock = recipe_lock.find(target, known)
    for number, source in enumerate(recipe_lock.pinned_sources(target, lock), 1):
        if source.git:
            shutil.copyfile(git.archive(source, str(source.ref)), folder / additions.source_folder(number) / "tree.tar")
    if not lock:
        return
    for line in lock.pip:
        if archives.carried_url(line) and not (path := folder / packages.CARRIED / archives.cached(line).name).exists():
            shutil.copyfile(_archive(target, lock, line), path)


def _archive(target: Target, lock: RecipeLock, line: str) -> Path:
    """A lock has only the file's name. On another machine, the requirements are read again for its address."""
    path = archives.cached(line)
    if not path.exists():
        with files.scratch() as scratch, network.host_network() as net:
            wants = gathering.gather(target, git.Checkouts(scratch, lock.commits)).wants
            for url in archives.addresses(wants, path.name):
                archives.take(url, net)
    if not path.exists():
        raise InputError(
            f"No requirement of {target.name} gives {path.name} with the hash that the lock has.",
            f"If the file has changed on purpose, run `{paths.COMMAND} lock --update --target {target.tag}`.",
        )
    return path
