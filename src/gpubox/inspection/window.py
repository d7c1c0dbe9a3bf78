"""A part of a file that is not trusted. Every read is checked against its ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from struct import Struct
from typing import IO, Any

from gpubox.inspection import limits


class DamagedError(Exception):
    """A file is cut, malformed or past a limit. The message follows "cannot be read:"."""


@dataclass(frozen=True)
class Window:
    file: IO[bytes]
    start: int
    size: int

    def part(self, offset: int, size: int, what: str) -> "Window":
        if offset < 0 or size < 0 or offset + size > self.size:
            raise DamagedError(f"{what} is cut short")
        return Window(self.file, self.start + offset, size)

    def after(self, offset: int) -> "Window":
        offset = min(offset, self.size)
        return Window(self.file, self.start + offset, self.size - offset)

    def head(self, size: int) -> bytes:
        """Fewer bytes if there are no more."""
        self.file.seek(self.start)
        return self.file.read(min(size, self.size))

    def read(self, offset: int, size: int, what: str) -> bytes:
        part = self.part(offset, size, what)
        check_limit(size, limits.TABLE_BYTES, f"bytes in {what}")
        if len(content := part.head(size)) < size:
            raise DamagedError(f"{what} is cut short")
        return content

    def unpack(self, layout: Struct, offset: int, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size, what))

    def blocks(self, step: int = limits.MB) -> Iterator[bytes]:
        """All of it, a little at a time."""
        for offset in range(0, self.size, step):
            yield self.read(offset, min(step, self.size - offset), "the file")

    def past_padding(self) -> "Window":
        """The rest, from the first byte that is not zero."""
        rest, step = self, 64
        while (block := rest.head(step)) and not block.lstrip(b"\0"):
            rest, step = rest.after(len(block)), min(step * 8, limits.MB)
        return rest.after(len(block) - len(block.lstrip(b"\0")) if block else rest.size)


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DamagedError(f"it has more than {limit:,} {what}, which is the limit")
