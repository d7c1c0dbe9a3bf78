"""Faults that are the same on every card. Each is shown beside the nearest thing that is no fault."""

import pytest

from device_code import READ_WRITE_EXECUTE, SITE, SYSTEM, cuda_library, hip_library, kinds, library, said, scanned
from gpubox.inspection import faults
from gpubox.inspection.programs import Survey
from stand_ins import below, torch_version

TORCH = f"{SITE}/torch/lib/libtorch_cuda.so"
# mov $1, %eax; ret
RETURN_1 = bytes.fromhex("b801000000 c3")


@pytest.fixture
def found(tmp_path):
    return lambda tree, **env: faults.all_faults(Survey(scanned(tmp_path, SYSTEM | tree, env)))


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/cuda/lib64/stubs/libcuda.so", "stub"),
        ("/cuda/compat/libcuda.so.1", "compat"),
        ("/opt/lib/libnvidia-ml.so.1", "driver"),
    ],
)
def test_a_drivers_library_is_a_fault_only_on_the_loaders_path(found, path, kind):
    tree, folder = {path: library()}, path.rpartition("/")[0]
    assert found(tree) == []
    by_runpath = found(tree | {TORCH: cuda_library("sm_86", runpath=folder)})
    assert found(tree, LD_LIBRARY_PATH=folder) == by_runpath
    assert kinds(by_runpath) == ["warning driver-library"]
    assert said(by_runpath).startswith(f"{path} is a {kind} library")


def test_a_stub_with_two_names_is_one_fault(found):
    links = dict.fromkeys(["/usr/lib/libcuda.so", "/usr/lib/libcuda.so.1"], "/cuda/stubs/libcuda.so")
    [finding] = found(links | {"/cuda/stubs/libcuda.so": library()})
    assert finding.message.startswith("/usr/lib/libcuda.so.1 is a stub library")


def test_libraries_with_similar_names_are_not_the_drivers(found):
    names = ["libcudart.so.12", "libnvidia-container.so.1", "libicudata.so.76"]
    assert found(below("/usr/lib", dict.fromkeys(names, library()))) == []


@pytest.mark.parametrize("name", ["libcudart", "libamdhip64"])
def test_a_second_runtime_is_another_file_that_the_loader_can_reach(found, name):
    own = f"{SITE}/torch/lib/{name}.so.6"
    tree = {TORCH: cuda_library("sm_86", needs=[f"{name}.so.6"], runpath="$ORIGIN"), own: library()}
    assert found(tree | {f"/opt/unused/{name}.so.5": library(), f"/usr/lib/{name}.so": own}) == []
    findings = found(tree | {f"/usr/lib/{name}.so.5": library()})
    assert kinds(findings) == ["warning second-runtime"]
    assert said(findings) == f"There are 2 copies of {name}: {own}, /usr/lib/{name}.so.5."


def test_cublas_lt_is_no_copy_of_cublas(found):
    assert found(below("/usr/lib", dict.fromkeys(["libcublas.so.12", "libcublasLt.so.12"], library()))) == []


@pytest.mark.parametrize(
    ("path", "glibc", "expected"),
    [
        ("/usr/lib/libused.so", 41, ["error executable-stack"]),
        ("/usr/lib/libused.so", 40, []),
        (f"{SITE}/other/_C.so", 41, ["warning executable-stack"]),
        ("/usr/lib/libother.so", 41, []),
    ],
)
def test_an_executable_stack_is_refused_from_glibc_2_41(found, path, glibc, expected):
    tree = {
        TORCH: cuda_library("sm_86", needs=["libused.so"]),
        "/lib/x86_64-linux-gnu/libc.so.6": library(strings=[f"GLIBC_2.{glibc}"]),
        # A compiler's sysroot is not the image's glibc.
        "/env/sysroot/lib64/libc.so.6": library(strings=["GLIBC_2.42"]),
    }
    assert kinds(found(tree | {path: library(stack=READ_WRITE_EXECUTE)})) == expected


def cpu_code(*features):
    return library(functions={f"ggml_cpu_has_{name}": RETURN_1 for name in features})


def test_llama_cpp_may_take_avx2_for_granted_and_no_more(found):
    haswell = ["sse3", "ssse3", "avx", "avx2", "fma", "f16c", "bmi2"]
    assert found({"/libggml-cpu.so": cpu_code(*haswell)}) == []
    findings = found({"/libggml-cpu.so": cpu_code(*haswell, "avx512", "avx_vnni")})
    assert kinds(findings) == ["warning native-cpu-code"]
    assert "is compiled to use avx512, avx_vnni, and" in said(findings)


def test_cpu_variants_need_the_plain_one_among_them(found):
    tree = {"/libggml-cpu-haswell.so": cpu_code("avx2"), "/libggml-cpu-skylakex.so": cpu_code("avx512")}
    assert found(tree | {"/libggml-cpu-x64.so": cpu_code()}) == []
    assert "for haswell, skylakex, and lacks libggml-cpu-x64.so" in said(found(tree))


@pytest.mark.parametrize(
    ("setting", "is_fault"),
    [
        ("HSA_OVERRIDE_GFX_VERSION=10.3.0", True),
        ("HSA_OVERRIDE_GFX_VERSION_1=11.0.0", True),
        ("ROCR_VISIBLE_DEVICES=0", True),
        ("CUDA_VISIBLE_DEVICES=", True),
        ("NVIDIA_VISIBLE_DEVICES=0", True),
        # NVIDIA's own images set the first, and neither names a card.
        ("NVIDIA_VISIBLE_DEVICES=all", False),
        ("NVIDIA_VISIBLE_DEVICES=void", False),
        ("OLD_CUDA_VISIBLE_DEVICES=0", False),
    ],
)
def test_which_variables_suit_one_host_only(found, setting, is_fault):
    name, value = setting.split("=")
    assert said(found({}, **{name: value})) == (f"{setting} is set in the image's ENV." if is_fault else "")


@pytest.mark.parametrize(
    ("path", "line", "is_fault"),
    [
        ("/etc/environment", 'HIP_VISIBLE_DEVICES="1"', True),
        ("/etc/profile.d/gpu.sh", "\texport HIP_VISIBLE_DEVICES='1'", True),
        ("/etc/bash.bashrc", "export HIP_VISIBLE_DEVICES=1 # the card", True),
        ("/etc/profile", "# export HIP_VISIBLE_DEVICES=1", False),
        ("/etc/profile.d/gpu.sh.example", "export HIP_VISIBLE_DEVICES=1", False),
    ],
)
def test_a_variable_in_a_file_that_a_login_reads(found, path, line, is_fault):
    findings = found({path: f"LANG=C\n{line}\n".encode()})
    assert said(findings) == (f"HIP_VISIBLE_DEVICES=1 is set in {path}." if is_fault else "")


def test_pynvml_clashes_only_with_a_torch_for_rocm_in_its_own_environment(found):
    version = f"{SITE}/torch/version.py"
    tree = {f"{SITE}/torch/lib/libtorch_hip.so": hip_library("gfx1100"), version: torch_version("2.4.1", "6.1")}
    assert found(tree | {"/usr/lib/python3/dist-packages/pynvml.py": b""}) == []
    tree[f"{SITE}/pynvml.py"] = b""
    assert kinds(found(tree)) == ["error nvml-clash"]
    assert found(tree | {version: b"__version__ = '2.4.1+cu121'\ncuda = '12.1'\nhip: Optional[str] = None\n"}) == []
