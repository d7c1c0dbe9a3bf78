"""A whole project: which of its files say what it needs, and whether it is a package or an application."""

from dataclasses import dataclass, replace
from pathlib import Path

from gpubox.locks.dependencies import conda_file, lock_files, pip_file, pyproject, setup_py
from gpubox.locks.dependencies.pyproject import Pyproject
from gpubox.locks.dependencies.reading import Reading, together
from gpubox.locks.dependencies.setup_py import SetupScript
from gpubox.model.recipe import Source, Wants
from gpubox.util.text import excerpt

APPLICATION_PLACE = "/opt/app"
# Where an application keeps its requirements, the likeliest first.
REQUIREMENTS = ("requirements.txt", "requirements/requirements.txt", "requirements/base.txt", "requirements.in")


@dataclass(frozen=True, kw_only=True)
class Project:
    # Empty if only its build can tell.
    name: str
    wants: Wants
    # Whether its build must run to tell its dependencies, and the files that this may read.
    needs_running: bool = False
    deciding: tuple[Path, ...] = ()


def file_wants(path: Path, reading: Reading) -> Wants:
    """A dependency file of any kind."""
    if path.suffix in (".yml", ".yaml"):
        return conda_file.wants(path, reading)
    if lock_files.is_lock(path) and path.suffix == ".toml":
        return lock_files.everything(path, reading)
    if path.name != pyproject.FILE and not lock_files.is_lock(path):
        return pip_file.wants(path, reading)
    file = Pyproject(path.with_name(pyproject.FILE), reading)
    if not (path.is_file() and file.describes_a_project and file.is_static):
        raise ValueError(f"there is no {excerpt(str(path), 200)!r} with a {pyproject.FILE} that lists the dependencies")
    return together([file.dependencies(), file.chosen_groups(), file.settings()])


def read(source: Source, top: Path, python: str) -> Project:
    """`top` is the source's folder or checkout."""
    folder = top / source.subdirectory
    if not folder.is_dir():
        raise ValueError(f"it has no folder {source.subdirectory!r}")
    reading = Reading(root=folder, python=python, extras=source.extras, groups=source.groups, pins=source.pins, top=top)
    names = source.requirements or (dependency_files(folder) if source.to else ())
    if source.to and (source.extras or source.groups) and pyproject.FILE not in names:
        names = (*names, pyproject.FILE)
    listed = together(file_wants(folder / name, reading) for name in names)
    if source.to:
        return Project(name="", wants=listed)
    file, script = Pyproject(folder / pyproject.FILE, reading), SetupScript(folder / setup_py.FILE)
    if not (file.path.is_file() or script.path.is_file() or source.build):
        raise ValueError(
            f"it has no {pyproject.FILE} or {setup_py.FILE}; to copy it, give it `to: {APPLICATION_PLACE}`"
        )
    listed = together([listed, file.chosen_groups(), file.settings()])
    if file.describes_a_project and file.is_static:
        return Project(name=file.name, wants=file.dependencies() + listed)
    if script.imports_torch:
        name = file.name or script.argument("name")
        return Project(name=name if isinstance(name, str) else "", wants=script.wants(reading) + listed)
    usual = (pyproject.FILE, setup_py.FILE, "setup.cfg", "hatch_build.py", "*requirements*", "requirements/*")
    deciding = {path for glob in usual for path in folder.glob(glob) if path.is_file()} | {*script.named_files()}
    return Project(name=file.name, wants=listed, needs_running=True, deciding=tuple(sorted(deciding)))


def dependency_files(folder: Path) -> tuple[str, ...]:
    """The one file that an application's own users would install from, or none."""
    file = Pyproject(folder / pyproject.FILE, Reading(root=folder))
    declares = file.describes_a_project and file.is_static and file.dependencies() != Wants()
    if declares and lock_files.beside(folder, None):
        return (pyproject.FILE,)
    candidates = [*REQUIREMENTS, *([pyproject.FILE] if declares else []), "pylock.toml", *conda_file.NAMES]
    return tuple(name for name in candidates if (folder / name).is_file())[:1]


def why_no_package(folder: Path) -> str | None:
    """Why no useful wheel can be built from the folder, if none can."""
    file = Pyproject(folder / pyproject.FILE, Reading(root=folder))
    if (folder / setup_py.FILE).is_file() or ((folder / "setup.cfg").is_file() and file.get("build-system")):
        return None
    if not file.describes_a_project:
        return f"it has no {setup_py.FILE}, and no {pyproject.FILE} that describes a package"
    if file.get("tool", "poetry", "package-mode") is False:
        return f"its {pyproject.FILE} says that it is no package"
    backend, layout = file.get("build-system", "build-backend"), file.get("tool", "setuptools")
    if (backend and not str(backend).startswith("setuptools")) or {"packages", "py-modules", "package-dir"} & {*layout}:
        return None
    if (folder / "src").is_dir() or len(tops := _top_level(folder)) < 2:
        return None
    return f"setuptools makes no wheel of several top-level folders or modules ({', '.join(tops[:3])})"


def _top_level(folder: Path) -> list[str]:
    # Slow to import, and few projects get this far.
    from setuptools.discovery import FlatLayoutModuleFinder, FlatLayoutPackageFinder

    # gpubox's own output is not copied with a project.
    own = ["recipes", "images"] if (folder / "matrix.yaml").is_file() else []
    packages = [name for name in FlatLayoutPackageFinder.find(folder) if "." not in name and name not in own]
    return sorted(packages or FlatLayoutModuleFinder.find(folder))


def completed(source: Source, top: Path) -> Source:
    """A source of which no wheel can be built is an application, and one with kernels needs the GPU compiler."""
    folder = top / source.subdirectory
    if source.to or source.build or not folder.is_dir():
        return source
    if why_no_package(folder):
        return replace(source, to=APPLICATION_PLACE)
    return replace(source, gpu_compiler=source.gpu_compiler or SetupScript(folder / setup_py.FILE).has_kernels)
