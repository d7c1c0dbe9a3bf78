"""Opening and hashing libraries, and the list of those that the shared layer lacks."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gpubox.inspection.window import Window


@contextmanager
def opened(path: Path) -> Iterator[Window]:
    with path.open("rb") as file:
        yield Window(file, 0, os.fstat(file.fileno()).st_size)


def digest(blocks: Iterable[bytes], algorithm: str = "sha256") -> str:
    total = hashlib.new(algorithm, usedforsecurity=False)
    for block in blocks:
        total.update(block)
    return total.hexdigest()


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with opened(path) as file:
        return digest(file.blocks(), algorithm)


def listed(path: Path) -> list[Path]:
    return [Path(line) for line in dict.fromkeys(path.read_text().splitlines())]
