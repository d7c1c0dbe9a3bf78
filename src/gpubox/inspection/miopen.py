"""The model by which MIOpen chooses a convolution's kernel. Most cards take another card's, and fail without it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gpubox.inspection import torch_build
from gpubox.inspection.contents import Binary, Contents
from gpubox.inspection.window import Window
from gpubox.model import facts

MODEL = re.compile(r".*/gfx[0-9a-f]+(_metadata)?\.tn\.model")
# Beside the folder of the library.
FOLDER = "share/miopen/db"
LIBRARY = "libMIOpen.so"
# AMD's packages end the name with ROCm's version, as in 60002. Distributions do not, and may build without models.
FROM_AMD = re.compile(r"libMIOpen\.so\.1\.0\.(\d+)(\d\d)\d\d")


def damage(file: Window) -> str | None:
    """A model is one JSON object."""
    if not file.size:
        return "it is empty"
    whole = (
        file.head(64).lstrip().startswith(b"{") and file.after(max(file.size - 64, 0)).head(64).rstrip()[-1:] == b"}"
    )
    return None if whole else "it is cut short, or is no model"


@dataclass(frozen=True)
class Models:
    folder: str
    # The damage of each file that is there, by name.
    files: dict[str, str | None]
    rocm: tuple[int, int] | None

    def needed_by(self, card: str) -> list[str]:
        known, gfx = facts.amd().miopen_models, card.partition(":")[0]
        own, shared = ([f"{name}.tn.model", f"{name}_metadata.tn.model"] for name in (gfx, known.shared))
        if self.rocm and gfx in known.own_from:
            return own if self.rocm >= known.own_from[gfx] else shared
        return own if any(name in self.files for name in own) else shared

    def lacks(self, card: str) -> str | None:
        """Completes "MIOpen has ..."."""
        names = self.needed_by(card)
        if absent := [name for name in names if name not in self.files]:
            return f"no {' and no '.join(absent)} in {self.folder}, which it loads for a convolution on {card}"
        broken = (f"{self.folder}/{name}: {self.files[name]}" for name in names if self.files[name])
        return next((f"a file that cannot be read, {fault}" for fault in broken), None)


def models(contents: Contents, own: Binary, loaded: Sequence[Binary]) -> Models | None:
    """The model files of the MIOpen that a library uses. None if it uses none, or one that needs no models."""
    top = posixpath.dirname(own.folder)
    bundled = contents.binary(f"{own.folder}/{LIBRARY}") or f"{top}/{FOLDER}" in contents.noted
    if bundled and f"{contents.top.rstrip('/')}{own.path}".endswith("torch/lib/libtorch_hip.so"):
        rocm = torch_build.read(contents, top).rocm
    elif found := next(((one, match) for one in loaded if (match := FROM_AMD.fullmatch(one.name))), None):
        top, rocm = posixpath.dirname(found[0].folder), (int(found[1][1]), int(found[1][2]))
    else:
        return None
    if contents.is_one_file or (rocm and rocm < facts.amd().miopen_models.since):
        return None
    folder = contents.resolve(contents.env.get("MIOPEN_SYSTEM_DB_PATH") or f"{top}/{FOLDER}")
    paths = (path for path in [*contents.models, *contents.links] if posixpath.dirname(path) == folder)
    real = {posixpath.basename(path): contents.resolve(path) for path in paths}
    return Models(folder, {name: contents.models[path] for name, path in real.items() if path in contents.models}, rocm)
