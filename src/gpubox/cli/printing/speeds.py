"""The speeds of images, side by side."""

from collections.abc import Sequence

from gpubox.bench.measure.speed import Figure, Speeds
from gpubox.util import console


def show(results: Sequence[Speeds]) -> None:
    by_name = [{f"{figure.name}, {figure.unit}": figure for figure in result.figures} for result in results]
    rows = [["device", *(", ".join(result.gpus) or "the CPU" for result in results)]]
    for name in dict.fromkeys(name for figures in by_name for name in figures):
        first, *others = (figures.get(name) for figures in by_name)
        rows.append([name, _cell(first, None), *(_cell(figure, first) for figure in others)])
    console.table(["", *(result.target for result in results)], rows)


def _cell(figure: Figure | None, first: Figure | None) -> str:
    if not figure:
        return "does not apply"
    ratio = f", {figure.median / first.median:.2f} times the first" if first and first.median else ""
    return f"{figure.median:,.1f} ({figure.least:,.1f} to {figure.most:,.1f}){ratio}"
