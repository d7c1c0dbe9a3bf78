"""What the host fetches for a build, so that no credential reaches the engine."""

import shutil
from pathlib import Path

from gpubox.locks import git, recipe_lock
from gpubox.locks.store import Locks
from gpubox.model.target import Target
from gpubox.render import additions


def add_checkouts(target: Target, known: Locks, folder: Path) -> None:
    sources = recipe_lock.pinned_sources(target, recipe_lock.find(target, known)) if target.recipes else []
    for number, source in enumerate(sources, 1):
        if source.git:
            shutil.copyfile(git.archive(source, str(source.ref)), folder / additions.source_folder(number) / "tree.tar")
