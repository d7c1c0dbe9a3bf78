"""The image holds what its target says, and all of it loads."""

import re

import pytest

from gpubox.inspection.programs import LLAMA
from gpubox.model.mislabelling import why_not_labelled_as
from gpubox.verify.packages.known import remedy_for, toolkit_of, where_to_get

# The 64 x 64 matrix of ones, squared.
SUM = 64**3


def module(installed, name, version=None):
    found = installed[name]
    assert "error" not in found, f"{name} cannot be used: {found['error']}{remedy_for(found['error'])}"
    release = re.match(r"[\d.]*", found["version"])[0].rstrip(".")
    assert version in (None, release), f"{name} is {found['version']}, and the target has {version}"
    return found


def test_labels(settings, target, saw):
    if reason := why_not_labelled_as(target, settings.container.labels):
        assert settings.asked.held, f"{reason}; build it again"
        pytest.skip(f"--target holds the image to {target.name}, although {reason}")
    saw(target.name)


def test_python_version(installed, settings, saw):
    version, wanted = installed["python"], settings.target and settings.target.python
    assert not wanted or version.startswith(f"{wanted}."), f"Python is {version}, and the target has {wanted}"
    saw(f"{version}, in {settings.stack.python}" if settings.stack else version)


@pytest.mark.torch
def test_torch_version(installed, settings, saw):
    saw(module(installed, "torch", settings.target and settings.target.parts.torch)["version"])


@pytest.mark.torch
def test_torch_build(installed, settings, gpu_backend, saw):
    torch, target = module(installed, "torch"), settings.target
    # HIP's version has a build number too.
    built = {name: re.match(r"\d+\.\d+", version)[0] for name, version in torch["toolkits"].items() if version}
    wanted = (
        built if not target else {gpu_backend.torch_version_key: target.parts.toolkit_of_torch} if gpu_backend else {}
    )

    def describe(toolkits):
        return ", ".join(f"{name.upper()} {version}" for name, version in toolkits.items()) or "the CPU only"

    assert built == wanted, f"torch is built for {describe(built)}, and the target needs {describe(wanted)}"
    saw(f"for {describe(built)}")


@pytest.mark.torchvision
def test_torchvision(installed, settings, saw):
    torchvision = module(installed, "torchvision", settings.target and settings.target.parts.torchvision)
    assert torchvision["kept_boxes"] == [0, 2], "torchvision's nms operator gives a wrong result"
    saw(f"{torchvision['version']}, with its compiled operators")


@pytest.mark.llama_cpp
def test_llama_version(installed, settings, saw):
    saw(module(installed, "llama_cpp", settings.target and settings.target.llama_cpp)["version"])


@pytest.mark.nollama
def test_no_llama(survey, saw):
    """No other check would look at it, and pip builds it for the CPU alone."""
    folders = [program.folder for program in survey.programs if program.name == LLAMA]
    assert not folders, f"the target leaves llama.cpp out, and {folders[0]} has it; take the target without nollama"
    saw("the image has no llama.cpp")


def test_libraries(box, gpu_backend, saw):
    driver = gpu_backend and gpu_backend.driver_libraries
    exempt = {"libraries": driver, "symbols": gpu_backend.driver_symbols} if driver else {}
    found = box.script("unresolved.py")
    assert found, "neither torch nor llama.cpp has a library"
    lacking, optional = {}, {}
    for library, problems in found.items():
        # A toolkit's libraries open one another on first use.
        is_spare = problems.pop("spare") and not toolkit_of(library)
        for kind, names in problems.items():
            for name in names:
                if not (exempt and re.match(exempt[kind], name)):
                    (optional if is_spare else lacking).setdefault(name, library)
    assert not lacking, "; ".join(
        [f"{library} needs {name}, which is missing{where_to_get(name)}" for name, library in lacking.items()][:5]
    )
    detail = f"all {len(found)} resolve" + (", apart from the driver's own" if exempt else "")
    notes = (f"{library}, which torch does not load, lacks {name}" for name, library in optional.items())
    saw(f"{detail}. Note: {'; '.join(notes)}" if optional else detail)


def check_import_order(found):
    module(found, "llama_cpp")
    assert module(found, "torch")["sum"] == SUM, "torch multiplies wrongly"


@pytest.mark.torch
@pytest.mark.llama_cpp
def test_import_torch_first(installed, saw):
    check_import_order(installed)
    saw("torch, then llama_cpp")


@pytest.mark.torch
@pytest.mark.llama_cpp
def test_import_llama_first(box, saw):
    check_import_order(box.script("installed.py", "llama_cpp", "torch"))
    saw("llama_cpp, then torch")


@pytest.mark.torch
def test_compiler(box, settings, saw):
    """Triton, MIOpen and torch.compile build kernels on first use."""
    present = box.run("sh", "-c", "command -v cc && command -v c++").code == 0
    if settings.stack and not present:
        pytest.skip("the image has no C and C++ compiler, so torch.compile cannot work in it")
    assert present, "there is no C and C++ compiler"
    headers = box.output(box.python, "-c", "import sysconfig; print(sysconfig.get_path('include'))")
    source = r"#include <limits>\n#include <type_traits>\n#include <Python.h>\n"
    tried = box.run("sh", "-c", f"printf '{source}' | c++ -E -x c++ -I \"$0\" - > /dev/null", headers)
    assert tried.code == 0, f"kernels cannot be compiled at run time: {tried.err.strip()[:200]}"
    saw("a compiler, with the headers of C++ and Python")


@pytest.mark.layout
@pytest.mark.gpu_image
def test_no_cpu_fallback(box, target, gpu_backend, saw):
    for probe in [*(["debug-pytorch"] if target.parts.torch else []), *(["debug-llama"] if target.has_llama else [])]:
        result = box.run("env", *map("=".join, gpu_backend.hiding_gpus), probe)
        assert result.code != 0, f"{probe} passes with the GPU hidden, so it fell back to the CPU"
        assert "finds no GPU" in result.err, f"{probe} fails for another reason: {result.last_words}"
    saw("with the GPU hidden, the probes fail")
