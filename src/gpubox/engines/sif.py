"""What a SIF file says about itself. It is read here, since a login node need not have Apptainer."""

import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, Field, ValidationError

from gpubox.model import labels
from gpubox.util.errors import InputError, MissingError
from gpubox.util.paths import absolute

# Source: apptainer/sif pkg/sif. The header has the magic, and the number and place of the descriptors.
HEADER = struct.Struct("<32x10s46xqq24x")
# An object's type, whether the descriptor is in use, and the object's place, size and name.
DESCRIPTOR = struct.Struct("<i?12xqq40x128s384x")
MAGIC, PARTITION = b"SIF_MAGIC\0", 0x4004
MOST_OBJECTS, MOST_JSON_BYTES = 4096, 1 << 20
ORIGIN, CONFIG = "gpubox.json", "oci-config.json"
# To unpack an image, Apptainer 1.4 writes its path into a shell script and a list of binds.
UNSAFE = re.compile(r"""['"$`,:\\\x00-\x1f]""")


class Origin(BaseModel):
    """What `export` adds. Unlike a label, it does not pass on to an image that is built from this one."""

    version: Literal[1] = 1
    target: str
    image_id: str = Field(pattern=r"^sha256:[0-9a-f]{64}$")


class _Config(BaseModel):
    labels: dict[str, str] | None = Field(None, alias="Labels")
    entrypoint: list[str] | None = Field(None, alias="Entrypoint")


@dataclass(frozen=True, kw_only=True)
class Sif:
    path: Path
    # Both are those of the OCI image that it was made from.
    labels: dict[str, str]
    entrypoint: list[str]
    # Where its file system starts.
    offset: int
    origin: Origin | None

    @property
    def target_name(self) -> str | None:
        return self.origin.target if self.origin else self.labels.get(labels.TARGET)


def locate(name: str | Path) -> Path:
    path = absolute(name)
    for spelling in (str(path), os.path.realpath(path)):
        if found := UNSAFE.search(spelling):
            raise InputError(f"Apptainer cannot be given {spelling!r}, which has {found[0]!r} in it.", "Rename it.")
    return path


def read(path: Path) -> Sif:
    if not path.is_file():
        raise MissingError(f"There is no image {path}.", "`export` writes one; copy it here.")
    try:
        with path.open("rb") as file:
            return _parse(path, file)
    except ValidationError:
        cause = "its description is damaged, or from a newer gpubox"
    except (struct.error, ValueError) as error:
        cause = str(error) if isinstance(error, ValueError) else "it is cut short"
    raise InputError(f"{path} is no usable SIF file: {cause}.", "Copy or export it again.")


def _parse(path: Path, file: IO[bytes]) -> Sif:
    length = path.stat().st_size
    magic, count, start = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size))
    if magic != MAGIC or not 0 < count <= MOST_OBJECTS or not 0 <= start <= length:
        raise ValueError("it does not start as one")
    file.seek(start)
    texts, partitions = {}, []
    for kind, used, offset, size, padded in DESCRIPTOR.iter_unpack(file.read(count * DESCRIPTOR.size)):
        name = padded.rstrip(b"\0").decode(errors="replace")
        if used and not 0 <= offset <= offset + size <= length:
            raise ValueError("it is cut short")
        if used and kind == PARTITION:
            partitions.append(offset)
        elif used and name in (ORIGIN, CONFIG):
            file.seek(offset)
            texts[name] = file.read(min(size, MOST_JSON_BYTES))
    if not partitions:
        raise ValueError("it holds no file system")
    config = _Config.model_validate_json(texts.get(CONFIG, b"{}"))
    return Sif(
        path=path,
        labels=config.labels or {},
        entrypoint=config.entrypoint or [],
        offset=partitions[0],
        origin=Origin.model_validate_json(texts[ORIGIN]) if ORIGIN in texts else None,
    )
