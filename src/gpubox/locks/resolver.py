"""Making the lock of a target's recipes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from gpubox.locks import (
    archives,
    bound,
    gathering,
    git,
    hashing,
    misfits,
    project_indexes,
    recipe_lock,
    refusals,
    requirements,
    solve,
    trees,
)
from gpubox.locks.gathering import STACKS_OWN, Gathered, ReadSource
from gpubox.locks.misfits import Amendment
from gpubox.locks.recipe_lock import LockedSource, RecipeLock
from gpubox.locks.solver import Pin, Solver
from gpubox.locks.store import Lock, Locks
from gpubox.model.builds import builds
from gpubox.model.recipe import Wants
from gpubox.model.target import Target
from gpubox.util import console, files
from gpubox.util.errors import FailedError, InputError
from gpubox.util.network import Network

# A copy has no git history. Tools that take a version from that fall back on this file.
NO_HISTORY = b"Metadata-Version: 1.0\nVersion: 0.0.0\n"


@dataclass(frozen=True)
class Resolution:
    lock: RecipeLock
    # What was decided, as sentences.
    notes: list[str]
    # Keys with which less would have to be compiled.
    better: Amendment


def resolve(target: Target, known: Locks, net: Network, earlier: RecipeLock | None) -> RecipeLock:
    """What an earlier lock has stays, as far as it still fits."""
    with files.scratch() as scratch:
        found = resolution(target, known, net, git.Checkouts(scratch, earlier.commits if earlier else {}), earlier)
    for note in found.notes:
        console.note(f"{target.name}: {note}", "yellow")
    return found.lock


def resolution(
    target: Target, known: Locks, net: Network, checkouts: git.Checkouts, earlier: RecipeLock | None = None
) -> Resolution:
    stack, request = known.find(target.parts.runtime), recipe_lock.request(target, known)
    assert stack and request
    found = gathering.gather(target, checkouts)
    solver = Solver(
        target=target,
        wants=_for_uv(found, checkouts.scratch, target, net),
        uv=solve.Uv(recipe_lock.name(target), target.python, target.index, net),
        provided=found.projects,
        index_options=project_indexes.options(target, found.wants, net),
        preferred={**_versions(stack), **_versions(earlier)},
    )
    solved = _solved(solver, found)
    present = {line.split()[0] for line in stack.pip}
    added = [pin for pin in solved if pin.name not in STACKS_OWN and str(pin) not in present]
    added = [pin for pin in added if not _is_project(pin, checkouts.scratch)]
    from_git = [str(pin.url) for pin in added if str(pin.url).startswith("git+")]
    packages = [pin for pin in added if pin.url not in from_git]
    hashed = hashing.hashed(solver, packages)
    better, about_wheels = _better_python(solver, packages)
    lock = RecipeLock(
        version=2,
        request=request,
        pip=hashed.pip,
        commits={one.source.address: checkouts.commits[one.source.address] for one in found.read if one.source.git},
        git=from_git,
        options=[line for line in solver.options if not line.startswith("--find-links=/")],
        conda=hashed.conda,
        sources=[_locked(one, checkouts) for one in found.read if one.source.git],
        compiled=hashed.compiled,
        swaps=solver.swaps(solved),
        by_card=[
            pin.name for pin in solved if target.archs and solver.row(pin.name) and bound.depends_on_the_card(pin.name)
        ],
    )
    return Resolution(
        lock, [*found.wants.notes, *_decisions(target, found, lock), *hashed.notes, *about_wheels], better
    )


def _for_uv(found: Gathered, scratch: Path, target: Target, net: Network) -> Wants:
    """uv gets a copy of each file that the host carries, and each project whose build must run to give its metadata."""
    lines = []
    for line in found.wants.packages:
        asked, url = requirements.named(line), archives.carried_url(line)
        if not url:
            lines.append(line)
        elif requirements.holds(asked.marker if asked else None, target.python):
            lines.append(line.replace(url, archives.take(url, net).as_uri()))
    for number, one in enumerate(found.read):
        if one.project.needs_running:
            top = one.top
            if one.source.folder:
                # A copy, as reading a project's metadata leaves files in it.
                tree = {f"./{one.source.subdirectory}/PKG-INFO": NO_HISTORY, **trees.read_source(one.source, ".")}
                files.write_tree(top := scratch / f"source-{number}", tree)
            extras = f"[{','.join(one.source.extras)}]" if one.source.extras else ""
            lines.append(f"{top / one.source.subdirectory}{extras}")
    return replace(found.wants, packages=tuple(lines))


def _is_project(pin: Pin, scratch: Path) -> bool:
    return str(pin.url).startswith(scratch.as_uri()) and not str(pin.url).endswith(requirements.ARCHIVES)


def _solved(solver: Solver, found: Gathered) -> list[Pin]:
    target, wants, net = solver.target, found.wants, solver.uv.net
    if refusal := misfits.python_refusal(target, wants):
        raise refusal
    project_indexes.check_listed(target, wants, _own_choice(list(map(requirements.name_of, wants.packages))), net)
    try:
        pins = solver.solve()
    except solve.NoSolution as error:
        cause = " ".join(error.message.rpartition("No solution found when resolving dependencies")[2].split())
        message = f"The recipes of {target.name} do not fit its stack, or each other. {cause.removeprefix('cause: ')}"
        raise misfits.Search(solver).refusal(message) from None
    project_indexes.check_listed(target, wants, _own_choice([pin.name for pin in pins]), net)
    refusals.check(solver, pins)
    return _preferring_wheels(solver, pins) if "--prefer-binary" in wants.options else pins


def _own_choice(names: Sequence[str]) -> list[str]:
    """Where the other packages come from is the stack's matter."""
    return [
        name
        for name in names
        if name not in STACKS_OWN and not requirements.is_among(name, [*builds().stack_packages, "torchaudio"])
    ]


def _preferring_wheels(solver: Solver, pins: list[Pin]) -> list[Pin]:
    """uv has no --prefer-binary. So each package that has no wheel is tried with wheels only."""
    for pin in hashing.source_only(solver, [pin for pin in pins if pin.name not in STACKS_OWN and not pin.url]):
        solver.only_binary.append(pin.name)
        try:
            pins = solver.solve()
        except solve.NoSolution:
            solver.only_binary.pop()
    return pins


def _better_python(solver: Solver, pins: Sequence[Pin]) -> tuple[Amendment, list[str]]:
    """Old pins have no wheels for a newer Python, and seldom compile for it."""
    lacking = hashing.source_only(solver, pins)
    best, fewest = None, lacking
    for python in misfits.other_pythons(solver.target, solver.wants) if lacking else ():
        with suppress(FailedError):
            if len(left := hashing.source_only(solver, lacking, python)) < len(fewest):
                best, fewest = python, left
    if not best:
        return Amendment(), []
    better, names = Amendment(needs={"python": best}), ", ".join(str(pin) for pin in lacking if pin not in fewest)
    return better, [
        f"There is no wheel of {names} for Python {solver.target.python}, so the build compiles that, and may fail. "
        f"With {better} in the recipe, it need not."
    ]


def _locked(one: ReadSource, checkouts: git.Checkouts) -> LockedSource:
    source = one.source
    return LockedSource(
        git=str(source.git),
        commit=checkouts.commits[source.address],
        subdirectory=source.subdirectory,
        is_application=bool(source.to),
        gpu_compiler=source.gpu_compiler,
    )


def _decisions(target: Target, found: Gathered, lock: RecipeLock) -> list[str]:
    notes = []
    places = [one.source.to for one in found.read if one.source.to]
    for one in found.read:
        if one.source.to and one.source not in recipe_lock.sources(target):
            origin = one.source.git or one.source.folder
            if places.count(one.source.to) > 1:
                raise InputError(
                    f"{origin} is no package, and another source goes to {one.source.to}.",
                    "Name it under `sources:`, with a `to:` of its own.",
                )
            notes.append(
                f"{origin} is no package, so it is copied to {one.source.to}. "
                f"Its source's key `to:` names another place."
            )
        if private := [
            line
            for line in one.project.wants.packages
            if "?" in (archives.carried_url(line) or "") and "${" not in line
        ]:
            notes.append(
                f"A file of {one.source.git or one.source.folder} has an address with a query, for "
                f"{archives.described(private[0])}. That text goes into the image with the project. "
                f"If it holds a token, write a variable such as ${{TOKEN}} in its place."
            )
    if dropped := [swap.name for swap in lock.swaps if not (swap.now or swap.why)]:
        notes.append(f"Left out, as the stack has no use for them: {', '.join(dropped)}.")
    if swapped := [str(swap) for swap in lock.swaps if swap.now or swap.why]:
        notes.append(f"Swapped: {'; '.join(swapped)}.")
    return notes


def _versions(locked: Lock | RecipeLock | None) -> dict[str, str]:
    of_conda = [line.split()[:2] for line in locked.conda] if isinstance(locked, Lock) else []
    lines = [*locked.pip, *(one.sdist for one in getattr(locked, "compiled", ()))] if locked else []
    of_pip = [line.split()[0].split("==") for line in lines if " @ " not in line]
    usable = [
        (name, version) for name, version in of_conda if name[0].isalpha() and re.fullmatch(r"\d+(\.\d+)*", version)
    ]
    return {canonicalize_name(name): version for name, version in [*usable, *of_pip]}
