"""The `inspect` task."""

from invoke import Context, Exit

from gpubox.cli.tasks.common import ENGINE_WITH_IMAGE, is_dry, report_dry, task
from gpubox.model.findings import errors
from gpubox.util import console, paths
from gpubox.util.errors import FailedError, InputError


@task(
    image="An image that the engine has. It is never started.",
    path="A library, a wheel, or a folder such as a virtual environment.",
    arch="Fail unless this GPU is served, as in sm86, 8.6, gfx1100 or gfx90a:xnack+.",
    driver="The version of NVIDIA's driver, as in 550. By default it is taken to be new enough.",
    engine=ENGINE_WITH_IMAGE,
)
def inspect(
    c: Context, image: str = "", path: str = "", arch: str = "", driver: str = "", engine: str = "", json: bool = False
) -> None:
    """List the GPU code in an image or in files, and say which GPUs it runs on."""
    from gpubox import engines
    from gpubox.cli.printing import verdict
    from gpubox.inspection import inspector

    if bool(image) == bool(path):
        raise InputError("inspect takes either --image or --path.")
    asked = inspector.question(arch, driver)
    if is_dry(c):
        report_dry("inspect", [image or path], json)
        return

    if path:
        result = inspector.of_path(paths.expanded(path), asked)
    else:
        with engines.connect(engine) as available:
            result = inspector.of_image(available, image, asked)
    if json:
        console.print_json(verdict.as_json(result))
    else:
        verdict.show(result)
    if errors(result.findings):
        raise Exit(code=FailedError.exit_code)
