"""Solving a target's recipes together with its stack, whose torch and llama-cpp-python stay as they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from gpubox.backends import BACKENDS
from gpubox.locks import git, recipe_lock, requirements, solve, trees
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import Lock, Locks
from gpubox.model.recipe import Source
from gpubox.model.target import Target
from gpubox.util import files
from gpubox.util.errors import InputError
from gpubox.util.network import Network

STACKS_OWN = ("torch", "torchvision", "llama-cpp-python")
NVIDIA_WHEELS = re.compile(r"nvidia-")
PIN = re.compile(r"(?P<name>[\w.-]+)(?:==(?P<version>\S+)| @ (?P<url>\S+))\s*(?:# via (?P<via>.*))?")
REMEDY = (
    "Loosen that requirement, ask for another version of the stack's own with `needs:`, "
    "or have the recipe ignore it with `leave_out:`."
)


@dataclass(frozen=True)
class Pin:
    name: str
    version: str | None
    url: str | None
    asked_by: str

    def __str__(self) -> str:
        return f"{self.name}=={self.version}" if self.version else f"{self.name} @ {self.url}"


def resolve(target: Target, known: Locks, net: Network, earlier: RecipeLock | None) -> RecipeLock:
    """What an earlier lock has stays, as far as it still fits."""
    stack, request = known.find(target.parts.runtime), recipe_lock.request(target, known)
    assert stack and request
    uv = solve.Uv(recipe_lock.name(target), target.python, target.index, net)
    commits: dict[str, str] = {}
    kept = earlier.commits if earlier else {}
    with files.scratch() as scratch:
        wanted = [*_stack_pins(target), *request.pip]
        for number, source in enumerate(recipe_lock.sources(target)):
            folder = scratch / f"source-{number}"
            if source.folder:
                # A copy, as reading a project's metadata leaves files in it.
                files.write_tree(folder, trees.read(Path(source.folder), "."))
            else:
                commits[source.address] = git.checkout(source, kept.get(source.address), folder)
            wanted += _asked_by(source, folder / source.subdirectory)
        preferred = {**_versions(stack), **_versions(earlier)}
        try:
            output = uv.resolve(wanted, request.leave_out, preferred, _without_dependencies(target))
        except solve.NoSolution as error:
            message = f"The recipes of {target.name} do not fit its stack, or each other. {error.message}"
            raise InputError(message, REMEDY) from None
    solved = _pins(output)
    _check(target, solved)
    pins = [pin for pin in solved if not (pin.url or "").startswith(scratch.as_uri())]

    present = {line.split()[0] for line in stack.pip}
    added = [pin for pin in pins if pin.name not in STACKS_OWN and str(pin) not in present]
    from_git = [str(pin.url) for pin in added if str(pin.url).startswith("git+")]
    packages = [str(pin) for pin in added if pin.url not in from_git]
    return RecipeLock(version=1, request=request, pip=uv.hashed(packages, "--no-deps"), commits=commits, git=from_git)


def _stack_pins(target: Target) -> list[str]:
    of_conda = [f"{name}=={version}" for name, version in _without_dependencies(target).items() if version]
    return [*target.parts.runtime.pip, *of_conda, f"llama-cpp-python=={target.llama_cpp}"]


def _without_dependencies(target: Target) -> dict[str, str | None]:
    """The index's wheels depend on NVIDIA's libraries. conda-forge's do not, and a stack with no torch takes none."""
    parts = target.parts
    from_index = parts.torch and parts.runtime.pip
    return {} if from_index else {"torch": parts.torch, "torchvision": parts.torchvision}


def _versions(locked: Lock | RecipeLock | None) -> dict[str, str]:
    of_conda = [line.split()[:2] for line in locked.conda] if isinstance(locked, Lock) else []
    of_pip = [line.split()[0].split("==") for line in (locked.pip if locked else []) if " @ " not in line]
    usable = [
        (name, version) for name, version in of_conda if name[0].isalpha() and re.fullmatch(r"\d+(\.\d+)*", version)
    ]
    return {canonicalize_name(name): version for name, version in [*usable, *of_pip]}


def _asked_by(source: Source, project: Path) -> Iterator[str]:
    try:
        requirements.folder_at(project, ".")
        yield f"{project}[{','.join(source.extras)}]" if source.extras else str(project)
        for one in (found for name in source.requirements for found in requirements.read(project / name)):
            if isinstance(one, str):
                yield one
            elif one.git:
                address = f"git+{one.git}@{one.ref}" if one.ref else f"git+{one.git}"
                yield f"{address}#subdirectory={one.subdirectory}" if one.subdirectory else address
            elif one.folder != str(project.resolve()):
                raise ValueError(f"its requirements name the folder {Path(str(one.folder)).name}; make that a source")
    except ValueError as error:
        cause = str(error).replace(f"{project}/", "").replace(str(project), source.subdirectory or ".")
        raise InputError(f"The source {source.git or source.folder} cannot be used: {cause}.") from None


def _pins(output: str) -> list[Pin]:
    found = filter(None, map(PIN.fullmatch, output.splitlines()))
    return [Pin(m["name"], m["version"], m["url"], re.sub(r"-r \S+", "a recipe", m["via"] or "")) for m in found]


def _check(target: Target, pins: list[Pin]) -> None:
    for pin in pins:
        if pin.name in STACKS_OWN and pin.url:
            raise InputError(f"A recipe of {target.name} would replace {pin.name}, which is the stack's own.", REMEDY)
        if pin.name == "torch" and not target.parts.torch:
            raise InputError(f"{pin.asked_by} needs torch, and {target.stack} has none.", "Take a stack with torch.")
        if harm := dict(target.parts.harmful_packages).get(pin.name):
            raise InputError(
                f"The recipes of {target.name} would add {pin.name}, for {pin.asked_by}, and that {harm}.",
                f"Take a stack with a later torch. If the recipe works without, add `leave_out: [{pin.name}]` to it.",
            )
    foreign = [pin for pin in pins if NVIDIA_WHEELS.match(pin.name)]
    if foreign and not BACKENDS[target.backend].takes_nvidia_wheels:
        listed = "; ".join(f"{pin.name}, for {pin.asked_by}" for pin in foreign)
        raise InputError(
            f"{target.name} takes no wheel of NVIDIA's, and its recipes would add {listed}.",
            f"If the recipe works without, add `leave_out: [{', '.join(pin.name for pin in foreign)}]` to it.",
        )
