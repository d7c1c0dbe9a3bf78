"""Libraries with offload bundles and their wrappers, for the tests of slimming. The kernels are filler.

`handmade` writes one byte by byte. `linked` has a real linker make it, from what clang's code generator would emit.
"""

import io
import random
import struct

from elftools.elf.elffile import ELFFile

from device_code import HOST_ENTRY, SHT_PROGBITS, SHT_STRTAB, Strings, elf_header, padded
from gpubox.inspection.window import Window
from gpubox.render.slimming.elf_file import SharedObject
from gpubox.render.slimming.rewrite import Rewriting
from support import run

PAGE, WRAPPER_MAGIC = 4096, 0x48495046
PT_LOAD, PT_NOTE, PT_PHDR = 1, 4, 6
SHT_RELA, SHT_RELR, R_X86_64_RELATIVE = 4, 19, 8
SPIRV = "hip-spirv64-amd-amdhsa--amdgcnspirv"


def entry_id(target):
    return SPIRV if target == "amdgcnspirv" else f"hipv4-amdgcn-amd-amdhsa--{target}"


def code_for(targets, seed=0, size=20_000):
    """By the ids of their entries. It does not compress."""
    return {entry_id(name): b"\x7fELF" + random.Random(f"{name}{seed}").randbytes(size) for name in targets}


def aligned_bundle(code, alignment=PAGE):
    entries = {HOST_ENTRY: b"", **code}
    table, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    start = len(padded(bytes(len(table) + sum(24 + len(name) for name in entries)), alignment))
    for name, content in entries.items():
        body = padded(body, alignment)
        table += struct.pack("<QQQ", start + len(body), len(content), len(name)) + name.encode()
        body += content
    return padded(table, alignment) + body


def handmade(bundles, *, packed=False, alignment=PAGE, rest=100, wrapped=None, stray=None, magic=WRAPPER_MAGIC):
    """`rest` bytes follow the bundles in their segment. A `stray` pointer leads that far into them."""
    section, starts = b"", []
    for bundle in bundles:
        starts.append(PAGE + len(section := padded(section, PAGE)))
        section += bundle + b"\0"
    first = bytes(PAGE) + section + b"r" * rest
    # The second segment's addresses differ from its offsets.
    data_at = len(padded(first, 8))
    data_address, leads = data_at + alignment, [starts[n] for n in wrapped or range(len(starts))]
    data = b"".join(struct.pack("<IIQQ", magic, 1, lead if packed else 0, 0) for lead in leads)
    pointers = {data_address + 24 * number + 8: lead for number, lead in enumerate(leads)}
    pointers[data_address + len(data)] = other = 64 if stray is None else PAGE + stray
    plain = b"".join(struct.pack("<QQQ", place, R_X86_64_RELATIVE, lead) for place, lead in pointers.items())
    table = _packed(list(pointers)) if packed else plain
    names, headers, at = Strings(b"\0"), [bytes(64)], data_at + len(data)
    for name, kind, address, offset, size in [
        (".hip_fatbin", SHT_PROGBITS, PAGE, PAGE, len(section)),
        (".rodata", SHT_PROGBITS, PAGE + len(section), PAGE + len(section), rest),
        (".hipFatBinSegment", SHT_PROGBITS, data_address, data_at, len(data)),
        (".data", SHT_PROGBITS, at + alignment, at, 8),
        (".relocations", SHT_RELR if packed else SHT_RELA, at + 8 + alignment, at + 8, len(table)),
    ]:
        headers.append(
            struct.pack(
                "<IIQQQQIIQQ", names.add(name), kind, 2, address, offset, size, 0, 0, 8, 8 + 16 * (kind == SHT_RELA)
            )
        )
    data += struct.pack("<Q", other if packed else 0) + table
    name_at = names.add(".shstrtab")
    headers.append(struct.pack("<IIQQQQIIQQ", name_at, SHT_STRTAB, 0, 0, data_at + len(data), len(names), 0, 0, 1, 0))
    body = padded(padded(first, 8) + data + names, 8)
    segments = [(PT_PHDR, 64, 64, 4 * 56), (PT_LOAD, 0, 0, len(first)), (PT_LOAD, data_at, data_address, len(data))]
    segments.append((PT_NOTE, data_at, data_address, 0))
    start = elf_header(62, segments=len(segments), sections_at=len(body), sections=len(headers))
    for kind, offset, address, size in segments:
        start += struct.pack(
            "<II6Q", kind, 4, offset, address, address, size, size, alignment if kind == PT_LOAD else 8
        )
    return start + body[len(start) :] + b"".join(headers)


def _packed(places):
    entries, following = [places[0]], places[0] + 8
    while following <= places[-1]:
        entries.append(1 | sum(2 << (place - following) // 8 for place in places if 0 <= place - following < 63 * 8))
        following += 63 * 8
    return struct.pack(f"<{len(entries)}Q", *entries)


def rewritten(content, keep):
    """None if it gets no smaller."""
    out = io.BytesIO()
    rewriting = Rewriting(SharedObject(Window(io.BytesIO(content), 0, len(content))), keep)
    return out.getvalue() if rewriting.write(out) else None


def offset_of(content, section):
    return ELFFile(io.BytesIO(content)).get_section_by_name(section)["sh_offset"]


def linked(path, bundles, *flags, symbols=False):
    """With `symbols`, the wrappers name the bundles by dynamic symbols, and two lead to each."""
    text = '.section .note.GNU-stack,"",@progbits\n'
    for number, bundle in enumerate(bundles):
        if isinstance(bundle, bytes):
            (file := path.with_name(f"bundle{number}")).write_bytes(bundle)
        else:
            file = bundle
        name = f"__hip_fatbin_{number}"
        text += f".globl {name}\n" * symbols + f'.section .hip_fatbin,"a"\n.p2align 12\n{name}: .incbin "{file}"\n'
        text += f'.size {name}, . - {name}\n.byte 0\n.section .hipFatBinSegment,"aw"\n.p2align 3\n'
        text += f".long {WRAPPER_MAGIC}, 1\n.quad {name}, 0\n" * (1 + symbols)
    (assembly := path.with_name("bundles.s")).write_text(text)
    code = '#include <string.h>\nconst char *words = "still here";\nint answer(void) { return strlen(words); }\n'
    (source := path.with_name("answer.c")).write_text(code)
    run("gcc", "-shared", "-fPIC", "-Wl,--build-id", *flags, assembly, source, "-o", path)
    return path
