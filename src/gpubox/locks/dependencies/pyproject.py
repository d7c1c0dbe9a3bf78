"""pyproject.toml: a project's dependencies, extras and groups, and what uv's and Poetry's tables add to them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gpubox.locks import requirements
from gpubox.locks.dependencies import lock_files, pip_file, poetry
from gpubox.locks.dependencies.reading import Reading, texts, together, toml, within
from gpubox.model.recipe import Source, Wants

FILE = "pyproject.toml"


@dataclass
class Pyproject:
    path: Path
    reading: Reading

    @cached_property
    def _data(self) -> dict[str, Any]:
        return toml(self.path) if self.path.is_file() else {}

    def get(self, *keys: str) -> Any:
        found: Any = self._data
        with within(FILE):
            for key in keys:
                found = found.get(key, {})
        return found

    @property
    def name(self) -> str:
        return str(self.get("project", "name") or self.get("tool", "poetry", "name") or "")

    @property
    def describes_a_project(self) -> bool:
        """Many have only the settings of a linter."""
        return bool(self.get("project") or self.get("tool", "poetry"))

    @property
    def extras(self) -> list[str]:
        return [
            *self.get("project", "optional-dependencies"),
            *self.get("tool", "poetry", "extras"),
            *self._extra_files,
        ]

    @property
    def groups(self) -> list[str]:
        old = (
            ["dev"]
            if self.get("tool", "uv", "dev-dependencies") or self.get("tool", "poetry", "dev-dependencies")
            else []
        )
        return list(dict.fromkeys([*self.get("dependency-groups"), *self.get("tool", "poetry", "group"), *old]))

    @property
    def _hatch_files(self) -> Any:
        return self.get("tool", "hatch", "metadata", "hooks", "requirements_txt")

    @property
    def _files(self) -> list[str]:
        """The files that `dynamic` dependencies come from."""
        of_setuptools = self.get("tool", "setuptools", "dynamic", "dependencies", "file")
        return texts(of_setuptools or self._hatch_files.get("files") or self._hatch_files.get("filename") or [])

    @property
    def _extra_files(self) -> dict[str, list[str]]:
        listed = self.get("tool", "setuptools", "dynamic", "optional-dependencies")
        of_hatch = self._hatch_files.get("optional-dependencies", {})
        return {**{name: entry["file"] for name, entry in listed.items()}, **of_hatch}

    @property
    def is_static(self) -> bool:
        """Whether the dependencies can be read without running the project's build."""
        with within(FILE):
            dynamic = self.get("project", "dynamic")
            is_elsewhere = not self.get("project") or "dependencies" in dynamic
            if is_elsewhere and not (self._files or self.get("tool", "poetry", "dependencies")):
                return False
            return not (self.reading.extras and "optional-dependencies" in dynamic and not self.extras)

    def dependencies(self) -> Wants:
        """Its own, and those of the chosen extras."""
        with within(FILE):
            own = self.get("project", "dependencies") or list(poetry.lines(self.get("tool", "poetry", "dependencies")))
            return self._with_own_extras(self._lines(own) + self._of_files(self._files), self.reading.extras)

    def chosen_groups(self) -> Wants:
        with within(FILE):
            lines = [line for name in self.reading.groups for line in self._group(name, ())]
            return self._with_own_extras(self._lines(lines), ())

    def settings(self) -> Wants:
        """The Python that it asks for, where its packages come from, and the pins of its lock file."""
        with within(FILE):
            of_poetry = poetry.specifier(str(self.get("tool", "poetry", "dependencies", "python") or ""))
            python = self.get("project", "requires-python") or of_poetry
            found = [Wants(pythons=((str(python), FILE),) if python else ())]
            found += [one._uv_settings(self) for one in (self._workspace(), self) if one]
            found += self._poetry_indexes()
        lock = lock_files.beside(self.path.parent, self.reading.top) if self.reading.pins else None
        # A package's later origin counts, and the lock's has the commit.
        return together([*found, *([lock_files.pins(lock, self.reading)] if lock else [])])

    def _lines(self, lines: object) -> Wants:
        # PDM and Hatch write paths from the project's folder in this way.
        local = (
            line.replace("file:///${PROJECT_ROOT}", "file:.").replace("{root:uri}", "file:.") for line in texts(lines)
        )
        return together(requirements.wanted(line.strip(), self.path.parent, self.reading.python) for line in local)

    def _of_files(self, names: object) -> Wants:
        return together(pip_file.wants(self.path.parent / name, self.reading) for name in texts(names))

    def _with_own_extras(self, found: Wants, extras: Iterable[str]) -> Wants:
        """An extra may name other extras of its own project."""
        own, done = canonicalize_name(self.name), set[str]()
        while True:
            to_self = [line for line in found.packages if own and requirements.name_of(line) == own]
            asked = (
                one
                for one in map(requirements.named, to_self)
                if one and requirements.holds(one.marker, self.reading.python)
            )
            wanted = {*map(canonicalize_name, extras), *(canonicalize_name(e) for one in asked for e in one.extras)}
            if wanted <= done:
                return replace(found, packages=tuple(line for line in found.packages if line not in to_self))
            found = together([found, *map(self._extra, sorted(wanted - done))])
            done |= wanted

    def _extra(self, name: str) -> Wants:
        if (lines := _by_name(self.get("project", "optional-dependencies"), name)) is not None:
            return self._lines(lines)
        if (files := _by_name(self._extra_files, name)) is not None:
            return self._of_files(files)
        if (names := _by_name(self.get("tool", "poetry", "extras"), name)) is not None:
            table = self.get("tool", "poetry", "dependencies")
            listed = {one: _by_name(table, one) or "*" for one in texts(names)}
            return self._lines(list(poetry.lines(listed, optional=True)))
        # pip only warns, and a recipe with such an extra has always been taken.
        return Wants(notes=(f"{self.name} has no extra {name!r}; it has {', '.join(self.extras) or 'none'}.",))

    def _group(self, name: str, outer: tuple[str, ...]) -> Iterator[str]:
        if canonicalize_name(name) not in map(canonicalize_name, self.groups) or name in outer:
            cause = (
                "includes itself" if name in outer else f"is not among its groups ({', '.join(self.groups) or 'none'})"
            )
            raise ValueError(f"the group {name!r} {cause}")
        for entry in _by_name(self.get("dependency-groups"), name) or []:
            yield from [entry] if isinstance(entry, str) else self._group(entry["include-group"], (*outer, name))
        yield from poetry.lines((_by_name(self.get("tool", "poetry", "group"), name) or {}).get("dependencies", {}))
        if name == "dev":
            yield from self.get("tool", "uv", "dev-dependencies")
            yield from poetry.lines(self.get("tool", "poetry", "dev-dependencies"))

    def _workspace(self) -> "Pyproject | None":
        top = self.reading.top
        above = (
            Pyproject(one / FILE, self.reading) for one in self.path.parent.parents if top and one.is_relative_to(top)
        )
        return next((one for one in above if one.get("tool", "uv", "workspace")), None)

    def _uv_settings(self, member: "Pyproject") -> Wants:
        uv = self.get("tool", "uv")
        never = [f"{name}; os_name == 'none'" for name in texts(uv.get("exclude-dependencies", []))]
        found = [
            Wants(
                constraints=self._lines(uv.get("constraint-dependencies", [])).packages,
                overrides=self._lines([*uv.get("override-dependencies", []), *never]).packages,
                options=("--pre",) if uv.get("prerelease") == "allow" else (),
                find_links=pip_file.of_lines(
                    [f"-f {one!r}" for one in uv.get("find-links", [])], self.path, self.reading
                ).find_links,
            )
        ]
        for_all = [one["url"] for one in uv.get("index", []) if not one.get("explicit")]
        for_all += [*texts(uv.get("index-url", [])), *texts(uv.get("extra-index-url", []))]
        found += [pip_file.index(url, FILE) for url in for_all]
        for name, value in uv.get("sources", {}).items():
            found += [self._uv_source(name, entry, member) for entry in poetry.entries(value) if self._applies(entry)]
        return together(found)

    def _applies(self, entry: Mapping[str, Any]) -> bool:
        chosen = {"extra": self.reading.extras, "group": self.reading.groups}
        selected = all(entry[key] in names for key, names in chosen.items() if key in entry)
        return selected and requirements.holds(entry.get("marker"), self.reading.python)

    def _uv_source(self, name: str, entry: Mapping[str, Any], member: "Pyproject") -> Wants:
        name = canonicalize_name(name)
        origin: Source | str
        if "index" in entry:
            urls = [one["url"] for one in self.get("tool", "uv", "index") if one.get("name") == entry["index"]]
            return together(pip_file.index(url, FILE, name) for url in urls)
        if "git" in entry:
            ref = entry.get("rev") or entry.get("tag") or entry.get("branch") or ""
            origin = requirements.git_source(entry["git"].removeprefix("git+"), ref, entry.get("subdirectory", ""))
        elif "url" in entry:
            origin = f"{name} @ {entry['url']}"
        else:
            folder = (
                self.path.parent / entry["path"] if "path" in entry else (member._workspace() or self)._member(name)
            )
            origin = f"{name} @ {folder.resolve().as_uri()}"
        return Wants(origins=((name, origin),))

    def _member(self, name: str) -> Path:
        globs = texts(self.get("tool", "uv", "workspace", "members") or [])
        found = (path for glob in (".", *globs) for path in self.path.parent.glob(f"{glob.rstrip('/')}/{FILE}"))
        for path in found:
            if canonicalize_name(Pyproject(path, self.reading).name) == name:
                return path.parent
        raise ValueError(f"{name} is to come from the workspace, which has no such member; name the workspace's top")

    def _poetry_indexes(self) -> Iterator[Wants]:
        urls = {one["name"]: one for one in self.get("tool", "poetry", "source") if "url" in one}
        yield from (pip_file.index(one["url"], FILE) for one in urls.values() if one.get("priority") != "explicit")
        for name, value in self.get("tool", "poetry", "dependencies").items():
            listed = (urls[entry["source"]] for entry in poetry.entries(value) if entry.get("source") in urls)
            yield from (pip_file.index(one["url"], FILE, canonicalize_name(name)) for one in listed)


def _by_name(table: Mapping[str, Any], name: str) -> Any:
    return next((value for key, value in table.items() if canonicalize_name(key) == canonicalize_name(name)), None)
