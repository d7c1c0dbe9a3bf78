"""The one package that talks to Docker and Podman."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpubox.engines.base import BuildRequest, Engine, Image, Layer, LayerCache
from gpubox.engines.docker import Docker
from gpubox.engines.podman import Podman
from gpubox.host import wanted_engine
from gpubox.util.errors import GpuboxError, MissingError

__all__ = ["BuildRequest", "Engine", "Engines", "Image", "Layer", "LayerCache", "connect"]

# Podman first, since Toolbx needs it.
KINDS: dict[str, Callable[[str], Engine]] = {"podman": Podman, "docker": Docker}


class Engines:
    """The engines that work on this machine, each opened when it is first needed."""

    def __init__(self, wanted: str | None) -> None:
        wanted = wanted_engine(wanted)
        self._names = [wanted] if wanted else list(KINDS)
        self._opened: dict[str, Engine] = {}
        self._faults: dict[str, str] = {}

    def __iter__(self) -> Iterator[Engine]:
        """Raises MissingError if none works."""
        yield from filter(None, map(self._open, self._names))
        if not any(name in self._opened for name in self._names):
            raise self._missing(self._names)

    def first(self) -> Engine:
        return next(iter(self))

    def named(self, name: str) -> Engine:
        if engine := self._open(name):
            return engine
        raise self._missing([name])

    def find(self, reference: str, remedy: str) -> tuple[Engine, Image]:
        for engine in self:
            if image := engine.image(reference):
                return engine, image
        raise MissingError(f"There is no image {reference} in {' or '.join(self._opened)}.", remedy)

    def close(self) -> None:
        for engine in self._opened.values():
            engine.close()

    def _open(self, name: str) -> Engine | None:
        if name not in self._opened and name not in self._faults:
            try:
                if cli := shutil.which(name):
                    self._opened[name] = KINDS[name](cli)
                else:
                    self._faults[name] = "it is not installed"
            except subprocess.TimeoutExpired:
                self._faults[name] = "it does not answer"
            except GpuboxError as error:
                self._faults[name] = error.message.removeprefix(f"{name} says: ")
        return self._opened.get(name)

    def _missing(self, names: list[str]) -> MissingError:
        return MissingError(
            "\n".join(["No container engine works.", *(f"  {name}: {self._faults[name]}" for name in names)]),
            "Install Podman (`sudo dnf install podman`, or `sudo apt install podman uidmap`), or start Docker.",
        )


@contextmanager
def connect(wanted: str | None = None) -> Iterator[Engines]:
    engines = Engines(wanted)
    try:
        yield engines
    finally:
        engines.close()
