"""A recipe as it applies to one target, with every choice made."""

from dataclasses import dataclass
from typing import Literal

# `none` is a look at the image's contents, with no workload.
CheckDevice = Literal["none", "cpu", "gpu"]
# In an image with recipes, this lists them.
RECORD = "/opt/gpubox/recipes.json"


@dataclass(frozen=True, kw_only=True)
class Source:
    """A Python project that is built into a wheel, from git or from a folder of the host."""

    git: str | None = None
    ref: str | None = None
    folder: str | None = None
    subdirectory: str = ""
    extras: tuple[str, ...] = ()
    # Files in the project.
    requirements: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    gpu_compiler: bool = False

    @property
    def address(self) -> str:
        """The address of a git source, as a lock names it."""
        return f"{self.git} {self.ref or 'HEAD'}"


@dataclass(frozen=True, kw_only=True)
class RecipeCheck:
    id: str
    device: CheckDevice
    # One text, or several that each must pass.
    run: str | tuple[str, ...]
    server: str | None
    port: int | None
    expect: str | None
    seconds: int
    files: tuple[str, ...]
    skip: str | None

    @property
    def entries(self) -> tuple[str, ...]:
        return (self.run,) if isinstance(self.run, str) else self.run


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    # The name, and which of the options that depend on the card were taken. It goes into the lock's name.
    variant: str
    pip: tuple[str, ...]
    leave_out: tuple[str, ...]
    sources: tuple[Source, ...]
    apt: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    # Paths in the image, each with the host's file or folder.
    files: tuple[tuple[str, str], ...]
    # Globs below site-packages.
    device_code: tuple[str, ...]
    checks: tuple[RecipeCheck, ...]
    # What it comes without, and why.
    lacks: tuple[tuple[str, str], ...]
    disk_gb: int
    # Modules and packages whose faults do not fail the image, each with the reason.
    excuses: tuple[tuple[str, str], ...] = ()
