"""Whether the libraries of packages load, and fit the image's torch, its toolkit and the cards."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gpubox.inspection import fit
from gpubox.inspection.contents import Binary
from gpubox.inspection.programs import Program, Route, Survey
from gpubox.model.findings import errors
from gpubox.verify.packages.inventory import STACK, Inventory, Judgement, Library, Package
from gpubox.verify.packages.known import KnownToolkit, debian_package, known, toolkit_of, where_to_get


@dataclass(frozen=True, kw_only=True)
class StackBuild:
    """What the image's torch is, or else its llama.cpp."""

    torch: str | None
    toolkit: KnownToolkit | None
    # An example is 12.6.
    version: str | None

    def is_for(self, toolkit: KnownToolkit, major: str) -> bool:
        # A torch for ROCm 10 has that number in its own version, and reports HIP 7.
        named = re.search(toolkit.local_version, (self.torch or "").partition("+")[2])
        majors = (str(self.version).partition(".")[0], named and named["major"])
        return toolkit == self.toolkit and (not self.version or major in majors)

    def __str__(self) -> str:
        return f"{self.toolkit.name} {self.version or ''}".strip() if self.toolkit else "no GPU toolkit"


class Libraries:
    def __init__(self, inventory: Inventory, survey: Survey, build: StackBuild) -> None:
        self._inventory, self._survey, self._build = inventory, survey, build
        self.packages = [one for one in inventory.packages if one.libraries and one.key not in STACK.values()]
        # Packages load one another's libraries by path before they ask for them by name, which ldd cannot know.
        self._shipped = {library.name for package in inventory.packages for library in package.libraries}

    def _binary(self, library: Library) -> Binary:
        return self._survey.contents.binary(library.path) or Binary(path=library.path)

    def _missing(self, library: Library) -> list[str]:
        """Its own needs come first, as they bring the rest."""
        absent = (name for name in library.missing if name not in self._shipped)
        names = [name for name in absent if not re.match(known().driver_libraries, name)]
        return sorted(names, key=lambda name: name not in self._binary(library).needs)

    def _unresolved(self, library: Library) -> str | None:
        if damage := self._binary(library).damage:
            return f"{library.name} cannot be read: {damage}"
        if missing := self._missing(library):
            listed = ", ".join(name + where_to_get(name) for name in missing[:4])
            return f"{library.name} needs {listed}, which the image lacks"
        if library.missing_versions:
            return f"{library.name} needs {library.missing_versions[-1]}, which is newer than the image's libraries"
        return None

    def _misfit(self, library: Library) -> str | None:
        build, needs = self._build, self._binary(library).needs
        for name in self._missing(library):
            if toolkit := toolkit_of(name):
                same = toolkit == build.toolkit
                # Another library of the right toolkit is only missing.
                if not same or re.match(toolkit.versioned or "$^", name):
                    kind = f"another {toolkit.name}" if same else toolkit.name
                    return f"is built for {kind}: {library.name} needs {name}, and the image has {build}"
        if library.torch_symbols:
            symbol = library.torch_symbols[0][:80]
            return f"is built for another torch than {build.torch}: {library.name} has the undefined symbol {symbol}"
        if build.toolkit and build.toolkit.versioned:
            kit, pattern = build.toolkit, build.toolkit.versioned
            # It shares torch's streams and memory, so a runtime of its own does not help.
            bound = needs if any(re.match(kit.of_torch, name) for name in needs) else ()
            # auditwheel gives a bundled library a new name, and the old one stays among the strings.
            opens = [name for name in library.opens if _stem(name) not in map(_stem, (library.name, *needs))]
            absent = [] if self._shipped & set(opens) else opens
            majors = {found["major"]: name for name in (*bound, *absent) if (found := re.match(pattern, name))}
            if majors and not any(build.is_for(kit, major) for major in majors):
                name = majors[max(majors)]
                if bound or not self._survey.loader.find(name, [], library.path):
                    return f"is built for another {kit.name}: {library.name} needs {name}, and the image has {build}"
        return None

    def _optional(self, package: Package) -> set[str]:
        """The paths of those libraries that do not load and that the package can do without."""
        broken = [one for one in package.libraries if self._misfit(one) or self._unresolved(one)]
        sound = {_family(library) for library in package.libraries if library not in broken}
        families = [_family(library) for library in package.libraries]
        plug_ins = known().plug_ins

        def is_optional(library: Library) -> bool:
            if self._binary(library).damage:
                return False
            missing, inside = self._missing(library), library.path.rpartition("-packages")[2]
            if package.key in self._inventory.of_torch or any(re.search(path, inside) for path in plug_ins.paths):
                return True
            if sound and any(re.match(pattern, name) for pattern in plug_ins.needs for name in missing):
                return True
            # One of several builds, among which the package chooses when it runs.
            for_others = any(toolkit_of(name) not in (None, self._build.toolkit) for name in missing)
            return _family(library) in sound or (families.count(_family(library)) > 1 and for_others and bool(sound))

        return {library.path for library in broken if is_optional(library)}

    def _required(self, package: Package) -> list[Library]:
        optional = self._optional(package)
        return [library for library in package.libraries if library.path not in optional]

    def judge_loading(self, outcome: Judgement) -> None:
        for package in self.packages:
            required = self._required(package)
            # Of builds for several releases of a library, the one for Debian's gives the best advice.
            required.sort(key=lambda library: not all(map(debian_package, self._missing(library))))
            faults = (self._unresolved(library) for library in required if not self._misfit(library))
            if fault := next(filter(None, faults), None):
                outcome.fault([package.name, *package.modules], f"{package}: {fault}")
            if optional := [library for library in package.libraries if library not in required]:
                wanted = ", ".join(self._missing(optional[0])[:1]) or "another build"
                more = f" and {len(optional) - 1} more" if optional[1:] else ""
                outcome.notes.append(f"{package.name} has an optional plug-in, {optional[0].name} for {wanted}{more}")

    def judge_builds(self, outcome: Judgement) -> None:
        for package in self._inventory.packages:
            if package.key not in self._inventory.of_torch:
                faults = [*map(self._misfit, self._required(package)), *self._named_builds(package)]
                if fault := next(filter(None, faults), None):
                    outcome.fault([package.name, *package.modules], f"{package} {fault}")

    def _named_builds(self, package: Package) -> Iterator[str]:
        """What a version such as 2.8.3+cu12torch2.9 says."""
        local, build = (package.version or "").partition("+")[2], self._build
        for toolkit in known().toolkits.values():
            if (found := re.search(toolkit.local_version, local)) and not build.is_for(toolkit, found["major"]):
                yield f"is built for {toolkit.name} {found['major']}, and the image has {build}"
        found = re.search(r"torch\.?(\d\.\d+)", local)
        if found and build.torch and not build.torch.startswith(f"{found[1]}."):
            yield f"is built for another torch than {build.torch}: {found[1]}"

    def judge_device_code(self, gpus: Sequence[fit.GpuKind], outcome: Judgement) -> list[str]:
        """Returns the packages that have any. One library that fits will do, as others may be for one kind of card."""
        judged = []
        for package in self.packages:
            with_code = [binary for binary in map(self._binary, self._required(package)) if binary.modules]
            if not with_code or package.key in self._inventory.of_torch:
                continue
            judged.append(package.name)
            for gpu in gpus:
                lacking = [binary for binary in with_code if not _has_code(binary, gpu)]
                if lacking == with_code:
                    held = ", ".join(dict.fromkeys(arch for binary in with_code for arch in binary.code + binary.ptx))
                    text = f"{package} has no code for {gpu.arch} ({with_code[0].name} has {held})"
                    outcome.fault([package.name, *package.modules], text)
                elif lacking:
                    outcome.notes.append(f"{package.name} has no code for {gpu.arch} in {lacking[0].name}")
        return judged


def _has_code(binary: Binary, gpu: fit.GpuKind) -> bool:
    """What it links to is torch's, and is judged with torch."""
    route = Route(backend=gpu.backend, own=binary, vendors=[], absent=[], in_system=True, data={})
    program = Program(name=binary.name, folder=binary.folder, members=[binary], routes=[route])
    return not errors(fit.judge_program(program, gpu))


def _stem(name: str) -> str:
    return re.split(r"[-.]", name)[0]


def _family(library: Library) -> str:
    """Builds of one library differ only in a version, as in libbitsandbytes_cuda126.so."""
    return re.sub(r"\d+", "#", re.sub(r"(?<=\.so)\..*|-[0-9a-f]{8}(?=[.-])", "", library.path))
