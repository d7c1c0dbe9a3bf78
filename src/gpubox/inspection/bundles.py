"""Clang offload bundles, plain and compressed. Source: LLVM's clang/docs/ClangOffloadBundler.rst."""

import io
import re
import zlib
from collections.abc import Iterator
from struct import Struct

import zstandard

from gpubox.inspection import limits
from gpubox.inspection.contents import Form, Module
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
DEVICE_ID = re.compile(rb"hip\w*-\w+-amd-amdhsa-(?:\w*-)?(gfx[-0-9a-z]{3,20}(?::\w{1,20}[+-]){0,4}|amdgcnspirv)")
# Enough for the table of any real bundle.
TABLE_BYTES = 16 << 10
# zstd makes at most 32 MB of this many bytes.
STEP_BYTES = 1 << 10

# The offset and the size of each GPU target's code.
Places = dict[str, tuple[int, int]]


def modules(section: Window) -> Iterator[Module]:
    return (module for module, _ in with_forms(section))


def with_forms(section: Window) -> Iterator[tuple[Module, list[Form]]]:
    """A compressed bundle is one stream, so each of its forms gets its share of that."""
    inflater = _Inflater()
    while (section := section.past_padding()).size:
        if section.head(4) == COMPRESSED_MAGIC:
            targets, size = inflater.read_bundle(section)
        else:
            targets, size = _read_table(section, section.size)
            for target, (offset, _) in targets.items():
                if target.startswith("gfx") and section.read(offset, 4, "a code object") != b"\x7fELF":
                    raise DamagedError(f"its machine code for {target} is not valid")
        share = min(1, size / max(map(sum, targets.values()), default=size))
        forms = [Form(target, False, round(length * share)) for target, (_, length) in targets.items()]
        yield Module(tuple(sorted(targets))), forms
        section = section.after(size)


def _read_table(bundle: Window, available: int) -> tuple[Places, int]:
    """Also returns where the bundle ends."""
    magic, count = bundle.unpack(HEADER, 0, "an offload bundle's header")
    if magic != MAGIC:
        raise DamagedError("an offload bundle has no valid header")
    check_limit(count, limits.HEADERS, "entries in one bundle")
    targets, position, end = {}, HEADER.size, 0
    for _ in range(count):
        offset, size, length = bundle.unpack(ENTRY, position, "an offload bundle's table")
        name = bundle.read(position + ENTRY.size, length, "an offload bundle's table")
        position += ENTRY.size + length
        if size:
            end = max(end, offset + size)
            if found := DEVICE_ID.fullmatch(name):
                targets[found[1].decode()] = offset, size
    if end > available:
        raise DamagedError("an offload bundle is cut short")
    return targets, max(end, position)


class _Inflater:
    """Decompresses no more than it must, and counts that over all bundles of a file."""

    def __init__(self) -> None:
        self._zstd = zstandard.ZstdDecompressor(max_window_size=limits.ZSTD_WINDOW_BYTES)
        self._total = 0

    def read_bundle(self, rest: Window) -> tuple[Places, int]:
        version, method = rest.unpack(COMPRESSION, 0, "a compressed bundle's header")
        if version not in SIZES or method not in (ZLIB, ZSTD):
            raise DamagedError(f"a compressed bundle has the unknown version {version} or method {method}")
        header = SIZES[version]
        *stated, plain_size = rest.unpack(header, 0, "a compressed bundle's header")
        packed = rest.part(header.size, (stated[0] if stated else rest.size) - header.size, "a compressed bundle")
        # Without a stated size, only the end of the stream shows where the next bundle starts.
        table, used = self._inflate(packed, method, to_the_end=not stated)
        targets, _ = _read_table(Window(io.BytesIO(table), 0, len(table)), plain_size)
        return targets, stated[0] if stated else header.size + used

    def _inflate(self, packed: Window, method: int, to_the_end: bool) -> tuple[bytes, int]:
        """The start of the output, and how much input was used."""
        stream = zlib.decompressobj() if method == ZLIB else self._zstd.decompressobj()
        start, used = b"", 0
        while not stream.eof and (to_the_end or len(start) < TABLE_BYTES):
            if not (block := packed.after(used).head(STEP_BYTES)):
                raise DamagedError("a compressed bundle is cut short")
            try:
                output = stream.decompress(block)
            except (zlib.error, zstandard.ZstdError) as error:
                raise DamagedError(f"a bundle does not decompress ({error})") from None
            used += len(block)
            start += output[: TABLE_BYTES - len(start)]
            self._total += len(output)
            check_limit(self._total, limits.DECOMPRESSED_BYTES, "bytes to decompress")
        return start, used - len(stream.unused_data)
