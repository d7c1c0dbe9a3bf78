"""The `bench` task."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, get_args

from invoke import Context

from gpubox import console
from gpubox.errors import InputError
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.tasks.common import Batch, choice, is_dry, report_dry, task

if TYPE_CHECKING:
    from gpubox.measure.speed import Figure, Speeds

MAX_RUNS = 100


@task(
    target="A name, a glob or a group. Give two to compare them.",
    device="cpu measures the CPU, also in a GPU image, and gpu asks for a GPU even if no card is found.",
    runs="How often each figure is measured.",
    model="A GGUF model. By default SmolLM2-135M-Instruct.",
    cifar10="A copy of CIFAR-10. By default GPUBOX_CIFAR10, or else a download.",
    engine="podman or docker. By default GPUBOX_ENGINE, or else the first of those that has the image.",
)
def bench(
    c: Context,
    target: list[str] | None = None,
    device: str = "auto",
    runs: str = "3",
    model: str = "",
    cifar10: str = "",
    engine: str = "",
    matrix: str = "",
    json: bool = False,
) -> None:
    """Measure images on this host's device."""
    from gpubox import engines, images
    from gpubox.measure import speed
    from gpubox.verify import verifier

    where: verifier.Device = choice("--device", device, get_args(verifier.Device))
    if runs not in map(str, range(1, MAX_RUNS + 1)):
        raise InputError(f"--runs cannot be {runs[:80]!r}.", f"Write a whole number from 1 to {MAX_RUNS}.")
    if not target:
        raise InputError("bench needs an image to measure.", "Name one with --target, or two to compare them.")
    chosen, batch = select(load(matrix), target), Batch()
    with engines.connect(engine) as available:
        subjects = [images.of_target(available, one) for one in chosen]
        if is_dry(c):
            report_dry("measure", [found.reference for found in subjects], json)
            return

        def measure(found: images.Found) -> speed.Speeds:
            console.note(f"Measuring {found.reference} in {found.engine.name}", "bold")
            return speed.measure(found, verifier.gather_inputs(found.target, model, cifar10), where, int(runs))

        results = batch.each(
            subjects,
            measure,
            lambda found, error: speed.Speeds(target=found.target.name, image=found.reference, error=error),
        )
    if json:
        console.print_json(list(map(asdict, results)))
    elif measured := [result for result in results if not result.error]:
        _show(measured)
        console.result(f"\nEach is the median of {runs}, with the least and the most.")
    batch.finish()


def _show(results: "Sequence[Speeds]") -> None:
    by_name = [{f"{figure.name}, {figure.unit}": figure for figure in result.figures} for result in results]
    rows = [["device", *(", ".join(result.gpus) or "the CPU" for result in results)]]
    for name in dict.fromkeys(name for figures in by_name for name in figures):
        first, *others = (figures.get(name) for figures in by_name)
        rows.append([name, _cell(first, None), *(_cell(figure, first) for figure in others)])
    console.table(["", *(result.target for result in results)], rows)


def _cell(figure: "Figure | None", first: "Figure | None") -> str:
    if not figure:
        return "does not apply"
    ratio = f", {figure.median / first.median:.2f} times the first" if first and first.median else ""
    return f"{figure.median:,.1f} ({figure.least:,.1f} to {figure.most:,.1f}){ratio}"
