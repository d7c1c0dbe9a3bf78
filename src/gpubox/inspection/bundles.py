"""The modules in a section of offload bundles, which offload.py reads."""

from collections.abc import Iterator

import zstandard

from gpubox.inspection import limits, offload
from gpubox.inspection.contents import Form, Module
from gpubox.inspection.window import Window

# These names of the format were released here.
MAGIC, COMPRESSED_MAGIC = offload.MAGIC, offload.COMPRESSED_MAGIC
HEADER, ENTRY, COMPRESSION, SIZES = offload.HEADER, offload.ENTRY, offload.COMPRESSION, offload.SIZES
ZLIB, ZSTD, DEVICE_ID = offload.ZLIB, offload.ZSTD, offload.DEVICE_ID
TABLE_BYTES, STEP_BYTES = offload.TABLE_BYTES, offload.STEP_BYTES

# The offset and the size of each GPU target's code.
Places = dict[str, tuple[int, int]]


def modules(section: Window) -> Iterator[Module]:
    return (module for module, _ in with_forms(section))


def with_forms(section: Window) -> Iterator[tuple[Module, list[Form]]]:
    """A compressed bundle is one stream, so each of its forms gets its share of that."""
    zstd = zstandard.ZstdDecompressor(max_window_size=limits.ZSTD_WINDOW_BYTES)
    reader = offload.BundleReader(zstd.decompressobj, zstandard.ZstdError, limits.DECOMPRESSED_BYTES)
    for bundle in reader.bundles(section):
        targets: Places = {entry.target: (entry.offset, entry.size) for entry in bundle.entries if entry.target}
        size = bundle.stored.size
        share = min(1, size / max(map(sum, targets.values()), default=size))
        forms = [Form(target, False, round(length * share)) for target, (_, length) in targets.items()]
        yield Module(tuple(sorted(targets)), is_emptied=not any(entry.size for entry in bundle.entries)), forms
