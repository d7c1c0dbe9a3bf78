"""The facts in data/builds.yaml, typed: which build of a package goes with which torch and backend."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, model_validator

from gpubox.model.facts import read


class _ClosedFacts(BaseModel):
    # A misspelt condition would otherwise make a row hold for every target.
    model_config = ConfigDict(extra="forbid")


class CompileRecipe(_ClosedFacts):
    """How to get the wheel of a package that the index has as source only."""

    # Its requirements at run time, without torch. Reading them from its metadata would need torch and nvcc.
    requires: list[str] = []
    # Shell lines that run in the unpacked source, as a source's `build` does.
    build: list[str] = []
    # Addresses of prebuilt wheels, to try first.
    wheels: list[str] = []


class BuildRow(_ClosedFacts):
    # The conditions. An empty one always holds.
    backends: list[Literal["cpu", "cuda", "rocm", "vulkan", "opencl"]] = []
    toolkit: str = ""
    torch: str = ""
    python: str = ""
    archs: list[str] = []

    # A specifier for the package, or for the one that stands in for it.
    version: str = ""
    # The release to take where nothing asks for another.
    prefer: str = ""
    # The wheel comes from where the target's torch does, and has torch's local version.
    like_torch: bool = False
    # A glob for the build of conda-forge's package.
    conda: str | None = None
    instead: str | None = None
    # Why nothing is added.
    omit: str | None = None
    compile: CompileRecipe | None = None
    # What the build needs and does not declare.
    also: list[str] = []

    @model_validator(mode="after")
    def _has_one_origin(self) -> "BuildRow":
        if sum(map(bool, (self.like_torch, self.conda, self.instead, self.omit, self.compile))) > 1:
            raise ValueError("a row takes only one of like_torch, conda, instead, omit and compile")
        is_exact = self.version.startswith("==") and not {"*", ","} & set(self.version)
        if (self.like_torch or self.conda) and not is_exact:
            raise ValueError("like_torch and conda need an exact version")
        return self


class BoundPackage(_ClosedFacts):
    source: str
    # One clause for a refusal.
    why: str
    # The first row whose conditions hold is taken.
    builds: list[BuildRow]


class BuildFacts(_ClosedFacts):
    # By canonical name.
    packages: dict[str, BoundPackage]
    # Globs for what only torch's GPU builds bring.
    stack_packages: list[str]
    # Globs for the nvidia-* packages that hold no GPU library.
    plain_nvidia: list[str]
    # The Debian packages that a package needs and the image lacks.
    debian: dict[str, list[str]]


@cache
def builds() -> BuildFacts:
    return BuildFacts.model_validate(read("builds.yaml"))
