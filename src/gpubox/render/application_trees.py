"""An application's source as files of a build context, for scripts/copy_application.py."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from gpubox.locks import trees
from gpubox.model.recipe import Source
from gpubox.util.errors import InputError


def application_files(source: Source, name: str) -> dict[str, bytes]:
    """`name` is its folder in the context."""
    settings: dict[str, object] = {"git": source.git, "ref": source.ref or "HEAD", "subdirectory": source.subdirectory}
    settings |= {"empty_folders": [], "programs": [], "links": {}}
    own: dict[str, bytes] = {}
    if source.folder:
        top = Path(source.folder, source.subdirectory).resolve()
        if not top.is_dir():
            raise InputError(f"There is no folder {top}.", "Check the source's `subdirectory`.")
        own = {path.removeprefix("tree/"): content for path, content in trees.read(top, "tree").items()}
        folders = {parent for path in own for parent in Path(path).parents}
        empty = [path for folder in sorted(folders) for path in _empty_folders(top, folder, folders)]
        links = _inner_links(top, {*folders, *empty, *map(Path, own)})
        own = {path: content for path, content in own.items() if not _is_among(Path(path), links)}
        settings |= {
            "subdirectory": "",
            "empty_folders": [path.as_posix() for path in empty if not _is_among(path, links)],
            "programs": sorted(path for path in own if (top / path).stat().st_mode & 0o100),
            "links": {path.as_posix(): destination for path, destination in links.items()},
        }
    return {
        f"{name}/settings.json": json.dumps(settings).encode(),
        **{f"{name}/tree/{path}": content for path, content in own.items()},
    }


def _empty_folders(top: Path, parent: Path, filled: set[Path]) -> Iterator[Path]:
    """Such as an `output` with only a .gitkeep, which an application expects to find."""
    for child in sorted(parent / name for name in os.listdir(top / parent)):  # noqa: PTH208
        if child not in filled and not child.name.startswith((".", "__pycache__")) and (top / child).is_dir():
            inside = (path for path in (top / child).iterdir() if not path.name.startswith("."))
            if all(path.is_dir() and not path.is_symlink() for path in inside):
                yield child
                yield from _empty_folders(top, child, filled)


def _inner_links(top: Path, copied: set[Path]) -> dict[Path, str]:
    """The links between parts that are copied. Any other link is replaced by what it leads to."""
    links: dict[Path, str] = {}
    for path in sorted(copied):
        if (top / path).is_symlink() and not any((top / parent).is_symlink() for parent in path.parents):
            real = (top / path).resolve()
            if real.is_relative_to(top) and real.relative_to(top) in copied:
                links[path] = os.path.relpath(real, (top / path).parent)
    return links


def _is_among(path: Path, links: dict[Path, str]) -> bool:
    return any(part in links for part in (path, *path.parents))
