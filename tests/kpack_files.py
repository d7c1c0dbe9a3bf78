"""Writing .kpack archives as AMD's tools do. Source: ROCm/rocm-kpack, python/rocm_kpack/kpack.py and compression.py."""

import struct

import msgpack
import zstandard

DATA_START = 64


def archive(group, kernels, scheme="zstd-per-kernel", **changes):
    """`kernels` has the code objects by (name#number, target). `changes` replace keys of the table."""
    toc, blobs, data = {}, [], b""
    for ordinal, ((name, target), code) in enumerate(kernels.items()):
        toc.setdefault(name, {})[target] = {"type": "hsaco", "ordinal": ordinal, "original_size": len(code)}
    if scheme == "none":
        for code in kernels.values():
            blobs.append({"offset": DATA_START + len(data), "size": len(code)})
            data += code
        places = {"blobs": blobs}
    else:
        frames = map(zstandard.ZstdCompressor().compress, kernels.values())
        data = struct.pack("<I", len(kernels)) + b"".join(struct.pack("<I", len(frame)) + frame for frame in frames)
        places = {"zstd_offset": DATA_START, "zstd_size": len(data)}
    targets = sorted({target for _, target in kernels})
    table = {
        "format_version": 1,
        "group_name": group,
        "gfx_arch_family": next(iter(targets), ""),
        "gfx_arches": targets,
        "toc": toc,
        "compression_scheme": scheme,
        **places,
    }
    header = struct.pack("<4sIQ", b"KPAK", 1, DATA_START + len(data))
    return header.ljust(DATA_START, b"\0") + data + msgpack.packb(table | changes)


def marker(name, *search_paths):
    """The contents of the section .rocm_kpack_ref. Source: python/rocm_kpack/elf/kpack_transform.py."""
    return msgpack.packb({"kpack_search_paths": list(search_paths), "kernel_name": name})
