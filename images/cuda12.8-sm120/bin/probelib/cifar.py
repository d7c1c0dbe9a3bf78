"""Reading CIFAR-10 in its official layouts, and a generated stand-in that is never called CIFAR-10.

CIFAR-10: Alex Krizhevsky, Learning Multiple Layers of Features from Tiny Images, 2009.
"""

import io
import pickle
import re
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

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
    pixels: NDArray[np.uint8]
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class Dataset:
    train: Images
    test: Images
    classes: tuple[str, ...]


class _ArraysOnly(pickle.Unpickler):
    """A pickle can run any code. The official ones need only these names."""

    ALLOWED = re.compile(
        r"numpy\.(ndarray|dtype)|numpy\._?core\.(multiarray\._reconstruct|numeric\._frombuffer)|_codecs\.encode"
    )

    def find_class(self, module: str, name: str) -> Any:
        if not self.ALLOWED.fullmatch(f"{module}.{name}"):
            raise pickle.UnpicklingError(f"it refers to {module}.{name}")
        return super().find_class(module, name)


def parse_batch(name: str, content: bytes) -> Images:
    if name.endswith(".bin"):
        if not content or len(content) % (PIXELS + 1):
            raise BadInput(f"{name} is cut short: {len(content)} bytes are not whole records of {PIXELS + 1}.")
        records = np.frombuffer(content, np.uint8).reshape(-1, PIXELS + 1)
        pixels, labels = records[:, 1:], records[:, 0].astype(np.int64)
    else:
        try:
            # The official files were written by Python 2.
            batch = _ArraysOnly(io.BytesIO(content), encoding="latin1").load()
            batch = {key.decode() if isinstance(key, bytes) else key: value for key, value in batch.items()}
            labels = np.asarray(batch["labels"], np.int64).reshape(-1)
            pixels = np.asarray(batch["data"], np.uint8).reshape(len(labels), PIXELS)
        except Exception as error:  # A damaged pickle can raise anything.
            raise BadInput(f"{name} is not a CIFAR-10 batch: {error}") from None
    if not len(labels) or labels.min() < 0 or labels.max() >= len(CLASSES):
        raise BadInput(f"{name} is not a CIFAR-10 batch: its labels are not 0 to 9.")
    return Images(pixels.reshape(-1, 3, 32, 32), labels)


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
        batches = {name.removesuffix(".bin"): parse_batch(name, content) for name, content in _batch_files(path)}
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is not a whole tar archive: {error}") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror or error}") from None
    test = batches.pop("test_batch", None)
    if not batches or test is None:
        raise BadInput(f"{path} is not CIFAR-10: it needs data_batch_1 and test_batch, with or without .bin.")
    train = [batches[name] for name in sorted(batches)]
    pixels, labels = np.concatenate([b.pixels for b in train]), np.concatenate([b.labels for b in train])
    return Dataset(Images(pixels, labels), test, CLASSES)


def generated() -> Dataset:
    """Ten coarse patterns under heavy noise."""
    random = np.random.default_rng(0)
    patterns = random.normal(0, 16, (10, 3, 4, 4)).repeat(8, axis=2).repeat(8, axis=3)

    def sample(count: int) -> Images:
        labels = random.integers(0, 10, count)
        noisy = 128 + patterns[labels] + random.normal(0, 48, (count, 3, 32, 32))
        return Images(noisy.clip(0, 255).astype(np.uint8), labels)

    return Dataset(sample(2000), sample(1000), tuple(f"pattern {number}" for number in range(10)))
