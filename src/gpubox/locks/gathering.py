"""All that a target's recipes ask for, with what their sources ask for, and those sources' own."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from gpubox.locks import requirements
from gpubox.locks.dependencies import project
from gpubox.locks.dependencies.project import Project
from gpubox.locks.dependencies.reading import together
from gpubox.model.recipe import Source, Wants
from gpubox.model.target import Target
from gpubox.util.errors import InputError

STACKS_OWN = ("torch", "torchvision", "llama-cpp-python")
MAX_SOURCES = 50

# Gives the folder of a git source's checkout.
Checkout = Callable[[Source], Path]


@dataclass(frozen=True)
class ReadSource:
    source: Source
    # Its folder, or its checkout.
    top: Path
    project: Project


@dataclass
class Gathered:
    wants: Wants = field(default_factory=Wants)
    read: list[ReadSource] = field(default_factory=list)
    # The git sources, if there was no way to check them out.
    unread: list[Source] = field(default_factory=list)

    @property
    def projects(self) -> list[str]:
        """The names of the packages that are built from sources."""
        names = (one.project.name or one.source.name for one in self.read if not one.project.needs_running)
        return [canonicalize_name(name) for name in names if name]


def listed_sources(target: Target) -> list[Source]:
    return list(dict.fromkeys(source for recipe in target.recipes for source in recipe.sources))


def left_out(target: Target) -> list[str]:
    return sorted({name for recipe in target.recipes for name in recipe.leave_out})


def gather(target: Target, checkout: Checkout | None = None) -> Gathered:
    """Without `checkout`, this needs no network."""
    found = Gathered(together(replace(recipe.settings, packages=recipe.pip) for recipe in target.recipes))
    queue, seen = listed_sources(target), set()
    while queue := queue + _from_origins(found, target):
        source = queue.pop(0)
        if source in seen or requirements.is_among(source.name, left_out(target) if source.name else ()):
            continue
        seen.add(source)
        if len(seen) > MAX_SOURCES:
            raise InputError(f"The recipes of {target.name} lead to over {MAX_SOURCES} sources, which is the limit.")
        if source.folder or checkout:
            top = Path(source.folder) if source.folder else checkout(source)  # type: ignore[misc]
            queue += _read(found, source, top, target)
        else:
            found.unread.append(source)
    return found


def _read(found: Gathered, source: Source, top: Path, target: Target) -> list[Source]:
    """Returns the sources that this one leads to."""
    try:
        source = project.completed(source, top)
        one = project.read(source, top, target.python)
        if canonicalize_name(one.name or source.name) in STACKS_OWN:
            raise ValueError(
                f"it would replace {one.name or source.name}, which is the stack's own; `leave_out:` can ignore it"
            )
        if source.git:
            _check_inside(one.wants, top)
    except ValueError as error:
        cause = str(error).replace(f"{top}/", "").replace(str(top), ".")
        raise InputError(f"The source {source.git or source.folder} cannot be used: {cause.rstrip('.')}.") from None
    found.read.append(ReadSource(source, top, one))
    found.wants = together([found.wants, replace(one.wants, sources=())])
    return [_nested(child, found) for child in one.wants.sources]


def _check_inside(wants: Wants, top: Path) -> None:
    """A repository must not bring the host's own files into an image."""
    lines = [*wants.packages, *(origin for _, origin in wants.origins if isinstance(origin, str))]
    needed = {requirements.name_of(line) for line in wants.packages}
    urls = (requirements.url_of(line) or "" for line in lines if requirements.name_of(line) in needed)
    places = [unquote(urlsplit(url).path) for url in urls if url.startswith("file:")]
    places += [source.folder for source in wants.sources if source.folder]
    places += [link for link in wants.find_links if link.startswith("/")]
    if outside := [place for place in places if not Path(place).resolve().is_relative_to(top.resolve())]:
        raise ValueError(f"it requires {Path(outside[0]).name}, which lies outside of the repository")


def _nested(source: Source, found: Gathered) -> Source:
    """A folder within a source is built as a part of that source, as it may use files above it."""
    if not source.folder:
        # A lock file has the commit that a branch was at.
        locked = (one for _, one in found.wants.origins if isinstance(one, Source) and _same_repository(one, source))
        return replace(source, ref=[source, *locked][-1].ref, pins=False)
    for outer in found.read:
        if Path(source.folder).is_relative_to(top := outer.top.resolve()):
            inside = Path(source.folder).relative_to(top).as_posix().removeprefix(".")
            origin = outer.source
            return Source(
                git=origin.git,
                ref=origin.ref,
                folder=origin.folder,
                subdirectory=inside,
                extras=source.extras,
                name=source.name,
                pins=False,
            )
    return replace(source, pins=False)


def _same_repository(first: Source, second: Source) -> bool:
    return str(first.git).removesuffix(".git") == str(second.git).removesuffix(".git")


def _from_origins(found: Gathered, target: Target) -> list[Source]:
    """Requirements whose package a project takes from elsewhere than an index become that source or address."""
    origins = {str(canonicalize_name(name)): origin for name, origin in found.wants.origins}
    packages, sources = [], []
    for line in found.wants.packages:
        asked, name = requirements.named(line), requirements.name_of(line)
        stays = name in STACKS_OWN or name not in origins or requirements.is_among(name, left_out(target))
        if stays or not asked or asked.url or not requirements.holds(asked.marker, target.python):
            packages.append(line)
            continue
        origin = origins[name]
        try:
            if isinstance(origin, str):
                address = origin.partition(" @ ")[2]
                origin = requirements.parse(f"{name}[{','.join(asked.extras)}] @ {address}", Path())
        except ValueError as error:
            raise InputError(
                f"A project of {target.name} takes {name} from a place that cannot be used: {error}."
            ) from None
        if isinstance(origin, str):
            packages.append(origin)
        else:
            sources.append(_nested(replace(origin, extras=tuple(sorted(asked.extras)), name=name), found))
    found.wants = replace(found.wants, packages=tuple(dict.fromkeys(packages)))
    return sources
