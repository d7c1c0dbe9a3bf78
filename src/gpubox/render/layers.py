"""Which of a stack's packages go into which layer, by the rule in data/layers.yaml."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from packaging.utils import canonicalize_name
from pydantic import TypeAdapter

from gpubox.model import facts

Installer = Literal["conda", "pip"]


@dataclass(frozen=True, kw_only=True)
class EarlyLayer:
    """A layer below the one that has the rest of the packages."""

    # The name of its list in locks/.
    file: str
    pattern: str
    # Empty if there is no lock, as the names of the dependencies are then known only in the build.
    lines: tuple[str, ...] = ()


def early(backend: str, installer: Installer, locked: list[str] | None) -> list[EarlyLayer]:
    patterns = _rule().get(backend, {}).get(installer, [])
    layers, left = [], locked or []
    for number, pattern in enumerate(patterns, 1):
        lines = tuple(line for line in left if re.fullmatch(pattern, canonicalize_name(re.split("[ =]", line)[0])))
        left = [line for line in left if line not in lines]
        if lines or locked is None:
            layers.append(EarlyLayer(file=f"{installer}-{number}.txt", pattern=pattern, lines=lines))
    return layers


def rest(lines: list[str], layers: list[EarlyLayer]) -> list[str]:
    return [line for line in lines if not any(line in layer.lines for layer in layers)]


@cache
def _rule() -> dict[str, dict[Installer, list[str]]]:
    return TypeAdapter(dict[str, dict[Installer, list[str]]]).validate_python(facts.read("layers.yaml"))
