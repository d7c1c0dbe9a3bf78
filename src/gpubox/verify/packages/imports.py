"""Whether each package's modules can be imported."""

import re
from collections.abc import Callable, Sequence

from packaging.utils import canonicalize_name

from gpubox.verify.packages.inventory import STACK, Inventory, Judgement, Package
from gpubox.verify.packages.known import known, remedy_for

# Imports modules in one new process. For those that it got to, it gives the error and its causes, or an empty list.
Importer = Callable[[Sequence[str]], dict[str, list[str]]]
# One broken package can take all others with it, and each second try starts torch anew.
MOST_SECOND_TRIES = 8
ERROR_CHARACTERS = 300


def modules_of(inventory: Inventory) -> dict[str, Package]:
    """A private module is left to the package that uses it, unless that has no other."""
    found: dict[str, Package] = {}
    for package in inventory.packages:
        public = [name for name in package.modules if not re.search(r"(^|\.)_", name)]
        found |= dict.fromkeys(public or package.modules, package)
    return {name: package for name, package in found.items() if name not in STACK}


def import_all(modules: Sequence[str], importer: Importer) -> dict[str, list[str]]:
    """The errors of those that fail. They share a process, so one that fails there gets a second try by itself."""
    errors: dict[str, list[str]] = {}
    while left := [name for name in modules if name not in errors]:
        errors |= importer(left)
    failed = [name for name in modules if errors[name]]
    for name in [name for name in failed if not needs_driver(errors[name])][:MOST_SECOND_TRIES]:
        errors |= importer([name])
    return {name: errors[name] for name in failed if errors[name]}


def needs_driver(errors: Sequence[str]) -> bool:
    return any(re.search(words, error) for error in errors for words in known().no_driver)


def _summary(errors: Sequence[str]) -> str:
    """The error, and the first cause where a package has wrapped it."""
    texts = (" ".join(error.split())[:ERROR_CHARACTERS] for error in dict.fromkeys([errors[0], errors[-1]]))
    return ", from ".join(texts) + remedy_for("\n".join(errors))


def _absent_host(inventory: Inventory, package: Package, module: str, errors: dict[str, list[str]]) -> str | None:
    """The optional package that a module is a plug-in for, if nobody has asked for that module.

    So IPython brings matplotlib-inline along for those who have matplotlib, and duckdb has a second module for ADBC.
    """
    absent = re.fullmatch(r"ModuleNotFoundError: No module named '(\w+)'", errors[module][0])
    main = package.key.replace("-", "_")
    is_second = main in package.modules and main not in errors
    if not absent or not (is_second or package.key in inventory.brought_along):
        return None
    name = canonicalize_name(absent[1])
    declared = {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in package.requires}
    required = {canonicalize_name(requirement.name) for requirement in inventory.requirements(package.requires)}
    optional = (declared | set(package.key.split("-"))) - required - {package.key, *package.modules}
    return absent[1] if name in optional else None


def judge_imports(
    inventory: Inventory, errors: dict[str, list[str]], has_driver: bool, outcome: Judgement
) -> list[str]:
    """Returns the modules that cannot be judged for want of a driver."""
    waiting = [name for name in errors if not has_driver and needs_driver(errors[name])]
    for name, package in modules_of(inventory).items():
        if name not in errors or name in waiting:
            continue
        if host := _absent_host(inventory, package, name, errors):
            outcome.notes.append(f"{name} is an optional plug-in for {host}, which is not installed")
        else:
            outcome.fault([package.name, name], f"{package}: `import {name}` fails with {_summary(errors[name])}")
    return waiting
