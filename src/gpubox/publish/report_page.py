"""The report as one HTML page that needs nothing else, and as Markdown."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gpubox.model.levels import MEANINGS
from gpubox.model.target import Target, box_name, unofficial
from gpubox.publish.overview import ImageEntry
from gpubox.util import templating
from gpubox.util.text import instruction, markdown_code, markdown_table

# The curve's drawing area.
WIDTH, HEIGHT = 300, 100


@dataclass(frozen=True)
class Grid:
    """One backend's stacks by its architectures. In one table for all, most cells would be empty."""

    backend: str
    columns: list[str]
    rows: dict[str, list[list[ImageEntry]]]


@dataclass(frozen=True)
class Curve:
    points: str
    top: float
    first: float
    last: float


def html(entries: Sequence[ImageEntry], source: str, now: datetime) -> str:
    environment = templating.environment(Path(__file__).with_name("templates"), lstrip_blocks=True)
    environment.filters.update(
        size=size,
        age=lambda moment: age(moment, now),
        level=level,
        curve=curve,
        anchor=lambda entry: f"{entry.target.tag}--{entry.state}",
        instruction=instruction,
        toolbox=lambda entry: shlex.join(["toolbox", "create", "--image", entry.image, box_name(entry.target)]),
        unofficial=unofficial,
    )
    values = {"entries": entries, "grids": grids(entries), "source": source, "now": now, "meanings": MEANINGS}
    return environment.get_template("report.html.j2").render(values, width=WIDTH, height=HEIGHT)


def markdown(entries: Sequence[ImageEntry], source: str, now: datetime) -> str:
    rows = [
        (
            entry.target.tag,
            entry.state,
            level(entry),
            ", ".join(entry.report.gpus) if entry.report else "",
            size(entry.size_bytes),
            age(entry.created, now),
            entry.image or entry.error or "",
        )
        for entry in entries
    ]
    text = f"\n## gpubox images in {markdown_code(source)}\n"
    text += markdown_table(["target", "state", "level", "GPU", "size", "age", "image"], rows)
    not_passed = [
        (entry.target.tag, check.id, check.status, check.detail[:300])
        for entry in entries
        for check in (entry.report.checks if entry.report else ())
        if check.status == "failed"
    ]
    return text + (markdown_table(["target", "check", "status", "detail"], not_passed) if not_passed else "")


def grids(entries: Sequence[ImageEntry]) -> list[Grid]:
    found = []
    for backend in dict.fromkeys(entry.target.backend for entry in entries):
        own = [entry for entry in entries if entry.target.backend == backend]
        columns = sorted({_column(entry.target) for entry in own}, key=lambda name: (len(name), name))
        rows = {
            stack: [[e for e in own if (e.target.stack, _column(e.target)) == (stack, column)] for column in columns]
            for stack in dict.fromkeys(entry.target.stack for entry in own)
        }
        found.append(Grid(backend, columns, rows))
    return found


def _column(target: Target) -> str:
    """The architecture as the target's name has it, which may be a set or an alias."""
    return target.tag.split("-")[1] if target.archs else "any"


def level(entry: ImageEntry) -> str:
    return entry.report.level if entry.report else "unverified" if entry.image else entry.state


def size(count: int | None) -> str:
    if count is None:
        return ""
    if count >= 1e9:
        return f"{count / 1e9:.2f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{math.ceil(count / 1e3)} kB"


def age(moment: datetime | None, now: datetime) -> str:
    if moment is None:
        return ""
    minutes = max(0, int((now - moment).total_seconds() // 60))
    if minutes >= 2 * 24 * 60:
        return f"{minutes // (24 * 60)} days"
    return f"{minutes // 60} h" if minutes >= 120 else f"{minutes} min"


def curve(losses: Sequence[float]) -> Curve | None:
    values = [loss for loss in losses if math.isfinite(loss) and loss >= 0]
    if len(values) < 2 or not (top := max(values)):
        return None
    points = (f"{WIDTH * at / (len(values) - 1):.1f},{HEIGHT * (1 - loss / top):.1f}" for at, loss in enumerate(values))
    return Curve(" ".join(points), top, values[0], values[-1])
