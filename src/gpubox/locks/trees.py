"""The user's files and folders, as they go into a build context."""

import codecs
import gc
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from gpubox.locks import ignored
from gpubox.locks.listing import IGNORED, MARKS, MAX_BYTES, MAX_FILES, Listing, list_folder
from gpubox.model.recipe import Recipe, Source
from gpubox.util import console, outputs
from gpubox.util.errors import InputError

__all__ = ["MARKS", "MAX_BYTES", "MAX_FILES", "check_total", "read", "read_source", "source_paths"]

# A target's files are held in memory together.
MAX_TOTAL_BYTES = 1_000_000_000
MOUNT = "mount data and models when you run the image"
NAMED = 6
# Some data starts with #! too, such as genome annotations, but names no program.
SHEBANG = re.compile(rb"#![ \t]*/")


def read(path: Path, as_name: str) -> dict[str, bytes]:
    """A file or a folder that a recipe names under `files`. What .gitignore names is copied too."""
    return _contents(path, _of_path(path), as_name)


def read_source(source: Source, as_name: str) -> dict[str, bytes]:
    """The folder of a source."""
    return _contents(Path(str(source.folder)), _of_source(source), as_name)


def source_paths(source: Source) -> dict[str, Path]:
    """The files that `read_source` reads, by their names below the folder."""
    return _of_source(source).files


def check_total(recipes: Iterable[Recipe]) -> None:
    """Refuses by size, before any file is read."""
    sizes: Counter[str] = Counter()
    for recipe in recipes:
        for name in (*dict(recipe.files).values(), *(name for check in recipe.checks for name in check.files)):
            sizes[name] += _of_path(Path(name)).size
        for source in recipe.sources:
            if source.folder:
                sizes[source.folder] += _of_source(source).size
    if sizes.total() > MAX_TOTAL_BYTES:
        raise InputError(
            f"The files of the recipes come to {console.gigabytes(sizes.total())}, and the limit for a target is 1 GB. "
            f"The largest are {_largest(sizes)}.",
            f"Name fewer, and {MOUNT}.",
        )


def _of_path(path: Path) -> Listing:
    if not path.is_file():
        return _checked(path, list_folder(path))
    listing = Listing()
    listing.add_file("", path)
    return _checked(path, listing)


def _of_source(source: Source) -> Listing:
    folder = Path(str(source.folder))
    listing = _of_project(folder, is_application=bool(source.to))
    # A recipe may hold a token, and setuptools would take a recipes/ for a second package.
    listing.files = {name: path for name, path in listing.files.items() if not outputs.is_matrix_or_recipe(path)}
    return _checked(folder, listing)


def _of_project(folder: Path, is_application: bool) -> Listing:
    """A wheel's build may need a file that git ignores, so such a project loses those only if it is too large."""
    if not is_application and (whole := list_folder(folder)).fits:
        return whole
    if (names := ignored.in_checkout(folder)) is not None:
        return list_folder(folder, names)
    # Projects commit files that their own patterns match, and here nothing tells which.
    if not (listing := list_folder(folder)).fits:
        listing = list_folder(folder, ignored.by_patterns(folder))
        gone = [name for name, reason in listing.left_out.items() if reason == IGNORED and (folder / name).is_dir()]
        listing.kept_folders += [name for name in gone if list_folder(folder / name).files]
    return listing


def _checked(path: Path, listing: Listing) -> Listing:
    if not listing.fits:
        by_top: Counter[str] = Counter()
        for name, size in listing.sizes.items():
            by_top[name.partition("/")[0]] += size
        cause = f" It has {_largest(by_top)}, or more." if path.is_dir() and listing.size > MAX_BYTES else ""
        raise InputError(
            f"{path} is too large for a recipe: the limits are 200 MB and {MAX_FILES:,} files.{cause}",
            f"Name a smaller folder, and {MOUNT}. A source leaves out what its .gitignore names.",
        )
    if not (listing.files or listing.kept_folders):
        reasons = f" Not copied: {_reasons(listing)}." if listing.left_out else ""
        raise InputError(f"{path} has no files, apart from hidden ones.{reasons}", "Remove it from the recipe.")
    return listing


def _largest(sizes: Counter[str]) -> str:
    return ", ".join(f"{name} ({size / 1e6:,.0f} MB)" for name, size in sizes.most_common(3) if size >= 1e6)


def _contents(top: Path, listing: Listing, as_name: str) -> dict[str, bytes]:
    places = {f"{as_name}/{name}" if name else as_name: path for name, path in listing.files.items()}
    filled = {parent.as_posix() for name in listing.files for parent in Path(name).parents}
    keepers = {f"{as_name}/{name}/.gitkeep": b"" for name in listing.kept_folders if name not in filled}
    for name in (*places, *keepers):
        try:
            os.fsencode(name).decode()
        except UnicodeError:
            shown = os.fsencode(top / name.removeprefix(as_name).lstrip("/")).decode(errors="backslashreplace")
            raise InputError(
                f"The name of {shown} is not UTF-8, so not every engine can copy it.",
                "Rename it. `convmv -f latin1 -t utf8 -r --notest FOLDER` renames all such files in a folder.",
            ) from None
    if listing.left_out:
        _say_once(f"Not copied from {top}: {_reasons(listing)}. To copy such a file, name it under `files`.")
    if listing.size > MAX_BYTES // 10:
        # The files of the target before may still be in memory, held by a cycle among a template's macros.
        gc.collect()
    return {name: _runnable(path.read_bytes(), path.suffix) for name, path in places.items()} | keepers


def _reasons(listing: Listing) -> str:
    names: dict[str, list[str]] = {}
    for name, reason in listing.left_out.items():
        names.setdefault(reason, []).append(name)
    return "; ".join(
        ", ".join(found[:NAMED]) + (f" and {len(found) - NAMED} more" if found[NAMED:] else "") + f" ({reason})"
        for reason, found in names.items()
    )


@cache
def _say_once(text: str) -> None:
    """One command renders a target several times."""
    console.note(text, "yellow")


def _runnable(content: bytes, suffix: str) -> bytes:
    """A script as Windows saves it becomes one that Linux can run. Any other file stays as it is."""
    text = content
    if content.startswith(("\ufeff#!".encode("utf-16-le"), "\ufeff#!".encode("utf-16-be"))):
        with suppress(UnicodeError):
            text = content.decode("utf-16").encode()
    text = text.removeprefix(codecs.BOM_UTF8)
    # An installer may carry an archive after its last line.
    if not (SHEBANG.match(text) or suffix in (".sh", ".bash")) or b"\0" in text:
        return content
    # Where the first line ends well, a CR in a here-document may be meant, as in an HTTP request.
    may_be_meant = b"<<" in text and not text.partition(b"\n")[0].endswith(b"\r")
    return text if may_be_meant else text.replace(b"\r\n", b"\n")
