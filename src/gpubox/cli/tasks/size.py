"""The `size` task."""

import re
from collections.abc import Sequence
from dataclasses import asdict

from invoke import Context

from gpubox.cli.tasks.common import ALL_BUILT, ENGINE_WITH_IMAGE, is_dry, report_dry, task
from gpubox.util import console
from gpubox.util.text import instruction, one_line

SHOWN_ROWS = 12


@task(target=ALL_BUILT, engine=ENGINE_WITH_IMAGE)
def size(c: Context, target: list[str] | None = None, engine: str = "", matrix: str = "", json: bool = False) -> None:
    """Show where an image's bytes are."""
    from gpubox import engines
    from gpubox.bench.measure.size import of_image
    from gpubox.build import images
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select

    loaded = load(matrix)
    chosen, documents = select(loaded, target or []), []
    with engines.connect(engine) as available:
        subjects = images.selected(available, loaded, chosen)
        if is_dry(c):
            report_dry("measure", [found.reference for found in subjects], json)
            return
        for found in subjects:
            console.note(f"Reading {found.reference} in {found.engine.name}", "bold")
            layers, parts = found.engine.layers(found.image), of_image(found)
            whole = {"target": found.target.name, "image": found.reference, "size_bytes": found.image.size_bytes}
            documents.append({**whole, "layers": list(map(asdict, layers)), **asdict(parts)})
            if not json:
                console.result(f"{found.target.tag}: {console.gigabytes(found.image.size_bytes)}", "bold")
                _show("by layer", [(instruction(layer.instruction), layer.size_bytes) for layer in layers])
                _show("by package", [(part.name, part.size_bytes) for part in parts.packages])
                _show("duplicates", [(" = ".join(one.paths), one.size_bytes) for one in parts.duplicates])
                _show("device code for other GPUs", [(part.name, part.size_bytes) for part in parts.other_gpus])
    if json:
        console.print_json(documents)


def _show(title: str, rows: Sequence[tuple[str, int]]) -> None:
    """The largest rows, in their order."""
    least = min(sorted((count for _, count in rows), reverse=True)[:SHOWN_ROWS], default=0)
    shown = [(_shortened(name), count) for name, count in rows if count >= least]
    if rest := [count for _, count in rows if count < least]:
        shown.append((f"{len(rest)} more", sum(rest)))
    shown.append(("in all", sum(count for _, count in rows)))
    console.result("")
    console.table(["MB", title], [(f"{count / 1e6:,.1f}".rjust(7), name) for name, count in shown])


def _shortened(text: str) -> str:
    return one_line(re.sub(r"\S*/site-packages/", "", text))[:130]
