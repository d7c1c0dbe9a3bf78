"""The known failures of data/troubles.yaml: their remedies, and finding them in a log."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel

from gpubox.host.read import own_distributions
from gpubox.model import facts
from gpubox.model.findings import Finding, with_remedy
from gpubox.util import paths
from gpubox.util.text import masked

OTHER = "other"
# Colours, and the zero bytes of a log that PowerShell saved.
NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff\ufffd]")
# A longer line is searched in overlapping pieces, which bounds the time that a pattern can take.
PIECE, OVERLAP = 2000, 300
SHOWN_WIDTH = 200


class Trouble(BaseModel):
    title: str
    cause: str
    doctor: bool = False
    signatures: dict[str, str] = {}
    remedy: str | dict[str, str]
    values: dict[str, str] = {}
    sources: list[str] = []
    hides: list[str] = []


class Catalogue(BaseModel):
    install: dict[str, str]
    host: dict[str, Trouble]
    image: dict[str, Trouble]

    @property
    def all(self) -> dict[str, Trouble]:
        return self.host | self.image


@cache
def catalogue() -> Catalogue:
    return Catalogue.model_validate(facts.read("troubles.yaml"))


def remedy(id: str, distributions: Sequence[str] = (), **values: str) -> str:
    """Text that a shell accepts as it is. The values must be safe there."""

    def pick(choices: dict[str, str]) -> str:
        return next(choices[name] for name in (*distributions, OTHER) if name in choices)

    trouble = catalogue().all[id]
    text = trouble.remedy if isinstance(trouble.remedy, str) else pick(trouble.remedy)
    return text.format_map(
        {"gpubox": paths.COMMAND, "install": pick(catalogue().install), **trouble.values, **values}
    ).strip()


@dataclass(frozen=True, kw_only=True)
class Sighting:
    id: str
    line: int
    text: str

    def finding(self) -> Finding:
        """The trouble as a finding, with the remedy that suits this host."""
        trouble = catalogue().all[self.id]
        return Finding(self.id, "error", f"{trouble.title}. {trouble.cause}", remedy(self.id, own_distributions()))


def search(log: str) -> list[Sighting]:
    """The first sighting of each known failure, in the order of the log."""
    log = NOISE.sub("", log)
    pieces = "\n".join(_pieces(log.split("\n")))
    found = []
    for id, trouble in catalogue().all.items():
        matches = (re.search(pattern, pieces, re.MULTILINE) for pattern in trouble.signatures)
        if first := min(filter(None, matches), key=re.Match.start, default=None):
            begin = pieces.rfind("\n", 0, first.start()) + 1
            start = max(0, len(masked(pieces[begin : first.end()])) - SHOWN_WIDTH)
            shown = masked(pieces[begin : first.end() + PIECE])[start : start + SHOWN_WIDTH]
            text = shown.partition("\n")[0].strip(" \t\0")
            line = pieces.count("\n", 0, first.start()) - pieces.count("\0", 0, first.start()) + 1
            found.append(Sighting(id=id, line=line, text=text))
    hidden = {id for sighting in found for id in catalogue().all[sighting.id].hides}
    return sorted((sighting for sighting in found if sighting.id not in hidden), key=lambda sighting: sighting.line)


def explanation(output: str) -> str:
    """Lines to add to the error of a build or a verify. Empty if its output shows nothing known."""
    return "".join("\n" + "\n".join(with_remedy(sighting.finding())) for sighting in search(output))


def _pieces(lines: Iterable[str]) -> Iterable[str]:
    """A zero byte ends each piece that is not the last of its line."""
    for line in lines:
        starts = range(0, max(1, len(line) - OVERLAP), PIECE - OVERLAP)
        yield "\0\n".join(line[start : start + PIECE] for start in starts)
