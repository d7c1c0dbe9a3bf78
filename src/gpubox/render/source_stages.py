"""The stages of a Dockerfile that build the sources of recipes into wheels."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gpubox.locks import trees
from gpubox.model.recipe import Source
from gpubox.model.target import Target
from gpubox.util import files

# Where a source's build has CMake and Ninja.
TOOLCHAIN = "/opt/gpubox/toolchain"
# The files of the context that decide what a build gives. Their text is part of the wheel's name.
INPUTS = ("locks/conda.txt", "locks/pip.txt", "scripts/build-source", "scripts/make_wheel.py")
COMPILER_INPUTS = ("locks/build-tools.txt", "locks/compiler.txt", "scripts/link-cuda")
# This is among the stack's inputs while the recipes have no lock.
UNLOCKED = "unlocked"
COMPILED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".pyx", ".rs", ".f90")


@dataclass(frozen=True)
class SourceStage:
    name: str
    source: Source
    # Named by a hash of the inputs, as some engines do not notice that a mounted stage has changed.
    wheels: str
    # Whether the wheel is stored. That of a folder with nothing to compile is quick to make, and often edited.
    is_kept: bool = False

    @property
    def key(self) -> str:
        return self.wheels.rpartition("/")[2]

    @property
    def argument(self) -> str:
        """The build argument that names an image with the stored wheel."""
        return f"{self.name.upper().replace('-', '_')}_IMAGE"

    @property
    def title(self) -> str:
        source = self.source
        return source.sdist.split()[0] if source.sdist else source.git or Path(str(source.folder)).name


def source_stages(
    target: Target, sources: Mapping[str, Source], stack_inputs: files.Tree
) -> tuple[list[SourceStage], files.Tree]:
    """`sources` has each source under its folder in the context."""
    stages = []
    tree: dict[str, bytes] = {}
    for name, source in sources.items():
        project = trees.read_source(source, "tree") if source.folder else {}
        settings, steps = _settings(source, target), "".join(f"{line}\n" for line in source.build).encode()
        # These change no wheel, and only a build with no lock reads them.
        needs = {"requirements": " ".join(source.requirements), "extras": ",".join(source.extras)}
        own = {**project, "steps": steps, "settings": _assignments(settings | needs)}
        deciding = own if UNLOCKED in stack_inputs else {**own, "settings": _assignments(settings)}
        digest = files.tree_digest({**_surroundings(source, target, stack_inputs), **deciding})
        is_kept = source.gpu_compiler or not source.folder or any(path.endswith(COMPILED_SUFFIXES) for path in project)
        stages.append(SourceStage(name, source, f"/opt/gpubox/wheels/source-{digest[:16]}", is_kept))
        tree |= {f"{name}/{path}": content for path, content in own.items()}
    return stages, tree


def _surroundings(source: Source, target: Target, stack_inputs: files.Tree) -> dict[str, bytes]:
    parts, names = target.parts, [*INPUTS]
    system = [parts.base.identity, *parts.packages, *sorted(source.apt)]
    if source.gpu_compiler:
        names += COMPILER_INPUTS
        system += [parts.builder_image or "", *parts.build_packages, *parts.header_packages]
    return {"system": " ".join(system).encode(), **{name: stack_inputs.get(name, b"") for name in names}}


def _settings(source: Source, target: Target) -> dict[str, str]:
    """The variables of scripts/build-source."""
    parts = target.parts
    settings = {
        "git": source.git or "",
        "ref": source.ref or "HEAD",
        "sdist": source.sdist or "",
        "subdirectory": source.subdirectory or ".",
        "stack": ",".join(parts.torch_pins),
        "gpu_code": "yes" if target.archs else "",
        "export ARCHS": ";".join(target.archs) if source.build else "",
    }
    if source.gpu_compiler:
        settings |= {"toolchain": TOOLCHAIN, "compiler_home": parts.compiler_home or ""}
        settings |= {f"export {name}": value for name, value in parts.compiler_env}
    return settings


def _assignments(settings: dict[str, str]) -> bytes:
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items()).encode()
