"""Which files of a user's folder are copied, and which are not. No file is read whole here."""

import os
import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from gpubox.util import outputs

MAX_BYTES, MAX_FILES = 200_000_000, 20_000
# A folder that holds one of these is a virtual environment or a cache.
MARKS = ("pyvenv.cfg", "conda-meta/history", "CACHEDIR.TAG")
# What tools keep in every project. Nobody misses it in an image, so it is left out with no word.
OF_TOOLS = re.compile(
    r"\.(git.*|hg.*|svn|.*ignore|.*cache|venv|tox|nox|gpubox-.*|DS_Store|_.*|idea|vscode|devcontainer.*|editorconfig"
    r"|pre-commit.*|readthedocs.*|python-version|flake8|pylintrc|coverage.*|ipynb_checkpoints|ci|circleci)"
    r"|__pycache__|.*\.egg-info"
)
# git keeps no empty folder, so projects put one of these into a folder that must exist.
KEEPERS = (".gitkeep", ".keep", ".placeholder", ".gitignore")

HIDDEN = "hidden"
EMPTY = "empty; put a .gitkeep in it"
IGNORED = "named in .gitignore"
BROKEN = "a link to nothing, or no plain file"
LOOP = "a link to a folder that holds it"
TOO_LARGE = "a link to more than a recipe can hold"


@dataclass
class Listing:
    """Names are relative to the top folder."""

    files: dict[str, Path] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    size: int = 0
    # Files and folders, so that a maze of linked folders with no file in it ends too.
    entries: int = 0
    # Those that must exist, even if nothing in them is copied.
    kept_folders: list[str] = field(default_factory=list)
    # Each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def fits(self) -> bool:
        return self.size <= MAX_BYTES and len(self.files) <= MAX_FILES and self.entries <= 5 * MAX_FILES

    def add_file(self, name: str, path: Path) -> None:
        self.files[name], self.sizes[name] = path, path.stat().st_size
        self.size += self.sizes[name]


@dataclass(frozen=True)
class _Place:
    name: str
    path: Path
    # The real paths of the folders in which a link was followed to get here.
    came_from: tuple[Path, ...] = ()


def list_folder(top: Path, ignored: Container[str] = ()) -> Listing:
    """It stops as soon as the listing does not fit. `ignored` has names, with a / after a folder's."""
    listing = Listing()
    links = _walk(_Place("", top), listing, ignored)
    # Links come last, because one to a data set must not crowd out the project's own files.
    for link in links:
        if not listing.fits:
            break
        if any(folder.is_relative_to(link.path.resolve()) for folder in link.came_from):
            listing.left_out[link.name] = LOOP
            continue
        trial = Listing(size=listing.size, entries=listing.entries)
        further = _walk(link, trial, ignored)
        if trial.fits and len(listing.files) + len(trial.files) <= MAX_FILES:
            listing.files |= trial.files
            listing.sizes |= trial.sizes
            listing.size, listing.entries = trial.size, trial.entries
            listing.kept_folders += trial.kept_folders
            listing.left_out |= trial.left_out
            links += further
        else:
            listing.left_out[link.name] = TOO_LARGE
    return listing


def _walk(start: _Place, listing: Listing, ignored: Container[str]) -> list[_Place]:
    """Adds what is below `start`, and returns the linked folders, which it does not enter."""
    links, folders = [], [start]
    for folder in folders:
        entries = sorted(folder.path.iterdir())
        if folder.name and not entries:
            listing.left_out[folder.name] = EMPTY
        elif folder.name and any(path.name in KEEPERS for path in entries):
            listing.kept_folders.append(folder.name)
        for path in entries:
            listing.entries += 1
            name = f"{folder.name}/{path.name}".lstrip("/")
            if _is_nobodys_input(path):
                continue
            if reason := _reason_to_leave_out(path, name, ignored):
                listing.left_out[name] = reason
            elif path.is_file():
                listing.add_file(name, path)
            elif path.is_symlink():
                links.append(_Place(name, path, (*folder.came_from, folder.path.resolve())))
            else:
                folders.append(_Place(name, path, folder.came_from))
            if not listing.fits:
                return []
    return links


def _is_nobodys_input(path: Path) -> bool:
    if OF_TOOLS.fullmatch(path.name) or path.name in KEEPERS:
        return True
    if path.name.startswith(".") or not os.access(path, os.R_OK):
        return False
    if path.is_dir():
        return outputs.is_own_folder(path) or any((path / mark).exists() for mark in MARKS)
    return outputs.is_own_file(path)


def _reason_to_leave_out(path: Path, name: str, ignored: Container[str]) -> str | None:
    # Hidden files are where credentials are kept.
    if path.name.startswith("."):
        return HIDDEN
    if name in ignored or f"{name}/" in ignored:
        return IGNORED
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
        return BROKEN
    return "not readable" if path.is_dir() and not os.access(path, os.R_OK | os.X_OK) else None
