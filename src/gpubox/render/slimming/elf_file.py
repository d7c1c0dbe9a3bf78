"""The headers of an ELF file, as plain values that can be changed and written back. Source: glibc's elf.h."""

from struct import Struct
from typing import NamedTuple

from gpubox.inspection.window import DamagedError, Window

# 64 bits, little-endian.
OUR_KIND = b"\x7fELF\x02\x01"
FILE_HEADER, SEGMENT, SECTION = Struct("<16sHHIQQQIHHHHHH"), Struct("<IIQQQQQQ"), Struct("<IIQQQQIIQQ")
ET_DYN, EM_X86_64 = 3, 62
PT_LOAD, PT_PHDR = 1, 6
SHT_NOBITS = 8
SHF_ALLOC = 2
PAGE = 4096
BUNDLES, WRAPPERS = ".hip_fatbin", ".hipFatBinSegment"


class FileHeader(NamedTuple):
    ident: bytes
    kind: int
    machine: int
    version: int
    entry: int
    segments_at: int
    sections_at: int
    flags: int
    size: int
    segment_size: int
    segment_count: int
    section_size: int
    section_count: int
    names_index: int


class SegmentHeader(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int


class SectionHeader(NamedTuple):
    name_at: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int

    @property
    def is_loaded(self) -> bool:
        return bool(self.flags & SHF_ALLOC)

    @property
    def file_size(self) -> int:
        return 0 if self.kind == SHT_NOBITS else self.size


class SharedObject:
    def __init__(self, file: Window) -> None:
        self.file = file
        self.header = header = FileHeader(*file.unpack(FILE_HEADER, 0, "its ELF header"))
        if not header.ident.startswith(OUR_KIND) or (header.kind, header.machine) != (ET_DYN, EM_X86_64):
            raise DamagedError("it is no shared library for x86-64")
        if (header.segment_size, header.section_size) != (SEGMENT.size, SECTION.size):
            raise DamagedError("its ELF header is not valid")
        if header.names_index >= header.section_count:
            raise DamagedError("its sections have no names")
        segments = file.read(header.segments_at, header.segment_count * SEGMENT.size, "its table of segments")
        sections = file.read(header.sections_at, header.section_count * SECTION.size, "its table of sections")
        self.segments = [SegmentHeader(*fields) for fields in SEGMENT.iter_unpack(segments)]
        self.sections = [SectionHeader(*fields) for fields in SECTION.iter_unpack(sections)]
        table = self.content(self.sections[header.names_index])
        names = (table.after(section.name_at).head(256).partition(b"\0")[0] for section in self.sections)
        self.names = [name.decode(errors="replace") for name in names]

    def section(self, name: str) -> SectionHeader:
        if (count := self.names.count(name)) != 1:
            raise DamagedError(f"it has {count} sections named {name}")
        return self.sections[self.names.index(name)]

    def content(self, section: SectionHeader) -> Window:
        return self.file.part(section.offset, section.file_size, "a section")

    def offset_of(self, address: int) -> int | None:
        """None if the loader takes nothing from the file for that address."""
        for segment in self.segments:
            if segment.kind == PT_LOAD and 0 <= address - segment.address < segment.file_size:
                return segment.offset + address - segment.address
        return None
