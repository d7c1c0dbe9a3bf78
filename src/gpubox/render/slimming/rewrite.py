"""Writing a library again with less code in its bundles.

The bundles move to the start of their section, and every other address stays. The pages that are left over are dropped
from the file, and their segment is split around them. That takes one more segment header than there is room for, so
the table of segments moves to the end of the first half.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import IO

from gpubox.inspection.offload import Bundle, BundleEntry
from gpubox.inspection.window import DamagedError
from gpubox.render.slimming import pointers, rebundle
from gpubox.render.slimming.elf_file import (
    BUNDLES,
    FILE_HEADER,
    PAGE,
    PT_LOAD,
    PT_PHDR,
    SECTION,
    SEGMENT,
    SectionHeader,
    SegmentHeader,
    SharedObject,
)
from gpubox.render.slimming.libzstd import bundle_reader


@dataclass(frozen=True)
class Gap:
    """The bytes that are dropped before an offset of the old file."""

    end: int
    size: int

    def moved(self, offset: int) -> int:
        return offset - self.size if offset >= self.end else offset


class Rewriting:
    """Making one reads the library, and raises DamagedError for all that is not understood."""

    def __init__(self, library: SharedObject, processors: Collection[str]) -> None:
        self._library = library
        self._section = section = library.section(BUNDLES)
        self._segment = _holding_segment(library, section)
        self._pointers = pointers.find(library)
        content = library.content(section)
        # By their addresses, each with the entries that stay.
        self.bundles: dict[int, tuple[Bundle, list[BundleEntry]]] = {
            section.address + bundle.stored.start - content.start: (bundle, rebundle.kept_entries(bundle, processors))
            for bundle in bundle_reader().bundles(content)
        }
        if inner := {*self._pointers.addresses.values(), *self._pointers.wrapped} - self.bundles.keys():
            raise DamagedError(f"it points to {min(inner):#x}, where no bundle starts")
        # Code may reach such a bundle by its distance, which no table shows.
        if unwrapped := self.bundles.keys() - self._pointers.wrapped:
            raise DamagedError(f"the bundle at {min(unwrapped):#x} has no wrapper")

    @property
    def dropped(self) -> set[str]:
        """The processors whose code goes."""
        entries = (entry for bundle, kept in self.bundles.values() for entry in bundle.entries if entry not in kept)
        return {entry.processor for entry in entries if entry.processor}

    def write(self, out: IO[bytes]) -> bool:
        """False if the file would get no smaller. What was written is then no library."""
        library, section = self._library, self._section
        out.writelines(library.file.part(0, section.offset, "the file").blocks())
        addresses, sizes = self._write_bundles(out)
        bundles_end, end = out.tell(), section.offset + section.size
        table_at = _rounded_up(bundles_end, 8)
        # The runtime reads a whole page from each bundle's start.
        first_end = _rounded_up(max(table_at + (len(library.segments) + 1) * SEGMENT.size, bundles_end + PAGE), PAGE)
        # The loader wants each segment's offset and address to agree up to its alignment.
        step = max(PAGE, *(segment.alignment for segment in library.segments if segment.kind == PT_LOAD))
        gap = Gap(end, (end - end % PAGE - first_end) // step * step)
        if gap.size <= 0:
            return False
        out.truncate(out.seek(gap.moved(end)))
        out.writelines(library.file.after(end).blocks())

        def put(offset: int, content: bytes) -> None:
            out.seek(gap.moved(offset))
            out.write(content)

        for words, values in ((self._pointers.addresses, addresses), (self._pointers.sizes, sizes)):
            for offset, bundle in words.items():
                put(offset, pointers.WORD.pack(values[bundle]))
        segments, header = self._segments(gap, first_end, table_at), library.header
        put(table_at, b"".join(SEGMENT.pack(*segment) for segment in segments))
        shrunk = section._replace(size=bundles_end - section.offset)
        sections = (
            shrunk if one is section else one._replace(offset=gap.moved(one.offset)) for one in library.sections
        )
        put(header.sections_at, b"".join(SECTION.pack(*one) for one in sections))
        header = header._replace(segments_at=table_at, segment_count=len(segments))
        put(0, FILE_HEADER.pack(*header._replace(sections_at=gap.moved(header.sections_at))))
        return True

    def _write_bundles(self, out: IO[bytes]) -> tuple[dict[int, int], dict[int, int]]:
        """The new address and size of each, by its old address."""
        addresses, sizes = {}, {}
        to_address, alignment = self._section.address - self._section.offset, rebundle.alignment_of(self.bundles)
        for old, (bundle, kept) in self.bundles.items():
            out.write(bytes(-(out.tell() + to_address) % alignment))
            start = out.tell()
            rebundle.write(bundle, kept, out)
            addresses[old], sizes[old] = start + to_address, out.tell() - start
        return addresses, sizes

    def _segments(self, gap: Gap, first_end: int, table_at: int) -> list[SegmentHeader]:
        whole, segments = self._segment, []

        def part(offset: int, size: int) -> SegmentHeader:
            skipped = offset - whole.offset
            addresses = (whole.address + skipped, whole.physical_address + skipped)
            return SegmentHeader(PT_LOAD, whole.flags, gap.moved(offset), *addresses, size, size, whole.alignment)

        rest = whole.offset + whole.file_size - gap.end
        second = part(gap.end, rest)._replace(memory_size=rest + whole.memory_size - whole.file_size)
        halves = [part(whole.offset, first_end - whole.offset), *([second] if second.memory_size else [])]
        table_size = (len(self._library.segments) + len(halves) - 1) * SEGMENT.size
        for segment in self._library.segments:
            if segment is whole:
                segments += halves
            elif segment.kind == PT_PHDR:
                table = part(table_at, table_size)
                segments.append(table._replace(kind=PT_PHDR, flags=segment.flags, alignment=segment.alignment))
            else:
                segments.append(segment._replace(offset=gap.moved(segment.offset)))
        return segments


def _rounded_up(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


def _holding_segment(library: SharedObject, section: SectionHeader) -> SegmentHeader:
    """The segment that loads the bundles. Nothing else may lie in their part of the file."""
    start, end, header = section.offset, section.offset + section.file_size, library.header

    def overlaps(offset: int, size: int) -> bool:
        return max(offset, start) < min(offset + size, end)

    holding = [segment for segment in library.segments if overlaps(segment.offset, segment.file_size)]
    others = [(one.offset, one.file_size) for one in library.sections if one is not section]
    others += [(0, FILE_HEADER.size), (header.sections_at, header.section_count * SECTION.size)]
    if len(holding) != 1 or any(overlaps(*other) for other in others):
        raise DamagedError("its bundles do not have a place of their own in one segment")
    [segment] = holding
    is_inside = segment.offset <= start and end <= segment.offset + segment.file_size <= library.file.size
    is_usual = segment.kind == PT_LOAD and segment.file_size <= segment.memory_size < 1 << 48
    if not (is_inside and is_usual and library.offset_of(section.address) == start):
        raise DamagedError("its bundles are not loaded where their section says")
    return segment
