"""The `push` task."""

from dataclasses import asdict

from invoke import Context

from gpubox import console
from gpubox.errors import InputError
from gpubox.matrix.load import load
from gpubox.matrix.schema import check_registry
from gpubox.matrix.select import select
from gpubox.tasks.common import Batch, is_dry, report_dry, task


@task(
    target="A name, a glob or a group. May be repeated. By default every gpubox image that is built.",
    registry="In place of the matrix's. The image becomes <registry>/gpubox:<target>.",
    engine="podman or docker. By default GPUBOX_ENGINE, or else the first of those that has the image.",
)
def push(
    c: Context,
    target: list[str] | None = None,
    registry: str = "",
    engine: str = "",
    matrix: str = "",
    json: bool = False,
) -> None:
    """Publish images that have a passing report."""
    from gpubox import engines, images
    from gpubox import push as publishing

    loaded = load(matrix)
    chosen = select(loaded, target or [])
    try:
        destination = check_registry(registry) if registry else loaded.registry
    except ValueError as error:
        raise InputError(f"--registry: {error}") from None
    if not destination:
        raise InputError("There is no registry to push to.", f"Pass --registry, or set `registry:` in {loaded.path}.")
    repository = publishing.repository(destination)

    batch = Batch()
    with engines.connect(engine) as available:
        subjects = images.selected(available, loaded, chosen)
        if is_dry(c):
            for found in subjects:
                publishing.evidence(found, loaded.require)
            report_dry("push", [f"{repository}:{found.target.tag}" for found in subjects], json)
            return
        results = batch.each(
            subjects,
            lambda found: publishing.push(found, destination, loaded.require),
            lambda found, error: publishing.Pushed(
                target=found.target.name, image=f"{repository}:{found.target.tag}", error=error
            ),
        )
    if json:
        console.print_json([asdict(result) for result in results])
    else:
        for result in results:
            console.result(f"{result.image}@{result.digest}" if result.digest else f"{result.image} was not pushed")
    batch.finish()
