"""Results go to standard output; progress and errors go to standard error."""

import json
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gpubox.util.text import masked

# No markup: what is printed includes users' text and logs.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)
# A pipe has no width, and a name that is folded cannot be found with grep.
PIPE_WIDTH = 200


def note(text: str, style: str | None = None) -> None:
    err.print(masked(text), style=style, soft_wrap=True)


def result(text: str, style: str | None = None) -> None:
    out.print(masked(text), style=style, soft_wrap=True)


def live(display: RenderableType) -> AbstractContextManager[object]:
    """Keeps `display` up to date on a terminal while the block runs."""
    return Live(display, console=err, transient=True, redirect_stdout=False) if err.is_terminal else nullcontext()


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def table(columns: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        grid.add_column(column, overflow="fold")
    for row in rows:
        grid.add_row(*(masked(cell) if isinstance(cell, str) else cell for cell in row))
    if out.is_terminal:
        out.print(grid)
    else:
        for line in out.render_lines(grid, out.options.update(width=PIPE_WIDTH), pad=False):
            print("".join(segment.text for segment in line).rstrip())


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB"
