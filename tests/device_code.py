"""Libraries and device code that are written byte by byte, so that a test needs no compiler.

The headers are real and the kernels are filler. The layouts come from:

- ELF: glibc's elf.h.
- AMD's code objects: LLVM's llvm/BinaryFormat/ELF.h.
- Offload bundles: LLVM's clang/docs/ClangOffloadBundler.rst, and its RawCompressedBundleHeader.
- Fat binaries: the output of CUDA 13.0's `fatbinary`, as NVIDIA publishes no layout for their entries.
"""

import hashlib
import io
import re
import struct
import tempfile
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import zstandard

from gpubox.backends import GPU_BACKENDS
from gpubox.cli.printing.verdict import as_json
from gpubox.inspection import binaries, verdict
from gpubox.inspection.fit import GpuKind
from gpubox.inspection.programs import Survey
from gpubox.inspection.scan import scan_path
from gpubox.inspection.window import Window

# With this file, a folder is taken for the root of a whole system.
SYSTEM = {"/etc/ld.so.conf": b"include /etc/ld.so.conf.d/*.conf\n"}
SITE = "/env/lib/python3.12/site-packages"

EM_X86_64, EM_CUDA, EM_AMDGPU = 62, 190, 224
PT_LOAD, PT_DYNAMIC, PT_GNU_STACK = 1, 2, 0x6474E551
SHT_PROGBITS, SHT_STRTAB, SHT_DYNAMIC, SHT_NOBITS, SHT_DYNSYM = 1, 3, 6, 8, 11
DT_NULL, DT_NEEDED, DT_STRTAB, DT_STRSZ, DT_RPATH, DT_RUNPATH = 0, 1, 5, 10, 15, 29
READ_WRITE, READ_WRITE_EXECUTE = 6, 7
# An address differs from its offset in the file by this much, so that a reader which confuses them fails.
LOAD_ADDRESS = 0x400000
# Room for the ELF header and three program headers.
FIRST_SECTION = 256

AMD_MACHINES = {"gfx906": 0x2F, "gfx90a": 0x3F, "gfx942": 0x4C, "gfx1030": 0x36, "gfx1100": 0x41, "gfx11-generic": 0x54}
AMD_FEATURES = {
    "xnack": 0x100,
    "xnack-": 0x200,
    "xnack+": 0x300,
    "sramecc": 0x400,
    "sramecc-": 0x800,
    "sramecc+": 0xC00,
}
HOST_ENTRY = "host-x86_64-unknown-linux-gnu-"
# The values of LLVM's compression::Format.
METHODS = {"zlib": (0, zlib.compress), "zstd": (1, zstandard.compress)}

ARCH_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}
# With each one's flag. The LZ4 block is a single run of 64 literal bytes.
PACKINGS = {
    "plain": (0, bytes),
    "lz4": (0x2000, lambda content: bytes([0xF0, 64 - 15]) + content),
    "zstd": (0x8000, zstandard.compress),
}


def patched(content, offset, layout, *values):
    result = bytearray(content)
    struct.pack_into("<" + layout, result, offset, *values)
    return bytes(result)


def padded(content, alignment):
    return content + bytes(-len(content) % alignment)


def elf_header(machine, flags=0, os_abi=0, abi_version=0, segments=0, sections_at=0, sections=0):
    ident = struct.pack("4s5B7x", b"\x7fELF", 2, 1, 1, os_abi, abi_version)
    start = struct.pack("<HHIQQQI", 3, machine, 1, 0, 64 if segments else 0, sections_at, flags)
    return ident + start + struct.pack("<6H", 64, 56, segments, 64, sections, max(sections - 1, 0))


class Strings(bytearray):
    def add(self, text):
        offset = len(self)
        self.extend(text.encode() + b"\0")
        return offset


def library(sections=(), *, needs=(), rpath=None, runpath=None, stack=READ_WRITE, functions=(), strings=()):
    """A shared object for x86-64.

    `sections` and `functions` map names to bytes. A section of None has no bytes in the file, and a function of None
    is imported. `stack` has the flags of the stack's segment, which None leaves out.
    """
    body, names, dynamic_strings = bytearray(FIRST_SECTION), Strings(b"\0"), Strings(b"\0")
    headers = [bytes(64)]

    def add(name, kind, content, link=0, entry_size=0):
        body.extend(bytes(-len(body) % 8))
        at, name_at = len(body), names.add(name)
        body.extend(content)
        fields = (name_at, kind, 2, LOAD_ADDRESS + at, at, len(content), link, int(kind == SHT_DYNSYM), 8, entry_size)
        headers.append(struct.pack("<IIQQQQIIQQ", *fields))
        return at

    for name, content in dict(sections).items():
        add(name, SHT_NOBITS if content is None else SHT_PROGBITS, content or b"")
    symbols = bytes(24)
    for name, code in dict(functions).items():
        section, address = (len(headers), LOAD_ADDRESS + add(".text", SHT_PROGBITS, code)) if code else (0, 0)
        symbols += struct.pack("<IBBHQQ", dynamic_strings.add(name), 0x12, 0, section, address, len(code or b""))
    named = [*((DT_NEEDED, name) for name in needs), (DT_RPATH, rpath), (DT_RUNPATH, runpath)]
    tags = [(tag, dynamic_strings.add(text)) for tag, text in named if text]
    for text in strings:
        dynamic_strings.add(text)

    strings_section, strings_at = len(headers), add(".dynstr", SHT_STRTAB, dynamic_strings)
    add(".dynsym", SHT_DYNSYM, symbols, strings_section, 24)
    tags += [(DT_STRTAB, LOAD_ADDRESS + strings_at), (DT_STRSZ, len(dynamic_strings)), (DT_NULL, 0)]
    dynamic = b"".join(struct.pack("<qQ", *tag) for tag in tags)
    dynamic_at = add(".dynamic", SHT_DYNAMIC, dynamic, strings_section, 16)
    add(".shstrtab", SHT_STRTAB, names + b".shstrtab\0")
    body.extend(bytes(-len(body) % 8))

    segments = [(PT_LOAD, READ_WRITE_EXECUTE, 0, len(body)), (PT_DYNAMIC, READ_WRITE, dynamic_at, len(dynamic))]
    if stack is not None:
        segments.append((PT_GNU_STACK, stack, 0, 0))
    start = elf_header(EM_X86_64, segments=len(segments), sections_at=len(body), sections=len(headers))
    for kind, flags, at, size in segments:
        start += struct.pack("<II6Q", kind, flags, at, LOAD_ADDRESS + at, LOAD_ADDRESS + at, size, size, 8)
    return start + bytes(body[len(start) :]) + b"".join(headers)


def fatbin_entry(code, packing="plain", ptx_version=(8, 0), payload=None):
    """`code` is as for nvcc: sm_90a is machine code, and compute_90 is PTX."""
    prefix, number, suffix = re.fullmatch(r"(sm|compute)_(\d+)([af]?)", code).groups()
    flag, pack = PACKINGS[packing]
    if prefix == "sm":
        kind, (major, minor), plain, options = 2, (1, 8), elf_header(EM_CUDA), b""
    else:
        kind, (major, minor), plain, options = 1, ptx_version, b".version".ljust(64), struct.pack("<I12x", 72)
    packed = pack(plain) if payload is None else payload
    header = struct.pack("<HHIQ", kind, 0x101, 64 + len(options), len(padded(packed, 8)))
    header += struct.pack("<IIHHI", len(packed) if flag else 0, 64 if options else 0, minor, major, int(number))
    header += struct.pack("<IIQQQ", 0, 0, 0x11 | flag | ARCH_FLAGS[suffix], 0, len(plain) if flag else 0)
    return header + options + padded(packed, 8)


def fatbin(*entries, **options):
    """One module. Each entry is its bytes, or the code for `fatbin_entry`."""
    content = b"".join(fatbin_entry(entry, **options) if isinstance(entry, str) else entry for entry in entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(content)) + content


def code_object(target, version=5):
    """A feature with no sign, as in gfx90a:xnack, is built to run with either setting."""
    gfx, *features = target.split(":")
    flags = AMD_MACHINES[gfx] | sum(AMD_FEATURES[feature] for feature in features)
    return elf_header(EM_AMDGPU, flags, os_abi=64, abi_version=version - 2)


def bundle_of(entries):
    """`entries` maps ids to contents."""
    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    offset = len(table) + sum(24 + len(name) for name in entries)
    for name, content in entries.items():
        table += struct.pack("<QQQ", offset, len(content), len(name)) + name.encode()
        offset += len(content)
    return table + b"".join(entries.values())


def bundle(*targets, code=None):
    """One module. Its table says what each entry is for, so all hold the same code."""
    code = code or elf_header(EM_AMDGPU)
    return bundle_of({HOST_ENTRY: b"", **{f"hipv4-amdgcn-amd-amdhsa--{target}": code for target in targets}})


def compressed(plain, version=2, method="zstd"):
    number, compress = METHODS[method]
    packed = compress(plain)
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(packed), len(plain)),
        3: struct.pack("<QQ", 32 + len(packed), len(plain)),
    }
    digest = hashlib.md5(plain, usedforsecurity=False).digest()[:8]
    return b"CCOB" + struct.pack("<HH", version, number) + sizes[version] + digest + packed


def cuda_library(*modules, ptx_version=(8, 0), **options):
    """Each module is a text such as "sm_80 compute_80"."""
    section = b"".join(fatbin(*module.split(), ptx_version=ptx_version) for module in modules)
    return library({".nv_fatbin": section}, **options)


def hip_library(*modules, **options):
    """Each module is a text such as "gfx90a gfx1100"."""
    return library({".hip_fatbin": b"".join(padded(bundle(*module.split()), 256) for module in modules)}, **options)


def tensile(*targets):
    """The least that rocBLAS or hipBLASLt needs below `library/`. An index is an empty MessagePack map."""
    kernels = {f"Kernels.so-000-{gfx}.hsaco": code_object(gfx) for gfx in targets}
    return kernels | {f"TensileLibrary_lazy_{gfx}.dat": b"\x80" for gfx in targets}


def wheel(tree, method=zipfile.ZIP_DEFLATED):
    """Its dates are fixed, so that the same tree gives the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in tree.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return content.getvalue()


class Watched(io.BytesIO):
    """Fails a parser that goes round in circles, or that trusts a size in the file, without a clock."""

    reads = 0

    def read(self, size=-1):
        self.reads += 1
        assert self.reads < 20_000, "the parser does not come to an end"
        assert 0 <= size <= 16 << 20, "the parser reads without a bound"
        return super().read(size)


def window(content):
    return Window(Watched(content), 0, len(content))


def read(content, path="/lib/libtest.so"):
    return binaries.read(path, window(content))


def card(name, driver=None):
    return GpuKind(GPU_BACKENDS["rocm" if name.startswith("gfx") else "cuda"], name, driver)


def decide(contents, name=None, driver=None):
    return verdict.decide(Survey(contents), name and card(name, driver), driver)


def inspect(path, name=None, driver=None):
    """What `inspect --json` prints."""
    return as_json(decide(scan_path(path), name, driver))


def scanned(parent, tree, env=()):
    """Each call has a folder of its own. In `tree`, a text is where a link leads, and None leaves the file out."""
    top = Path(tempfile.mkdtemp(dir=parent))
    for name, content in tree.items():
        if content is not None:
            path = top / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(content) if isinstance(content, str) else path.write_bytes(content)
    return replace(scan_path(top), env=dict(env))


def kinds(findings):
    """Each finding, as in "error no-code"."""
    return [f"{finding.severity} {finding.id}" for finding in findings]


def said(findings):
    return "\n".join(finding.message for finding in findings)
