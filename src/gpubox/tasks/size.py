"""The `size` task."""

import re
from collections.abc import Sequence
from dataclasses import asdict

from invoke import Context

from gpubox import console, files, paths
from gpubox.findings import printable
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.tasks.common import is_dry, report_dry, task

SHOWN_ROWS = 12


@task(
    target="A name, a glob or a group. May be repeated. By default every gpubox image that is built.",
    engine="podman or docker. By default GPUBOX_ENGINE, or else the first of those that has the image.",
)
def size(c: Context, target: list[str] | None = None, engine: str = "", matrix: str = "", json: bool = False) -> None:
    """Show where an image's bytes are."""
    from gpubox import engines, images
    from gpubox.inspection import sources
    from gpubox.measure.size import break_down

    loaded = load(matrix)
    chosen, documents = select(loaded, target or []), []
    with engines.connect(engine) as available:
        subjects = images.selected(available, loaded, chosen)
        if is_dry(c):
            report_dry("measure", [found.reference for found in subjects], json)
            return
        for found in subjects:
            console.note(f"Reading {found.reference} in {found.engine.name}", "bold")
            layers = found.engine.layers(found.image)
            # Exported even where it could be mounted, since only the archive tells a hard link from a copy.
            with files.scratch(paths.cache_dir()) as scratch, found.engine.exported(found.image) as pipe:
                parts = break_down(sources.of_tar(pipe, scratch), found.target)
            whole = {"target": found.target.name, "image": found.reference, "size_bytes": found.image.size_bytes}
            documents.append({**whole, "layers": list(map(asdict, layers)), **asdict(parts)})
            if not json:
                console.result(f"{found.target.tag}: {console.gigabytes(found.image.size_bytes)}", "bold")
                _show("by layer", [(layer.instruction, layer.size_bytes) for layer in layers])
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
    noise = r"^(\|\d+ (\w+=\S* )*)?/bin/sh -c (#\(nop\))?|--mount=\S+|/opt/gpubox/build/|\S*/site-packages/"
    return printable(" ".join(re.sub(noise, "", text).split())[:130])
