"""Solving what recipes want together with a stack, whose torch and llama-cpp-python stay as they are."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpubox.locks import bound, requirements, solve, vendor
from gpubox.locks.gathering import STACKS_OWN, left_out
from gpubox.locks.recipe_lock import Swap
from gpubox.model import facts, llama
from gpubox.model.builds import BuildRow, builds
from gpubox.model.recipe import Wants
from gpubox.model.target import Target
from gpubox.util.errors import FailedError

PIN = re.compile(r"(?P<name>[\w.-]+)(?:==(?P<version>\S+)| @ (?P<url>\S+))\s*(?:# via (?P<via>.*))?")
# An index may have a build of one release for each pair of torch and CUDA, and each round rules out one.
MAX_ROUNDS = 100
A_RECIPE = "a recipe"
# Source: llama-cpp-python's pyproject.toml, in every release that gpubox offers.
LLAMA_REQUIRES = ("diskcache>=5.6.1", "jinja2>=2.11.3", "numpy>=1.20.0", "typing-extensions>=4.5.0")


@dataclass(frozen=True)
class Pin:
    name: str
    version: str | None
    url: str | None
    asked_by: str

    def __str__(self) -> str:
        return f"{self.name}=={self.version}" if self.version else f"{self.name} @ {self.url}"

    @property
    def release(self) -> str | None:
        """A wheel's address has its version too."""
        return self.version or requirements.exact_version(Requirement(str(self)))


@dataclass(kw_only=True)
class Solver:
    target: Target
    wants: Wants
    uv: solve.Uv
    # Packages that sources provide.
    provided: Sequence[str] = ()
    # Lines for pip that name further indexes.
    index_options: Sequence[str] = ()
    # Versions to keep where they fit.
    preferred: Mapping[str, str] = field(default_factory=dict)
    # A trial only asks whether a stack could do, so it needs no vendor's index.
    is_trial: bool = False
    # With this, torch and what is bound to it may have any version.
    any_torch: bool = False
    only_binary: list[str] = field(default_factory=list)

    _excluded: set[str] = field(default_factory=set)
    _displaced: dict[str, str] = field(default_factory=dict)
    _added: list[str] = field(default_factory=list)
    _ruled_out: list[str] = field(default_factory=list)

    def solve(self) -> list[Pin]:
        """Raises solve.NoSolution."""
        known = [*map(requirements.name_of, (*self.wants.packages, *self.wants.pins)), *self.preferred, *STACKS_OWN]
        self._excluded |= {
            *self.provided,
            *self._left_out(known),
            *vendor.known_names(),
            *(name for name in left_out(self.target) if not set(name) & set("*?")),
        }
        for _ in range(MAX_ROUNDS):
            found = filter(None, map(PIN.fullmatch, self._compile().splitlines()))
            pins = [Pin(m["name"], m["version"], m["url"], _askers(m["via"] or "")) for m in found]
            if not self._amend(pins):
                return pins
        raise FailedError(f"Could not lock {self.uv.name} in {MAX_ROUNDS} rounds.", "Pin the builds that you want.")

    def row(self, name: str) -> BuildRow | None:
        return self._rows.get(name)

    @cached_property
    def _rows(self) -> dict[str, BuildRow | None]:
        """A package that a recipe gives by its address is the user's own choice."""
        by_address = {
            requirements.name_of(line)
            for line in self.wants.packages
            if self._applies(line) and requirements.url_of(line)
        }
        names = (name for name in builds().packages if name not in by_address and not self._is_from_vendor(name))
        return {name: bound.row_for(name, self.target) for name in names}

    def lacks_a_build(self, pin: Pin) -> bool:
        return pin.name in self._rows and not self._rows[pin.name] and not pin.url and not self._from_own_index(pin)

    def _from_own_index(self, pin: Pin) -> bool:
        return bool(self.index_options) and "+" in str(pin.version)

    def _applies(self, line: str) -> bool:
        return requirements.holds(found.marker if (found := requirements.named(line)) else None, self.target.python)

    def _left_out(self, names: Sequence[str]) -> set[str]:
        unwanted = left_out(self.target)
        return {
            name for name in names if name and (requirements.is_among(name, unwanted) or vendor.is_rocm_wheel(name))
        }

    def _amend(self, pins: Sequence[Pin]) -> bool:
        """Whether this solution shows something that the next round must know."""
        excluded = self._left_out([pin.name for pin in pins]) - self._excluded
        added, ruled_out = [], []
        for pin in [pin for pin in pins if pin.version and pin.name not in (*STACKS_OWN, *excluded)]:
            row, version = self.row(pin.name), str(pin.version)
            of_vendor = (
                row and not row.like_torch and (local := bound.torch_local(self.target)) and version.endswith(local)
            )
            if not self.any_torch and (of_vendor or bound.built_for_another(version, self.target)):
                ruled_out.append(f"{pin.name}!={version}")
            elif row:
                added += [*row.also, *([row.instead + row.version] if row.instead else [])]
                # Beside the GPU's build, the one that stands in for it elsewhere would overwrite its files.
                others = set() if row.instead else {one.instead for one in builds().packages[pin.name].builds}
                displaced = [one.name for one in pins if one.name in others - {pin.name} and not self.row(one.name)]
                self._displaced |= dict.fromkeys(displaced, pin.name)
                excluded.update(displaced)
        added = [line for line in added if line not in self._added]
        self._excluded |= excluded
        self._added += added
        self._ruled_out += ruled_out
        return bool(excluded or added or ruled_out)

    def _is_from_vendor(self, name: str) -> bool:
        """Whether the stack takes it from its vendor's index alone. No row of builds.yaml applies to it then."""
        return requirements.is_among(name, self.target.parts.runtime.vendor_names)

    def _is_of_the_stack(self, name: str) -> bool:
        return name in STACKS_OWN or requirements.is_among(name, builds().stack_packages) or self._is_from_vendor(name)

    def _may_be_swapped(self, line: str) -> bool:
        """A pin gives way only to the stack, to what torch itself requires, or to the build that suits the stack."""
        name = requirements.name_of(line)
        if self._is_of_the_stack(name) or name in _torch_requirements():
            return True
        if name not in self._rows:
            return False
        row, version = self._rows[name], requirements.exact_version(Requirement(line))
        return not row or bool(row.torch or row.instead or row.omit) or not version or not bound.allows(row, version)

    def _for_this_stack(self, line: str) -> str:
        """torch==2.10.0+cu128 means the stack's torch of that release, and likewise for what goes with torch."""
        name = requirements.name_of(line)
        row = self.row(name)
        follows_torch = name in STACKS_OWN or (name in self._rows and not (row and row.compile))
        if not follows_torch or requirements.url_of(line):
            return line
        # Whoever ignores a project's pin of torch means the pins that go with it too.
        is_free = row and (row.instead or row.omit or (row.torch and "torch" in self._excluded))
        return _any_version(line) if is_free else bound.without_local(line)

    def _requests(self) -> Iterator[str]:
        pins = set(self.wants.pins)
        for line in self.wants.packages:
            if line not in pins or not self._may_be_swapped(line):
                yield self._for_this_stack(line)
            elif (name := requirements.name_of(line)) in STACKS_OWN or not self._is_of_the_stack(name):
                yield _any_version(line)

    def _constraints(self) -> Iterator[str]:
        yield from map(self._for_this_stack, self.wants.constraints)
        yield from (requirements.without_extras(line) for line in self.wants.pins if not self._may_be_swapped(line))
        yield from (f"{llama.PACKAGE}=={self.target.llama_cpp}", *LLAMA_REQUIRES, *self._ruled_out)
        if not self.is_trial:
            yield from (f"{name}=={version}" for name, version in self.preferred.items() if self._is_from_vendor(name))
        local = "" if self.is_trial else bound.torch_local(self.target)
        for name, row in ({} if self.any_torch else self._rows).items():
            if row and row.version and not (row.instead or row.omit):
                yield name + row.version + (local if row.like_torch else "")

    def _stack(self) -> list[str]:
        """llama-cpp-python is only a constraint. Its metadata is in its large source, which uv need not fetch then."""
        parts, visions = self.target.parts, bound.torchvisions(self.target)
        lines = [*parts.runtime.pip, *llama.DEPENDENCIES]
        if not self._torch_is_described:
            return lines
        others = [line for line in lines if requirements.name_of(line) not in STACKS_OWN]
        if self.any_torch or not parts.torch:
            return others
        return [f"torch=={parts.torch}", f"torchvision>={min(visions)},<={max(visions)}", *others]

    @property
    def _torch_is_described(self) -> bool:
        """The index's wheels depend on NVIDIA's libraries, which only a stack that takes those wheels should get."""
        return self.is_trial or not (self.target.parts.torch and self.target.parts.runtime.pip)

    def _metadata(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Packages whose requirements uv is told, as their own would be wrong here or would need a compiler to read."""
        if self._torch_is_described:
            own = (one.requires for one in facts.torch().conda if one.torch == self.target.parts.torch)
            yield from (("torch", [] if self.any_torch else next(own, [])), ("torchvision", []))
        for name, row in self._rows.items():
            if row and row.compile:
                yield name, ["torch", *row.compile.requires]
            elif not row or row.conda or row.instead or row.omit or (row.like_torch and self.is_trial):
                yield name, []

    @property
    def options(self) -> list[str]:
        """Lines of a requirements file."""
        formats = [one for one in self.wants.options if "-binary=" in one and one.partition("=")[2] not in STACKS_OWN]
        wheels = [*self.only_binary]
        if "--no-binary=:all:" in formats:
            wheels += [name for name in (*STACKS_OWN[:2], *self.preferred) if self._is_of_the_stack(name)]
        sources = (
            ["llama-cpp-python", *(name for name, row in self._rows.items() if row and row.compile)]
            if "--only-binary=:all:" in formats
            else []
        )
        return [
            *self.index_options,
            *formats,
            *(f"--only-binary={name}" for name in wheels),
            *(f"--no-binary={name}" for name in sources),
        ]

    def _preferences(self) -> dict[str, str]:
        of_rows = {name: row.prefer for name, row in self._rows.items() if row and row.prefer}
        pinned = (
            (requirements.name_of(line), requirements.exact_version(Requirement(line)))
            for line in self.wants.pins
            if self._applies(line)
        )
        found = {
            name: bound.without_local(version)
            for name, version in pinned
            if version and not self._is_of_the_stack(name)
        }
        own = {"torchvision": self.target.parts.torchvision} if self.target.parts.torchvision else {}
        return {**of_rows, **own, **self.preferred, **found}

    def _compile(self) -> str:
        inputs = {
            "request.txt": [*self.options, *self._stack(), *self._requests(), *self._added],
            "constraints.txt": list(self._constraints()),
            "overrides.txt": self._overrides,
            "leave-out.txt": sorted(self._excluded),
            # uv keeps the versions that it finds in its output file, where it can.
            "output.txt": [f"{name}=={version}" for name, version in self._preferences().items()],
            "uv.toml": [
                f'[[dependency-metadata]]\nname = "{name}"\nrequires-dist = {json.dumps(lines)}'
                for name, lines in self._metadata()
            ],
        }
        flags = [
            "--config-file=uv.toml",
            "--output-file=output.txt",
            "--no-sources",
            "--annotation-style=line",
            "--no-header",
        ]
        lists = {"--constraints": "constraints.txt", "--overrides": "overrides.txt", "--excludes": "leave-out.txt"}
        flags += [f"{flag}={name}" for flag, name in lists.items() if inputs[name]]
        return self.uv.compile([*flags, *(["--prerelease=allow"] if "--pre" in self.wants.options else [])], inputs)

    @property
    def _overrides(self) -> list[str]:
        names = map(requirements.name_of, self.wants.overrides)
        return [
            line
            for line, name in zip(self.wants.overrides, names, strict=True)
            if not (self._is_of_the_stack(name) or name in self._rows)
        ]

    @property
    def _rocm_wheels(self) -> dict[str, str]:
        """The versions of those that the stack has for every card."""
        return {name: version for name, version in self.preferred.items() if vendor.is_rocm_wheel(name)}

    def swaps(self, pins: Sequence[Pin]) -> list[Swap]:
        """Each package of which the image has another version than a project asks for, or none."""
        solved = {pin.name: pin.release for pin in pins}
        found: dict[str, Swap] = {}
        for line in filter(self._applies, (*self.wants.packages, *self.wants.pins)):
            asked, name = requirements.named(line), requirements.name_of(line)
            if not asked or asked.url or name in self._excluded:
                continue
            was, now = requirements.exact_version(asked) or str(asked.specifier), solved.get(name)
            is_dropped = name not in solved and line in self.wants.pins and self._is_of_the_stack(name)
            if is_dropped or (now and not asked.specifier.contains(now, prereleases=True)):
                found[name] = Swap(name=name, was=was, now=now)
        for asked in filter(None, map(requirements.named, filter(self._applies, self.wants.packages))):
            now = self._rocm_wheels.get(name := canonicalize_name(asked.name))
            if vendor.is_rocm_wheel(name) and not (now and now in asked.specifier and asked.extras <= {"libraries"}):
                was = requirements.exact_version(asked) or str(asked.specifier)
                found[name] = Swap(name=name, was=was, now=now, why=vendor.WHY)
        for name in solved:
            if (row := self.row(name)) and (row.instead or row.omit):
                stand_in = row.instead and f"{row.instead} {solved.get(canonicalize_name(row.instead))}"
                found[name] = Swap(
                    name=name,
                    was=found[name].was if name in found else "",
                    why=(stand_in and f"{stand_in} stands in for it") or str(row.omit),
                )
        vision, own = bound.without_local(solved.get("torchvision") or ""), self.target.parts.torchvision
        if vision not in ("", own):
            found["torchvision"] = Swap(
                name="torchvision", was=vision, now=own, why="conda-forge pairs that with this torch"
            )
        for name, other in self._displaced.items():
            found[name] = Swap(name=name, why=f"{other} has the same files")
        for name in map(requirements.name_of, self._overrides):
            found.setdefault(
                name, Swap(name=name, now=solved.get(name), why="the project overrides what others require")
            )
        return [found[name] for name in sorted(found)]


@cache
def _torch_requirements() -> set[str]:
    return {requirements.name_of(line) for build in facts.torch().conda for line in build.requires}


def _any_version(line: str) -> str:
    asked = Requirement(line)
    asked.specifier = SpecifierSet()
    return str(asked)


def _askers(via: str) -> str:
    askers = (
        A_RECIPE if one.startswith("-r ") else one
        for one in via.split(", ")
        if not one.startswith(("-c ", "--override"))
    )
    return ", ".join(askers)
