"""Whether packages are installed whole, and have what they require."""

import json
import re
from collections.abc import Collection, Mapping, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from gpubox.locks.requirements import is_among
from gpubox.model import facts
from gpubox.verify.packages.inventory import Inventory, Judgement, Package


def _meets(package: Package, requirement: Requirement) -> bool:
    try:
        return not requirement.specifier or requirement.specifier.contains(str(package.version), prereleases=True)
    except InvalidVersion:
        return False


def swapped(inventory: Inventory, record: str) -> list[str]:
    """The swaps that the image's record of its recipes lists, as far as the image still has what they say."""
    installed = {key: str(package.version).partition("+")[0] for key, package in inventory.recorded.items()}
    swaps = json.loads(record).get("swaps", {})
    return [name for name, version in swaps.items() if not version or installed.get(name) == version.partition("+")[0]]


def judge_requirements(
    inventory: Inventory, wanted: Mapping[str, Sequence[str]], left_out: Collection[str], outcome: Judgement
) -> None:
    """`wanted` has the pip lines of each recipe, which may ask for extras. `left_out` has names and globs."""
    roots = {f"the recipe {name}": lines for name, lines in wanted.items()} | {"": list(inventory.recorded)}
    unmet = {}
    for asker, requirement in (need for root, lines in roots.items() for need in inventory.needs(root, lines)):
        package = inventory.recorded.get(key := canonicalize_name(requirement.name))
        # The target decides which cards an image has AMD's wheels for, and other checks find those that it lacks.
        if not package and is_among(key, facts.amd_wheels().device_names):
            continue
        if not (package and _meets(package, requirement)) and not is_among(key, left_out):
            found = f"and the image has {package.version}" if package else "which is not installed"
            unmet[f"{asker} requires {requirement.name}{requirement.specifier}, {found}"] = [asker, key]
    for text, names in unmet.items():
        asking = inventory.recorded.get(canonicalize_name(names[0]))
        outcome.fault([*names, *(asking.modules if asking else ())], text)


def judge_files(inventory: Inventory, outcome: Judgement) -> None:
    for package in inventory.packages:
        names = [package.name, *package.modules]
        if package.lost:
            more = f" and {len(package.lost) - 1} more" if package.lost[1:] else ""
            text = f"{package} lacks {package.lost[0]}{more}, or this user cannot read it"
            # People cut down torch and NVIDIA's wheels on purpose, and the workloads show what that broke.
            if package.key in inventory.of_torch:
                outcome.notes.append(text)
            else:
                outcome.fault(names, text)
        for command, python in list(package.stranded.items())[:1]:
            outcome.fault(names, f"{package}: the command {command} starts with {python}, which is not there")
        tagged = [library.name for library in package.libraries if re.search(r"\.(cpython-|abi3)", library.name)]
        if tagged and not any(name.endswith((inventory.extension_suffix, ".abi3.so")) for name in tagged):
            python = inventory.markers["python_version"]
            outcome.fault(names, f"{package} is built for another Python than {python}: it has {tagged[0]}")
