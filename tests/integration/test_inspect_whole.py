"""inspect on environments, wheels and images, made of small stand-ins."""

import shutil
import tarfile
import uuid

import pytest

from stand_ins import below, write
from support import gpubox_json

SITE = "lib/python3.12/site-packages"


def inspect(top, *flags, expect=0):
    return gpubox_json("inspect", "--path", top, *flags, expect=expect)


def messages(result, severity="error"):
    return " ".join(finding["message"] for finding in result["findings"] if finding["severity"] == severity)


@pytest.fixture(scope="module")
def cuda_env(parts):
    cublas = parts.cuda_library("libcublas.so.13", "sm_80", "sm_90")
    helper = parts.cuda_library("libcusparseLt.so.0", "sm_90a")
    torch = parts.cuda_library("libtorch_cuda.so", "sm_75", "sm_80", "sm_90", needs=[cublas, helper])
    ggml = parts.cuda_library("libggml-cuda.so", "sm_75", "sm_86", needs=[cublas])
    return {
        **below(f"{SITE}/nvidia/cu13/lib", [cublas, helper, parts.cudart]),
        **below(f"{SITE}/torch/lib", [torch, parts.library("libtorch_cpu.so")]),
        **below(f"{SITE}/llama_cpp/lib", [ggml, parts.library("libllama.so")]),
    }


def without(tree, word):
    return {name: content for name, content in tree.items() if word not in name}


def test_the_whole_runs_where_all_needed_libraries_do_and_a_helper_condemns_nothing(cuda_env, tmp_path):
    top = write(tmp_path / "venv", cuda_env)
    (top / "lib64").symlink_to("lib")
    (top / "loop.so").symlink_to("loop.so")
    result = inspect(top, "--arch=sm86")
    assert result["runs_on"] == ["sm86", "sm89"]
    assert "libcusparseLt.so.0" in messages(result, "note")
    assert [file["path"] for file in result["files"] if not file["needed"]] == [
        f"{top}/{SITE}/nvidia/cu13/lib/libcusparseLt.so.0"
    ]
    for arch, lacking in {"sm75": "libcublas.so.13", "sm90": "libggml-cuda.so"}.items():
        [error] = inspect(top, "--arch", arch, expect=1)["findings"]
        assert f"{lacking} has no code for {arch}" in error["message"]


def test_an_environment_of_links_into_a_cache(cuda_env, tmp_path):
    for name, file in cuda_env.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(file)
    assert inspect(tmp_path)["runs_on"] == ["sm86", "sm89"]


def test_a_llama_cpp_that_was_built_for_the_cpu_serves_no_card(cuda_env, tmp_path):
    write(tmp_path, without(cuda_env, "ggml-cuda"))
    assert "llama_cpp is built for the CPU only" in messages(inspect(tmp_path, "--arch=sm86", expect=1))
    unasked = inspect(tmp_path)
    assert (unasked["runs_on"], "CPU only" in messages(unasked, "warning")) == ([], True)


def test_a_few_special_kernels_do_not_serve_a_card(parts, tmp_path):
    modules = [parts.cuda("sm_86", number=number) for number in (1, 2, 3)]
    write(tmp_path, below("torch/lib", [parts.library("libtorch_cuda.so", parts.cuda("sm_90a"), *modules)]))
    assert "for sm90 in only 1 of its 4 modules" in messages(inspect(tmp_path, "--arch=sm90", expect=1))


def test_of_several_backends_any_one_will_do(parts, tmp_path):
    tree = below("cuda", [parts.cuda_library("libggml-cuda.so", "sm_86")])
    write(tmp_path, tree | below("rocm", [parts.hip_library("libggml-hip.so", "gfx1100")]))
    assert inspect(tmp_path)["runs_on"] == ["sm86", "sm89", "gfx1100"]
    assert "libggml-hip.so has no code for gfx1030" in messages(inspect(tmp_path, "--arch=gfx1030", expect=1))
    write(tmp_path, below("any", [parts.library("libggml-vulkan.so", parts.library("libvulkan.so.1"))]))
    assert "the card's driver compiles" in messages(inspect(tmp_path, "--arch=gfx1030"), "note")


def test_a_wheel_is_judged_without_the_libraries_that_it_leaves_to_others(cuda_env, tmp_path):
    write(tmp_path / "in", cuda_env)
    shutil.make_archive(tmp_path / "llama", "zip", tmp_path / "in" / SITE, "llama_cpp")
    result = inspect((tmp_path / "llama.zip").rename(tmp_path / "llama.whl"))
    assert result["runs_on"] == ["sm75", "sm86", "sm89"]
    assert "libcublas.so.13" in messages(result, "note")


@pytest.mark.parametrize("by_folder", [False, True])
def test_kernel_data_in_both_layouts(parts, tmp_path, by_folder):
    targets = ("gfx942", "gfx1030", "gfx1100", "gfx1101")
    vendors = [parts.hip_library(name, *targets) for name in ("librocblas.so", "libhipblaslt.so")]
    lib = f"{SITE}/torch/lib"
    tree = {
        **below(lib, [parts.hip_library("libtorch_hip.so", *targets, needs=vendors), *vendors]),
        **below(f"{lib}/rocblas/library", parts.tensile(*targets[:3], by_folder=by_folder)),
        **below(f"{lib}/hipblaslt/library", parts.tensile("gfx1100", by_folder=by_folder)),
        f"{lib}/aotriton.images/amd-{'gfx110x' if by_folder else 'gfx1100'}/flash/attn_fwd/a.aks2": b"AKS2....",
        # Its name does not make it gfx1101's.
        f"{lib}/rocblas/library/Kernels.so-000-gfx1101.hsaco": parts.code_object("gfx1100"),
    }
    result = inspect(write(tmp_path, tree), "--arch=gfx1100")
    assert (result["runs_on"], result["findings"]) == (["gfx1030", "gfx1100"], [])
    assert {data["library"]: data["code"] for data in result["kernel_data"]} == {
        "rocBLAS": ["gfx942", "gfx1030", "gfx1100"],
        "hipBLASLt": ["gfx1100"],
        "AOTriton": ["gfx110x" if by_folder else "gfx1100"],
    }
    assert "AOTriton, hipBLASLt" in messages(inspect(tmp_path, "--arch=gfx1030"), "note")
    assert "rocBLAS has no kernel data for gfx1101" in messages(inspect(tmp_path, "--arch=gfx1101", expect=1))
    assert "hipBLASLt has no kernel data for gfx942" in messages(inspect(tmp_path, "--arch=gfx942", expect=1))


def test_someone_elses_image_which_cannot_even_start(engine, cuda_env, parts, tmp_path, cleanup):
    """Its toolkit's cuBLAS comes first on the loader's path, and it has a compat library that is not on it."""
    toolkit = below("usr/local/cuda-13.0/lib64", [parts.cuda_library("libcublas.so.13", "sm_89")])
    compat = below("usr/local/cuda-13.0/compat", [parts.library("libcuda.so.1")])
    top = write(tmp_path / "root", cuda_env | toolkit | compat)
    (top / "usr/local/cuda").symlink_to("/usr/local/cuda-13.0")
    with tarfile.open(tmp_path / "root.tar", "w") as archive:
        archive.add(top, ".")
    image = f"localhost/gpubox-test:{uuid.uuid4().hex[:8]}"
    changes = ["--change=ENV LD_LIBRARY_PATH=/usr/local/cuda/lib64", "--change=VOLUME /data"]
    engine.cli("import", *changes, tmp_path / "root.tar", image)
    cleanup.callback(engine.cli, "rmi", image)

    before = engine.containers(), engine.cli("volume", "ls", "--quiet").stdout
    result = engine.gpubox_json("inspect", "--image", image, "--arch=sm86", expect=1)
    assert result["runs_on"] == ["sm89"]
    assert messages(result).startswith("/usr/local/cuda-13.0/lib64/libcublas.so.13 has no code for sm86")
    assert "libcuda" not in messages(result, "warning")
    assert (engine.containers(), engine.cli("volume", "ls", "--quiet").stdout) == before


def test_the_cpu_image_serves_no_gpu(podman, cpu_image):
    shown = podman.gpubox("inspect", "--image", cpu_image["image"], "--arch=sm86", expect=1).stdout
    assert shown.count("is built for the CPU only") == 2
    assert "warning" not in shown
