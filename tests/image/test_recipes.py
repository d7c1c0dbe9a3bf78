"""The checks that the target's recipes bring."""

import pytest

from conftest import RECIPES
from gpubox.inspection import fit
from gpubox.inspection.programs import recipe_programs
from gpubox.model.target import site_packages
from gpubox.verify.recipes import CHECK_FILES, HUB_MODEL, request, verdict

# For stopping the server.
SPARE_SECONDS = 60
MARKS = {"none": [], "cpu": [pytest.mark.cpu], "gpu": [pytest.mark.gpu]}


@pytest.mark.parametrize(
    "recipe", [pytest.param(recipe, id=f"{recipe.name}-code") for recipe in RECIPES if recipe.device_code]
)
def test_device_code(recipe, survey, target, gpu_backend, saw):
    gpus, held = [fit.GpuKind(gpu_backend, arch) for arch in target.archs], []
    for glob in recipe.device_code:
        for program in recipe_programs(survey, recipe.name, f"{site_packages(target.python)}/{glob}"):
            errors = [found for gpu in gpus for found in fit.judge_program(program, gpu) if found.severity == "error"]
            assert not errors, str(errors[0])
            held += [f"{binary.name} with {' '.join(binary.code)}" for binary in program.members]
    saw("; ".join(held))


@pytest.mark.parametrize(
    "check",
    [pytest.param(check, id=check.id, marks=MARKS[check.device]) for recipe in RECIPES for check in recipe.checks],
)
def test_recipe(check, box, settings, gpu_backend, saw):
    on_gpu = check.device == "gpu"
    if check.skip:
        pytest.skip(check.skip)
    if on_gpu and not settings.gpu.runs:
        pytest.skip(settings.gpu.skip or "the GPU cannot be used")
    variables = {
        "DEVICE": check.device,
        "MODEL": settings.model or "",
        "HF_MODEL": settings.inputs.get(HUB_MODEL, ""),
        **dict(gpu_backend.hiding_gpus if gpu_backend and check.device == "cpu" else ()),
    }
    files = f"{settings.inputs[CHECK_FILES]}/{check.id}" if check.files else None
    runner = [box.python, f"{settings.scripts}/run_check.py", request(check, files, variables)]
    ran = box.run(*runner, seconds=check.seconds + SPARE_SECONDS)
    assert ran.code == 0, ran.last_words
    status, detail = verdict(check, ran.out)
    if status == "skipped":
        pytest.skip(detail)
    assert status == "passed", detail
    saw(detail)
