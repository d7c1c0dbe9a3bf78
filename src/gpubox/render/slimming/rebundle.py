"""Writing a bundle again with some of its entries, in the form that it had. An older comgr reads no newer one."""

import hashlib
import math
import struct
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO

from gpubox.inspection import offload
from gpubox.inspection.offload import Bundle, BundleEntry, Packing, PlainBytes
from gpubox.inspection.window import DamagedError
from gpubox.render.slimming.elf_file import PAGE
from gpubox.render.slimming.libzstd import ZstdCompression, bundle_reader

HASH_BYTES = 8


def kept_entries(bundle: Bundle, processors: Collection[str]) -> list[BundleEntry]:
    """The host's, the portable code, and the processors' code with whichever features."""
    for entry in bundle.entries:
        if entry.size and not entry.target and not entry.id.startswith(b"host-"):
            raise DamagedError(f"a bundle has an entry of the unknown kind {entry.id[:80].decode('latin-1')!a}")
    return [entry for entry in bundle.entries if entry.processor in (None, offload.PORTABLE, *processors)]


def alignment_of(offsets: Iterable[int]) -> int:
    """What all of them are aligned to, up to a page."""
    return math.gcd(PAGE, *offsets)


def write(bundle: Bundle, kept: Sequence[BundleEntry], out: IO[bytes]) -> None:
    """It is copied as it is if it would get no smaller."""
    start = out.tell()
    if len(kept) < len(bundle.entries):
        placed = _placed(kept, alignment_of(entry.offset for entry in bundle.entries if entry.size))
        blocks = _plain(PlainBytes(bundle_reader(), bundle), kept, placed)
        if bundle.packing:
            size = placed[-1].offset + placed[-1].size if placed else offload.HEADER.size
            _write_compressed(blocks, replace(bundle.packing, plain_size=size), out)
        else:
            out.writelines(blocks)
        if out.tell() - start <= bundle.stored.size:
            return
        out.truncate(out.seek(start))
    out.writelines(bundle.stored.blocks())


def _placed(entries: Sequence[BundleEntry], alignment: int) -> list[BundleEntry]:
    """In the table's order, since the runtime takes the end of the last entry for that of the bundle."""
    placed, position = [], offload.HEADER.size + sum(offload.ENTRY.size + len(entry.id) for entry in entries)
    for entry in entries:
        position += -position % alignment
        placed.append(replace(entry, offset=position))
        position += entry.size
    return placed


def _plain(source: PlainBytes, kept: Sequence[BundleEntry], placed: Sequence[BundleEntry]) -> Iterator[bytes]:
    rows = (offload.ENTRY.pack(entry.offset, entry.size, len(entry.id)) + entry.id for entry in placed)
    yield (table := offload.HEADER.pack(offload.MAGIC, len(placed)) + b"".join(rows))
    position = len(table)
    for old, new in zip(kept, placed, strict=True):
        yield bytes(new.offset - position)
        yield from source.blocks(old.offset, old.size) if old.size else ()
        position = new.offset + new.size


def _write_compressed(blocks: Iterable[bytes], packing: Packing, out: IO[bytes]) -> None:
    start, sizes = out.tell(), offload.SIZES[packing.version]
    stream = zlib.compressobj() if packing.method == offload.ZLIB else ZstdCompression(packing.plain_size)
    md5 = hashlib.md5(usedforsecurity=False)
    out.write(bytes(sizes.size))
    for block in blocks:
        md5.update(block)
        out.write(stream.compress(block))
    out.write(stream.flush())
    end = out.tell()
    stated = sizes.pack(*([end - start] if packing.version > 1 else []), packing.plain_size)
    out.seek(start)
    out.write(offload.COMPRESSED_MAGIC + struct.pack("<HH", packing.version, packing.method))
    out.write(stated[offload.COMPRESSION.size : -HASH_BYTES] + md5.digest()[:HASH_BYTES])
    out.seek(end)
