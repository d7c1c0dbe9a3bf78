"""CUDA fat binaries. Each entry's header names its architecture, also where its payload is compressed."""

from collections.abc import Iterator
from struct import Struct

from gpubox.inspection import limits
from gpubox.inspection.contents import Form, Module
from gpubox.inspection.window import DamagedError, Window, check_limit

MAGIC = b"\x50\xed\x55\xba"
# Magic, version, size of this header, size of the entries.
HEADER = Struct("<4sHHQ")
# Kind, size of this header, size of the payload, minor and major version, architecture, flags, obfuscation key.
ENTRY = Struct("<H2xIQ8xHHI8xQQ8x")
PTX, CUBIN = 1, 2
ZSTD, OTHER_COMPRESSION = 0x8000, 0x7000
THIS_ARCH_ONLY, THIS_FAMILY_ONLY = 0x100000, 0x200000


def modules(section: Window) -> Iterator[Module]:
    return (module for module, _ in with_forms(section))


def with_forms(section: Window) -> Iterator[tuple[Module, list[Form]]]:
    entries = 0
    while (section := section.past_padding()).size:
        magic, _, header_size, size = section.unpack(HEADER, 0, "a fat binary's header")
        if magic != MAGIC or header_size < HEADER.size:
            raise DamagedError("a fat binary has no valid header")
        rest = section.part(header_size, size, "a fat binary")
        forms, version = [], (0, 0)
        while rest.size:
            check_limit(entries := entries + 1, limits.ENTRIES, "entries")
            kind, entry_size, payload_size, minor, major, number, flags, key = rest.unpack(ENTRY, 0, "an entry")
            if entry_size < ENTRY.size or (kind in (PTX, CUBIN) and not 10 <= number <= 999):
                raise DamagedError("an entry of a fat binary has no valid header")
            payload = rest.part(entry_size, payload_size, "an entry")
            arch = f"sm{number}" + ("a" if flags & THIS_ARCH_ONLY else "")
            if kind == CUBIN:
                _check_payload(payload, arch, flags, key)
                # Machine code for a family runs where plain machine code does, so it needs no mark.
                forms.append(Form(arch, False, entry_size + payload_size))
            elif kind == PTX:
                if flags & (THIS_ARCH_ONLY | THIS_FAMILY_ONLY) == THIS_FAMILY_ONLY:
                    arch += "f"
                forms.append(Form(arch, True, entry_size + payload_size))
                version = max(version, (major, minor))
            rest = rest.after(entry_size + payload_size)
        code, ptx = (tuple(sorted({one.arch for one in forms if one.is_ptx == kind})) for kind in (False, True))
        yield Module(code, ptx, version), forms
        section = section.after(header_size + size)


def _check_payload(payload: Window, arch: str, flags: int, key: int) -> None:
    """Obfuscated payloads, and those packed by LZ4, start with no magic number."""
    magic = b"\x28\xb5\x2f\xfd" if flags & ZSTD else b"\x7fELF"
    if not key and not flags & OTHER_COMPRESSION and payload.head(4) != magic:
        raise DamagedError(f"its machine code for {arch} is not valid")
