"""The lists from which a build installs the packages of recipes, and the files that the host carries along."""

from collections.abc import Iterable
from dataclasses import dataclass

from gpubox.locks import archives, bound, gathering, requirements, trees, vendor
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.model.builds import builds
from gpubox.model.recipe import Wants
from gpubox.model.target import Target
from gpubox.util import files

# This folder of the context is mounted, so that no index's address and no archive stays in the image.
CARRIED, MOUNTED = "carried", "/mnt"


@dataclass(frozen=True, kw_only=True)
class PackageLists:
    files: files.Tree
    # What the packages need of the system.
    apt: list[str]


def package_lists(target: Target, lock: RecipeLock | None) -> PackageLists:
    lines = list(lock.pip) if lock else _unlocked(target)
    names = list(lock.versions) if lock else list(map(requirements.name_of, lines))
    options = (
        list(lock.options) if lock else [f"--extra-index-url={url}" for one in target.recipes for url in one.indexes]
    )
    if target.index and (not lock or any("+" in line.split()[0] for line in lines)):
        options.append(f"--extra-index-url={target.index}")
    tree = {f"{CARRIED}/{name}": content for name, content in _own_files(target, lines)}
    if options or any(map(archives.carried_url, lines)):
        tree[f"{CARRIED}/options.txt"] = _text(options)
        lines = [f"--requirement {MOUNTED}/options.txt", *(archives.in_folder(line, MOUNTED) for line in lines)]
    tree["locks/recipes.txt"] = _text(lines)
    if lock and lock.conda:
        tree["locks/recipes-conda.txt"] = _text(lock.conda)
    return PackageLists(files=tree, apt=[package for name in names for package in builds().debian.get(name, ())])


def _unlocked(target: Target) -> list[str]:
    """pip installs the requirements of a wheel by itself, and those of an application only from this list."""
    of_applications = (one.project.wants.packages for one in gathering.gather(target).read if one.source.to)
    lines = dict.fromkeys(
        line for listed in (*(recipe.pip for recipe in target.recipes), *of_applications) for line in listed
    )
    kept = (line for line in lines if not requirements.is_among(requirements.name_of(line), gathering.left_out(target)))
    kept = (line for line in kept if not vendor.is_rocm_wheel(requirements.name_of(line)))
    return [bound.without_local(line) if requirements.name_of(line) in gathering.STACKS_OWN else line for line in kept]


def _own_files(target: Target, lines: Iterable[str]) -> Iterable[tuple[str, bytes]]:
    """With these, the Dockerfile builds without gpubox. `build` adds those that are large, or that must be fetched."""
    urls = list(filter(None, map(archives.carried_url, lines)))
    wants, room = gathering.gather(target).wants if urls else Wants(), trees.MAX_BYTES
    for name in map(archives.name_of, urls):
        path = next(filter(None, map(archives.on_host, archives.addresses(wants, name))), None)
        if path and (room := room - path.stat().st_size) >= 0:
            yield name, path.read_bytes()


def _text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
