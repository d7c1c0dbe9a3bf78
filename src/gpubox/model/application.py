"""How the application of a recipe is started."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Application:
    command: str | None = None
