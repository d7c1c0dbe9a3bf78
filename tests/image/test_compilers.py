"""An image with a recipe's compilers builds a torch extension for its target."""

import base64

import pytest
from box import WORKLOAD_SECONDS

from conftest import RECIPES, SETTINGS
from gpubox.inspection.scan import scan_path

# One compile serves all recipes, so the checks are named after the first.
NAMES = [recipe.name for recipe in RECIPES if recipe.compilers][:1]
ON_GPU = bool(SETTINGS.gpu and SETTINGS.gpu.runs)
pytestmark = pytest.mark.torch


def named(pattern):
    return pytest.mark.parametrize("recipe", [pytest.param(name, id=pattern.format(name)) for name in NAMES])


@pytest.fixture(scope="module")
def extension(box):
    return box.script("try_extension.py", "cpu", *(["cuda"] if ON_GPU else []), seconds=WORKLOAD_SECONDS)


@pytest.mark.gpu_image
@named("{}-kernel")
def test_kernel(recipe, extension, target, tmp_path, saw):
    (path := tmp_path / "doubling.so").write_bytes(base64.b64decode(extension["library"]))
    [library] = scan_path(path).binaries.values()
    held = ", ".join([*library.code, *(f"PTX {arch}" for arch in library.ptx)]) or "no GPU code"
    is_exact = {code.partition(":")[0] for code in library.code} == set(target.archs) and not library.ptx
    assert is_exact, f"a torch extension that is compiled here has {held}, and not just {', '.join(target.archs)}"
    saw(f"a torch extension compiles, with code for {held}")


@pytest.mark.cpu
@named("{}-extension")
def test_extension(recipe, extension, saw):
    assert not (fault := extension["faults"]["cpu"]), f"a torch extension compiles, and fails on the CPU: {fault}"
    saw("a torch extension compiles, and its C++ part runs on the CPU")


@pytest.mark.gpu
@named("gpu-{}-extension")
def test_gpu_extension(recipe, request, settings, saw):
    if not ON_GPU:
        pytest.skip(settings.gpu.skip or "the GPU cannot be used")
    extension = request.getfixturevalue("extension")
    assert not (fault := extension["faults"]["cuda"]), f"a torch extension compiles, and fails on the GPU: {fault}"
    saw("the kernel of a torch extension runs", gpus=[extension["gpu"]])
