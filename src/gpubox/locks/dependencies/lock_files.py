"""The pins of uv.lock, pylock.toml and poetry.lock."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpubox.locks import requirements
from gpubox.locks.dependencies import pip_file
from gpubox.locks.dependencies.reading import Reading, together, toml, within
from gpubox.model.recipe import Source, Wants

NAMES = ("uv.lock", "pylock.toml", "poetry.lock")


@dataclass(frozen=True)
class LockedPackage:
    name: str
    version: str | None
    index: str | None = None
    # For one that is not from an index: its source, or a requirement with its address or path.
    origin: Source | str | None = None


def is_lock(path: Path) -> bool:
    return path.name in NAMES or path.match("pylock.*.toml")


def beside(folder: Path, top: Path | None) -> Path | None:
    """The project's own lock, or else that of the uv workspace that it is in."""
    above = [parent / "uv.lock" for parent in folder.parents if top and parent.is_relative_to(top)]
    return next((path for path in [*(folder / name for name in NAMES), *above] if path.is_file()), None)


def pins(path: Path, reading: Reading) -> Wants:
    with within(path.name):
        packages = _packages(path, reading)
        versions = defaultdict(set)
        for one in packages:
            if one.version and not one.origin:
                versions[one.name].add(Version(one.version))
        # Most packages come from the main index, which may be the mirror of whoever made the lock.
        counts = Counter(
            one.index for one in packages if not one.origin and pip_file.index(one.index or "", "").indexes
        )
        main = max(counts, key=lambda index: (counts[index], index is None), default=None)
        found = Wants(
            pins=tuple(str(Requirement(name + _range(sorted(listed)))) for name, listed in versions.items()),
            origins=tuple((one.name, one.origin) for one in packages if one.origin),
        )
        others = [
            pip_file.index(one.index, path.name, one.name)
            for one in packages
            if one.index not in (None, main) and one.index
        ]
        return together([found, *others])


def everything(path: Path, reading: Reading) -> Wants:
    """pylock.toml lists just what is to be installed, so it needs no pyproject.toml."""
    with within(path.name):
        names = [str(Requirement(one.name)) for one in _packages(path, reading)]
    found = pins(path, reading)
    pinned = {requirements.name_of(line): line for line in found.pins}
    return replace(found, packages=tuple(pinned.get(name, name) for name in dict.fromkeys(names)))


def _range(versions: Sequence[Version]) -> str:
    """Extras that exclude one another leave several versions in a lock. The requirements then choose among them."""
    if len(versions) == 1:
        return f"=={versions[0]}"
    return f">={versions[0].public},<={versions[-1].public}"


def _packages(path: Path, reading: Reading) -> list[LockedPackage]:
    reader = {"uv.lock": _of_uv, "poetry.lock": _of_poetry}.get(path.name, _of_pylock)
    return [replace(one, name=canonicalize_name(one.name)) for one in reader(toml(path), path.parent, reading)]


def _at(name: str, folder: Path, place: str) -> str:
    """It is parsed only if the package is needed, as a path for one that is not may well be missing."""
    return f"{name} @ {place if '://' in place else (folder / place).resolve().as_uri()}"


def _of_uv(data: dict[str, Any], folder: Path, reading: Reading) -> Iterator[LockedPackage]:
    if data.get("version") != 1:
        raise ValueError("gpubox reads version 1 of this format; `uv export` can write a requirements file instead")
    for entry in data.get("package", []):
        name, source = entry["name"], entry.get("source", {})
        markers = entry.get("resolution-markers", [""])
        if "virtual" in source or not any(requirements.holds(marker, reading.python) for marker in markers):
            continue
        if "git" in source:
            url = urlsplit(source["git"])
            inside = parse_qs(url.query).get("subdirectory", [""])[0]
            origin = requirements.git_source(url._replace(query="", fragment="").geturl(), url.fragment, inside)
            yield LockedPackage(name, None, origin=origin)
        elif place := next(filter(None, map(source.get, ("url", "path", "editable", "directory"))), None):
            yield LockedPackage(name, None, origin=_at(name, folder, place))
        else:
            yield LockedPackage(name, entry["version"], source.get("registry"))


def _of_poetry(data: dict[str, Any], folder: Path, reading: Reading) -> Iterator[LockedPackage]:
    for entry in data.get("package", []):
        name, source, markers = entry["name"], entry.get("source", {}), entry.get("markers", "")
        by_group = markers.values() if isinstance(markers, dict) else [markers]
        # A package that an extra brings has that in its marker. Its pin does no harm where the extra is not taken.
        if not any("extra" in marker or requirements.holds(marker, reading.python) for marker in by_group):
            continue
        if source.get("type") == "git":
            commit, inside = source.get("resolved_reference", ""), source.get("subdirectory", "")
            yield LockedPackage(name, None, origin=requirements.git_source(source["url"], commit, inside))
        elif source.get("type") in ("url", "file", "directory"):
            yield LockedPackage(name, None, origin=_at(name, folder, source["url"]))
        else:
            yield LockedPackage(name, entry["version"], source.get("url"))


def _of_pylock(data: dict[str, Any], folder: Path, reading: Reading) -> Iterator[LockedPackage]:
    if not str(data.get("lock-version")).startswith("1."):
        raise ValueError("gpubox reads `lock-version` 1 of this format")
    chosen = {"extras": reading.extras, "dependency_groups": reading.groups or data.get("default-groups", ())}
    for entry in data.get("packages", []):
        name, python = entry["name"], SpecifierSet(entry.get("requires-python", ""))
        if not requirements.holds(entry.get("marker"), reading.python, chosen) or f"{reading.python}.99" not in python:
            continue
        if vcs := entry.get("vcs"):
            origin = requirements.git_source(vcs["url"], vcs["commit-id"], vcs.get("subdirectory", ""))
            yield LockedPackage(name, None, origin=origin)
        elif place := entry.get("archive") or entry.get("directory"):
            yield LockedPackage(name, None, origin=_at(name, folder, place.get("url") or place["path"]))
        else:
            yield LockedPackage(name, entry.get("version"), entry.get("index"))
