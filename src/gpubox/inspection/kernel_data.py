"""The kernels that rocBLAS, hipBLASLt and AOTriton keep in files, side by side or in a folder for each target."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from gpubox.backends import GPU_BACKENDS
from gpubox.inspection import binaries
from gpubox.inspection.contents import Contents, DataFile
from gpubox.inspection.window import Window
from gpubox.util.paths import BUILD_SCRIPTS

BACKEND = GPU_BACKENDS["rocm"]
ROCBLAS, HIPBLASLT, AOTRITON = "rocBLAS", "hipBLASLt", "AOTriton"
# Debian puts a version between the two names.
FOLDERS = {
    ROCBLAS: re.compile(r"(.*/rocblas/(?:[\d.]+/)?library)/(.+)"),
    HIPBLASLT: re.compile(r"(.*/hipblaslt/(?:[\d.]+/)?library)/(.+)"),
    AOTRITON: re.compile(r"(.*/aotriton\.images)/(amd-gfx\w+/.+\.(?:aks2|zip))"),
}
CODE_OBJECT = re.compile(r".*\.(co|hsaco)")
# The library aborts without an index file. An old release has a single one for all targets.
INDEX = re.compile(r"(?:([^/]+)/)?TensileLibrary(?:_lazy)?(?:_(gfx[-\w+]+))?\.(dat|dat\.zlib|yaml)")
# A MessagePack map, a zlib stream, any text; AOTriton's own archive, and zip.
STARTS = {"dat": rb"[\x80-\x8f\xde\xdf]", "zlib": rb"\x78", "yaml": rb"[ -~]", "aks2": rb"AKS2", "zip": rb"PK"}
NAMED_TARGET = re.compile(r"gfx\d+(?:-\d)?-generic|gfx[0-9a-fx]{3,}")

# Kernels that Tensile compiles for each card from one lazy library, which all cards share.
FALLBACK_CODE = re.compile(r"(.+_fallback)_(gfx[0-9a-f]+)(-xnack[-+])?\.hsaco")
FALLBACK_LIBRARY = re.compile(r"(.+_fallback)(_gfx[0-9a-f]+)?\.(dat|dat\.zlib|yaml)")
# The build prunes by the same list.
PER_CARD_FILES = BUILD_SCRIPTS / "per-card-files.txt"


@cache
def _per_card() -> re.Pattern[str]:
    lines = PER_CARD_FILES.read_text(encoding="utf-8").splitlines()
    return re.compile("|".join(line for line in lines if line and not line.startswith("#")))


def is_per_card(name: str) -> bool:
    """Whether a file below a data folder is read only for the card that it names."""
    return bool(_per_card().fullmatch(name))


def place(path: str) -> DataFile | None:
    """A file that is worth reading, if its path is that of kernel data."""
    if "/library/" in path or "/aotriton.images/" in path:
        for library, pattern in FOLDERS.items():
            found = pattern.fullmatch(path)
            if found and (
                library == AOTRITON or any(kind.fullmatch(found[2]) for kind in (CODE_OBJECT, INDEX, FALLBACK_LIBRARY))
            ):
                return DataFile(library=library, folder=found[1], name=found[2])
    return None


def read(name: str, file: Window) -> tuple[tuple[str, ...], str | None]:
    """What a file holds code for, and its damage."""
    if CODE_OBJECT.fullmatch(name):
        binary = binaries.read(name, file)
        return tuple(binary.code), binary.damage
    if not re.match(STARTS[name.rpartition(".")[2]], file.head(4)):
        return (), "it does not start as such a file does" if file.size else "it is empty"
    # AOTriton's archives do not say, so the folder's name must: it is what the library goes by.
    return tuple(NAMED_TARGET.findall(name)[:1]) if name.startswith("amd-") else (), None


def _is_for(name: str, card: str) -> bool:
    """AOTriton writes a family as gfx110x."""
    gfx = card.partition(":")[0]
    return bool(re.fullmatch("gfx" + name[3:].replace("x", "."), gfx)) or BACKEND.code_runs_on(name, gfx)


@dataclass(frozen=True)
class DataFolder:
    library: str
    path: str
    files: tuple[DataFile, ...]

    @property
    def targets(self) -> list[str]:
        named = {code.partition(":")[0] for file in self.files for code in file.code}
        return sorted(named, key=lambda name: (len(name), name))

    def foreign(self, cards: Iterable[str]) -> list[str]:
        """The other targets whose files could have been left out."""
        files = tuple(file for file in self.files if is_per_card(file.name))
        return sorted(set(DataFolder(self.library, self.path, files).targets) - set(cards))

    def named_for(self, card: str) -> list[DataFile]:
        return [file for file in self.files if any(_is_for(name, card) for name in NAMED_TARGET.findall(file.name))]

    def lacks(self, card: str) -> str | None:
        """Completes "rocBLAS has ..."."""
        own = self.named_for(card)
        shared = [file for file in self.files if not is_per_card(file.name)]
        for file in own + shared:
            if file.damage:
                return f"a file that cannot be read, {self.path}/{file.name}: {file.damage}"
        if self.library == AOTRITON:
            return None if own else f"no kernel data for {card} in {self.path}"
        if not any(BACKEND.code_runs_on(code, card) for file in own + shared for code in file.code):
            held = ", ".join(sorted({code for file in own for code in file.code}) or self.targets) or "no target"
            return f"no kernel data for {card} in {self.path}, whose files hold code for {held}"
        for_all = [file for file in shared if not NAMED_TARGET.search(file.name)]
        if not any(INDEX.fullmatch(file.name) for file in own + for_all):
            return f"no index for {card} in {self.path} (TensileLibrary_lazy_{card.partition(':')[0]}.dat)"
        libraries = {found[1] for file in own + shared if (found := FALLBACK_LIBRARY.fullmatch(file.name))}
        for file in own:
            if (found := FALLBACK_CODE.fullmatch(file.name)) and found[1] not in libraries:
                return f"no {found[1]}.dat in {self.path}, which all cards share, and {card} needs"
        return None


def folders(contents: Contents) -> list[DataFolder]:
    grouped: dict[tuple[str, str], list[DataFile]] = {}
    for file in _with_linked(contents):
        grouped.setdefault((file.library, file.folder), []).append(file)
    return [DataFolder(library, path, tuple(files)) for (library, path), files in sorted(grouped.items())]


def _with_linked(contents: Contents) -> Iterable[DataFile]:
    yield from contents.data_files.values()
    for link in contents.links:
        if (at := place(link)) and (real := contents.data_files.get(contents.resolve(link))):
            yield DataFile(library=at.library, folder=at.folder, name=at.name, code=real.code, damage=real.damage)
