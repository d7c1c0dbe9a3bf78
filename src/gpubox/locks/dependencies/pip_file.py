"""Requirements files, which pip's own parser takes apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pip_requirements_parser as pip

from gpubox.locks import requirements, vendor
from gpubox.locks.dependencies.reading import Reading, check_size, together, within
from gpubox.model.builds import builds
from gpubox.model.recipe import ProjectIndex, Source, Wants
from gpubox.model.target import PYTORCH_INDEX
from gpubox.util.text import excerpt

MAX_INCLUDES, MAX_REQUIREMENTS = 20, 5000
PYTORCH_HOST = urlsplit(PYTORCH_INDEX).netloc
GENERATED = re.compile(r"#\s*(via\b|.*(auto-?generated|@generated|pip freeze|uv export|pip-compile))", re.IGNORECASE)
# These change how pip connects or checks, and not what it installs.
WITHOUT_EFFECT = ("require_hashes", "trusted_hosts", "use_features", "no_index")


def read(path: Path) -> list[str | Source]:
    """The packages and sources of a file, in their order."""
    parts = _Includes(Reading(root=path.parent)).parts(path)
    return [one for part in parts for one in list[str | Source]((*part.packages, *part.sources))]


def wants(path: Path, reading: Reading) -> Wants:
    """A file with those that it includes."""
    return together(_Includes(reading).parts(path))


def of_lines(lines: list[str], path: Path, reading: Reading) -> Wants:
    """The same for lines that stand in a file of another kind."""
    includes, parse_line = _Includes(reading), pip.get_line_parser()
    parts = []
    for line in lines:
        with within(path.name):
            try:
                text, options, _ = parse_line(line)
            except pip.OptionParsingError as error:
                raise ValueError(_option_error(error.msg)) from None
            parts.append(includes.line(path, path.name, text, pip.get_options_by_dest(options)))
    return together([*parts, *includes.parts()])


def index(url: str, where: str, package: str = "") -> Wants:
    """torch and ROCm are the stack's, so their indexes have nothing to add."""
    is_idle = urlsplit(url).netloc == PYTORCH_HOST or vendor.is_amd_index(url)
    return Wants() if is_idle else Wants(indexes=(ProjectIndex(url, where, package),))


@dataclass
class _Includes:
    reading: Reading
    # Each file, whether it has constraints, and the files through which it was reached.
    queue: list[tuple[Path, bool, tuple[Path, ...]]] = field(default_factory=list)
    _chain: tuple[Path, ...] = ()

    def parts(self, first: Path | None = None) -> Iterator[Wants]:
        if first:
            check_size(first)
            self.queue.append((first, False, ()))
        for path, has_constraints, chain in self.queue:
            self._chain = (*chain, path.resolve())
            for part in self._file(path):
                yield _as_constraints(part) if has_constraints else part

    def _file(self, path: Path) -> list[Wants]:
        parts: list[Wants] = []
        is_generated = False
        with within(path.name):
            for found in pip.RequirementsFileParser(pip.get_line_parser()).parse(str(path), False, False):
                if isinstance(found, pip.CommentRequirementLine):
                    is_generated |= bool(GENERATED.match(found.line))
                    continue
                with within(where := f"{path.name}:{found.requirement_line.line_number}"):
                    if isinstance(found, pip.InvalidRequirementLine):
                        raise ValueError(_option_error(found.error_message))
                    if found.arguments or len(parts) >= MAX_REQUIREMENTS:
                        raise ValueError(f"expected one requirement on each of up to {MAX_REQUIREMENTS:,} lines")
                    text = found.requirement_string if found.is_requirement and not found.is_editable else ""
                    parts.append(self.line(path, where, text, pip.get_options_by_dest(found.options)))
        return [*parts, _export_pins(together(parts), is_generated)]

    def line(self, path: Path, where: str, text: str, options: dict[str, Any]) -> Wants:
        hashes = [one.removeprefix("sha256:") for one in options.pop("hashes", []) if one.startswith("sha256:")]
        found = self._requirement(path, text) if text.strip() else Wants()
        for line in found.packages:
            if hashes and (named := requirements.named(line)) and requirements.holds(named.marker, self.reading.python):
                found += Wants(hashes=tuple((requirements.name_of(line), one.lower()) for one in hashes))
        for key, value in options.items():
            for one in value if isinstance(value, list) else [value]:
                found += self._option(path, where, key, str(one).lstrip("="))
        return found

    def _requirement(self, path: Path, text: str) -> Wants:
        """pip starts a path from where it is run, which is the project's folder if it is not the file's."""
        text = text.strip().replace("\t", " ")
        try:
            return requirements.wanted(text, path.parent, self.reading.python)
        except ValueError:
            if path.parent == self.reading.root:
                raise
            return requirements.wanted(text, self.reading.root, self.reading.python)

    def _option(self, path: Path, where: str, key: str, value: str) -> Wants:
        if key == "editables":
            return self._requirement(path, value if re.search(r"^[.~]|[/:]", value) else f"./{value}")
        if key in ("requirements", "constraints"):
            self._include(path, value, key == "constraints")
        elif key in ("index_url", "extra_index_urls"):
            return index(value, where)
        elif key == "find_links":
            return self._find_links(path, value)
        elif key in ("no_binary", "only_binary"):
            if not re.fullmatch(r"(:all:|:none:|\w[\w.-]*)(, ?\w[\w.-]*)*", value, re.ASCII):
                raise ValueError(f"{excerpt(value)!r} is not a list of packages")
            return Wants(options=tuple(f"--{key.replace('_', '-')}={name.strip()}" for name in value.split(",")))
        elif key in ("pre", "prefer_binary"):
            return Wants(options=(f"--{key.replace('_', '-')}",))
        elif key not in WITHOUT_EFFECT:
            raise ValueError(f"the option {pip.OPT_BY_OPTIONS_DEST[key]} is not taken, as pip has dropped it")
        return Wants()

    def _include(self, path: Path, name: str, has_constraints: bool) -> None:
        if "://" in name:
            raise ValueError(
                f"{excerpt(name)!r} could change without a word; save it beside {path.name}, and name that"
            )
        included = path.parent / name
        if included.resolve() in self._chain or len(self.queue) >= MAX_INCLUDES:
            raise ValueError(f"over {MAX_INCLUDES} files are included, or one includes itself")
        check_size(included)
        if (included, has_constraints) not in (one[:2] for one in self.queue):
            self.queue.append((included, has_constraints, self._chain))

    def _find_links(self, path: Path, value: str) -> Wants:
        parts = urlsplit(value)
        if parts.scheme in ("http", "https"):
            if "@" in parts.netloc or parts.query or re.search(r"[\s$`\\]", value):
                raise ValueError("a login or a query in --find-links would end up in the lock; ~/.netrc can give it")
            return Wants() if parts.netloc == PYTORCH_HOST else Wants(find_links=(value,))
        name = unquote(parts.path) if parts.scheme == "file" else value
        folders = (requirements.located(base, name) for base in (path.parent, self.reading.root))
        # pip passes over a folder that is not there.
        return Wants(find_links=tuple(str(folder.resolve()) for folder in folders if folder.is_dir())[:1])


def _option_error(message: str) -> str:
    return message.rpartition("error: ")[2].strip()[:200]


def _as_constraints(part: Wants) -> Wants:
    origins = [(source.name, source) for source in part.sources if source.name]
    addresses = [(requirements.name_of(line), line) for line in part.packages if requirements.url_of(line)]
    ranges = tuple(requirements.without_extras(line) for line in part.packages if not requirements.url_of(line))
    return replace(part, packages=(), sources=(), constraints=ranges, origins=(*origins, *addresses))


def _export_pins(found: Wants, is_generated: bool) -> Wants:
    """An export is a file that a tool wrote: it pins every package, also those that torch merely brings along."""
    named = {line: one for line in found.packages if (one := requirements.named(line)) and not one.url}
    brought_along = [*builds().stack_packages, "mpmath"]
    by_a_tool = (
        is_generated or found.hashes or any(requirements.is_among(one.name, brought_along) for one in named.values())
    )
    is_export = by_a_tool and all(map(requirements.exact_version, named.values()))
    return Wants(pins=tuple(named) if is_export else ())
