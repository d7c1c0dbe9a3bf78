"""Writing a project's recipe and locking it. What the solver says that the recipe lacks is written into it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpubox.adding import looking, places
from gpubox.adding.draft import Draft
from gpubox.locks import git, locking, recipe_lock, resolver
from gpubox.locks.index import check_wheels
from gpubox.locks.misfits import Amendment, UnfitError
from gpubox.locks.resolver import Resolution
from gpubox.matrix.load import load
from gpubox.matrix.model import Matrix
from gpubox.matrix.select import select
from gpubox.model.builds import builds
from gpubox.model.recipe import Source
from gpubox.model.target import Target
from gpubox.util import console, files, network, paths
from gpubox.util.errors import GpuboxError, InputError
from gpubox.util.network import Network


@dataclass
class Added:
    name: str
    recipe: Path
    written: list[Path] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    # Why it is not locked. The recipe stays, as the remedy is often a line in it.
    error: GpuboxError | None = None


def add(source: Source, name: str, bases: Sequence[Target], matrix: Path, dry: bool = False) -> Added:
    """`bases` are the targets without the new recipe. The matrix is made if there is none."""
    recipes = matrix.parent / "recipes"
    if taken := [
        path for path in (recipes / f"{name}.{end}" for end in ("yaml", "yml")) if path.exists() or path.is_symlink()
    ]:
        raise InputError(
            f"{taken[0]} exists, and `add` overwrites nothing.",
            f"Give another --name, or lock that one: `{paths.COMMAND} lock --target {bases[0].tag}-{name}`.",
        )
    added = Added(name, recipes / f"{name}.yaml")
    with files.scratch() as scratch, network.host_network() as net:
        checkouts = git.Checkouts(scratch, {})
        try:
            draft = looking.look_at(source, Path(source.folder or checkouts(source)), places.keys_of(source, recipes))
        except ValueError as error:
            cause = str(error).replace(f"{scratch}/checkout-0/", "")
            raise InputError(f"{source.git or source.folder} cannot be added: {cause}.") from None
        added.decisions = draft.decisions
        if (paths.RECIPES / added.recipe.name).is_file():
            added.decisions.append(f"It takes the place of gpubox's own recipe {name}.")
        added.written = [*([] if matrix.exists() else [matrix]), added.recipe]
        if dry:
            return added
        if not matrix.exists():
            files.write_text(matrix, places.new_matrix())
        try:
            _lock(added, draft, [f"{base.tag}-{name}" for base in bases], matrix, net, checkouts)
        except GpuboxError as error:
            added.error = error
    return added


def _lock(added: Added, draft: Draft, names: Sequence[str], path: Path, net: Network, checkouts: git.Checkouts) -> None:
    while True:
        files.write_text(added.recipe, draft.text())
        matrix = load(path)
        targets = select(matrix, names)
        try:
            found = [_resolved(target, matrix, net, checkouts, added) for target in targets]
            change = draft.amend(next((one.better for one in found if one.better), Amendment()))
        except UnfitError as refusal:
            if not (change := draft.amend(refusal.amendment)):
                raise
        if not change:
            break
        added.decisions.append(change)
    for target, one in zip(targets, found, strict=True):
        added.written.append(matrix.locks.write(recipe_lock.name(target), one.lock))
        added.decisions += [f"{target.tag}: {note}" for note in (*target.notices, *one.notes, *_about_debian(one))]
    added.targets = targets


def _resolved(target: Target, matrix: Matrix, net: Network, checkouts: git.Checkouts, added: Added) -> Resolution:
    console.note(f"locking {target.tag}", "dim")
    for needed in locking.needed_locks(target, matrix.locks):
        if needed.environment and not needed.holds:
            if needed.environment.extra_index:
                check_wheels(target, net)
            added.written.append(matrix.locks.write(needed.name, needed.solve(target, matrix.locks, net)))
    return resolver.resolution(target, matrix.locks, net, checkouts)


def _about_debian(found: Resolution) -> list[str]:
    needs = {name: builds().debian[name] for name in found.lock.versions if name in builds().debian}
    packages = sorted({package for listed in needs.values() for package in listed})
    return [f"For {', '.join(needs)}, it gets these Debian packages: {', '.join(packages)}."] if needs else []
