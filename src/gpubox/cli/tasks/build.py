"""The `build` task."""

from dataclasses import asdict

from invoke import Context

from gpubox.cli.tasks.common import DOCTORS_CHOICE, Batch, is_dry, report_dry, task
from gpubox.util import console


@task(target=DOCTORS_CHOICE)
def build(c: Context, target: list[str] | None = None, engine: str = "", matrix: str = "", json: bool = False) -> None:
    """Build images."""
    from gpubox import engines
    from gpubox.build import builder
    from gpubox.doctor.advice import default_target
    from gpubox.host.machine import Machine
    from gpubox.host.read import read_host
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select

    loaded = load(matrix)
    chosen = select(loaded, target) if target else [default_target(read_host(Machine(), engine), loaded)]
    if is_dry(c):
        report_dry("build", [one.image for one in chosen], json)
        return

    batch = Batch()
    with engines.connect(engine) as available:
        in_use = available.first()
        results = batch.each(
            chosen,
            lambda one: builder.build(in_use, one, loaded.locks),
            lambda one, error: builder.Built(target=one.name, image=one.image, error=error),
        )
    if json:
        console.print_json([asdict(result) for result in results])
    else:
        console.table(
            ["target", "result", "image", "size"],
            [
                (r.target, "FAILED", "", "")
                if r.size_bytes is None
                else (
                    r.target,
                    "up to date" if r.cached else "a rehearsal" if r.rehearsal else "built",
                    r.image,
                    console.gigabytes(r.size_bytes),
                )
                for r in results
            ],
        )
    batch.finish()
