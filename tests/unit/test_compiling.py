"""What is rendered for sources and compilers, and the scripts that judge and arrange them. No engine and no network."""

import sys
import zipfile

import pytest
import yaml

from gpubox.build.wheels import wheels_of
from gpubox.locks import recipe_lock, store
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model.recipe import Source
from gpubox.render.context import render
from services import need
from stand_ins import write
from support import ROOT, run

SCRIPTS = ROOT / "src/gpubox/render/scripts"
PROJECT = {"pyproject.toml": b'[project]\nname = "fast"\nversion = "1"\n', "kernel.cu": b"__global__ void k() {}"}
FAST = {"folder": "fast", "gpu_compiler": True}
STACKS = "{cpu: , cuda12.6: , cuda12.8: , rocm6.4: , vulkan: , mine: {from: cuda12.6, base_image: example.org/base:1}}"


@pytest.fixture
def context(tmp_path, matrix_file):
    """The context of a target, beside these recipes and the project `fast`."""
    write(tmp_path / "recipes/fast", PROJECT)
    write(tmp_path / "recipes/plain", {"pyproject.toml": b'[project]\nname = "plain"\nversion = "1"\n'})

    def of(name, **recipes):
        for recipe, content in {"own": {"sources": [FAST]}, **recipes}.items():
            (tmp_path / f"recipes/{recipe}.yaml").write_text(yaml.safe_dump({"version": 1, **content}))
        matrix = load(
            matrix_file(f"version: 1\npythons: [3.11, 3.12]\nstacks: {STACKS}\narch_sets: {{desk: [sm61, sm86]}}")
        )
        return render(select(matrix, [name])[0], matrix.locks)

    return of


def key(context):
    return context.sources[-1].key


def text(context, name):
    return context.files[name].decode()


def test_a_wheels_name_does_not_follow_what_is_no_input_of_it(context):
    same = [
        context("cuda12.6-sm90-own"),
        context("cuda12.6-sm90-own-nollama"),
        context("cuda12.6-sm90-own-devel"),
        context("cuda12.6-sm90-other", other={"sources": [{"folder": "plain"}, FAST], "pip": "einops", "apt": "jq"}),
        context("cuda12.6-sm90-own", own={"sources": [FAST], "checks": {"a": {"run": "true"}}, "env": {"A": "b"}}),
    ]
    assert len(set(map(key, same))) == 1


def test_a_wheels_name_follows_each_of_its_inputs(context, tmp_path):
    names = ["cuda12.6-sm90", "cuda12.6-sm86", "cuda12.6-sm90-py3.11", "cuda12.8-sm90", "mine-sm90", "cpu"]
    keys = [key(context(f"{name}-own")) for name in names]
    for change in ({"gpu_compiler": False}, {"build": "true"}, {"apt": "make"}):
        keys.append(key(context("cuda12.6-sm90-own", own={"sources": [FAST | change]})))
    write(tmp_path / "recipes/fast", {"kernel.cu": b"__global__ void other() {}"})
    keys.append(key(context("cuda12.6-sm90-own")))
    assert len(set(keys)) == len(keys)


def test_only_a_folder_with_nothing_to_compile_is_not_stored(context):
    sources = [{"folder": "plain"}, {"folder": "fast"}, {"git": "https://example.org/tool.git"}]
    stored = wheels_of(context("cpu-own", own={"sources": sources}))
    assert [(wheel.title, wheel.argument) for wheel in stored] == [
        ("fast", "SOURCE_2_IMAGE"),
        ("https://example.org/tool.git", "SOURCE_3_IMAGE"),
        ("llama-cpp-python", "LLAMA_WHEEL_IMAGE"),
    ]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("cuda12.6-desk", ["TORCH_CUDA_ARCH_LIST='6.1;8.6'", "CUDAARCHS='61-real;86-real'", "CUDA_HOME=/opt/"]),
        ("cuda12.8-sm120", ["TORCH_CUDA_ARCH_LIST=12.0\n"]),
        ("rocm6.4-gfx90a", ["PYTORCH_ROCM_ARCH=gfx90a\n", "ROCM_HOME=/opt/rocm\n"]),
    ],
)
def test_sources_and_shells_get_the_targets_architectures_alone(context, name, settings):
    made = context(f"{name}-devel-own")
    for setting in settings:
        assert setting in text(made, "source-1/settings") and setting in text(made, "config/profile.sh")
    assert "ARCH" not in text(context(f"{name}-own"), "config/profile.sh")


def test_a_recipes_own_variable_also_holds_in_a_login_shell(context):
    made = context("cuda12.6-sm90-devel-own", own={"env": {"TORCH_CUDA_ARCH_LIST": "9.0+PTX"}})
    assert "export TORCH_CUDA_ARCH_LIST=9.0+PTX\n" in text(made, "config/profile.sh")


def test_the_compiler_is_the_locked_one_without_a_second_cublas(context):
    made, locked = context("cuda12.6-sm90-nollama-own"), text(context("cuda12.6-sm90"), "locks/toolchain.txt")
    compiler, tools = (text(made, f"locks/{name}.txt") for name in ("compiler", "build-tools"))
    assert set((compiler + tools).splitlines()) < set(locked.splitlines())
    assert "cuda-nvcc-tools 12.6" in compiler and "cmake " in tools and "cublas" not in compiler + tools
    assert "gxx" not in tools and "gxx_linux-64 12" in text(context("mine-sm90-own"), "locks/build-tools.txt")


@pytest.mark.parametrize(
    ("name", "needed"),
    [("cuda12.6-sm90-devel", True), ("cuda12.6-sm90-jupyter", False), ("cpu-devel", False)],
)
def test_the_toolchain_is_locked_only_where_it_is_used(name, needed):
    [target] = select(load(ROOT / "matrix.yaml"), [f"{name}-nollama"])
    assert (target.parts.toolchain in store.environments(target)) == needed


@pytest.mark.parametrize("stack", ["cpu", "cuda12.6-sm90-nollama", "rocm6.4-gfx1100-nollama", "vulkan"])
def test_the_dockerfile_copies_only_files_and_stages_that_are_there(context, stack):
    made = context(f"{stack}-own", own={"sources": [{"folder": "plain"}, FAST], "compilers": True})
    stages = {"scratch"}
    for line in text(made, "Dockerfile").replace("\\\n", " ").splitlines():
        instruction, *words = line.split() or [""]
        used = [word.partition("from=")[2].split(",")[0] for word in words if word[:2] == "--" and "from=" in word]
        if instruction == "FROM":
            used = [] if "$" in words[0] else words[:1]
        elif instruction == "COPY" and not used:
            assert all(any(f"{name}/".startswith(f"{word}/") for name in made.files) for word in words[:-1]), line
        assert set(used) <= stages, line
        stages.update(words[2:] if instruction == "FROM" else ())


@pytest.mark.parametrize(
    ("name", "step"), [("cuda12.6-sm86", "locks/compiler.txt"), ("rocm6.4-gfx90a", "FROM ${BUILDER_IMAGE} AS builder")]
)
def test_an_archive_that_only_the_lock_names_gets_the_compiler_with_no_llama_cpp(context, monkeypatch, name, step):
    line = f"fast==1.0 --hash=sha256:{'a' * 64}"
    monkeypatch.setattr(recipe_lock, "pinned_sources", lambda *_: [Source(sdist=line, gpu_compiler=True)])
    made = context(f"{name}-own-nollama", own={"pip": "fast"})
    assert f"sdist='{line}'" in text(made, "source-1/settings") and made.sources[0].title == "fast==1.0"
    assert {"scripts/fetch_sdist.py", "locks/build-tools.txt"} <= made.files.keys() and step in text(made, "Dockerfile")
    assert key(made) == key(context(f"{name}-own", own={"pip": "fast"}))


def test_uv_is_held_to_the_stack_wherever_a_recipe_brings_it(context):
    assert "config/uv.toml" not in context("cpu-own", own={"pip": "uvicorn"}).files
    assert '"torch==2.13.0"' in text(context("cpu-own", own={"pip": "uv>=0.9"}), "config/uv.toml")


EXTENSION = {"setup.py": b"from torch.utils.cpp_extension import CUDAExtension", "src/kernel.cu": b""}


@pytest.mark.parametrize(
    ("tree", "in_wheel", "with_compiler", "fault"),
    [
        (EXTENSION, {"fast/_C.so": ".nv_fatbin"}, True, None),
        (EXTENSION, {"fast/_C.so": ".hip_fatbin"}, True, None),
        (EXTENSION, {"fast/kernel.cubin": None}, True, None),
        (EXTENSION, {"fast/_C.so": ".other"}, True, "its build skipped the kernels"),
        (EXTENSION, {"fast/kernel.cu": None}, True, "its build skipped the kernels"),
        ({"CMakeLists.txt": b"project(fast\n LANGUAGES CXX HIP)"}, {}, True, "its build skipped the kernels"),
        ({"CMakeLists.txt": b"project(fast LANGUAGES CXX)"}, {}, True, None),
        (EXTENSION, {"fast/_C.so": ".other"}, False, "src/kernel.cu was not compiled"),
        (EXTENSION, {"fast/kernel.cu": None}, False, None),
        ({"examples/kernel.cu": b""}, {}, False, None),
    ],
)
def test_a_wheel_fails_if_its_projects_kernels_were_skipped(tmp_path, tree, in_wheel, with_compiler, fault):
    need("gcc")
    with zipfile.ZipFile(tmp_path / "fast-1-py3-none-any.whl", "w") as wheel:
        for name, section in {"fast/__init__.py": None, **in_wheel}.items():
            # A library that only names the section must not pass for one that has it.
            code = f'__attribute__((section("{section}"))) char text[] = ".nv_fatbin";'
            if section:
                run("gcc", "-shared", "-xc", "-", "-o", tmp_path / "a.so", input=code)
            wheel.writestr(name, (tmp_path / "a.so").read_bytes() if section else b"")
    command = [sys.executable, SCRIPTS / "check_kernels.py", tmp_path, *["--with-compiler"] * with_compiler]
    done = run(*command, cwd=write(tmp_path / "project", tree), check=False)
    assert done.returncode == bool(fault)
    assert (fault in done.stderr and "KERNELS=optional" in done.stderr) if fault else not done.stderr


def test_cudas_libraries_become_links_to_torchs_and_the_compiler_keeps_its_headers(tmp_path):
    own = {"lib/libcudart.so.12.6.77": b"", "lib/stubs/libcuda.so": b"", "include/cuda.h": b"of nvcc"}
    home = write(tmp_path / "cuda/targets/x86_64-linux", own).parent.parent
    of_torch = {"cublas/lib/libcublas.so.12": b"", "cublas/include/cublas.h": b"", "rt/include/cuda.h": b"of torch"}
    wheels = write(tmp_path / "site/nvidia", of_torch)
    run(SCRIPTS / "link-cuda", home, wheels.parent)
    assert sorted(path.name for path in (home / "lib64").iterdir()) == ["libcublas.so", "libcublas.so.12", "stubs"]
    assert (home / "lib64/libcublas.so").resolve() == wheels / "cublas/lib/libcublas.so.12"
    assert (home / "include/cuda.h").read_text() == "of nvcc" and (home / "include/cublas.h").exists()


def test_rocms_compiler_moves_without_its_libraries(tmp_path):
    """The folders are stand-ins, in the layout of ROCm 6 and of torch's wheel."""
    kept = ["bin/hipcc", "include/hip/hip_runtime.h", "share/hip/version", "lib/cmake/hip/hip-config.cmake"]
    kept += ["lib/.hipInfo", "lib/llvm/lib/libLTO.so.19", "lib/llvm/lib/clang/19/lib/linux/libclang_rt.builtins.a"]
    left = ["lib/libamdhip64.so.6.4", "lib/librocm-dbgapi.so.0", "lib/rocblas/library/a.dat", "lib/llvm/lib/libLLVM.a"]
    (builder := tmp_path / "rocm").symlink_to(write(tmp_path / "rocm-6.4", dict.fromkeys(kept + left, b"of AMD")))
    (builder / "llvm").symlink_to("lib/llvm")
    site = write(tmp_path / "site", {"torch/lib/libamdhip64.so": b"of torch", "torch/lib/rocblas/library/b.dat": b""})
    run(SCRIPTS / "move-rocm", "collect", builder, home := tmp_path / "image")
    assert [name for name in kept + left if (home / name).exists()] == kept
    run(SCRIPTS / "move-rocm", "link", home, site)
    assert (home / "lib/libamdhip64.so.6.4").read_text() == "of torch" and (home / "llvm/lib/libLTO.so.19").exists()
    assert (home / "lib/rocblas/library/b.dat").exists() and not (home / "lib/librocm-dbgapi.so.0").is_symlink()
