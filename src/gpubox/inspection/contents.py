"""What was read from an image or a path. Verdicts are functions of this."""

import posixpath
from dataclasses import dataclass, field

MAX_LINKS = 40


@dataclass(frozen=True)
class Module:
    """The forms of one source file's kernels, of which the runtime picks one."""

    code: tuple[str, ...]
    ptx: tuple[str, ...] = ()
    # The version of the PTX language, as major and minor.
    ptx_version: tuple[int, int] = (0, 0)
    # Whether slimming has left nothing of it, as it had no code for the image's cards.
    is_emptied: bool = False


@dataclass(frozen=True)
class Form:
    """One form of a module's kernels, and what it takes in the file."""

    arch: str
    is_ptx: bool
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class MovedCode:
    """Where a library's GPU code is, if AMD has moved that into .kpack archives."""

    # The library's name in the archives.
    name: str
    # From the library's folder.
    search_paths: tuple[str, ...]
    # The archives that were found there, and what is wrong with those that cannot be read.
    archives: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Binary:
    """A library, a program, or a file of device code."""

    path: str
    # Each kind of module, and how many there are of it.
    modules: tuple[tuple[Module, int], ...] = ()
    needs: tuple[str, ...] = ()
    # The loader searches the first before LD_LIBRARY_PATH, and the second after it.
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    executable_stack: bool = False
    # Only libc has this: the x in its newest symbol version, GLIBC_2.x.
    glibc_minor: int | None = None
    # Only ggml's CPU code has this: the extensions that it was compiled to use.
    cpu_features: tuple[str, ...] | None = None
    moved: MovedCode | None = None
    # Only a .kpack archive has this: each module under its name.
    packed: tuple[tuple[str, Module], ...] = ()
    damage: str | None = None

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def code(self) -> list[str]:
        return _in_order({arch for module, _ in self.modules for arch in module.code})

    @property
    def ptx(self) -> list[str]:
        return _in_order({arch for module, _ in self.modules for arch in module.ptx})


@dataclass(frozen=True, kw_only=True)
class DataFile:
    """One of the files of kernels that an AMD library loads at run time."""

    library: str
    folder: str
    # Below the folder.
    name: str
    # What its contents are for. An index has none.
    code: tuple[str, ...] = ()
    damage: str | None = None


@dataclass(kw_only=True)
class Contents:
    """Paths are absolute, from the top of the image, the folder or the wheel."""

    # A whole system, in which what is not found is missing.
    is_system: bool
    # One file, which is judged without what lies beside it.
    is_one_file: bool = False
    # The folder or the wheel that paths are below.
    top: str = ""
    env: dict[str, str] = field(default_factory=dict)
    binaries: dict[str, Binary] = field(default_factory=dict)
    data_files: dict[str, DataFile] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    # The settings of the loader and of login shells, and torch's version.py.
    texts: dict[str, str] = field(default_factory=dict)
    # MIOpen's models, each with its damage.
    models: dict[str, str | None] = field(default_factory=dict)
    # Files and folders of which it only matters that they are there.
    noted: set[str] = field(default_factory=set)

    def resolve(self, path: str) -> str:
        """Follow the links in a path, but never out of the tree that was scanned."""
        done, left, followed = "/", path.split("/")[::-1], 0
        while left:
            step = posixpath.normpath(posixpath.join(done, left.pop()))
            if step in self.links and followed < MAX_LINKS:
                followed += 1
                done = "/" if self.links[step].startswith("/") else done
                left += self.links[step].split("/")[::-1]
            else:
                done = step
        return done

    def binary(self, path: str) -> Binary | None:
        return self.binaries.get(self.resolve(path))


def _in_order(archs: set[str]) -> list[str]:
    """sm90, sm90a, sm100; gfx908, gfx90a, gfx1030."""

    def key(arch: str) -> tuple[str, int, str]:
        base = arch.partition(":")[0]
        return base[:2], len(base.rstrip("af") if base.startswith("sm") else base), arch

    return sorted(archs, key=key)
