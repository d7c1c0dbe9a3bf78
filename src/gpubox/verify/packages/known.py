"""The facts about packages in data/, typed."""

import re
from functools import cache

from pydantic import BaseModel

from gpubox.model import facts
from gpubox.util import paths

NOT_OPENED = re.compile(r"([\w+.-]+\.so[\d.]*): cannot open shared object")


class KnownToolkit(BaseModel):
    name: str
    libraries: str
    of_torch: str
    versioned: str | None = None
    local_version: str

    def has(self, library: str) -> bool:
        return bool(re.match(self.libraries, library) or re.match(self.of_torch, library))


class PlugIns(BaseModel):
    paths: list[str]
    needs: list[str]


class PackageFacts(BaseModel):
    toolkits: dict[str, KnownToolkit]
    driver_libraries: str
    no_driver: list[str]
    plug_ins: PlugIns
    searched_libraries: dict[str, str]


@cache
def known() -> PackageFacts:
    return PackageFacts.model_validate(facts.read("packages.yaml"))


@cache
def _debian_packages() -> dict[str, str]:
    lines = (paths.PACKAGE / "data" / "debian-libraries.txt").read_text().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


def debian_package(library: str) -> str | None:
    return _debian_packages().get(library)


def toolkit_of(library: str) -> KnownToolkit | None:
    return next((toolkit for toolkit in known().toolkits.values() if toolkit.has(library)), None)


def where_to_get(library: str) -> str:
    """Words to follow the name of a missing library, if Debian has it. A GPU toolkit is not to be taken from there."""
    table = {} if toolkit_of(library) else _debian_packages()
    if package := table.get(library):
        return f" (Debian has it in {package})"
    stem = library.partition(".so")[0]
    other = next((name for name in table if name.startswith(f"{stem}.so.")), None)
    return f" (Debian 12 has {other}, in {table[other]})" if other else ""


def remedy_for(error: str) -> str:
    """The same for an error of the loader or of a binding."""
    for words, package in known().searched_libraries.items():
        if re.search(words, error):
            return f" (Debian has it in {package})"
    return where_to_get(found[1]) if (found := NOT_OPENED.search(error)) else ""
