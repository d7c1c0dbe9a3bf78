"""Every Python package in the image works, whoever has added it."""

import re

import pytest

from conftest import NOTHING_TO_SAY, RECIPES
from gpubox.backends import GPU_BACKENDS
from gpubox.inspection import fit
from gpubox.inspection.fit import card_named
from gpubox.model.recipe import RECORD
from gpubox.verify.packages import imports, installation
from gpubox.verify.packages.inventory import Judgement
from gpubox.verify.packages.known import known
from gpubox.verify.packages.libraries import Libraries, StackBuild

MOST_NAMED = 30


def listed(texts):
    more = [f"and {len(texts) - MOST_NAMED} more"] if len(texts) > MOST_NAMED else []
    return "; ".join([*texts[:MOST_NAMED], *more])


@pytest.fixture(scope="module")
def inventory(ahead):
    return ahead["inventory"].result()


@pytest.fixture(scope="module")
def left_over():
    """What the checks here have not judged, for the two that report it."""
    return {"excused": [], "waiting": []}


@pytest.fixture
def outcome(settings):
    return Judgement({name: why for recipe in RECIPES for name, why in recipe.excuses} | settings.asked.excuses)


@pytest.fixture
def conclude(outcome, left_over, saw):
    def conclude(detail):
        left_over["excused"] += outcome.excused
        assert not outcome.faults, listed(outcome.faults)
        detail += ", apart from what is excused" if outcome.excused else ""
        saw(f"{detail}. Note: {listed(outcome.notes)}" if outcome.notes else detail)

    return conclude


@pytest.fixture(scope="module")
def libraries(inventory, survey, installed, gpu_backend):
    torch = installed["torch"]
    versions = {name: torch.get("toolkits", {}).get(one.torch_version_key) for name, one in GPU_BACKENDS.items()}
    name = next((name for name, version in versions.items() if version), gpu_backend and gpu_backend.name)
    version = versions.get(name) and re.match(r"\d+\.\d+", versions[name])[0]
    build = StackBuild(torch=torch.get("version"), toolkit=known().toolkits.get(name), version=version)
    return Libraries(inventory, survey, build)


def test_package_requirements(inventory, survey, outcome, conclude):
    left_out = [name for recipe in RECIPES for name in recipe.leave_out]
    swapped = installation.swapped(inventory, survey.contents.texts.get(RECORD, "{}"))
    wanted = {recipe.name: recipe.pip for recipe in RECIPES}
    installation.judge_requirements(inventory, wanted, [*left_out, *swapped], outcome)
    but = f", but for {', '.join(left_out)}, which a recipe leaves out" if left_out else ""
    but += f", with the lock's swaps of {listed(swapped)}" if swapped else ""
    conclude(f"all {len(inventory.recorded)} packages have what they require{but}")


def test_package_files(inventory, outcome, conclude):
    installation.judge_files(inventory, outcome)
    conclude("no code is missing, and each command has its Python")


def test_package_imports(inventory, ahead, settings, outcome, left_over, conclude):
    errors = ahead["imports"].result()
    has_driver = bool(settings.gpu and settings.gpu.runs and not settings.via)
    left_over["waiting"] = imports.judge_imports(inventory, errors, has_driver, outcome)
    conclude(f"{len(imports.modules_of(inventory)) - len(errors)} modules can be imported")


def test_driver_imports(left_over):
    if not left_over["waiting"]:
        pytest.skip(NOTHING_TO_SAY)
    pytest.skip(f"importing {', '.join(left_over['waiting'])} needs a GPU's driver, and this run has none")


def test_package_libraries(libraries, outcome, conclude):
    libraries.judge_loading(outcome)
    conclude(f"all {sum(len(package.libraries) for package in libraries.packages)} resolve")


def test_package_builds(libraries, outcome, conclude):
    libraries.judge_builds(outcome)
    conclude("none is built for another torch, CUDA or ROCm")


def test_package_code(libraries, settings, gpu_backend, outcome, conclude):
    if not settings.archs:
        no_card = gpu_backend and not settings.target
        pytest.skip("the image is held to no card; name one with --arch" if no_card else NOTHING_TO_SAY)
    gpus = [card_named(arch) or fit.GpuKind(gpu_backend, arch) for arch in dict.fromkeys(settings.archs)]
    judged = libraries.judge_device_code(gpus, outcome)
    cards = ", ".join(gpu.arch for gpu in gpus)
    conclude(f"there is code for {cards} in {', '.join(judged)}" if judged else "no further package has device code")


def test_excused(left_over):
    pytest.skip("; ".join(left_over["excused"]) or NOTHING_TO_SAY)
