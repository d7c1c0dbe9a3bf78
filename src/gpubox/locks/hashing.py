"""From solved versions to the lines of a lock, each with the hashes of the files that it may install."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import requests
import tomli
from packaging.utils import canonicalize_name

from gpubox.locks import archives, bound, requirements, solve
from gpubox.locks.recipe_lock import CompiledPackage
from gpubox.locks.solver import Pin, Solver
from gpubox.model.target import Environment
from gpubox.util import files
from gpubox.util.errors import InputError

PROBE_SECONDS = 10


@dataclass
class Hashed:
    pip: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    compiled: list[CompiledPackage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def source_only(solver: Solver, pins: Sequence[Pin], python: str | None = None) -> list[Pin]:
    """Those that have no wheel for that Python, although nobody asked for their source."""
    asked = {canonicalize_name(one.partition("=")[2]) for one in solver.wants.options if one.startswith("--no-binary")}
    plain = [pin for pin in pins if pin.version and not {pin.name, ":all:"} & asked and not solver.row(pin.name)]
    packages = _pylock(solver, plain, python)
    return [pin for pin in plain if not packages.get(pin.name, {}).get("wheels")]


def _pylock(solver: Solver, pins: Sequence[Pin], python: str | None = None) -> dict[str, Any]:
    if not pins:
        return {}
    uv = replace(solver.uv, python=python or solver.uv.python)
    output = uv.compile(
        ["--no-deps", "--no-config", "--format=pylock.toml"], {"request.txt": [*solver.options, *map(str, pins)]}
    )
    return {package["name"]: package for package in tomli.loads(output)["packages"]}


def hashed(solver: Solver, pins: Sequence[Pin]) -> Hashed:
    found, of_index = Hashed(), []
    for pin in pins:
        row = solver.row(pin.name)
        if pin.url and archives.carried_url(str(pin)):
            found.pip.append(archives.lock_line(pin.name, archives.take(pin.url, solver.uv.net)))
        elif row and row.conda:
            found.conda += _of_conda(solver, pin, row.conda)
        elif row and row.compile and pin.version and "+" not in pin.version:
            _prebuilt_or_compiled(solver, pin, found)
        elif not (row and (row.instead or row.omit)):
            of_index.append(str(pin))
    if of_index:
        found.pip += solver.uv.hashed([*solver.options, *of_index], "--no-deps")
    exact = _exact_pins(solver)
    found.pip = sorted(_as_the_project_allows(solver, exact, _from_local_links(solver, line)) for line in found.pip)
    return found


def _of_conda(solver: Solver, pin: Pin, build: str) -> list[str]:
    """It is taken alone, as conda-forge's package requires more than it loads."""
    python = solver.target.python
    spec = f"{pin.name} =={pin.version} {build.rstrip('*')}*py{python.replace('.', '')}*"
    return solve.solve(
        Environment(name=solver.uv.name, python=python, conda=(f"{spec} --no-deps",)), solver.uv.net
    ).conda


def _prebuilt_or_compiled(solver: Solver, pin: Pin, found: Hashed) -> None:
    row, target, cause = solver.row(pin.name), solver.target, "no prebuilt wheel of it fits"
    assert row and row.compile
    for address in bound.prebuilt_addresses(row, str(pin.version), target):
        try:
            answer = requests.head(
                address, allow_redirects=True, timeout=PROBE_SECONDS, verify=str(solver.uv.net.ca_file)
            )
        except requests.RequestException:
            cause = (
                f"{address.split('/')[2]}, which may have a prebuilt wheel, "
                f"cannot be reached (`lock --update` asks again)"
            )
            continue
        if answer.ok:
            # Such a wheel's metadata lacks the local version of its name, which uv would refuse.
            digest = files.file_digest(archives.take(address, solver.uv.net))
            found.pip.append(f"{pin.name} @ {address} --hash=sha256:{digest}")
            return
    metadata = f'[[dependency-metadata]]\nname = "{pin.name}"'
    output = solver.uv.compile(
        ["--no-deps", "--config-file=uv.toml", "--format=pylock.toml"],
        {"request.txt": [str(pin)], "uv.toml": [metadata]},
    )
    [package] = tomli.loads(output)["packages"]
    if "sdist" not in package:
        raise InputError(f"The index has no source of {pin}, and {cause}.", "Ask for another version of it.")
    found.compiled.append(
        CompiledPackage(sdist=f"{pin} --hash=sha256:{package['sdist']['hashes']['sha256']}", build=row.compile.build)
    )
    found.notes.append(
        f"{pin.name} {pin.version} will be compiled for {bound.described(target)}, which can take long: {cause}."
    )


def _from_local_links(solver: Solver, line: str) -> str:
    name = line.partition("==")[0]
    named: list[Path] = [
        path for path in archives.local_links(solver.wants) if canonicalize_name(path.name).startswith(f"{name}-")
    ]
    path = next((path for path in named if files.file_digest(path) in line), None)
    return archives.lock_line(name, archives.take(path.as_uri(), solver.uv.net)) if path else line


def _as_the_project_allows(solver: Solver, exact_pins: set[str], line: str) -> str:
    """A requirement's --hash options hold, as they do for pip. A swapped package has other files."""
    pin, *hashes = line.split(" --hash=sha256:")
    name = pin.replace("==", " ").split()[0]
    allowed = {digest for package, digest in solver.wants.hashes if package == name}
    if not allowed or (pin not in exact_pins and " @ " not in pin):
        return line
    if not (kept := [digest for digest in hashes if digest in allowed]):
        raise InputError(
            f"No file of {pin} for this image has a hash that the requirements give with --hash.",
            "Make the requirements file again for Linux and this Python. If it is current, "
            "do not trust the index's file.",
        )
    return " --hash=sha256:".join([pin, *kept])


def _exact_pins(solver: Solver) -> set[str]:
    named = filter(None, map(requirements.named, solver.wants.packages))
    return {f"{canonicalize_name(one.name)}=={requirements.exact_version(one)}" for one in named}
