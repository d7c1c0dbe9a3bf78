"""Where an image's bytes are: by package, in duplicates, and in device code for other GPUs."""

import csv
import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gpubox.backends import GPU_BACKENDS
from gpubox.build.images import Found
from gpubox.inspection import binaries, limits, offload, sources
from gpubox.inspection.contents import Form
from gpubox.inspection.sources import Entry, File
from gpubox.inspection.window import DamagedError, Window
from gpubox.model.target import PREFIX, Target
from gpubox.util import files, paths

SMALLEST_DUPLICATE = 100_000
DEBIAN_LIST = re.compile(r"/var/lib/dpkg/info/([^/:]+)(?::\w+)?\.list")
WHEEL_RECORD = re.compile(r"(.*)/([^/-]+)-[^/]*\.dist-info/RECORD")
COMPILED = re.compile(r"__pycache__/([^/]+)\.cpython-[^/]*$")


@dataclass(frozen=True)
class Share:
    name: str
    size_bytes: int


@dataclass(frozen=True)
class Duplicate:
    paths: list[str]
    # The size of all copies but one.
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """Each list has the largest first."""

    packages: list[Share]
    duplicates: list[Duplicate]
    other_gpus: list[Share]
    # The size of the files in Python's prefix, and that of the compiled modules among them.
    python_bytes: int
    bytecode_bytes: int


def of_image(found: Found) -> Breakdown:
    # Exported even where it could be mounted, since only the archive tells a hard link from a copy.
    with files.scratch(paths.cache_dir()) as scratch, found.engine.exported(found.image) as pipe:
        return break_down(sources.of_tar(pipe, scratch), found.target)


def break_down(entries: Iterable[Entry], target: Target) -> Breakdown:
    sizes: dict[str, int] = {}
    owners: dict[str, str] = {}
    copies: dict[bytes, list[str]] = {}
    unused: Counter[str] = Counter()
    for file in (entry for entry in entries if isinstance(entry, File)):
        with file.open(lambda _: True) as window:
            assert window
            sizes[file.path] = window.size
            owners |= _listed_in(file.path, window)
            if window.size >= SMALLEST_DUPLICATE:
                copies.setdefault(_digest(window), []).append(file.path)
            # `inspect` is the one to name a damaged file.
            with suppress(DamagedError):
                unused[file.path] = sum(_unused(forms, target) for forms in binaries.forms(window))
    packages: Counter[str] = Counter()
    for path, size in sizes.items():
        packages[_owner(path, owners)] += size
    duplicates = [Duplicate(sorted(same), sizes[same[0]] * (len(same) - 1)) for same in copies.values() if same[1:]]
    in_prefix = {path: size for path, size in sizes.items() if path.startswith(f"{PREFIX}/")}
    return Breakdown(
        packages=_largest_first(packages),
        duplicates=sorted(duplicates, key=lambda one: -one.size_bytes),
        other_gpus=_largest_first(unused),
        python_bytes=sum(in_prefix.values()),
        bytecode_bytes=sum(size for path, size in in_prefix.items() if COMPILED.search(path)),
    )


def _largest_first(sizes: Counter[str]) -> list[Share]:
    return [Share(name, size) for name, size in sizes.most_common() if size]


def _digest(window: Window) -> bytes:
    digest = hashlib.sha256()
    for offset in range(0, window.size, limits.MB):
        digest.update(window.after(offset).head(limits.MB))
    return digest.digest()


def _listed_in(path: str, window: Window) -> dict[str, str]:
    """If this file is a package's list of files, the package by each of those."""
    of_debian, of_wheel = DEBIAN_LIST.fullmatch(path), WHEEL_RECORD.fullmatch(path)
    lines = window.head(limits.TABLE_BYTES).decode(errors="replace").splitlines() if of_debian or of_wheel else []
    if of_wheel:
        listed = (posixpath.normpath(posixpath.join(of_wheel[1], row[0])) for row in csv.reader(lines) if row)
        return dict.fromkeys(listed, of_wheel[2].replace("_", "-").lower())
    # Debian 12 still lists under /lib what lies in /usr/lib.
    return {place: f"{of_debian[1]} (Debian)" for line in lines for place in (line, f"/usr{line}")} if of_debian else {}


def _owner(path: str, owners: dict[str, str]) -> str:
    if owner := owners.get(path) or owners.get(COMPILED.sub(r"\1.py", path)):
        return owner
    # The image keeps no record of conda-forge's packages, so their libraries go by name.
    if library := re.fullmatch(rf"{PREFIX}/lib/(lib[A-Za-z]+)[^/]*", path):
        return f"{library[1]}* (conda-forge)"
    return "others of conda-forge" if path.startswith(f"{PREFIX}/") else "in no package"


def _unused(forms: Sequence[Form], target: Target) -> int:
    """A card takes a module's PTX only if there is no machine code for it.

    An AMD card's own settings, such as xnack, choose among the forms of its code, so none of those is for other GPUs.
    """
    used = {form for form in forms if form.arch == offload.PORTABLE and target.archs}
    for card in target.archs:
        backend = GPU_BACKENDS[target.backend]
        machine_code = (form for form in forms if not form.is_ptx)
        code = {form for form in machine_code if backend.code_runs_on(form.arch.partition(":")[0], card)}
        used |= code or {form for form in forms if form.is_ptx and backend.ptx_runs_on(form.arch, card)}
    return sum(form.size_bytes for form in forms if form not in used)
