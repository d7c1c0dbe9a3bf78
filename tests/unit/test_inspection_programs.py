"""Finding torch, llama.cpp and the recipes' libraries, and what the verdict on each rests on."""

import json

import pytest

from device_code import SITE, SYSTEM, cuda_library, decide, kinds, library, said, scanned
from gpubox.inspection.programs import Survey
from gpubox.model.recipe import RECORD
from gpubox.util.errors import InputError
from stand_ins import below

CODE = cuda_library("sm_86")
TORCH = below(f"{SITE}/torch/lib", {"libtorch_cpu.so": library(), "libtorch_cuda.so": CODE})
LLAMA = below(f"{SITE}/llama_cpp/lib", {"libllama.so": library(), "libggml-base.so": library()})


def programs(contents):
    return {(one.name, one.folder): [binary.name for binary in one.members] for one in Survey(contents).programs}


def test_each_environment_has_its_own_torch_and_each_must_fit(tmp_path):
    debian = "/usr/lib/python3/dist-packages/torch"
    contents = scanned(tmp_path, TORCH | {f"{debian}/lib/libtorch_cuda.so": cuda_library("sm_75 sm_89")})
    assert programs(contents) == {
        ("torch", f"{SITE}/torch"): ["libtorch_cpu.so", "libtorch_cuda.so"],
        ("torch", debian): ["libtorch_cuda.so"],
    }
    assert decide(contents).runs_on == ["sm89"]


def test_another_packages_ggml_is_not_llama_cpps(tmp_path):
    contents = scanned(tmp_path, LLAMA | {f"{SITE}/whisper/libggml-cuda.so": CODE})
    assert programs(contents) == {("llama.cpp", f"{SITE}/llama_cpp"): ["libggml-base.so", "libllama.so"]}
    assert kinds(decide(contents, "sm86").findings) == ["error cpu-build"]


def test_a_loose_backend_serves_the_package_unless_it_is_another_builds(tmp_path):
    tree = LLAMA | {"/opt/ggml/libggml-cuda.so": CODE}
    assert decide(scanned(tmp_path, tree), "sm86").served
    findings = decide(scanned(tmp_path, tree | {"/opt/ggml/libllama.so": library()}), "sm86").findings
    assert said(findings).startswith(f"llama.cpp in {SITE}/llama_cpp is built for the CPU only")


@pytest.mark.parametrize("name", ["libllama.so", "libggml.so", "libggml-cuda.so.0.9.4"])
def test_llama_cpps_kernels_are_found_where_any_release_keeps_them(tmp_path, name):
    assert decide(scanned(tmp_path, LLAMA | {f"{SITE}/llama_cpp/lib/{name}": CODE})).runs_on == ["sm86", "sm89"]


def test_without_either_program_every_library_with_code_must_fit(tmp_path):
    tree = {"/liba.so": cuda_library("sm_75 sm_89"), "/libb.so": CODE, "/libplain.so": library()}
    assert decide(scanned(tmp_path, tree)).runs_on == ["sm89"]
    assert decide(scanned(tmp_path, tree | TORCH)).runs_on == ["sm86", "sm89"]


def test_an_unreadable_library_might_be_needed_except_in_a_whole_system(tmp_path):
    tree = {"/liba.so": CODE, "/libcut.so": CODE[:100]}
    assert kinds(decide(scanned(tmp_path, tree), "sm86").findings) == ["error damaged"]
    assert kinds(decide(scanned(tmp_path, tree | SYSTEM), "sm86").findings) == ["warning damaged"]


@pytest.mark.parametrize("lacking", ["libcublas.so.12", "libcublasLt.so.12", "libcudnn_ops.so.9"])
def test_the_vendors_kernels_are_needed_however_they_are_loaded(tmp_path, lacking):
    # cuDNN opens its parts at run time, from its own folder.
    needs = {"libcublas.so.12": ["libcublasLt.so.12"], "libcublasLt.so.12": [], "libcudnn_ops.so.9": []}
    vendors = {name: cuda_library("sm_90" if name == lacking else "sm_86", needs=needs[name]) for name in needs}
    tree = {
        "/libtorch_cuda.so": cuda_library("sm_86", needs=["libcublas.so.12", "libcudnn.so.9", "libnccl.so.2"]),
        **below("/nvidia", vendors | {"libcudnn.so.9": library(), "libnccl.so.2": CODE}),
        "/elsewhere/libcudnn_ops.so.9": cuda_library("sm_90"),
    }
    verdict = decide(scanned(tmp_path, tree), "sm86")
    assert verdict.needed == {"/libtorch_cuda.so", "/nvidia/libcudnn.so.9", *below("/nvidia", vendors)}
    assert said(verdict.findings) == f"/nvidia/{lacking} has no code for sm86 (it has sm90)."


RECIPES = {RECORD: json.dumps({"recipes": [{"name": "serve", "device_code": ["vllm/_C*.so"]}]}).encode()}


@pytest.mark.parametrize(
    ("libraries", "found", "words"),
    [
        ({"_C.abi3.so": CODE, "_fa3.so": cuda_library("sm_90a")}, ["note helpers"], "_fa3.so"),
        ({"_C.abi3.so": CODE, "_C_moe.so": cuda_library("sm_90")}, ["error no-code"], "_C_moe.so has no code"),
        ({"_C.abi3.so": library()}, ["error cpu-build"], "_C*.so of the recipe serve in"),
        ({"tests/_C.abi3.so": CODE}, ["error missing-library"], "_C*.so of the recipe serve is missing"),
    ],
)
def test_each_library_that_a_recipe_names_must_fit(tmp_path, libraries, found, words):
    findings = decide(scanned(tmp_path, SYSTEM | TORCH | RECIPES | below(f"{SITE}/vllm", libraries)), "sm86").findings
    assert kinds(findings) == found
    assert words in said(findings)


@pytest.mark.parametrize("record", [b"", b"[]", RECIPES[RECORD][:-1], b'{"recipes": [{"name": "serve"}]}', b"\xff"])
def test_a_damaged_record_of_recipes_is_refused(tmp_path, record):
    with pytest.raises(InputError, match=r"recipes\.json is damaged"):
        Survey(scanned(tmp_path, SYSTEM | {RECORD: record}))
