"""Poetry's own tables in a pyproject.toml, as requirements."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from packaging.version import Version

from gpubox.model.target import PYTHONS


def specifier(text: str) -> str:
    """Poetry's ^1.2 and ~1.2 as ranges. Alternatives have no such form, so those set no limit."""
    if "|" in text:
        return ""
    clauses = []
    for operator, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+!-]*)", text):
        if operator in ("^", "~"):
            numbers = Version(version.removesuffix(".*")).release
            leading = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
            place = leading if operator == "^" else min(1, len(numbers) - 1)
            end = ".".join(map(str, [*numbers[:place], numbers[place] + 1]))
            clauses += [f">={version.removesuffix('.*')}", f"<{end}"]
        else:
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)


def entries(value: Any) -> list[dict[str, Any]]:
    """A dependency is a version, a table, or a list of tables."""
    return [
        {"version": one} if isinstance(one, str) else one for one in (value if isinstance(value, list) else [value])
    ]


def lines(table: Mapping[str, Any], optional: bool = False) -> Iterator[str]:
    for name, value in table.items():
        for entry in entries(value):
            if name != "python" and (optional or not entry.get("optional")):
                extras = f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
                markers = " and ".join(f"({marker})" for marker in _markers(entry))
                yield f"{name}{extras}{_place(entry)}" + (f" ; {markers}" if markers else "")


def _markers(entry: Mapping[str, Any]) -> Iterator[str]:
    if "markers" in entry:
        yield entry["markers"]
    if "platform" in entry:
        yield f"sys_platform == {entry['platform']!r}"
    for operator, version in re.findall(r"([<>=!~]+)([^,]+)", specifier(entry.get("python", ""))):
        yield f"python_{'version' if version in PYTHONS else 'full_version'} {operator} {version!r}"


def _place(entry: Mapping[str, Any]) -> str:
    if "git" in entry:
        url = re.sub(r"^(\w+@[\w.-]+):", r"ssh://\1/", entry["git"])
        ref = entry.get("rev") or entry.get("tag") or entry.get("branch")
        inside = f"#subdirectory={entry['subdirectory']}" if "subdirectory" in entry else ""
        return f" @ git+{url}{f'@{ref}' if ref else ''}{inside}"
    if "path" in entry:
        return f" @ file:{entry['path']}"
    return f" @ {entry['url']}" if "url" in entry else specifier(entry.get("version", ""))
