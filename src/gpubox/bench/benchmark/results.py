"""The format of figures.json. Each part is measured whole, and says when and where."""

import datetime
import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from gpubox.bench.benchmark.goals import GOALS, Goal, Part, Unit
from gpubox.util.errors import InputError

FILE = "figures.json"
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _known(name: str) -> str:
    if name not in GOALS:
        raise ValueError("this gpubox has no such figure")
    return name


class Sample(BaseModel):
    median: Amount
    least: Amount
    most: Amount
    runs: int


def _divisor(reference: Sample) -> Sample:
    if not reference.median:
        raise ValueError("a figure cannot be compared with 0")
    return reference


def sample(*values: float) -> Sample:
    middle, least, most = (round(pick(values), 4) for pick in (median, min, max))
    return Sample(median=middle, least=least, most=most, runs=len(values))


class Row(BaseModel):
    id: Annotated[str, AfterValidator(_known)]
    ours: Sample
    reference: Annotated[Sample, AfterValidator(_divisor)] | None = None

    @property
    def goal(self) -> Goal:
        return GOALS[self.id]

    @property
    def value(self) -> float:
        """What the goal's limit applies to."""
        return self.ours.median / (self.reference.median if self.reference else 1)

    @property
    def met(self) -> bool | None:
        if (limit := self.goal.limit) is None:
            return None
        return self.value >= limit if self.goal.at_least else self.value <= limit


class Profile(BaseModel):
    """Where the bytes or seconds of a figure go."""

    title: str
    unit: Unit
    shares: dict[str, float]


def profile(title: str, unit: Unit, shares: Iterable[tuple[str, float]], most: int = 6) -> Profile:
    """The largest shares, and the others as one."""
    totals: dict[str, float] = {}
    for name, amount in shares:
        totals[name] = totals.get(name, 0) + amount
    ranked = sorted(totals.items(), key=lambda share: -share[1])
    rest = [("the rest", sum(amount for _, amount in ranked[most:]))] if ranked[most:] else []
    return Profile(title=title, unit=unit, shares={name: round(amount, 2) for name, amount in ranked[:most] + rest})


def this_machine() -> str:
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor[1] if processor else platform.machine()}, Python {platform.python_version()}"


class Measured(BaseModel):
    date: datetime.date = Field(default_factory=datetime.date.today)
    machine: str = Field(default_factory=this_machine)
    # What else the figures depend on, such as the engine and the data.
    conditions: list[str] = []
    rows: list[Row]
    profiles: list[Profile] = []


class Results(BaseModel):
    version: Literal[1]
    parts: dict[Part, Measured]

    @property
    def rows(self) -> list[Row]:
        found = {row.id: row for part in self.parts.values() for row in part.rows}
        return [found[name] for name in GOALS if name in found]


def read(folder: Path) -> Results:
    """What an earlier run left there, so that parts can be measured one at a time."""
    if not (path := folder / FILE).exists():
        return Results(version=1, parts={})
    try:
        return Results.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise InputError(f"{path} is not a result of bench: {cause}", "Move it, or name another --out.") from None
