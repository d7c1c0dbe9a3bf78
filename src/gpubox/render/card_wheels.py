"""The lists of packages for a stack whose vendor has wheels for each card."""

from collections.abc import Iterable

from gpubox.locks import requirements
from gpubox.locks.store import Locks
from gpubox.model.target import Environment, Target

VENDOR_LIST, DEVICE_LIST, SDK_LIST = "locks/vendor.txt", "locks/devices.txt", "locks/sdk.txt"


def lists(target: Target, locks: Locks) -> dict[str, str]:
    """The vendor's packages leave locks/pip.txt, since they are fetched from the vendor's index alone."""
    runtime, wheels = target.parts.runtime, target.parts.card_wheels
    if not wheels:
        return {}
    lock = locks.find(runtime)
    found = {
        "locks/pip.txt": _text(line for line in (lock or runtime).pip if not _is_vendors(line, runtime)),
        VENDOR_LIST: _vendor_list([runtime], locks),
        DEVICE_LIST: _vendor_list(wheels.devices, locks),
    }
    if target.has_llama or target.recipes:
        found[SDK_LIST] = _vendor_list([wheels.sdk], locks)
    return found


def _is_vendors(line: str, environment: Environment) -> bool:
    return requirements.is_among(requirements.name_of(line.split()[0]), environment.vendor_names)


def _vendor_list(environments: Iterable[Environment], locks: Locks) -> str:
    """pip takes hashes for all lines or for none. A list with them names every package, and pip's flags follow."""
    found = {environment: locks.find(environment) for environment in environments}
    if not all(found.values()):
        return _text(line for environment in found for line in environment.vendor_pip)
    return _text(line for one, lock in found.items() if lock for line in lock.pip if _is_vendors(line, one))


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))
