"""The reader of clang's offload bundles, plain and compressed. Source: LLVM's clang/docs/ClangOffloadBundler.rst.

It also runs inside builds, so it and what it imports need nothing but the standard library.
"""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from struct import Struct
from typing import Protocol

from gpubox.inspection import limits
from gpubox.inspection.window import DamagedError, Window, check_limit

MAGIC, COMPRESSED_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
# Magic, number of entries.
HEADER = Struct("<24sQ")
# Offset, size, length of the id that follows.
ENTRY = Struct("<QQQ")
# Version, method.
COMPRESSION = Struct("<4xHH")
# By version: the size of the whole, which the first lacks, and the size when decompressed.
SIZES = {1: Struct("<8xI8x"), 2: Struct("<8xII8x"), 3: Struct("<8xQQ8x")}
ZLIB, ZSTD = 0, 1
# The kind, a triple with or without its fourth part, and the target with its features.
DEVICE_ID = re.compile(rb"hip\w*-[\w.]+-amd-amdhsa-(?:\w*-)?(gfx[-0-9a-z]{3,20}(?::\w{1,20}[+-]){0,4}|amdgcnspirv)")
# Code that the runtime compiles for whichever card it finds.
PORTABLE = "amdgcnspirv"
# Enough for the table of any real bundle.
TABLE_BYTES = 16 << 10
# zstd makes at most 32 MB of this many bytes.
STEP_BYTES = 1 << 10


class Decompression(Protocol):
    """The part of zlib's decompressobj that the reader uses."""

    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, /) -> bytes: ...


@dataclass(frozen=True)
class BundleEntry:
    id: bytes
    # In the bundle as it is when decompressed.
    offset: int
    size: int

    @property
    def target(self) -> str | None:
        """The processor with its features. None if this is no code for an AMD GPU."""
        found = DEVICE_ID.fullmatch(self.id) if self.size else None
        return found[1].decode() if found else None

    @property
    def processor(self) -> str | None:
        return self.target and self.target.partition(":")[0]


@dataclass(frozen=True)
class Packing:
    version: int
    method: int
    plain_size: int


@dataclass(frozen=True)
class Bundle:
    stored: Window
    entries: tuple[BundleEntry, ...]
    packing: Packing | None = None


class BundleReader:
    """Decompresses no more than it must. `most` limits that over all the bundles that it reads."""

    def __init__(self, zstd: Callable[[], Decompression], zstd_error: type[Exception], most: int | None = None) -> None:
        self._zstd, self._zstd_error, self._most = zstd, zstd_error, most
        self._total = 0

    def bundles(self, section: Window) -> Iterator[Bundle]:
        while (section := section.past_padding()).size:
            yield (bundle := self.first(section))
            section = section.after(bundle.stored.size)

    def first(self, rest: Window) -> Bundle:
        """The bundle that begins at the window's start."""
        if rest.head(4) == COMPRESSED_MAGIC:
            return self._compressed(rest)
        entries, size = _read_table(rest, rest.size)
        for entry in entries:
            if entry.target not in (None, PORTABLE) and rest.read(entry.offset, 4, "a code object") != b"\x7fELF":
                raise DamagedError(f"its machine code for {entry.target} is not valid")
        return Bundle(rest.part(0, size, "an offload bundle"), entries)

    def _compressed(self, rest: Window) -> Bundle:
        version, method = rest.unpack(COMPRESSION, 0, "a compressed bundle's header")
        if version not in SIZES or method not in (ZLIB, ZSTD):
            raise DamagedError(f"a compressed bundle has the unknown version {version} or method {method}")
        header = SIZES[version]
        *stated, plain_size = rest.unpack(header, 0, "a compressed bundle's header")
        packed = rest.part(header.size, (stated[0] if stated else rest.size) - header.size, "a compressed bundle")
        table, size = b"", header.size
        for output, used in self.inflated(packed, method):
            table, size = table + output[: TABLE_BYTES - len(table)], size + used
            # Without a stated size, only the end of the stream shows where the next bundle starts.
            if stated and len(table) == TABLE_BYTES:
                break
        entries, _ = _read_table(Window(io.BytesIO(table), 0, len(table)), plain_size)
        stored = rest.part(0, stated[0] if stated else size, "a compressed bundle")
        return Bundle(stored, entries, Packing(version, method, plain_size))

    def inflated(self, packed: Window, method: int) -> Iterator[tuple[bytes, int]]:
        """Each piece of the output, and how much input it took."""
        stream: Decompression = zlib.decompressobj() if method == ZLIB else self._zstd()
        while not stream.eof:
            if not (block := packed.head(STEP_BYTES)):
                raise DamagedError("a compressed bundle is cut short")
            try:
                output = stream.decompress(block)
            except (zlib.error, self._zstd_error) as error:
                raise DamagedError(f"a bundle does not decompress ({error})") from None
            packed = packed.after(len(block))
            self._total += len(output)
            if self._most is not None:
                check_limit(self._total, self._most, "bytes to decompress")
            yield output, len(block) - len(stream.unused_data)


class PlainBytes:
    """A bundle's bytes as they are when decompressed, in pieces. Going backwards begins the stream again."""

    def __init__(self, reader: BundleReader, bundle: Bundle) -> None:
        self._reader, self._bundle = reader, bundle
        self._rest: Iterator[tuple[bytes, int]] | None = None
        self._piece, self._position = b"", 0

    def blocks(self, offset: int, size: int) -> Iterator[bytes]:
        stored, packing = self._bundle.stored, self._bundle.packing
        if not packing:
            yield from stored.part(offset, size, "an offload bundle").blocks()
            return
        if not self._rest or offset < self._position:
            self._rest = self._reader.inflated(stored.after(SIZES[packing.version].size), packing.method)
            self._piece, self._position = b"", 0
        while size:
            start = offset - self._position
            if block := self._piece[start : start + min(size, limits.MB)]:
                offset, size = offset + len(block), size - len(block)
                yield block
            elif following := next(self._rest, None):
                self._piece, self._position = following[0], self._position + len(self._piece)
            else:
                raise DamagedError("a compressed bundle is cut short")


def _read_table(bundle: Window, available: int) -> tuple[tuple[BundleEntry, ...], int]:
    """Also returns where the bundle ends."""
    magic, count = bundle.unpack(HEADER, 0, "an offload bundle's header")
    if magic != MAGIC:
        raise DamagedError("an offload bundle has no valid header")
    check_limit(count, limits.HEADERS, "entries in one bundle")
    entries, position = [], HEADER.size
    for _ in range(count):
        offset, size, length = bundle.unpack(ENTRY, position, "an offload bundle's table")
        name = bundle.read(position + ENTRY.size, length, "an offload bundle's table")
        entries.append(BundleEntry(name, offset, size))
        position += ENTRY.size + length
        check_limit(position - HEADER.size - ENTRY.size * len(entries), limits.TABLE_BYTES, "bytes of entries' ids")
    end = max((entry.offset + entry.size for entry in entries if entry.size), default=0)
    if end > available:
        raise DamagedError("an offload bundle is cut short")
    return tuple(entries), max(end, position)
