"""Reading CIFAR-10 in its official layouts, and a generated stand-in that is never called CIFAR-10.

CIFAR-10: Alex Krizhevsky, Learning Multiple Layers of Features from Tiny Images, 2009.
"""

from __future__ import annotations

import codecs
import io
import pickle
import re
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from probelib.command import BadInput

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
PIXELS = 3 * 32 * 32
BATCH_NAME = re.compile(r"(data_batch_[1-5]|test_batch)(\.bin)?")
# The official batches have 31 MB.
MAX_BATCH_BYTES = 64_000_000
ARCHIVES = ("cifar-10-binary.tar.gz", "cifar-10-python.tar.gz")
FOLDERS = ("cifar-10-batches-bin", "cifar-10-batches-py")


@dataclass(frozen=True)
class Images:
    """Plain bytes, as an image need not have numpy."""

    # By image, colour, row and column.
    pixels: memoryview
    labels: memoryview

    @classmethod
    def of(cls, pixels: bytes, labels: bytes) -> Images:
        # torch wants to be able to write to a buffer that it shares.
        return cls(memoryview(bytearray(pixels)).cast("B", (len(labels), 3, 32, 32)), memoryview(labels))


@dataclass(frozen=True)
class Dataset:
    train: Images
    test: Images
    classes: tuple[str, ...]


class _Type:
    """Takes the place of numpy's dtype in a pickle."""

    def __init__(self, code: str, *_: object) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.big_endian = state[1] == ">"


class _Array:
    """Takes the place of numpy's array in a pickle."""

    def __init__(self, *_: object) -> None:
        self.values = b""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, kind, by_column, content = state
        if by_column or not re.fullmatch("[iu][1248]", kind.code):
            raise pickle.UnpicklingError("its arrays are not rows of whole numbers")
        self.values = content.encode("latin1") if isinstance(content, str) else _as_bytes(content)
        if (size := int(kind.code[1])) > 1:
            numbers = (self.values[start : start + size] for start in range(0, len(self.values), size))
            self.values = bytes(int.from_bytes(number, "big" if kind.big_endian else "little") for number in numbers)

    @classmethod
    def from_buffer(cls, content: bytes, kind: _Type, shape: object, order: str) -> _Array:
        array = cls()
        array.__setstate__((kind, order != "C", content))
        return array


def _as_bytes(values: Any) -> bytes:
    if isinstance(values, int):
        raise pickle.UnpicklingError("it has a number in the place of an array")
    return values.values if isinstance(values, _Array) else bytes(values)


class _ArraysOnly(pickle.Unpickler):
    """A pickle can run any code. The official ones need only these names."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "numpy.dtype": _Type,
            "numpy.ndarray": _Array,
            "numpy.core.multiarray._reconstruct": _Array,
            "numpy.core.numeric._frombuffer": _Array.from_buffer,
            "_codecs.encode": codecs.encode,
        }
        if not (found := allowed.get(f"{module}.{name}".replace("._core.", ".core."))):
            raise pickle.UnpicklingError(f"it refers to {module}.{name}")
        return found


def parse_batch(name: str, content: bytes) -> Images:
    if name.endswith(".bin"):
        if not content or len(content) % (PIXELS + 1):
            raise BadInput(f"{name} is cut short: {len(content)} bytes are not whole records of {PIXELS + 1}.")
        labels = content[:: PIXELS + 1]
        pixels = b"".join(content[start : start + PIXELS] for start in range(1, len(content), PIXELS + 1))
    else:
        try:
            # The official files were written by Python 2.
            batch = _ArraysOnly(io.BytesIO(content), encoding="latin1").load()
            batch = {key.decode() if isinstance(key, bytes) else key: value for key, value in batch.items()}
            pixels, labels = _as_bytes(batch["data"]), _as_bytes(batch["labels"])
        except Exception as error:  # A damaged pickle can raise anything.
            raise BadInput(f"{name} is not a CIFAR-10 batch: {error}") from None
    if not labels or max(labels) >= len(CLASSES):
        raise BadInput(f"{name} is not a CIFAR-10 batch: its labels are not 0 to 9.")
    if len(pixels) != len(labels) * PIXELS:
        raise BadInput(f"{name} is not a CIFAR-10 batch: it has {len(pixels)} values for {len(labels)} images.")
    return Images.of(pixels, labels)


def _limited(name: str, file: IO[bytes]) -> bytes:
    content = file.read(MAX_BATCH_BYTES + 1)
    if len(content) > MAX_BATCH_BYTES:
        raise BadInput(f"{name} is over {MAX_BATCH_BYTES // 10**6} MB, so it is no CIFAR-10 batch.")
    return content


def _batch_files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_file():
        with tarfile.open(path, "r|*") as archive:
            for member in archive:
                name = PurePath(member.name).name
                if member.isfile() and BATCH_NAME.fullmatch(name) and (packed := archive.extractfile(member)):
                    yield name, _limited(name, packed)
    elif batches := [child for child in path.iterdir() if BATCH_NAME.fullmatch(child.name)]:
        for batch in batches:
            with batch.open("rb") as file:
                yield batch.name, _limited(batch.name, file)
    elif inner := [path / name for name in FOLDERS + ARCHIVES if (path / name).exists()]:
        yield from _batch_files(inner[0])


def read(path: Path) -> Dataset:
    """From an archive, a folder of batches, or a folder that holds either."""
    try:
        batches = {PurePath(name).stem: parse_batch(name, content) for name, content in _batch_files(path)}
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is not a whole tar archive: {error}") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror or error}") from None
    test = batches.pop("test_batch", None)
    if not batches or test is None:
        raise BadInput(f"{path} is not CIFAR-10: it needs data_batch_1 and test_batch, with or without .bin.")
    train = [batches[name] for name in sorted(batches)]
    return Dataset(Images.of(b"".join(b.pixels for b in train), b"".join(b.labels for b in train)), test, CLASSES)


def generated() -> Dataset:
    """Ten coarse patterns under heavy noise."""
    import torch

    random = torch.Generator().manual_seed(0)
    patterns = 16 * torch.randn(10, 3, 4, 4, generator=random).repeat_interleave(8, 2).repeat_interleave(8, 3)

    def sample(count: int) -> Images:
        labels = torch.randint(10, (count,), generator=random)
        noisy = 128 + patterns[labels] + 48 * torch.randn(count, 3, 32, 32, generator=random)
        return Images.of(bytes(noisy.clamp(0, 255).byte().flatten().tolist()), bytes(labels.tolist()))

    return Dataset(sample(2000), sample(1000), tuple(f"pattern {number}" for number in range(10)))
