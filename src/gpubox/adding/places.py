"""Where a project is, what its recipe is called, and where that goes."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gpubox.adding.draft import Value
from gpubox.backends import parse_arch
from gpubox.locks import requirements
from gpubox.matrix.cookbook import NAME
from gpubox.matrix.offer import ALL_ARCHS
from gpubox.matrix.select import parse_python
from gpubox.model.recipe import Source
from gpubox.util import paths
from gpubox.util.errors import InputError
from gpubox.util.text import excerpt


def source_of(text: str, ref: str, subdirectory: str) -> Source:
    try:
        if (folder := paths.absolute(text)).is_dir():
            if ref:
                raise ValueError(f"--ref goes with a git address, such as {folder.as_uri()}")
            return Source(folder=str(folder.resolve()), subdirectory=_inside(subdirectory))
        if text.startswith("git+") and isinstance(found := requirements.parse(text, Path()), Source):
            return requirements.git_source(str(found.git), ref or found.ref or "", subdirectory or found.subdirectory)
        if "://" not in text and "@" not in text:
            raise ValueError("it is neither a folder nor a git address")
        return requirements.git_source(text.rstrip("/"), ref, subdirectory)
    except ValueError as error:
        raise InputError(
            f"{excerpt(text, 200)} cannot be added: {error}.",
            "Name the project's folder, or the address that `git clone` takes.",
        ) from None


def with_parts(source: Source, files: Sequence[str], extras: Sequence[str], groups: Sequence[str]) -> Source:
    try:
        if odd := [name for name in (*extras, *groups) if not re.fullmatch(r"\w[\w.-]{0,60}", name, re.ASCII)]:
            raise ValueError(f"{excerpt(odd[0])!r} is not an extra's or a group's name; repeat the flag for each")
        return replace(source, requirements=tuple(map(_inside, files)), extras=tuple(extras), groups=tuple(groups))
    except ValueError as error:
        raise InputError(f"{error}.") from None


def _inside(path: str) -> str:
    if path and not re.fullmatch(requirements.INSIDE, path, re.ASCII):
        raise ValueError(f"{excerpt(path)!r} is not a path inside the project")
    return path


def keys_of(source: Source, recipes: Path) -> dict[str, Value]:
    """A folder's path starts from the recipes, so that it holds in every checkout that has both."""
    keys: dict[str, Value] = {
        "git": source.git or "",
        "ref": source.ref or "",
        "folder": os.path.relpath(source.folder, recipes.resolve()) if source.folder else "",
        "subdirectory": source.subdirectory,
        **{key: list(getattr(source, key)) for key in ("requirements", "extras", "groups")},
    }
    return {key: value for key, value in keys.items() if value}


def recipe_name(source: Source, given: str) -> str:
    own = re.split("[/:]", (source.subdirectory or source.git or str(source.folder)).removesuffix(".git").rstrip("/"))[
        -1
    ]
    name = given or re.sub(r"[^a-z0-9_.]+", "_", own.lower()).lstrip("0123456789_.")[:40].rstrip("_.")
    has_a_meaning = name in (ALL_ARCHS, "native", "nollama") or parse_arch(name) or parse_python(name)
    if not NAME.fullmatch(name) or has_a_meaning:
        cause = (
            "it has a meaning in a target's name"
            if has_a_meaning
            else "a name starts with a letter, and has up to 40 of a-z, 0-9, '.' and '_'"
        )
        raise InputError(f"A recipe cannot be named {excerpt(given or own)!r}: {cause}.", "Give another with --name.")
    return name


def new_matrix() -> str:
    """gpubox's own matrix, without the line that leads an editor to a file of the checkout."""
    return paths.DEFAULT_MATRIX.read_text(encoding="utf-8").partition("\n")[2].replace("`invoke ", "`gpubox ")
