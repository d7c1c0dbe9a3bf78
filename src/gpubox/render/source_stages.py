"""The stages of a Dockerfile that build the sources of recipes into wheels."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gpubox.locks import trees
from gpubox.model.recipe import Source
from gpubox.model.target import Target
from gpubox.util import files


@dataclass(frozen=True)
class SourceStage:
    name: str
    source: Source
    # Named by a hash of the inputs, as some engines do not notice that a mounted stage has changed.
    wheels: str


def source_stages(
    target: Target, sources: Mapping[str, Source], stack_inputs: files.Tree
) -> tuple[list[SourceStage], files.Tree]:
    """`sources` has each source under its folder in the context."""
    stages = []
    tree: dict[str, bytes] = {}
    for name, source in sources.items():
        own = _source_files(source, target, name)
        digest = files.tree_digest({**stack_inputs, **own, "apt": " ".join(source.apt).encode()})
        stages.append(SourceStage(name, source, f"/wheels-{digest[:16]}"))
        tree |= own
    return stages, tree


def _source_files(source: Source, target: Target, folder: str) -> dict[str, bytes]:
    settings = {
        "git": source.git or "",
        "ref": source.ref or "HEAD",
        "subdirectory": source.subdirectory or ".",
        "requirements": " ".join(source.requirements),
        "extras": ",".join(source.extras),
        "export ARCHS": ";".join(target.archs) if source.build else "",
    }
    return {
        f"{folder}/settings": "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items()).encode(),
        f"{folder}/steps": "".join(f"{line}\n" for line in source.build).encode(),
        **(trees.read(Path(source.folder), f"{folder}/tree") if source.folder else {}),
    }
