"""The `inspect` task."""

import re
from pathlib import Path

from invoke import Context, Exit

from gpubox.cli.printing.verdict import as_json, show
from gpubox.cli.tasks.common import ENGINE_WITH_IMAGE, is_dry, report_dry, task
from gpubox.model.findings import errors
from gpubox.util import console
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
    from gpubox.backends import GPU_BACKENDS
    from gpubox.inspection import scan, verdict
    from gpubox.inspection.fit import GpuKind
    from gpubox.inspection.programs import Survey

    if bool(image) == bool(path):
        raise InputError("inspect takes either --image or --path.")
    if driver and not re.fullmatch(r"[1-9][0-9]{2,3}(\.[0-9]+)*", driver):
        raise InputError(f"{driver!r} is no version of NVIDIA's driver.", "nvidia-smi shows it, as in 550.54.14.")
    branch = int(driver.partition(".")[0]) if driver else None
    gpu = next((GpuKind(b, card, branch) for b in GPU_BACKENDS.values() if (card := b.parse_card(arch))), None)
    if arch and not gpu:
        raise InputError(f"{arch!r} is no GPU's architecture.", "Write it as in sm86, 8.6, gfx1100 or gfx90a:xnack+.")
    if is_dry(c):
        report_dry("inspect", [image or path], json)
        return

    if path:
        contents = scan.scan_path(Path(path).expanduser())
    else:
        with engines.connect(engine) as available:
            holder, found = available.find(image, "gpubox does not pull it; pull or build it first.")
            console.note(f"Reading {image} in {holder.name} ({console.gigabytes(found.size_bytes)})")
            contents = scan.scan_image(holder, found)
    result = verdict.decide(Survey(contents), gpu, branch)
    if json:
        console.print_json(as_json(result))
    else:
        show(result)
    if errors(result.findings):
        raise Exit(code=FailedError.exit_code)
