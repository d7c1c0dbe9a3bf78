"""The releases of torch that can be installed, and that data/torch.yaml lacks. No target can get those."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from packaging.version import Version

from gpubox.locks.solve import NoSolution, Uv, solve
from gpubox.model import facts
from gpubox.model.target import PYTHONS, Environment, Target, python_specs
from gpubox.util.errors import FailedError, GpuboxError
from gpubox.util.network import Network

NAME = "the newest torch"
MOST = 10


def notices(targets: Sequence[Target], net: Network) -> Iterator[str]:
    """A source that cannot be asked is named too, since silence means that the data is whole."""
    with_torch = [target for target in targets if target.parts.torch]
    from_conda = [one for one in with_torch if any(spec.startswith("pytorch ") for spec in one.parts.runtime.conda)]
    # A new release may have dropped the targets' Pythons.
    index_pythons = {*(one.python for one in with_torch), PYTHONS[-1]} if with_torch else set()
    for source, ask, pythons in (
        ("The package index", on_index, index_pythons),
        ("conda-forge", on_conda_forge, {one.python for one in from_conda}),
    ):
        try:
            found = sorted({release for python in pythons for release in ask(python, net)}, key=Version)
        except GpuboxError:
            yield f"{source} could not be asked whether it has a newer torch."
            continue
        if found:
            yield (
                f"{source} has torch {', '.join(found)}, which this gpubox does not know, so no target takes "
                f"{'those' if found[1:] else 'it'}. Upgrade gpubox, or add to its data/torch.yaml."
            )


def on_index(python: str, net: Network) -> list[str]:
    """The data has only the last patch of each release, so an earlier patch does not count."""
    known = [Version(build.torch) for build in facts.torch().wheels]
    passed_over = [f"{one.major}.{one.minor}.{patch}" for one in known for patch in range(one.micro + 1)]
    found: list[str] = []
    flags = ["--no-config", "--no-deps", "--only-binary=:all:", "--prerelease=disallow", "--no-header", "--no-annotate"]
    with suppress(NoSolution):
        while len(found) < MOST:
            wanted = ",".join([f"torch>{min(known)}", *(f"!={release}" for release in (*passed_over, *found))])
            pin = Uv(NAME, python, None, net).compile(flags, {"request.txt": [wanted]})
            found.append(Version(pin.strip().partition("==")[2]).public)
    return found


def on_conda_forge(python: str, net: Network) -> list[str]:
    """Only a build that has a torchvision is of use."""
    newest = max(Version(build.torch) for build in facts.torch().conda if python in build.pythons)
    specs = (*python_specs(python), f"pytorch >{newest} cpu_mkl*", "torchvision * cpu*")
    try:
        lock = solve(Environment(name=NAME, python=python, conda=specs), net)
    except FailedError:
        return []
    return [version for name, version, *_ in map(str.split, lock.conda) if name == "pytorch"]
