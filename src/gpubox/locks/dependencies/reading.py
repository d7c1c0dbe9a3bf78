"""What the readers of dependency files share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import tomli

from gpubox.model.recipe import Wants
from gpubox.model.target import DEFAULT_PYTHON
from gpubox.util.text import excerpt

MAX_BYTES = 20_000_000


class PlacedError(ValueError):
    """Its message names the file already."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    # The project's folder, from which its users run pip.
    root: Path
    python: str = DEFAULT_PYTHON
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    pins: bool = True
    # The top of the checkout or folder, if the project lies below it.
    top: Path | None = None


def together(parts: Iterable[Wants]) -> Wants:
    """The same as adding them up, but quick for thousands."""
    found: dict[str, dict[Any, None]] = {key: {} for key in vars(Wants())}
    for part in parts:
        for key, values in vars(part).items():
            found[key].update(dict.fromkeys(values))
    return Wants(**{key: tuple(values) for key, values in found.items()})


def check_size(path: Path) -> None:
    if not path.is_file():
        raise ValueError(f"there is no file {excerpt(str(path), 200)!r}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{excerpt(str(path), 200)!r} is not a file of up to {MAX_BYTES // 10**6} MB")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Names the place in an error. A table of another shape than its tool writes is such an error too."""
    try:
        yield
    except PlacedError:
        raise
    except UnicodeError:
        raise PlacedError(f"{place} is not UTF-8; save it as that") from None
    except ValueError as error:
        raise PlacedError(f"{place}: {error}") from None
    except (TypeError, AttributeError, LookupError, RecursionError) as error:
        raise PlacedError(f"{place}: a key is missing, or has the wrong kind of value ({error})") from None


def toml(path: Path) -> dict[str, Any]:
    check_size(path)
    with within(path.name):
        return _parsed(path.read_bytes())


@lru_cache(16)
def _parsed(content: bytes) -> dict[str, Any]:
    """Fitting a recipe reads its files for each stack that it tries."""
    return tomli.loads(content.decode("utf-8-sig"))


def texts(value: object) -> list[str]:
    """One text stands for a list of it."""
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list | tuple) or not all(isinstance(one, str) for one in listed):
        raise ValueError(f"{str(value)[:80]} is not a list of texts")
    return list(listed)
