"""The packages of an image, as scripts/list_packages.py lists them, and the outcome of judging them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import BaseModel

from gpubox.locks.vendor import is_rocm_wheel

# The stack's packages by their modules. Their own libraries have checks of their own.
STACK = {"torch": "torch", "torchvision": "torchvision", "llama_cpp": "llama-cpp-python"}


class Library(BaseModel):
    path: str
    uses_torch: bool = False
    # What the loader does not find for it: files, versions such as GLIBC_2.38, and some of torch's symbols.
    missing: list[str] = []
    missing_versions: list[str] = []
    torch_symbols: list[str] = []
    # The libraries of a GPU toolkit that it names.
    opens: list[str] = []

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Package(BaseModel):
    name: str
    # None for what was copied in with no record.
    version: str | None = None
    # Debian's own, whose requirements are dpkg's matter.
    of_system: bool = False
    requires: list[str] = []
    modules: list[str] = []
    libraries: list[Library] = []
    # Files of code that its record lists, and that cannot be read.
    lost: list[str] = []
    # Its commands whose interpreter is not there, each with that path.
    stranded: dict[str, str] = {}

    @property
    def key(self) -> str:
        return canonicalize_name(self.name)

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name


class Inventory(BaseModel):
    markers: dict[str, str]
    # An example is .cpython-312-x86_64-linux-gnu.so.
    extension_suffix: str
    packages: list[Package]

    @cached_property
    def recorded(self) -> dict[str, Package]:
        return {package.key: package for package in self.packages if package.version}

    def requirements(self, lines: Iterable[str], extra: str = "") -> Iterator[Requirement]:
        """The requirements that apply in this image. Like pip, it passes over those that old wheels spell wrongly."""
        for line in lines:
            with suppress(InvalidRequirement):
                requirement = Requirement(line)
                if not requirement.marker or requirement.marker.evaluate({**self.markers, "extra": extra}):
                    yield requirement

    def needs(self, asker: str, lines: Iterable[str]) -> Iterator[tuple[str, Requirement]]:
        """Each requirement that follows from these lines, with who has it."""
        queue, seen = [(asker, requirement) for requirement in self.requirements(lines)], set()
        for asker, requirement in queue:
            yield asker, requirement
            package = self.recorded.get(canonicalize_name(requirement.name))
            for extra in ("", *requirement.extras):
                if package and not package.of_system and (package.key, extra) not in seen:
                    seen.add((package.key, extra))
                    queue += [(package.name, more) for more in self.requirements(package.requires, extra)]

    @cached_property
    def brought_along(self) -> set[str]:
        """The packages that another package requires."""
        return {
            canonicalize_name(need.name) for package in self.packages for need in self.requirements(package.requires)
        }

    @cached_property
    def of_torch(self) -> set[str]:
        """What torch brings, such as Triton and NVIDIA's wheels. It loads only some of their libraries."""
        required = {canonicalize_name(requirement.name) for _, requirement in self.needs("", ["torch"])}
        # AMD's wheels for a card, and its headers, come by extras.
        return required | set(filter(is_rocm_wheel, self.recorded))


@dataclass
class Judgement:
    """Sentences that each name a package."""

    excuses: Mapping[str, str]
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)

    def fault(self, names: Iterable[str], text: str) -> None:
        """An excuse for any of the names, of a package or a module, covers it. One for `a` covers `a.b`."""
        spellings = {canonicalize_name(part) for name in names for part in (name, name.partition(".")[0])}
        reasons = [reason for name, reason in self.excuses.items() if canonicalize_name(name) in spellings]
        if reasons:
            self.excused.append(f"{text}, which is excused: {reasons[0]}")
        else:
            self.faults.append(text)
