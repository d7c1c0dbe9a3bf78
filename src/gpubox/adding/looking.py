"""What kind of project a folder holds, and which of its files say what it needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gpubox.adding.draft import Draft, Value
from gpubox.locks import requirements
from gpubox.locks.dependencies import conda_file, lock_files, project, pyproject, setup_py
from gpubox.locks.dependencies.pyproject import Pyproject
from gpubox.locks.dependencies.reading import Reading
from gpubox.locks.dependencies.setup_py import SetupScript
from gpubox.model.recipe import Source, Wants
from gpubox.model.target import DEFAULT_PYTHON
from gpubox.util.errors import InputError

STARTERS = ("main.py", "app.py", "server.py", "webui.py", "launch.py", "run.py")
# How projects name the requirements file for a kind of hardware.
HARDWARE_WORDS = {"cpu": "cpu", "rocm": "amd|rocm"}
NOT_FOR_RUNNING = re.compile(
    r"(^|[/_.-])(docs?|tests?|testing|dev|lint|ci|build|examples?|benchmarks?|extensions)([/_.-]|$)"
)
NAMED = 8


def look_at(source: Source, top: Path, place: dict[str, Value]) -> Draft:
    """`source` has what the user chose, and `place` the keys that say where it is. Raises ValueError."""
    folder = top / source.subdirectory
    if not folder.is_dir():
        raise ValueError(f"it has no folder {source.subdirectory!r}")
    file, script = Pyproject(folder / pyproject.FILE, Reading(root=folder)), SetupScript(folder / setup_py.FILE)
    draft = Draft(source=dict(place))
    if cause := project.why_no_package(folder) or _why_uv_installs_none(file, folder):
        names = source.requirements or project.dependency_files(folder) or _elsewhere(folder)
        source = replace(source, to=project.APPLICATION_PLACE, requirements=names)
        draft.decisions.append(f"It is an application, as {cause}. So it is copied to {source.to}.")
        draft.by_backend = (
            dict(_by_backend(folder, names[0])) if len(names) == 1 and "requirements" not in place else {}
        )
        draft.command = next((f"python {name}" for name in STARTERS if (folder / name).is_file()), None)
    else:
        names = source.requirements or _further_files(file, script)
        source = project.completed(replace(source, requirements=names), top)
        draft.decisions.append(
            "It is a package, so it is built into a wheel"
            + (", with the GPU compiler." if source.gpu_compiler else ".")
        )
        draft.command = next(iter(file.get("project", "scripts")), None)
    # A fault in its files is found here, before anything is written.
    project.read(source, top, DEFAULT_PYTHON)
    chosen: dict[str, Value] = {"to": source.to or "", "requirements": list(names), "gpu_compiler": source.gpu_compiler}
    draft.source |= {key: value for key, value in chosen.items() if value}
    draft.decisions += _about_files(source, top, file, draft)
    return draft


def _why_uv_installs_none(file: Pyproject, folder: Path) -> str | None:
    is_bare = not (file.get("build-system") or file.get("tool", "setuptools") or file.get("tool", "uv", "package"))
    has_package = any((folder / name).exists() for name in (setup_py.FILE, "src")) or file.get("project", "scripts")
    if file.get("tool", "uv", "package") is False or (is_bare and not has_package and (folder / "uv.lock").is_file()):
        return "uv does not install it as a package either"
    return None


def _further_files(file: Pyproject, script: SetupScript) -> tuple[str, ...]:
    """Many packages leave requirements to a file that their users install first. Those with a setup.py often do."""
    if file.describes_a_project and (not file.is_static or file.dependencies() != Wants()):
        return ()
    return tuple(
        name
        for name in project.dependency_files(script.path.parent)
        if script.path.parent / name not in script.named_files()
    )


def _requirements_files(folder: Path) -> list[str]:
    globs = (
        "*requirements*.txt",
        "requirements/*.txt",
        "requirements/*/*.txt",
        "*/requirements.txt",
        *conda_file.NAMES,
    )
    names = (path.relative_to(folder).as_posix() for glob in globs for path in sorted(folder.glob(glob)))
    return [
        name
        for name in dict.fromkeys(names)
        if re.fullmatch(requirements.INSIDE, name) and not NOT_FOR_RUNNING.search(name)
    ]


def _elsewhere(folder: Path) -> tuple[str, ...]:
    found = _requirements_files(folder)
    plain = [name for name in found if re.fullmatch(r"requirements/[^/]+/requirements\.txt", name)]
    if len(found) > 1 and not plain:
        raise InputError(
            f"The project has several requirements files: {_listed(found)}.", "Name one with --requirements."
        )
    if not found and not any(next(folder.glob(glob), None) for glob in ("*.py", "*/*.py", "*/*/*.py", "*.ipynb")):
        raise ValueError("it has neither Python files nor a file that lists requirements")
    return tuple((plain or found)[:1])


def _by_backend(folder: Path, usual: str) -> Iterator[tuple[str, str]]:
    """A file for other hardware stands in for the usual one only if it lists much the same. Some only add to it."""
    siblings = [
        name for name in _requirements_files(folder) if Path(name).parent == Path(usual).parent and name != usual
    ]
    for backend, words in HARDWARE_WORDS.items() if usual.endswith(".txt") else ():
        for name in sorted((name for name in siblings if re.search(rf"[_.-]({words})[_.-]", name)), key=len)[:1]:
            with suppress(ValueError):
                ours, theirs = (_names(folder, one) for one in (usual, name))
                if 2 * len(ours & theirs) >= len(ours):
                    yield backend, name


def _names(folder: Path, name: str) -> set[str]:
    return set(map(requirements.name_of, project.file_wants(folder / name, Reading(root=folder)).packages))


def _about_files(source: Source, top: Path, file: Pyproject, draft: Draft) -> Iterator[str]:
    folder = top / source.subdirectory
    own = [] if source.to else [name for name in (pyproject.FILE, setup_py.FILE) if (folder / name).is_file()]
    read = [*own, *source.requirements]
    variants = "".join(f", or {name} for {backend}" for backend, name in draft.by_backend.items())
    yield (
        f"Its requirements come from {' and '.join(read)}{variants}."
        if read
        else "It has no file that lists requirements. List them under `pip:` in the recipe."
    )
    lock = lock_files.beside(folder, top)
    if lock and (own or {pyproject.FILE, lock.name} & {*read}):
        yield f"The versions in {lock.name} hold."
    others = [name for name in _requirements_files(folder) if name not in (*read, *draft.by_backend.values())]
    for kind, names, key in (
        ("files", others, "requirements"),
        ("extras", [name for name in file.extras if name not in source.extras], "extras"),
        ("groups", [name for name in file.groups if name not in source.groups], "groups"),
    ):
        if names:
            yield f"These {kind} are not taken unless you add them under `{key}:` in the recipe: {_listed(names)}."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED} more" if names[NAMED:] else "")
