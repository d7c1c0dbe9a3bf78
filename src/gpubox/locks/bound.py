"""Packages that are bound to torch or to a GPU toolkit: which of their builds a target can take."""

import re
from collections.abc import Iterable
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpubox.locks import requirements
from gpubox.model import facts
from gpubox.model.builds import BuildRow, builds
from gpubox.model.recipe import Wants
from gpubox.model.target import Target

# The first release of torch whose wheels all use the C++11 ABI.
NEW_ABI = Version("2.7")


def is_bound(name: str) -> bool:
    return name in builds().packages


def row_for(name: str, target: Target) -> BuildRow | None:
    return next((row for row in builds().packages[name].builds if _holds(row, target)), None)


def depends_on_the_card(name: str) -> bool:
    return any(row.archs for row in builds().packages[name].builds)


def allows(row: BuildRow, version: str) -> bool:
    return SpecifierSet(row.version).contains(version, prereleases=True)


def _holds(row: BuildRow, target: Target) -> bool:
    ranges = ((row.toolkit, target.parts.toolkit), (row.torch, target.parts.torch), (row.python, target.python))
    return (
        (not row.backends or target.backend in row.backends)
        and (not row.archs or set(target.archs) <= set(row.archs))
        and all(not wanted or (version and version in SpecifierSet(wanted)) for wanted, version in ranges)
    )


def torch_local(target: Target) -> str:
    """Such as +rocm6.4. It is empty for a torch from the default index."""
    return "".join(
        next((line for line in target.parts.runtime.pip if line.startswith("torch==")), "").partition("+")[1:]
    )


def torchvisions(target: Target) -> list[str]:
    """The target's torchvision, and the one that its makers pair with that torch. conda-forge has another in places."""
    paired = (build.torchvision for build in facts.torch().wheels if build.torch == target.parts.torch)
    return [target.parts.torchvision, *paired] if target.parts.torchvision else []


def described(target: Target) -> str:
    hardware = " on " + ", ".join(target.archs) if target.archs else ""
    return f"{target.stack}{hardware} with " + (f"torch {target.parts.torch}" if target.parts.torch else "no torch")


@cache
def _local_versions() -> dict[str, tuple[str, str]]:
    toolkits = facts.read("packages.yaml")["toolkits"]
    return {backend: (toolkit["name"], toolkit["local_version"]) for backend, toolkit in toolkits.items()}


def built_for_another(version: str, target: Target) -> str | None:
    """What a version such as 2.8.3+cu12torch2.9cxx11abiTRUE was built for, if that is not the target."""
    local, parts = version.partition("+")[2].lower(), target.parts
    for backend, (name, pattern) in _local_versions().items():
        found = re.search(pattern, local)
        if found and (backend, found["major"]) != (target.backend, (parts.toolkit or "").partition(".")[0]):
            return f"{name} {found['major']}"
    found = re.search(r"torch\.?(\d)\.(\d+)|\bpt(\d)(\d+)", local)
    if found and not f"{parts.torch}.".startswith((torch := ".".join(filter(None, found.groups()))) + "."):
        return f"torch {torch}"
    if (found := re.search(r"abi(true|false)", local)) and parts.torch and found[1].upper() != _abi(target):
        return "a torch with another C++ ABI"
    return None


def _abi(target: Target) -> str:
    """The wheels of 2.6 for CUDA 12.6 were the first with the new one."""
    torch = Version(str(target.parts.torch))
    return str(torch >= NEW_ABI or (torch.minor == 6 and target.parts.toolkit == "12.6")).upper()


def prebuilt_addresses(row: BuildRow, version: str, target: Target) -> list[str]:
    toolkit = target.parts.toolkit or ""
    words = {
        "version": version,
        "cuda_major": toolkit.partition(".")[0],
        "cuda": toolkit.replace(".", ""),
        "torch_minor": str(target.parts.torch).rpartition(".")[0],
        "abi": _abi(target),
        "cp": f"cp{target.python.replace('.', '')}",
    }
    return [address.format(**words) for address in (row.compile.wheels if row.compile else ())]


def wrong_build(name: str, version: str, target: Target) -> str | None:
    """Why a wheel of the default index does not suit the target, if it does not."""
    if other := built_for_another(version, target):
        return f"it is built for {other}"
    if not is_bound(name) or "+" in version:
        return None
    row = row_for(name, target)
    from_elsewhere = row and (
        row.conda or row.instead or row.omit or row.compile or (row.like_torch and torch_local(target))
    )
    if not row or from_elsewhere or not allows(row, version):
        return builds().packages[name].why
    return None


def lacking(wants: Wants, left_out: Iterable[str], target: Target) -> list[str]:
    """Those of the packages that are asked for by name, and that have no such build for the target."""
    names, ignored = [], list(left_out)
    for line in wants.packages:
        asked, name = requirements.named(line), requirements.name_of(line)
        if not (is_bound(name) or name in ("torch", "torchvision")) or requirements.is_among(name, ignored):
            continue
        if not asked or asked.url or not requirements.holds(asked.marker, target.python):
            continue
        is_free = line in wants.pins or requirements.is_among("torch", ignored)
        wanted = SpecifierSet("" if is_free else without_local(str(asked.specifier)))
        if not is_bound(name):
            fits = any(wanted.filter(torchvisions(target) if name == "torchvision" else [target.parts.torch or "0"]))
        elif (row := row_for(name, target)) and not (row.instead or row.omit):
            fits = not re.fullmatch(r"==[\w.]+", row.version) or row.version[2:] in wanted
        else:
            fits = bool(row)
        names += [] if fits else [name]
    return names


def without_local(text: str) -> str:
    return re.sub(r"(?<=\d)\+[\w.]+", "", text)
