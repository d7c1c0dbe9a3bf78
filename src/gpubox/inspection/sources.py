"""The files of a folder, a wheel or an image, one after the other. No name from them is ever written to."""

import io
import os
import posixpath
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from gpubox.inspection import limits
from gpubox.inspection.window import DamagedError, Window, check_limit
from gpubox.util.errors import InputError

# A larger file in an archive is copied to a temporary file that has no name.
IN_MEMORY_BYTES = 32 * limits.MB
START_BYTES = 32
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)

# Opens a file. Given its first bytes, the argument says whether the rest is wanted; if not, there is None.
Opener = Callable[[Callable[[bytes], bool]], AbstractContextManager[Window | None]]


@dataclass(frozen=True)
class File:
    path: str
    executable: bool
    open: Opener


@dataclass(frozen=True)
class Link:
    path: str
    to: str
    hard: bool = False


@dataclass(frozen=True)
class Folder:
    path: str


Entry = File | Link | Folder


def _absolute(name: str) -> str:
    return posixpath.normpath("/" + name.lstrip("/"))


@contextmanager
def _open_in_place(path: str | Path, wanted: Callable[[bytes], bool]) -> Iterator[Window | None]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise DamagedError(str(error.strerror).lower()) from None
    with file:
        yield Window(file, 0, os.fstat(file.fileno()).st_size) if wanted(file.read(START_BYTES)) else None


@contextmanager
def _open_copy(stream: IO[bytes], size: int, scratch: Path, wanted: Callable[[bytes], bool]) -> Iterator[Window | None]:
    if not wanted(start := stream.read(START_BYTES)):
        yield None
        return
    check_limit(size, limits.FILE_BYTES, "bytes")
    with io.BytesIO() if size <= IN_MEMORY_BYTES else tempfile.TemporaryFile(dir=scratch) as copy:
        copy.write(start)
        shutil.copyfileobj(stream, copy, limits.MB)
        yield Window(copy, 0, copy.tell())


def of_file(path: Path) -> File:
    return File(f"/{path.name}", True, partial(_open_in_place, path))


def of_folder(top: Path, is_system: bool) -> Iterator[Entry]:
    """A link to a file outside is read as that file, except in a system's root, where it means another."""
    folders = [str(top)]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                path = _absolute(entry.path.removeprefix(str(top)))
                if entry.is_symlink():
                    real = Path(os.path.realpath(entry))
                    if is_system:
                        yield Link(path, str(Path(entry).readlink()))
                    elif real.is_relative_to(top):
                        yield Link(path, _absolute(str(real.relative_to(top))))
                    elif real.is_file():
                        yield File(path, False, partial(_open_in_place, real))
                elif entry.is_dir():
                    yield Folder(path)
                    folders += [entry.path] if not (is_system and path in ("/proc", "/sys", "/dev")) else []
                elif entry.is_file():
                    yield File(path, bool(entry.stat().st_mode & stat.S_IXUSR), partial(_open_in_place, entry.path))


class _WheelFile(io.FileIO):
    """zipfile takes in a wheel's whole directory with one read, and nothing else that large."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > limits.WHEEL_DIRECTORY_BYTES:
            raise InputError(f"The wheel's list of files is past the limit, {limits.WHEEL_DIRECTORY_BYTES >> 20} MB.")
        return super().read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if offset < 0 and whence == os.SEEK_SET:
            raise zipfile.BadZipFile("an offset lies before the start")
        return super().seek(offset, whence)


def of_wheel(path: Path, scratch: Path) -> Iterator[Entry]:
    @contextmanager
    def open_member(member: zipfile.ZipInfo, wanted: Callable[[bytes], bool]) -> Iterator[Window | None]:
        # The other methods decompress without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DamagedError("it is not packed as a wheel's files are")
        try:
            with wheel.open(member) as stream, _open_copy(stream, member.file_size, scratch, wanted) as copy:
                yield copy
        except ZIP_ERRORS as error:
            raise DamagedError(f"it does not unpack ({error})") from None

    with _WheelFile(path) as file:
        try:
            wheel = zipfile.ZipFile(file)
        except ZIP_ERRORS as error:
            raise DamagedError(f"it is no whole zip file ({error})") from None
        if sum(member.file_size for member in wheel.infolist()) > limits.WHEEL_BYTES:
            raise InputError(f"{path} unpacks to more than {limits.WHEEL_BYTES // limits.GB} GB, which is the limit.")
        for member in wheel.infolist():
            if not member.filename.endswith("/"):
                executable = bool(member.external_attr >> 16 & stat.S_IXUSR)
                yield File(_absolute(member.filename), executable, partial(open_member, member))


class _Forward:
    """A pipe that can seek forwards. tarfile's own mode for streams is several times slower."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._position = pipe, 0

    def read(self, size: int) -> bytes:
        content = self._pipe.read(size)
        self._position += len(content)
        return content

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        while self._position < position and self.read(min(position - self._position, limits.MB)):
            pass


def of_tar(pipe: IO[bytes], scratch: Path) -> Iterator[Entry]:
    forward: Any = _Forward(pipe)
    with tarfile.open(fileobj=forward, mode="r:") as archive:
        while member := archive.next():
            # It would keep every member.
            archive.members.clear()  # type: ignore[attr-defined]
            path = _absolute(member.name)
            if member.issym():
                yield Link(path, member.linkname)
            elif member.islnk():
                yield Link(path, _absolute(member.linkname), hard=True)
            elif member.isdir():
                yield Folder(path)
            elif member.isfile() and (stream := archive.extractfile(member)):
                yield File(path, bool(member.mode & stat.S_IXUSR), partial(_open_copy, stream, member.size, scratch))
