"""An application's source as files of a build context, for scripts/copy_application.py."""

import json
import os
from dataclasses import replace
from pathlib import Path

from gpubox.locks import trees
from gpubox.model.recipe import Source
from gpubox.util import files, paths
from gpubox.util.errors import InputError
from gpubox.util.text import masked

# The files that list a project's packages. The address of a private one may hold a token, which must not be shipped.
PACKAGE_LISTS = (
    *("*requirements*.txt", "*requirements*.in", "requirements/*", "*constraints*.txt"),
    *("pyproject.toml", "*.lock", "pylock*.toml", "Pipfile", "environment*.y*ml"),
)


def application_files(source: Source, name: str) -> dict[str, bytes]:
    """`name` is its folder in the context."""
    settings: dict[str, object] = {"git": source.git, "ref": source.ref or "HEAD", "subdirectory": source.subdirectory}
    lists = (*PACKAGE_LISTS, *source.requirements)
    settings |= {"programs": [], "links": {}, "package_lists": lists}
    own: dict[str, bytes] = {}
    if source.folder:
        top = Path(source.folder, source.subdirectory).resolve()
        if not top.is_dir():
            raise InputError(f"There is no folder {top}.", "Check the source's `subdirectory`.")
        read = trees.read_source(replace(source, folder=str(top), subdirectory=""), "tree")
        own = {path.removeprefix("tree/"): content for path, content in read.items()}
        links = _inner_links(top, {part for path in map(Path, own) for part in (path, *path.parents)})
        own = {path: content for path, content in own.items() if not _is_among(Path(path), links)}
        own |= {path: _without_secrets(own[path]) for path in own if any(map(Path(path).match, lists))}
        settings |= {
            "subdirectory": "",
            "programs": sorted(path for path in own if own[path] and (top / path).stat().st_mode & 0o100),
            "links": {path.as_posix(): destination for path, destination in links.items()},
        }
    return {
        f"{name}/settings.json": json.dumps(settings).encode(),
        # What git brings is seen only in the build.
        **({f"{name}/masking.py": (paths.PACKAGE / "util" / "text.py").read_bytes()} if source.git else {}),
        **{f"{name}/tree/{path}": content for path, content in own.items()},
    }


def _without_secrets(content: bytes) -> bytes:
    text = files.decoded(content)
    clean = "".join(masked(line) if "://" in line else line for line in text.splitlines(keepends=True))
    return content if clean == text else clean.encode()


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
