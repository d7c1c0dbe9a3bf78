"""The parts of an ELF file that inspect needs.

pyelftools parses the headers. Its section objects are not used: they trust counts that a damaged file gets wrong.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from struct import Struct
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.structs import ELFStructs

from gpubox.inspection import limits
from gpubox.inspection.window import DamagedError, Window, check_limit

MAGIC = b"\x7fELF"
# The start of an ELF file that is 64-bit and little-endian.
OUR_KIND = MAGIC + b"\x02\x01"
EXECUTABLE = 1
NAME_BYTES = 4096
# Name, section, address. Tables of these are too long for pyelftools' pace.
SYMBOL = Struct("<I2xHQ8x")

STRUCTS: Any = ELFStructs(little_endian=True, elfclass=64)
STRUCTS.create_basic_structs()
STRUCTS.create_advanced_structs("ET_DYN", "EM_X86_64", "ELFOSABI_SYSV")
SIZES = {"Elf_Ehdr": 64, "Elf_Shdr": 64, "Elf_Phdr": 56, "Elf_Dyn": 16}

Header = Mapping[str, Any]


def _parse(kind: str, table: Window, index: int = 0) -> Header:
    content = table.read(index * SIZES[kind], SIZES[kind], "its ELF header")
    try:
        header: Header = getattr(STRUCTS, kind).parse(content)
    except (ELFError, ConstructError):
        raise DamagedError("its ELF header is not valid") from None
    return header


def _string(table: Window, offset: int) -> str:
    return table.after(offset).head(NAME_BYTES).partition(b"\0")[0].decode(errors="replace")


class Elf:
    def __init__(self, file: Window) -> None:
        self._file = file
        self.header = header = _parse("Elf_Ehdr", file)
        self._segment_table = file.part(header["e_phoff"], header["e_phnum"] * SIZES["Elf_Phdr"], "the file")
        # It comes last, so this is what finds a cut file.
        self._section_table = file.part(header["e_shoff"], header["e_shnum"] * SIZES["Elf_Shdr"], "the file")

    def _headers(self, kind: str, table: Window) -> Iterator[Header]:
        check_limit(count := table.size // SIZES[kind], limits.HEADERS, "headers in one table")
        return (_parse(kind, table, index) for index in range(count))

    def _content(self, section: Header) -> Window:
        return self._file.part(section["sh_offset"], section["sh_size"], "a section")

    def sections(self, *names: str) -> Iterator[tuple[str, Window]]:
        if not self._section_table.size:
            return
        table = self._content(_parse("Elf_Shdr", self._section_table, self.header["e_shstrndx"]))
        # Most files have none of them, and parsing every header is slow.
        known = table.read(0, table.size, "the names of its sections")
        if any(name.encode() in known for name in names):
            for section in self._headers("Elf_Shdr", self._section_table):
                if (name := _string(table, section["sh_name"])) in names:
                    if section["sh_type"] == "SHT_NOBITS":
                        raise DamagedError(f"the contents of {name} were moved to another file")
                    yield name, self._content(section)

    @cached_property
    def _segments(self) -> list[Header]:
        return list(self._headers("Elf_Phdr", self._segment_table))

    def _of_type(self, kind: str) -> list[Header]:
        return [segment for segment in self._segments if segment["p_type"] == kind]

    @property
    def executable_stack(self) -> bool:
        """On x86-64, a file that does not say gets one."""
        return all(segment["p_flags"] & EXECUTABLE for segment in self._of_type("PT_GNU_STACK"))

    def at(self, address: int) -> Window:
        """The bytes from an address to the end of its segment."""
        for segment in self._of_type("PT_LOAD"):
            if 0 <= (offset := address - segment["p_vaddr"]) < segment["p_filesz"]:
                return self._file.part(segment["p_offset"], segment["p_filesz"], "the file").after(offset)
        raise DamagedError("an address lies outside of the file")

    @cached_property
    def _tags(self) -> dict[str, list[int]]:
        tags: dict[str, list[int]] = {}
        for segment in self._of_type("PT_DYNAMIC")[:1]:
            table = self._file.part(segment["p_offset"], segment["p_filesz"], "the file")
            for tag in self._headers("Elf_Dyn", table):
                if tag["d_tag"] == "DT_NULL":
                    break
                tags.setdefault(tag["d_tag"], []).append(tag["d_val"])
        return tags

    @cached_property
    def _strings(self) -> Window:
        if "DT_STRTAB" not in self._tags or "DT_STRSZ" not in self._tags:
            raise DamagedError("it has no table of dynamic strings")
        return self.at(self._tags["DT_STRTAB"][0]).part(0, self._tags["DT_STRSZ"][0], "a table of strings")

    def dynamic(self, tag: str) -> tuple[str, ...]:
        return tuple(_string(self._strings, offset) for offset in self._tags.get(tag, []))

    def dynamic_strings(self) -> bytes:
        return self._strings.read(0, self._strings.size, "a table of strings")

    def exported(self, prefix: str) -> dict[str, int]:
        """The addresses of the symbols that start so, by the rest of their names."""
        strings, start, found = self.dynamic_strings(), prefix.encode(), {}
        for _, table in self.sections(".dynsym"):
            symbols = table.read(0, table.size - table.size % SYMBOL.size, "its symbols")
            for name, section, address in SYMBOL.iter_unpack(symbols):
                if section and strings.startswith(start, name):
                    found[_string(self._strings, name).removeprefix(prefix)] = address
                    check_limit(len(found), limits.HEADERS, f"symbols named {prefix}*")
        return found
