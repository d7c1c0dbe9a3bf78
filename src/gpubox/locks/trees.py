"""The user's files and folders, as they go into a build context."""

import os
from collections.abc import Iterator
from pathlib import Path

from gpubox.util.errors import InputError

MAX_BYTES, MAX_FILES = 200_000_000, 20_000
# Folders that hold one of these are a virtual environment, or gpubox's own output, which changes with each build.
MARKS = ("pyvenv.cfg", "config/target.json", "CACHEDIR.TAG")


def read(path: Path, as_name: str) -> dict[str, bytes]:
    """Hidden files stay out, as that is where credentials are kept."""
    found: dict[str, bytes] = {}
    size = 0
    for name, file in ((as_name, path),) if path.is_file() else _below(path, as_name):
        size += file.stat().st_size
        if size > MAX_BYTES or len(found) >= MAX_FILES:
            raise InputError(
                f"{path} is too large for a recipe: the limits are 200 MB and {MAX_FILES:,} files.",
                "Name a smaller folder, and mount data and models when you run the image.",
            )
        found[name] = file.read_bytes()
    if not found:
        raise InputError(f"{path} has no files, apart from hidden ones.", "Remove it from the recipe.")
    return found


def _below(top: Path, as_name: str) -> Iterator[tuple[str, Path]]:
    for place, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not _is_left_out(Path(place, name)))
        for file in (Path(place, name) for name in sorted(names) if not name.startswith(".")):
            if file.is_file():
                yield f"{as_name}/{file.relative_to(top).as_posix()}", file


def _is_left_out(folder: Path) -> bool:
    by_name = folder.name.startswith(".") or folder.name.endswith((".egg-info", "__pycache__"))
    return by_name or folder.match("recipes/locks") or any((folder / mark).exists() for mark in MARKS)
