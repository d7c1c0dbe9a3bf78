"""The `verify` task, and `fetch`, which gets what it runs on."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

from invoke import Context

from gpubox.cli.tasks.common import ALL_BUILT, ENGINE_WITH_IMAGE, Batch, choice, is_dry, report_dry, task
from gpubox.model.levels import Level, RequiredLevel
from gpubox.util import console
from gpubox.util.errors import FailedError, InputError


@task(
    target=ALL_BUILT,
    image="Verify this image or SIF file, held to --target, else to the target in its label, else as it is.",
    arch="With --image, also hold it to this card, as in sm86, 8.6 or gfx1100.",
    excuse="With --image, NAME=REASON lets that module or package fail. May be repeated.",
    local="Run the workloads in the current Python, with no container.",
    via="Run the suites in a box of toolbox or distrobox, in a login shell with your home folder.",
    require="Fail below this level: inspected, cpu or gpu.",
    device="cpu skips the GPU checks, and gpu runs them even if no card is found.",
    contents_only="Run no workload, which gives level `inspected`.",
    report="Also write the report of the one image to this file, for `promote`.",
    junit="Also write JUnit XML to this file.",
    engine=ENGINE_WITH_IMAGE,
)
def verify(
    c: Context,
    target: list[str] | None = None,
    image: str = "",
    local: bool = False,
    require: str = "inspected",
    device: str = "auto",
    contents_only: bool = False,
    cifar10: str = "",
    model: str = "",
    junit: str = "",
    engine: str = "",
    matrix: str = "",
    json: bool = False,
    via: str = "",
    report: str = "",
    arch: str = "",
    excuse: list[str] | None = None,
) -> None:
    """Prove that images work, and store the reports."""
    from gpubox import engines
    from gpubox.build import images
    from gpubox.cli.printing import reports
    from gpubox.engines import apptainer, sif
    from gpubox.host import troubles
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select
    from gpubox.model.target import Target
    from gpubox.verify import boxes, verifier
    from gpubox.verify.asked import asked_for
    from gpubox.verify.found_stack import FoundStack
    from gpubox.verify.report import store, subject

    required: Level = choice("--require", require, get_args(RequiredLevel))
    where: verifier.Device = choice("--device", device, get_args(verifier.Device))
    tool: boxes.Tool | None = choice("--via", via, get_args(boxes.Tool)) if via else None
    loaded = load(matrix)
    chosen = select(loaded, target or [])
    if local and (image or via or contents_only or len(chosen) > 1):
        raise InputError("--local goes with at most one --target, and with none of --image, --via and --contents-only.")
    asked = asked_for(bool(image), bool(chosen), arch, excuse or [])
    file = sif.read(sif.locate(image)) if image.endswith(".sif") else None
    if file and via:
        raise InputError("--via does not go with a SIF file, which Toolbx and distrobox cannot run.")

    with engines.connect(engine) as available:
        subjects: list[images.AnyImage | None] = [None]
        other = str(file.path) if file else "this Python"
        if local:
            verifier.check_local_python(chosen[0] if chosen else None)
        elif file:
            chosen = [file.held_to(loaded, chosen)] if chosen or file.target_name else []
            apptainer.program()
        elif image:
            subjects = [images.any_by_reference(available, loaded, image, chosen)]
        else:
            subjects = [*images.selected(available, loaded, chosen)]
        if report and len(subjects) > 1:
            raise InputError(f"--report takes one image, and {len(subjects)} are selected.")
        if is_dry(c):
            report_dry("verify", [found.reference if found else other for found in subjects], json)
            return

        def gather(held_to: Target | None, stack: FoundStack | None) -> verifier.Inputs:
            return verifier.Inputs() if contents_only else verifier.gather_inputs(held_to, model, cifar10, stack)

        batch, results, documents = Batch(), [], []
        for found in subjects:
            held_to = found.target if found else next(iter(chosen), None)
            if tool and found:
                boxes.check_tool(tool, found)
            console.note(f"Verifying {f'{found.reference} in {found.engine.name}' if found else other}", "bold")
            if found:
                result = verifier.verify_image(found, gather, where, tool, asked)
            elif file:
                result = verifier.verify_sif(file, held_to, gather, where, asked)
            else:
                result = verifier.verify_local(held_to, gather(held_to, None), where)
            # With no image_id, it would pass for the report of --local.
            path = None if file and not file.origin else store(result)
            if report and not result.rehearsal:
                result.write(path := Path(report).expanduser().absolute())
            results.append(result)
            documents.append(reports.as_json(result, path, required))
            if not json:
                reports.show(result, path)
            if shortfall := result.shortfall(required):
                known = troubles.explanation("\n".join(check.detail for check in result.failures))
                batch.fail(FailedError(f"{subject(result)} FAILED: {shortfall}{known}"))

    if junit:
        reports.write_junit(results, required, Path(junit).expanduser())
    if json:
        console.print_json(documents)
    batch.finish()


@task()
def fetch(c: Context) -> None:
    """Download the model and CIFAR-10 ahead of time."""
    from gpubox.verify.assets.cifar import cifar10
    from gpubox.verify.assets.model import hub_model, model, model_for_older_releases

    if is_dry(c):
        report_dry("fetch", ["the model", "CIFAR-10"])
        return
    batch = Batch()
    getters: dict[str, Callable[[], Path]] = {
        "Model": model,
        "Model for llama-cpp-python before 0.2.83": model_for_older_releases,
        "Model for the checks of finetune and vllm": hub_model,
        "CIFAR-10": lambda: cifar10(however_long=True),
    }
    batch.each(getters, lambda name: console.result(f"{name}: {getters[name]()}"), lambda name, error: None)
    batch.finish()
