"""Every place in a library that holds the address of a bundle.

clang gives each bundle a wrapper, which the library hands to the runtime when it is loaded. The wrapper's pointer is
set by a relocation: a relative one, plain or packed, or with -fgpu-rdc one that names a symbol.
Sources: clang/lib/CodeGen/CGCUDANV.cpp; the x86-64 psABI; the gABI's SHT_RELR.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from struct import Struct
from typing import Any

from gpubox.inspection.window import DamagedError, Window
from gpubox.render.slimming.elf_file import BUNDLES, WRAPPERS, SectionHeader, SharedObject

# Magic, version, the bundle's address, and a word that is not used.
WRAPPER, WRAPPER_START, POINTER_AT = Struct("<II16x"), (0x48495046, 1), 8
WORD = Struct("<Q")
# Place, kind, symbol, addend.
RELOCATION, ADDEND_AT = Struct("<QIIq"), 16
# Kind, section, address. Its size follows.
SYMBOL, ADDRESS_AT, SIZE_AT = Struct("<4xBxHQ8x"), 8, 16
SHT_SYMTAB, SHT_RELA, SHT_DYNSYM, SHT_RELR = 2, 4, 11, 19
# SHT_REL, LLVM's SHT_CREL, and Android's three.
OTHER_RELOCATIONS = (9, 0x40000014, 0x60000001, 0x60000002, 0x6FFFFF00)
R_X86_64_64, R_X86_64_RELATIVE = 1, 8
STT_SECTION = 3


@dataclass
class Pointers:
    """Each maps a word's offset in the file to the old address of a bundle."""

    # These words hold that bundle's address,
    addresses: dict[int, int] = field(default_factory=dict)
    # and these its size.
    sizes: dict[int, int] = field(default_factory=dict)
    # The addresses that the wrappers lead to.
    wrapped: set[int] = field(default_factory=set)


def wrapper_pointers(library: SharedObject) -> list[int]:
    """The address of each wrapper's pointer."""
    section = library.section(WRAPPERS)
    if not section.file_size or any(start != WRAPPER_START for _, start in _rows(library, section, WRAPPER)):
        raise DamagedError("the wrappers of its bundles are of an unknown kind")
    return list(range(section.address + POINTER_AT, section.address + section.size, WRAPPER.size))


def find(library: SharedObject) -> Pointers:
    """Raises DamagedError if anything but a wrapper leads into the bundles."""
    section, found = library.section(BUNDLES), Pointers()
    inside = range(section.address, section.address + section.size)
    symbols = _symbols(library, found)
    unset = set(wrapper_pointers(library))
    for place, address, addend_at in _relocations(library, symbols, inside):
        if place not in unset or (word_at := library.offset_of(place)) is None:
            raise DamagedError(f"the pointer at {place:#x} leads into its bundles, and is no wrapper's")
        unset.remove(place)
        found.wrapped.add(address)
        if addend_at is not None:
            found.addresses[addend_at] = address
        # A packed relocation has its addend there, and some linkers write a copy for the others.
        if _word(library.file, word_at) == address:
            found.addresses[word_at] = address
    if unset:
        raise DamagedError(f"the wrapper at {min(unset) - POINTER_AT:#x} leads to none of its bundles")
    return found


def _rows(library: SharedObject, section: SectionHeader, layout: Struct) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Each with its offset in the file."""
    if section.file_size % layout.size:
        raise DamagedError("one of its tables is cut short")
    rows = (row for block in library.content(section).blocks(layout.size << 14) for row in layout.iter_unpack(block))
    return zip(range(section.offset, section.offset + section.file_size, layout.size), rows, strict=True)


def _word(file: Window, offset: int) -> int:
    return int(file.unpack(WORD, offset, "a pointer")[0])


def _symbols(library: SharedObject, found: Pointers) -> dict[int, int]:
    """Adds the symbols among the bundles. Returns the addresses of the dynamic ones, by their numbers."""
    wanted, dynamic = library.names.index(BUNDLES), {}
    for table in (section for section in library.sections if section.kind in (SHT_SYMTAB, SHT_DYNSYM)):
        for number, (offset, (kind, section, address)) in enumerate(_rows(library, table, SYMBOL)):
            if section != wanted:
                continue
            if table.kind == SHT_DYNSYM:
                dynamic[number] = address
            if kind & 0xF != STT_SECTION:
                found.addresses[offset + ADDRESS_AT] = address
                if _word(library.file, offset + SIZE_AT):
                    found.sizes[offset + SIZE_AT] = address
    return dynamic


def _relocations(
    library: SharedObject, symbols: dict[int, int], inside: range
) -> Iterator[tuple[int, int, int | None]]:
    """Those that lead into the bundles: the place, where it leads, and the offset of an addend that says so."""
    for table in (section for section in library.sections if section.is_loaded):
        if table.kind in OTHER_RELOCATIONS:
            raise DamagedError(f"it has relocations of the unknown format {table.kind:#x}")
        for offset, (place, kind, symbol, addend) in (
            _rows(library, table, RELOCATION) if table.kind == SHT_RELA else ()
        ):
            if place in inside or (symbol in symbols and (kind, addend) != (R_X86_64_64, 0)):
                raise DamagedError(f"the relocation for {place:#x} concerns its bundles in an unknown way")
            if symbol in symbols:
                yield place, symbols[symbol], None
            elif kind == R_X86_64_RELATIVE and addend in inside:
                yield place, addend, offset + ADDEND_AT
        for place in _packed_places(library, table) if table.kind == SHT_RELR else ():
            if place in inside or (word_at := library.offset_of(place)) is None:
                raise DamagedError(f"the relocation for {place:#x} concerns its bundles in an unknown way")
            if (address := _word(library.file, word_at)) in inside:
                yield place, address, None


def _packed_places(library: SharedObject, table: SectionHeader) -> Iterator[int]:
    """An even entry is a place. An odd one has a bit for each of the 63 words that follow."""
    following = 0
    for _, (entry,) in _rows(library, table, WORD):
        if entry & 1:
            yield from (following + WORD.size * bit for bit in range(63) if entry >> bit + 1 & 1)
            following += WORD.size * 63
        else:
            yield entry
            following = entry + WORD.size
