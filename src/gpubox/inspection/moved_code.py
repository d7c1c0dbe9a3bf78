"""Giving a library the GPU code that was moved from it into .kpack archives, as AMD's runtime would find it.

Source: shared/kpack/runtime/src/loader.cpp in ROCm/rocm-systems.
"""

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gpubox.inspection import kpack
from gpubox.inspection.contents import Binary, Contents, Module

# In a search path, it stands for the card's target.
PLACEHOLDER = "@GFXARCH@"


def restore(contents: Contents) -> None:
    folders: dict[str, list[str]] = {}
    for path in sorted(path for path in (*contents.binaries, *contents.links) if path.endswith(kpack.SUFFIX)):
        folders.setdefault(posixpath.dirname(path), []).append(path)
    for library in [binary for binary in contents.binaries.values() if binary.moved]:
        contents.binaries[library.path] = with_code(library, list(_archives(library, contents, folders)))


def _archives(library: Binary, contents: Contents, folders: dict[str, list[str]]) -> Iterator[tuple[Binary, str]]:
    for pattern in library.moved.search_paths if library.moved else ():
        folder, name = posixpath.split(contents.resolve(posixpath.join(library.folder, pattern)))
        for path in folders.get(folder, ()):
            if (target := target_in(posixpath.basename(path), name)) is not None and (found := contents.binary(path)):
                yield found, target


def target_in(name: str, pattern: str) -> str | None:
    """The target for which the runtime would open a file of that name. Empty for every target, and None for none."""
    start, placeholder, end = pattern.partition(PLACEHOLDER)
    if not placeholder:
        return "" if name == pattern else None
    fits = len(name) > len(start + end) and name.startswith(start) and name.endswith(end)
    return name[len(start) : len(name) - len(end)] if fits else None


def with_code(library: Binary, archives: list[tuple[Binary, str]]) -> Binary:
    """Each archive comes with the target that its name is for."""
    assert library.moved
    targets: dict[str, set[str]] = {}
    for archive, named in archives:
        for name, module in archive.packed:
            if name.rpartition("#")[0] == library.moved.name:
                usable = (code for code in module.code if named.partition(":")[0] in ("", code.partition(":")[0]))
                targets.setdefault(name, set()).update(usable)
    # With no archive at hand, it is still a library that needs GPU code.
    counts = Counter(Module(tuple(sorted(found))) for found in targets.values()) or Counter([Module(())])
    paths = tuple(archive.path for archive, _ in archives)
    unread = tuple(f"{archive.path} cannot be read: {archive.damage}" for archive, _ in archives if archive.damage)
    return replace(library, modules=tuple(counts.items()), moved=replace(library.moved, archives=paths, unread=unread))
