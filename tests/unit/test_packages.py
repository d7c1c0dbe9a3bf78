"""How packages are judged. The names are those of real wheels, and the rest is cut down to what matters."""

import json
import random
import string

import pytest

from gpubox.inspection.contents import Binary, Contents, Module
from gpubox.inspection.fit import card_named
from gpubox.inspection.programs import Survey
from gpubox.util.errors import InputError
from gpubox.verify.asked import asked_for
from gpubox.verify.packages import imports, installation
from gpubox.verify.packages.inventory import Inventory, Judgement, Library, Package
from gpubox.verify.packages.known import known, remedy_for
from gpubox.verify.packages.libraries import Libraries, StackBuild

CPU = StackBuild(torch="2.13.0", toolkit=None, version=None)
CUDA = StackBuild(torch="2.10.0+cu128", toolkit=known().toolkits["cuda"], version="12.8")
ROCM = StackBuild(torch="2.9.1+rocm6.4", toolkit=known().toolkits["rocm"], version="6.4")
SOUND = {"core.so": {}}


def inventory(*packages):
    return Inventory(markers={"python_version": "3.12"}, extension_suffix=".cpython-312.so", packages=packages)


def package(name, *requires, version="1.0", **fields):
    return Package(name=name, version=version, requires=requires, **{"modules": [name.replace("-", "_")], **fields})


def judged(build, libraries, version="1.0", arch=None):
    """Each library has what the loader misses for it, and what the image's files say."""
    listed, binaries = [], {}
    for name, said in libraries.items():
        path = f"/site-packages/wheel/{name}"
        listed.append(Library(path=path, **said))
        modules = ((Module(said["code"]), 1),) if "code" in said else ()
        binaries[path] = Binary(path=path, needs=said.get("needs", ()), modules=modules)
    survey = Survey(Contents(is_system=True, binaries=binaries))
    found = Libraries(inventory(package("wheel", version=version, libraries=listed)), survey, build)
    found.judge_loading(outcome := Judgement({}))
    found.judge_builds(outcome)
    found.judge_device_code([card_named(arch)] if arch else [], outcome)
    return outcome


def missing(*names):
    return {"missing": names}


@pytest.mark.parametrize(
    ("build", "libraries", "words"),
    [
        (CUDA, {"libtorchaudio.so": missing("libcudart.so.13")}, "is built for another CUDA"),
        (ROCM, {"libtorchaudio.so": missing("libtorch_cuda.so")}, "is built for CUDA"),
        (CUDA, SOUND | {"libonnxruntime_providers_cuda.so": missing("libcublas.so.13")}, "the image has CUDA 12.8"),
        (CUDA, {"libctranslate2.so": {"opens": ["libcublas.so.11"]}}, "is built for another CUDA"),
        (CUDA, {"_C.so": {"needs": ("libc10_cuda.so", "libcudart.so.11")}}, "is built for another CUDA"),
        (CUDA, {"_C.so": missing("libcutensor.so.2")}, "needs libcutensor.so.2, which the image lacks"),
        (CPU, SOUND | {f"core{n}.so": missing(f"libavutil.so.5{n}") for n in (6, 7)}, "libavutil57"),
        (CPU, {f"core{n}.so": missing(f"libavutil.so.5{n}") for n in (6, 7)}, "core7.so needs libavutil.so.57"),
        (CPU, {"MPI.so": missing("libmpi.so.40")}, "(Debian has it in libopenmpi3)"),
    ],
)
def test_a_library_that_does_not_fit_is_a_fault(build, libraries, words):
    [fault] = judged(build, libraries).faults
    assert fault.startswith("wheel 1.0") and words in fault


@pytest.mark.parametrize(
    ("build", "libraries"),
    [
        (CPU, {"libbnb_cpu.so": {}} | {f"libbnb_cuda{n}0.so": missing(f"libcudart.so.{n}") for n in (12, 13)}),
        (CUDA, {"libbnb_cuda128.so": {}, "libbnb_cuda130.so": missing("libcudart.so.13")}),
        (CUDA, SOUND | {"libonnxruntime_providers_tensorrt.so": missing("libnvinfer.so.10")}),
        (CPU, SOUND | {"tbbpool.so": missing("libtbb.so.12")}),
        (CPU, {"Qt/plugins/libqxcb.so": missing("libxcb-icccm.so.4")}),
        (CPU, {"libtorchcodec_heic.so": missing("libheif.so.1")}),
        (CUDA, {"libtorch_c_dlpack_addon_torch24-cpu.so": {"torch_symbols": ["_ZN3c106detail4FailEv"]}}),
    ],
)
def test_an_optional_plug_in_gives_a_note(build, libraries):
    outcome = judged(build, libraries)
    assert not outcome.faults and "optional plug-in" in outcome.notes[0]


def test_the_driver_and_a_packages_own_libraries_are_not_missing():
    outcome = judged(CUDA, SOUND | {"_C.so": missing("libcuda.so.1", "libnvidia-ml.so.1", "core.so")})
    assert not outcome.faults + outcome.notes


def test_a_runtime_that_a_wheel_bundles_may_be_of_another_cuda():
    bundled = {"needs": ("libcudart-c64a25f3.so.11.8.89",), "opens": ["libcudart.so.11"]}
    itself = {bundled["needs"][0]: {"opens": ["libcudart.so.11"]}}
    assert not judged(CUDA, {"codec.so": bundled} | itself).faults
    assert judged(CUDA, {"codec.so": bundled | {"needs": ()}}).faults


@pytest.mark.parametrize(
    ("version", "fits"),
    [
        ("2.8.3+cu12torch2.10cxx11abiTRUE", True),
        ("2.8.3+cu.12.8.torch.2.11", False),
        ("1+cu130", False),
        ("1+cpu", True),
    ],
)
def test_a_version_can_name_another_build(version, fits):
    assert (not judged(CUDA, {}, version).faults) == fits


def test_one_library_with_code_for_the_card_is_enough():
    libraries = {"_C.so": {"code": ("sm80", "sm90")}, "_fa3.so": {"code": ("sm90a",)}}
    outcome = judged(CUDA, libraries, arch="sm86")
    assert (outcome.faults, outcome.notes) == ([], ["wheel has no code for sm86 in _fa3.so"])
    assert "has no code for sm120" in judged(CUDA, libraries, arch="sm120").faults[0]
    assert "has no code for gfx1100" in judged(ROCM, libraries, arch="gfx1100").faults[0]


def unmet(*packages, wanted=(), left_out=(), excuses=None):
    outcome = Judgement(excuses or {})
    installation.judge_requirements(inventory(*packages), {"mine": wanted}, left_out, outcome)
    return outcome.faults


def test_a_listed_swap_is_accepted_while_the_image_has_what_it_lists():
    packages = package("app", "torch==0.1", "triton", "nvidia-cublas"), package("torch")
    assert len(unmet(*packages)) == 3

    def with_swap(version):
        record = json.dumps({"swaps": {"torch": version, "triton": None}})
        return unmet(*packages, left_out=["nvidia-*", *installation.swapped(inventory(*packages), record)])

    assert not with_swap(packages[1].version)
    assert ["requires torch==0.1" in fault for fault in with_swap("9")] == [True]


def test_requirements_follow_extras_and_markers():
    served = package("served", "uvicorn; extra == 'server'", "tomli; python_version < '3.11'", "not a requirement!")
    assert not unmet(served)
    expected = ["served requires uvicorn, which is not installed"]
    assert unmet(served, wanted=["served[server]"]) == unmet(served, package("app", "Served[server]")) == expected
    assert unmet(wanted=["einops"]) == ["the recipe mine requires einops, which is not installed"]


def test_leave_out_and_an_excuse_cover_only_what_they_name():
    app = package("app", "nvidia_ml_py", "torch==2.4.1")
    torch = package("torch", version="2.13.0+cpu")
    assert unmet(app, torch, left_out=["nvidia-ml-py"]) == ["app requires torch==2.4.1, and the image has 2.13.0+cpu"]
    assert not unmet(app, torch, excuses={"App": "its pins are too tight"})
    assert len(unmet(app, torch, excuses={"other": "a reason"})) == 2


def imported(errors, *packages, has_driver=False):
    waiting = imports.judge_imports(inventory(*packages), errors, has_driver, outcome := Judgement({}))
    return outcome, waiting


def test_an_import_that_needs_a_driver_fails_only_where_there_is_one():
    errors = {"vllm": ["ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"]}
    outcome, waiting = imported(errors, package("vllm"))
    assert (outcome.faults, waiting) == ([], ["vllm"])
    assert imported(errors, package("vllm"), has_driver=True)[0].faults
    errors = {"vllm": ["ImportError: libcudart.so.12: cannot open shared object file: No such file or directory"]}
    assert imported(errors, package("vllm"))[0].faults


def test_a_plug_in_that_came_along_may_lack_its_host():
    errors = {"matplotlib_inline": ["ModuleNotFoundError: No module named 'matplotlib'"]}
    inline, ipython = package("matplotlib-inline"), package("ipython", "matplotlib-inline")
    assert not imported(errors, inline, ipython)[0].faults
    assert imported(errors, inline)[0].faults
    errors = {"matplotlib_inline": ["ModuleNotFoundError: No module named 'pkg_resources'"]}
    assert imported(errors, inline, ipython)[0].faults


def test_so_may_a_second_module_that_needs_an_extra():
    errors = {"adbc_driver_duckdb": ["ModuleNotFoundError: No module named 'adbc_driver_manager'"]}
    modules = ["duckdb", "adbc_driver_duckdb"]
    assert not imported(errors, package("duckdb", "adbc-driver-manager; extra == 'all'", modules=modules))[0].faults
    assert imported(errors, package("duckdb", modules=modules))[0].faults


def test_a_module_that_fails_only_after_another_is_tried_alone():
    def importer(names):
        return {name: ["clash"] if name == "c" or (name == "b" and "a" in names) else [] for name in names}

    assert imports.import_all(["a", "b", "c"], importer) == {"c": ["clash"]}


@pytest.mark.parametrize(
    ("error", "words"),
    [
        ("libgthread-2.0.so.0: cannot open shared object file", "libglib2.0-0"),
        ("libssl.so.1.1: cannot open shared object file", "Debian 12 has libssl.so.3, in libssl3"),
        ("OSError: PortAudio library not found", "libportaudio2"),
    ],
)
def test_an_error_gets_debians_package(error, words):
    assert words in remedy_for(error)


def test_flags_are_taken_or_refused_with_a_message():
    assert asked_for(True, False, "8.6", ["cv2 = no screen = no GL"]).excuses == {"cv2": "no screen = no GL"}
    for has_image, arch, excuse in [(False, "sm86", []), (True, "rtx", []), (True, "", ["cv2"]), (True, "", ["=why"])]:
        with pytest.raises(InputError):
            asked_for(has_image, False, arch, excuse)


def test_any_metadata_can_be_judged():
    chance = random.Random(14)
    words = [
        "a",
        "b[x]",
        ">=1",
        "==",
        "===x",
        "~=1",
        ";",
        " extra == 'x'",
        " python_version ~= 'x'",
        "@ ",
        *string.punctuation,
    ]
    faults = []
    for _ in range(500):
        lines = ["".join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(3)]
        faults += unmet(package("a", *lines, version=chance.choice(["1", "odd one"])), package("b", "a"), wanted=lines)
    assert {fault.partition(" requires ")[0] for fault in faults} == {"a", "the recipe mine"}
