"""One requirement as pip takes it: a package, an archive's address or path, a git address or a folder."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from gpubox.model.recipe import Source, Wants
from gpubox.model.target import DEFAULT_PYTHON
from gpubox.util import paths
from gpubox.util.text import excerpt

MAX_LINE = 1000
GIT_URL = r"(https?|ssh|git|file)://[\w/][\w.@:/~+%-]*|\w[\w.-]*@\w[\w.-]*:[\w/~][\w./~-]*"
REF = r"\w[\w./+-]{0,200}"
INSIDE = r"(?!/|(.*/)?\.\.(/|$))[\w.][\w./+-]{0,200}"
EXTRAS = r"(?:\[(?P<extras>[\w., -]*)\])?"
NAMED = rf"(?:(?P<name>\w[\w.-]*) *{EXTRAS} *@ *)?"
GIT_LINE = re.compile(rf"{NAMED}git\+(?P<url>[^#\s]+)(?:#(?P<fragment>\S*))?", re.ASCII)
URL_LINE = re.compile(rf"{NAMED}(?P<url>(?:https?://|file:|\.{{1,2}}/)\S+)", re.ASCII)
FOLDER_LINE = re.compile(rf"(?P<path>(?:\.|/|~|[\w.-]+/)[^\[\n]*){EXTRAS}", re.ASCII)
ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".zip")
VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
NO_LOGIN = "a login in the address would end up in the lock; let git's credential helper, ssh or ~/.netrc give it"


def git_url(text: str) -> str:
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", text):
        raise ValueError(NO_LOGIN)
    if len(text) > MAX_LINE or not re.fullmatch(GIT_URL, text, re.ASCII):
        raise ValueError(
            f"{excerpt(text)!r} is not a git address, such as https://example.org/app.git or file:///srv/app"
        )
    return text


def located(base: Path, text: str) -> Path:
    return base / paths.expanded(text)


def folder_at(base: Path, text: str) -> str:
    path = located(base, text)
    if not any((path / name).is_file() for name in ("pyproject.toml", "setup.py")):
        hint = (
            "; if it is a submodule, run `git submodule update --init`"
            if (path.parent / ".gitmodules").exists()
            else ""
        )
        raise ValueError(f"{str(path)[:200]!r} is no folder with a pyproject.toml or a setup.py{hint}")
    return str(path.resolve())


def holds(marker: Marker | str | None, python: str, chosen: Mapping[str, Iterable[str]] | None = None) -> bool:
    """Whether the marker is true in an image with that Python. `chosen` has a pylock.toml's extras and groups."""
    # An image has the newest patch release.
    full = f"{python}.99"
    image: dict[str, Any] = {
        **{"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"},
        **{"implementation_name": "cpython", "platform_python_implementation": "CPython", "platform_release": "6"},
        **{"python_version": python, "python_full_version": full, "implementation_version": full, "extra": ""},
        **{key: frozenset(names) for key, names in (chosen or {}).items()},
    }
    try:
        return not marker or Marker(str(marker)).evaluate(image)
    except (ValueError, KeyError):
        raise ValueError(f"the marker {excerpt(str(marker))!r} cannot be evaluated") from None


def named(line: str) -> Requirement | None:
    """None for an archive that is given by its address alone."""
    with suppress(InvalidRequirement):
        return Requirement(line)
    return None


def name_of(line: str) -> str:
    return canonicalize_name(found.name) if (found := named(line)) else ""


def without_extras(line: str) -> str:
    """A constraint cannot have extras."""
    return re.sub(r"^([\w.-]+)\[.*?\]", r"\1", line)


def is_among(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(canonicalize_name(name), canonicalize_name(glob)) for glob in globs)


def url_of(line: str) -> str | None:
    return found.url if (found := named(line)) else line.split()[0]


def file_name(url: str) -> str:
    return unquote(urlsplit(url).path.rpartition("/")[2])


def exact_version(requirement: Requirement) -> str | None:
    if requirement.url and file_name(requirement.url).endswith(".whl"):
        return str(_wheel(requirement.url)[1])
    exact = [one.version for one in requirement.specifier if one.operator in ("==", "===") and "*" not in one.version]
    return exact[0] if exact else None


def wanted(text: str, base: Path, python: str = DEFAULT_PYTHON) -> Wants:
    """A line for another system is dropped, unless it is a plain package. Its file need not even exist."""
    place, marker = _split(text)
    if (URL_LINE.fullmatch(place) or GIT_LINE.fullmatch(place) or _is_path(place)) and not holds(marker, python):
        # An address stays, as the locks of the first release have it among their requests.
        with suppress(ValueError):
            if isinstance(found := parse(text, base), str) and "file:" not in found:
                return Wants(packages=(found,))
        return Wants()
    found = parse(text, base)
    return Wants(packages=(found,)) if isinstance(found, str) else Wants(sources=(found,))


def parse(text: str, base: Path) -> str | Source:
    """A package comes back in its normal form. Paths are relative to `base`. Raises ValueError."""
    if len(text) > MAX_LINE or not text.isprintable():
        raise ValueError(f"{excerpt(text)!r} is not one line of up to {MAX_LINE} characters")
    place, marker = _split(text)
    if found := GIT_LINE.fullmatch(place):
        return _git_source(found)
    if found := URL_LINE.fullmatch(place):
        if found["url"].startswith("http"):
            return _archive(found["url"], found["name"], found["extras"], marker)
        if found["name"] or found["url"].startswith("file:"):
            path = unquote(urlsplit(found["url"]).path) if found["url"].startswith("file:") else found["url"]
            return _on_host(base, path, found["name"], found["extras"], marker)
    if _is_path(place):
        path, _, extras = place.partition("[")
        return _on_host(base, path.strip(), None, extras.rstrip("]"), marker)
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        comma = "; inside [ ], quote a requirement that has a comma" if text.startswith(("<", ">", "!")) else ""
        raise ValueError(f"{excerpt(text)!r} is not a package, a git+ address or a ./folder{comma}") from None
    # pip would read these as an option, a variable or a comment.
    if re.search(r"\s-|[$`\\]|\s#", text) or requirement.url:
        raise ValueError(f"{excerpt(text)!r} has an option, a variable or an address that a lock cannot hold")
    return str(requirement)


def _is_path(place: str) -> bool:
    return bool(FOLDER_LINE.fullmatch(place) or re.fullmatch(rf"[\w.+-]+\.whl{EXTRAS}", place))


def _split(text: str) -> tuple[str, Marker | None]:
    """An address may have a semicolon of its own, so what follows one counts only if it is a marker."""
    place, semicolon, rest = text.partition(";")
    with suppress(InvalidMarker):
        if semicolon:
            return place.strip(), Marker(rest.strip())
    return text.strip(), None


def _wheel(url: str) -> tuple[str, Version]:
    try:
        return parse_wheel_filename(file_name(url))[:2]
    except (InvalidWheelFilename, ValueError):
        raise ValueError(f"{excerpt(file_name(url))!r} is not a wheel's name, such as a-1.0-py3-none-any.whl") from None


def _archive(url: str, name: str | None, extras: str | None, marker: Marker | None) -> str:
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise ValueError(NO_LOGIN)
    # Only a query stays on the host, where a variable can be filled in.
    if re.search(r"[$`\\]", parts._replace(query=VARIABLE.sub("", parts.query)).geturl()):
        raise ValueError(f"{excerpt(url)!r} has an option, a variable or an address that a lock cannot hold")
    of_wheel = _wheel(url)[0] if file_name(url).endswith(".whl") else None
    egg, _, egg_extras = parse_qs(parts.fragment).get("egg", [""])[-1].partition("[")
    condition = f" ; {marker}" if marker else ""
    if name := name or of_wheel or egg:
        listed = ",".join(_extras(extras or egg_extras))
        with suppress(InvalidRequirement):
            return str(Requirement(f"{name}[{listed}] @ {url}{condition}"))
        raise ValueError(f"{excerpt(name)!r} is not a package's name")
    return url + condition


def _on_host(base: Path, text: str, name: str | None, extras: str | None, marker: Marker | None) -> str | Source:
    if not text.endswith(ARCHIVES):
        return Source(folder=folder_at(base, text), extras=_extras(extras), name=name or "")
    path = located(base, text)
    if not path.is_file():
        raise ValueError(f"there is no file {excerpt(str(path), 200)!r}")
    return _archive(path.absolute().as_uri(), name, extras, marker)


def _git_source(found: re.Match[str]) -> Source:
    scheme, _, rest = found["url"].partition("://")
    host, slash, path = rest.partition("/")
    path, _, ref = path.partition("@")
    fragment = {key: values[-1] for key, values in parse_qs(found["fragment"] or "").items()}
    source = git_source(f"{scheme}://{host}{slash}{path}", ref, fragment.get("subdirectory", ""))
    egg, _, egg_extras = fragment.get("egg", "").partition("[")
    return replace(source, extras=_extras(found["extras"] or egg_extras), name=found["name"] or egg)


def git_source(url: str, ref: str, subdirectory: str) -> Source:
    url = git_url(url)
    for text, pattern, what in ((ref, REF, "a branch, tag or commit"), (subdirectory, INSIDE, "a subdirectory")):
        if text and not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{excerpt(text)!r} is not {what}")
    return Source(git=url, ref=ref or None, subdirectory=subdirectory)


def _extras(text: str | None) -> tuple[str, ...]:
    return tuple(re.findall(r"\w[\w.-]*", text or "", re.ASCII))
