"""AMD's .kpack archives, and the mark that is left in a library whose GPU code was moved into them.

Source: shared/kpack in ROCm/rocm-systems: kpack.py, compression.py and elf/kpack_transform.py write them.
"""

import re
from collections.abc import Iterator
from struct import Struct
from typing import Any

import msgpack
import zstandard

from gpubox.inspection import limits
from gpubox.inspection.contents import Form, MovedCode
from gpubox.inspection.window import DamagedError, Window, check_limit

MAGIC, VERSION, SUFFIX = b"KPAK", 1, ".kpack"
SECTION = ".rocm_kpack_ref"
# Magic, version, and the offset of the table, which takes the rest of the file.
HEADER = Struct("<4sIQ")
LENGTH = Struct("<I")
TARGET = re.compile(r"gfx[-0-9a-z]{3,20}(?::\w{1,20}[+-]){0,4}|amdgcnspirv")
# The runtime reads no more of a mark.
MARK_BYTES = 64 << 10
SEARCH_PATHS = 16
PIECES = 100_000
# Python takes up to 70 times as much for it.
TABLE_BYTES = 4 * limits.MB


def entries(file: Window) -> Iterator[tuple[str, list[Form]]]:
    """Each module's name, which is its library's with # and a number, and the forms that the archive has of it."""
    magic, version, start = file.unpack(HEADER, 0, "its header")
    if magic != MAGIC:
        raise DamagedError("it does not start as a .kpack archive does")
    if version != VERSION:
        raise DamagedError(f"it has the unknown version {version} of the .kpack format")
    data = file.part(0, start, "it")
    check_limit(file.size - start, TABLE_BYTES, "bytes in its table")
    table = _unpacked(file.after(start).head(TABLE_BYTES), "its table")
    sizes = list(_sizes(table, data))
    # The runtime looks only for the targets in this list.
    listed = {name for name in _field(table, "gfx_arches", list) if isinstance(name, str)}
    for name, targets in _field(table, "toc", dict).items():
        if not isinstance(name, str) or not isinstance(targets, dict):
            raise DamagedError("its table is not valid")
        forms = []
        for target, entry in targets.items():
            if not 0 <= (ordinal := _field(entry, "ordinal", int)) < len(sizes):
                raise DamagedError("its table names code that it does not hold")
            if target in listed and TARGET.fullmatch(target):
                forms.append(Form(target, False, sizes[ordinal]))
        yield name, forms


def moved_code(section: Window) -> MovedCode:
    mark = _unpacked(section.head(MARK_BYTES), f"its section {SECTION}")
    paths = tuple(
        path for path in _field(mark, "kpack_search_paths", list) if isinstance(path, str) and path.isprintable()
    )
    check_limit(len(paths), SEARCH_PATHS, "places to look for its .kpack archives")
    if not paths:
        raise DamagedError(f"its section {SECTION} names no archive")
    return MovedCode(name=_field(mark, "kernel_name", str), search_paths=paths)


def _unpacked(content: bytes, what: str) -> object:
    """Like the runtime, this ignores what follows the first value."""
    reader = msgpack.Unpacker(max_buffer_size=max(len(content), 1))
    try:
        reader.feed(content)
        return reader.unpack()
    except msgpack.OutOfData:
        raise DamagedError(f"{what} is cut short") from None
    except (ValueError, msgpack.UnpackException):
        raise DamagedError(f"{what} is cut short, or is not valid") from None


def _field(table: object, key: str, kind: type) -> Any:
    if not isinstance(table, dict) or not isinstance(table.get(key), kind):
        raise DamagedError(f"its table of GPU code has no valid {key}")
    return table[key]


def _sizes(table: object, data: Window) -> Iterator[int]:
    """What each piece of code takes in the file. None is decompressed."""
    scheme = _field(table, "compression_scheme", str)
    if scheme == "none":
        for blob in _field(table, "blobs", list):
            yield data.part(_field(blob, "offset", int), _field(blob, "size", int), "a code object").size
    elif scheme == "zstd-per-kernel":
        rest = data.part(_field(table, "zstd_offset", int), _field(table, "zstd_size", int), "its code")
        [count], position = rest.unpack(LENGTH, 0, "its code"), LENGTH.size
        check_limit(count, PIECES, "pieces of code")
        for _ in range(count):
            [size] = rest.unpack(LENGTH, position, "its code")
            if rest.part(position + LENGTH.size, size, "its code").head(4) != zstandard.FRAME_HEADER:
                raise DamagedError("a compressed code object in it is not valid")
            position += LENGTH.size + size
            yield size
    else:
        raise DamagedError(f"it has the unknown compression {scheme[:40]!r}")
