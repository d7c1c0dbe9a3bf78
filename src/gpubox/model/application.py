"""How the application of a recipe is started, and the models that it reads."""

import shlex
from dataclasses import dataclass

# Where a model is mounted, under its repository's name, unless the recipe chooses a place.
MODELS_FOLDER = "/models"
START_SECONDS = 300


@dataclass(frozen=True, kw_only=True)
class HubFiles:
    """Files of one commit of a repository on the Hugging Face hub."""

    repository: str
    revision: str
    # Names and globs, below the subdirectory.
    files: tuple[str, ...]
    subdirectory: str | None = None
    to: str | None = None
    # It gets the folder that has the files.
    variable: str | None = None

    @property
    def place(self) -> str:
        return self.to or f"{MODELS_FOLDER}/{self.repository}"

    @property
    def globs(self) -> tuple[str, ...]:
        return tuple(name for name in self.files if set(name) & set("*?["))

    def path_of(self, name: str) -> str:
        """A file's path in the repository."""
        return f"{self.subdirectory}/{name}" if self.subdirectory else name


@dataclass(frozen=True, kw_only=True)
class Application:
    command: str | None = None
    ports: tuple[int, ...] = ()
    user: str | None = None
    # At most one of the two is set: a shell line, or a path to ask for at the first port.
    health: str | None = None
    health_path: str | None = None
    start_seconds: int = START_SECONDS
    models: tuple[HubFiles, ...] = ()

    @property
    def says_how_to_start(self) -> bool:
        return bool(self.command or self.ports or self.user or self.health_line)

    @property
    def health_line(self) -> str | None:
        if not self.health_path:
            return self.health
        address = shlex.quote(f"http://localhost:{self.ports[0]}{self.health_path}")
        return f"curl --fail --silent --show-error --globoff --noproxy localhost --output /dev/null {address}"
