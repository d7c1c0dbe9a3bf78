"""The lock of a target's recipes: what they add to the stack's own lock."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from gpubox.locks import requirements, trees
from gpubox.locks.store import Locks
from gpubox.model.recipe import Source
from gpubox.model.target import Target
from gpubox.util import files

REQUIREMENTS_FILES = ("*requirements*.txt", "requirements/*")
# The files from which a project's dependencies can come.
METADATA = ("pyproject.toml", "setup.py", "setup.cfg", *REQUIREMENTS_FILES)

PinLine = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*(==| @ https?://)\S+( --hash=sha256:[0-9a-f]{64})+$")]


def _git_line(line: str) -> str:
    if not line.startswith("git+"):
        raise ValueError("expected a git+ address")
    requirements.parse(line, Path())
    return line


class RecipeRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # A hash of the stack's lock.
    stack: str
    pip: list[str] = []
    leave_out: list[str] = []
    sources: list[str] = []


class RecipeLock(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    # A lock holds only while this is what the target asks for.
    request: RecipeRequest
    pip: list[PinLine] = []
    # The commit of each of the recipes' git sources, by its address and ref.
    commits: dict[str, Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]] = {}
    # Git repositories that no recipe names, but that one of its sources requires, each at its commit.
    git: list[Annotated[str, AfterValidator(_git_line)]] = []


def name(target: Target) -> str:
    return "-".join([target.parts.runtime.name, f"llama{target.llama_cpp}", *(r.variant for r in target.recipes)])


def sources(target: Target) -> list[Source]:
    return list(dict.fromkeys(source for recipe in target.recipes for source in recipe.sources))


def request(target: Target, known: Locks) -> RecipeRequest | None:
    """What the target's recipes ask for, or None while its stack has no lock."""
    if not (stack := known.find(target.parts.runtime)):
        return None
    return RecipeRequest(
        stack=hashlib.sha256(json.dumps([stack.conda, stack.pip]).encode()).hexdigest()[:16],
        pip=sorted({line for recipe in target.recipes for line in recipe.pip}),
        leave_out=sorted({line for recipe in target.recipes for line in recipe.leave_out}),
        sources=sorted(map(_describe, sources(target))),
    )


def _describe(source: Source, sort_lines: bool = True) -> str:
    """The text names no path of the host, so that the lock holds in every checkout."""
    place = f"folder {_metadata_digest(source, sort_lines)}" if source.folder else source.address
    return " ".join(filter(None, [place, source.subdirectory, *source.requirements, ",".join(source.extras)]))


def _metadata_digest(source: Source, sort_lines: bool) -> str:
    tree = {}
    for name, content in trees.read(Path(str(source.folder)), "project").items():
        if sort_lines and any(map(Path(name).match, (*REQUIREMENTS_FILES, *source.requirements))):
            tree[name] = b"\n".join(sorted(re.sub(rb"\\\r?\n", b"", content).splitlines()))
        elif any(map(Path(name).match, (*METADATA, *source.requirements))):
            tree[name] = content
    return files.tree_digest(tree)[:16]


def _in_order(asked: RecipeRequest) -> list[object]:
    described = sorted(sorted(re.split("[ ,]", source)) for source in asked.sources)
    return [asked.stack, sorted(asked.pip), sorted(asked.leave_out), described]


def find(target: Target, known: Locks) -> RecipeLock | None:
    if not (wanted := request(target, known)):
        return None
    # The first release hashed a folder's requirements files as they were written.
    as_written = wanted.model_copy(update={"sources": [_describe(one, sort_lines=False) for one in sources(target)]})
    matching = (_in_order(wanted), _in_order(as_written))
    return next((lock for lock in known.stored(name(target), RecipeLock) if _in_order(lock.request) in matching), None)


def pinned_sources(target: Target, lock: RecipeLock | None) -> list[Source]:
    """With a lock, the ref of each git source is its commit."""
    if not lock:
        return sources(target)
    found = [requirements.parse(line, Path()) for line in lock.git]
    own = [replace(one, ref=lock.commits.get(one.address, one.ref)) for one in sources(target)]
    return own + [one for one in found if isinstance(one, Source)]
