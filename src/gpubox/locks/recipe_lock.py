"""The lock of a target's recipes: what they add to the stack's own lock, and whether it still matches them."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from gpubox.locks import archives, bound, gathering, requirements, trees
from gpubox.locks.dependencies.project import APPLICATION_PLACE
from gpubox.locks.gathering import Gathered
from gpubox.locks.store import CondaLine, Locks, PipLine
from gpubox.model.recipe import Source, Wants
from gpubox.model.target import Target
from gpubox.util import files

REQUIREMENTS_FILES = ("*requirements*.txt", "requirements/*")
# The files of a folder that version 1 of this format follows.
METADATA = ("pyproject.toml", "setup.py", "setup.cfg", *REQUIREMENTS_FILES)

PinLine = Annotated[
    str, StringConstraints(pattern=r"^\w[\w.-]*(==| @ https?://| @ file:)\S+( --hash=sha256:[0-9a-f]{64})+$")
]
Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]
PipOption = Annotated[
    str, StringConstraints(pattern=r"^--((no|only)-binary=[\w.:-]+|(extra-index-url|find-links)=https?://\S+)$")
]


def _git_line(line: str) -> str:
    if not line.startswith("git+"):
        raise ValueError("expected a git+ address")
    requirements.parse(line, Path())
    return line


class _LockPart(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RecipeRequest(_LockPart):
    # A hash of the stack's lock.
    stack: str
    pip: list[str] = []
    leave_out: list[str] = []
    sources: list[str] = []
    # A hash of all else that decides the packages, such as constraints, pins, and what folders require.
    settings: str = ""


class Swap(_LockPart):
    """A package of which the image has another version than a project asks for, or none."""

    name: str
    was: str = ""
    now: str | None = None
    why: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.was}".strip() + f" -> {self.now or 'none'}" + (f" ({self.why})" if self.why else "")


class LockedSource(_LockPart):
    """A git source as its checkout showed it to be. No recipe need name it."""

    git: Annotated[str, AfterValidator(requirements.git_url)]
    commit: Commit
    subdirectory: Annotated[str, StringConstraints(pattern=r"^[\w./+-]*$")] = ""
    is_application: bool = False
    gpu_compiler: bool = False


class CompiledPackage(_LockPart):
    """A package of the index that is compiled for the target."""

    sdist: PipLine
    build: list[str] = []


class RecipeLock(_LockPart):
    version: Literal[1, 2]
    # A lock holds only while this is what the target asks for.
    request: RecipeRequest
    pip: list[PinLine] = []
    # The commit of each git source, by its address and ref.
    commits: dict[str, Commit] = {}
    # Git repositories that a setup.py requires, each at its commit.
    git: list[Annotated[str, AfterValidator(_git_line)]] = []
    # The rest came with version 2.
    options: list[PipOption] = []
    conda: list[CondaLine] = []
    sources: list[LockedSource] = []
    compiled: list[CompiledPackage] = []
    swaps: list[Swap] = []
    # Targets for several cards share a lock. It holds for another card only if these packages have code for that too.
    by_card: list[str] = []

    @property
    def versions(self) -> dict[str, str | None]:
        """Every package that it adds. A source archive's address gives no version."""
        lines = [line.partition(" --hash=")[0] for line in (*self.pip, *(one.sdist for one in self.compiled))]
        found = {one.name: requirements.exact_version(one) for one in map(requirements.named, lines) if one}
        return found | {name: version for name, version, *_ in map(str.split, self.conda)}


def name(target: Target) -> str:
    return "-".join([target.parts.runtime.name, f"llama{target.llama_cpp}", *(r.variant for r in target.recipes)])


def sources(target: Target) -> list[Source]:
    return gathering.listed_sources(target)


def request(target: Target, known: Locks) -> RecipeRequest | None:
    """What the target's recipes ask for, or None while its stack has no lock."""
    if not (asked := _request_without_sources(target, known)):
        return None
    described = [_describe(one, "folder" if one.folder else one.address) for one in sources(target)]
    decided = sorted(_settings(target, gathering.gather(target)))
    settings = hashlib.sha256(json.dumps(decided).encode()).hexdigest()[:16] if decided else ""
    pip = sorted({archives.described(line) for line in asked.pip})
    return asked.model_copy(update={"pip": pip, "sources": sorted(described), "settings": settings})


def _request_without_sources(target: Target, known: Locks) -> RecipeRequest | None:
    if not (stack := known.find(target.parts.runtime)):
        return None
    return RecipeRequest(
        stack=hashlib.sha256(json.dumps([stack.conda, stack.pip]).encode()).hexdigest()[:16],
        pip=sorted({line for recipe in target.recipes for line in recipe.pip}),
        leave_out=gathering.left_out(target),
    )


def _describe(source: Source, place: str) -> str:
    """The text names no path of the host, so that the lock holds in every checkout."""
    later = [*(f"group:{name}" for name in source.groups), "" if source.pins else "no-pins"]
    later.append("application" if source.to and source.git else "")
    return " ".join(filter(None, [place, source.subdirectory, *source.requirements, ",".join(source.extras), *later]))


def _settings(target: Target, found: Gathered) -> Iterator[str]:
    wants, listed = found.wants, {line for recipe in target.recipes for line in recipe.pip}
    yield from (f"package {archives.described(line)}" for line in wants.packages if line not in listed)
    for kind in ("constraints", "overrides", "pins", "hashes", "options"):
        yield from (f"{kind} {one}" for one in getattr(wants, kind))
    yield from (f"python {versions}" for versions, _ in wants.pythons)
    yield from (f"links {link}" for link in wants.find_links if not link.startswith("/"))
    yield from (f"link {archives.described(path.as_uri())}" for path in archives.local_links(wants))
    yield from (f"index {one.url.rpartition('@')[2]} {one.package}" for one in wants.indexes)
    yield from (f"listed {url}" for recipe in target.recipes for url in recipe.indexes)
    yield from (
        f"git {one.address} {one.subdirectory} {sorted(one.extras)}"
        for one in found.unread
        if one not in sources(target)
    )
    yield from (f"project {name}" for name in found.projects)
    for one in (one for one in found.read if one.project.needs_running):
        tree = {path.name + str(number): _lines(path) for number, path in enumerate(one.project.deciding)}
        yield f"build {files.tree_digest(tree)} {sorted(one.source.extras)}"


def _lines(path: Path) -> bytes:
    """Neither the line ends count, nor the order in a list of requirements."""
    lines = re.sub(rb"\\\r?\n", b"", path.read_bytes()).splitlines()
    return b"\n".join(sorted(lines) if path.suffix in (".txt", ".in") else lines)


def _first_digest(source: Source, sort_lines: bool) -> str:
    tree = {}
    for inside, path in trees.source_paths(source).items():
        name, folders = f"project/{inside}", [Path(str(source.folder), one) for one in Path(inside).parents[:-1]]
        # Such folders were not copied then.
        if any(folder.is_symlink() or (folder / "config/target.json").exists() for folder in folders):
            continue
        if sort_lines and any(map(Path(name).match, (*REQUIREMENTS_FILES, *source.requirements))):
            tree[name] = b"\n".join(sorted(re.sub(rb"\\\r?\n", b"", path.read_bytes()).splitlines()))
        elif any(map(Path(name).match, (*METADATA, *source.requirements))):
            tree[name] = path.read_bytes()
    return files.tree_digest(tree)[:16]


def _first_requests(target: Target, known: Locks) -> Iterator[RecipeRequest]:
    """The requests that version 1 may hold for these recipes. At first, it hashed requirements files unsorted."""
    if not (asked := _request_without_sources(target, known)):
        return
    for recipe in target.recipes:
        # Such files were read as plain lists of requirements.
        pins = tuple(line for line in recipe.settings.pins if line not in recipe.pip)
        if recipe.indexes or replace(recipe.settings, hashes=(), pins=pins) != Wants():
            return
    for sort_lines in (True, False):
        places = (f"folder {_first_digest(one, sort_lines)}" if one.folder else one.address for one in sources(target))
        yield asked.model_copy(update={"sources": list(map(_describe, sources(target), places))})


def _in_order(asked: RecipeRequest) -> list[object]:
    described = sorted(sorted(re.split("[ ,]", source)) for source in asked.sources)
    return [asked.stack, sorted(asked.pip), sorted(asked.leave_out), described, asked.settings]


def find(target: Target, known: Locks) -> RecipeLock | None:
    for lock in known.stored(name(target), RecipeLock):
        stored = _in_order(lock.request)
        if lock.version == 1 and stored in map(_in_order, _first_requests(target, known)):
            return lock
        if (wanted := request(target, known)) and stored == _in_order(wanted) and _suits_the_cards(lock, target):
            return lock
    return None


def _suits_the_cards(lock: RecipeLock, target: Target) -> bool:
    rows = ((bound.row_for(name, target), lock.versions.get(name)) for name in lock.by_card if bound.is_bound(name))
    return all(row and (not version or row.instead or bound.allows(row, version)) for row, version in rows)


def pinned_sources(target: Target, lock: RecipeLock | None) -> list[Source]:
    """All that is built or copied. With a lock, the ref of each git source is its commit."""
    found = sources(target)
    if not lock or lock.version > 1:
        offline = gathering.gather(target)
        found = [*found, *(one.source for one in offline.read), *([] if lock else offline.unread)]
    if not lock:
        return _each_once(found)
    found = [replace(one, ref=lock.commits.get(one.address, one.ref)) for one in found]
    for locked in lock.sources:
        seen = Source(git=locked.git, ref=locked.commit, subdirectory=locked.subdirectory)
        same = next(
            (one for one in found if _place(one) == _place(seen) and (locked.is_application or not one.to)), None
        )
        to = (same and same.to) or (APPLICATION_PLACE if locked.is_application else None)
        whole = replace(same or seen, to=to, gpu_compiler=locked.gpu_compiler or bool(same and same.gpu_compiler))
        found = [whole if one is same else one for one in found] if same else [*found, whole]
    found += [one for line in lock.git if isinstance(one := requirements.parse(line, Path()), Source)]
    found += [Source(sdist=one.sdist, build=tuple(one.build), gpu_compiler=True) for one in lock.compiled]
    return _each_once(found)


def _place(source: Source) -> tuple[object, ...]:
    return source.git, source.ref, source.folder, source.sdist, source.subdirectory.strip("/").removeprefix(".")


def _each_once(found: list[Source]) -> list[Source]:
    """A project that is asked for with several sets of extras has one wheel."""
    once: dict[object, Source] = {}
    for source in found:
        once.setdefault((_place(source), source.to), source)
    return list(once.values())
