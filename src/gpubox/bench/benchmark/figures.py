"""Results as a table, a page with their method, and a chart."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from gpubox.bench.benchmark import goals, results
from gpubox.bench.benchmark.goals import Unit
from gpubox.bench.benchmark.results import Results, Row, Sample
from gpubox.util import files, templating

PAGE, CHART = "figures.md", "figures.svg"
COLUMNS = ("figure", "gpubox", "against", "ratio", "goal", "met")
TEMPLATES = Path(__file__).with_name("templates")
MARK = "Written by `bench`"
NOTES = "<!-- `bench` keeps what follows. -->\n"
# How far the chart's bars reach, as a multiple of the goal or the baseline.
REACH = 1.5


@dataclass(frozen=True, kw_only=True)
class Bar:
    title: str
    text: str
    # Lengths are shares of the mark, which is the goal or the baseline.
    length: float
    spread: tuple[float, float]
    met: bool | None


def write(folder: Path, measured: Results) -> None:
    for name, text in documents(measured, notes(folder)).items():
        files.write_text(folder / name, text)


def notes(folder: Path) -> str:
    """What someone has written at the end of the page."""
    path = folder / PAGE
    return path.read_text(errors="replace").partition(NOTES)[2] if path.exists() else ""


def documents(measured: Results, kept: str = "") -> dict[str, str]:
    rows = measured.rows
    panels = {
        "Beside the baseline, which is the line": [_bar(row, 1) for row in rows if row.goal.against == goals.BASELINE],
        "Beside its goal, which is the line": [_bar(row, row.goal.limit) for row in rows if row.goal.limit],
    }
    shown = {title: bars for title, bars in panels.items() if bars}
    page = templating.render(
        TEMPLATES / f"{PAGE}.j2",
        results=measured,
        parts=get_args(goals.Part),
        table=table(rows),
        amount=amount,
        goals=goals,
        mark=MARK,
    )
    return {
        results.FILE: measured.model_dump_json(indent=1) + "\n",
        PAGE: f"{page}\n{NOTES}{kept}",
        CHART: templating.render(TEMPLATES / f"{CHART}.j2", panels=shown, reach=REACH, mark=MARK),
    }


def foreign_file(folder: Path) -> Path | None:
    """One that `write` would replace, and did not make."""
    there = (path for name in (PAGE, CHART) if (path := folder / name).exists())
    return next((path for path in there if MARK.encode() not in path.read_bytes()), None)


def table(rows: list[Row]) -> list[tuple[str, ...]]:
    return [
        (
            row.goal.title,
            _with_spread(row.ours, row.goal.unit),
            f"{row.goal.against}, {_with_spread(row.reference, row.goal.unit)}" if row.reference else "",
            _digits(row.value) if row.reference else "",
            _goal(row),
            {True: "yes", False: "NO", None: ""}[row.met],
        )
        for row in rows
    ]


def amount(value: float, unit: Unit) -> str:
    divisor, name = _scale(value, unit)
    return f"{_digits(value / divisor)} {name}"


def _scale(value: float, unit: Unit) -> tuple[float, str]:
    return (1, unit) if unit != "bytes" else (1e9, "GB") if value >= 1e9 else (1e6, "MB")


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or not value else f"{value:.3f}" if value < 0.1 else f"{value:#.3g}"


def _with_spread(seen: Sample, unit: Unit) -> str:
    least, most = (_digits(value / _scale(seen.median, unit)[0]) for value in (seen.least, seen.most))
    return amount(seen.median, unit) + (f" ({least} to {most})" if least != most else "")


def _goal(row: Row) -> str:
    goal = row.goal
    if not goal.limit:
        return ""
    divisor, unit = (1, "") if goal.against else _scale(goal.limit, goal.unit)
    return f"at {'least' if goal.at_least else 'most'} {goal.limit / divisor:g} {unit}".rstrip()


def _bar(row: Row, mark: float) -> Bar:
    length = row.value / mark
    whole = mark * (row.reference.median if row.reference else 1)
    least, most = (min(value / whole, REACH) for value in (row.ours.least, row.ours.most))
    value = _digits(row.value) if row.reference else amount(row.value, row.goal.unit)
    with_goal = mark == row.goal.limit
    return Bar(
        title=row.goal.title.replace("`", ""),
        text=f"{value}; {_goal(row)}{', missed' if not row.met else ''}" if with_goal else value,
        length=min(length, REACH),
        spread=(least, most),
        met=row.met if with_goal else None,
    )
