"""The `docker buildx bake` file that goes beside the rendered folders."""

import json
from collections.abc import Sequence
from pathlib import Path

from gpubox.locks.store import Locks
from gpubox.model import labels
from gpubox.model.target import REPOSITORY, Compression, Target
from gpubox.render.context import render
from gpubox.util import outputs
from gpubox.util.errors import InputError

FILE = "docker-bake.json"
MARK = "Written by gpubox"
# Without the force, the base image's layers and the cached ones would stay gzip.
ZSTD_OUTPUT = "type=image,oci-mediatypes=true,compression=zstd,compression-level=8,force-compression=true"
ZSTD_NOTE = " To push zstd layers, use a builder with the driver docker-container; Docker's classic store pushes gzip."


def bake_file(targets: Sequence[Target], locks: Locks, compression: Compression = "gzip") -> bytes:
    entries: dict[str, object] = {}
    for target in targets:
        # Bake allows no dot in a name.
        name = target.tag.replace(".", "_")
        while name in entries:
            name += "_"
        entries[name] = {
            "context": target.tag,
            "tags": [f"${{GPUBOX_REPOSITORY}}:{target.tag}"],
            "labels": {labels.INPUTS: render(target, locks).digest},
            **({"output": [ZSTD_OUTPUT]} if compression == "zstd" else {}),
        }
    document = {
        # Bake takes this key for a comment.
        "//": f"{MARK}. Run `docker buildx bake` in this folder.{ZSTD_NOTE if compression == 'zstd' else ''}",
        "variable": {"GPUBOX_REPOSITORY": {"default": REPOSITORY}},
        "group": {"default": {"targets": list(entries)}},
        "target": entries,
    }
    return (json.dumps(document, indent=2) + "\n").encode()


def check_destination(path: Path) -> None:
    if path.exists() and MARK.encode() not in outputs.head(path):
        raise InputError(f"{path} exists, and gpubox did not write it.", "Move it, or pass --no-bake.")
