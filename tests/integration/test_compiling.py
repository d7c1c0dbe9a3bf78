"""Images with no llama.cpp, images with compilers, and sources that are compiled, really built."""

import hashlib
import io
import re
import sys
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
import yaml

from gpubox import engines
from gpubox.build.base_image import ensure_base
from gpubox.build.log import build_log
from gpubox.model.target import DEBIAN_12
from gpubox.util import files, network
from stand_ins import write
from support import ROOT, details, gpubox, run, serving

SCRIPTS = ROOT / "src/gpubox/render/scripts"
# It asks for another torch than any target here has, and for a package that the stack lacks.
PYPROJECT = b"""
[build-system]
requires = ["setuptools", "torch==2.4.0", "tomli-w"]
build-backend = "setuptools.build_meta"

[project]
name = "doubling"
version = "1.0"
dependencies = ["torch"]
"""
EXTENSION = files.read_tree(ROOT / "tests/image/scripts/extension")
EXTENSION |= {"pyproject.toml": PYPROJECT, "setup.py": b"import tomli_w\n" + EXTENSION["setup.py"]}
CAUTIOUS_SETUP = b"""
import os, torch
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension

wanted = torch.cuda.is_available() or os.environ.get("FORCE_CUDA")
setup(py_modules=[], ext_modules=[CUDAExtension("doubling", ["kernel.cu"])] if wanted else [])
"""
DOUBLES = {"run": "python -c 'import torch, doubling; print(doubling.doubled(torch.ones(1)))'", "expect": "[2.]"}
CUDA = "cuda12.6-sm90-devel-nollama"


@pytest.fixture
def own(podman, tmp_path, cleanup):
    """Runs a task beside a recipe `own`, whose source is a folder with that tree."""
    (matrix := tmp_path / "matrix.yaml").write_text("version: 1\nstacks: {cpu: , cuda12.6: , opencl: }")

    def task(name, target, *flags, tree=EXTENSION, source=None, expect=0, **keys):
        write(tmp_path / "recipes/doubling", tree)
        recipe = {"version": 1, "sources": [{"folder": "doubling", **(source or {})}], **keys}
        (tmp_path / "recipes/own.yaml").write_text(yaml.safe_dump(recipe))
        cleanup.callback(podman.cli, "rmi", "--ignore", "--no-prune", f"localhost/gpubox:{target}")
        return (gpubox if name == "render" else podman.gpubox)(
            name, "--target", target, "--matrix", matrix, *flags, expect=expect
        )

    return task


def changed(podman, image, cleanup, tmp_path, *lines):
    context = write(tmp_path / "changed", {"Dockerfile": "\n".join([f"FROM {image}", *lines]).encode()})
    name = f"localhost/gpubox-test:{files.tree_digest(files.read_tree(context))[:8]}"
    podman.cli("build", "--layers=false", "--network=none", "--format=docker", "--tag", name, context)
    cleanup.callback(podman.cli, "rmi", "--no-prune", name)
    return name


@pytest.mark.long
def test_an_image_without_llama_cpp_passes_only_as_such(podman, cpu_image):
    [built] = podman.gpubox_json("build", "--target", "cpu-nollama")
    [report] = podman.gpubox_json("verify", "--target", "cpu-nollama")
    assert report["level"] == "cpu" and {"no-llama", "debug-pytorch", "pip"} <= details(report, "passed").keys()
    assert "leaves llama.cpp out" in details(report, "skipped")["chat-gguf"]

    held = partial(podman.gpubox_json, "verify", "--contents-only", expect=1)
    [lacking] = held("--image", built["image"], "--target", "cpu")
    assert "No module named 'llama_cpp'" in details(lacking, "failed")["llama-version"]
    [having] = held("--image", cpu_image["image"], "--target", "cpu-nollama")
    assert list(details(having, "failed")) == ["no-llama"]


@pytest.mark.long
def test_devel_on_the_cpu(podman, cpu_image, cleanup, tmp_path):
    [built] = podman.gpubox_json("build", "--target", "cpu-devel")
    [report] = podman.gpubox_json("verify", "--target", "cpu-devel")
    assert report["level"] == "cpu" and {"devel-extension", "devel-cmake", "devel-uv"} <= set(details(report, "passed"))

    removals = "RUN rm /etc/uv/uv.toml /opt/gpubox/env/bin/ninja /opt/gpubox/env/include/ATen/Tensor.h"
    broken = changed(podman, built["image"], cleanup, tmp_path, removals)
    failed = details(podman.gpubox_json("verify", "--image", broken, expect=1)[0], "failed")
    assert "would replace torch" in failed["devel-uv"] and "CMake fails" in failed["devel-cmake"]
    assert "ATen/Tensor.h" in failed["devel-extension"]


@pytest.mark.long
def test_a_cpp_extension_is_built_once_against_the_stacks_torch(podman, cpu_image, own, tmp_path):
    # The time makes the source a new one in every run.
    tree = {**EXTENSION, "README": str(tmp_path.stat().st_ctime_ns).encode()}
    steps = {"build": ["cd /", "export CFLAGS=-O0"]}
    task = partial(own, tree=tree, source=steps, checks={"doubles": DOUBLES})
    assert "building doubling from its source" in task("build", "cpu-nollama-own").stderr
    assert "own-doubles" in task("verify", "cpu-nollama-own", "--require", "cpu").stdout

    task("render", "cpu-own", "--out", tmp_path / "out")
    key = re.search(r"source-[0-9a-f]{16}", (tmp_path / "out/cpu-own/Dockerfile").read_text())[0]
    wheel = f"localhost/gpubox-cache:{key}"
    assert wheel in podman.gpubox("clean", "--dry").stdout
    podman.cli("rmi", wheel)
    again = task("build", "cpu-own", env={"EDITED": "yes"}).stderr
    assert "taking doubling from the cache" in again and "from its source" not in again


@pytest.mark.long
def test_devel_for_cuda(podman, cleanup, tmp_path):
    [built] = podman.gpubox_json("build", "--target", CUDA)
    [report] = podman.gpubox_json("verify", "--target", CUDA, "--require", "cpu")
    passed = details(report, "passed")
    assert passed["devel-kernel"].endswith("with code for sm90") and "a CUDA library" in passed["devel-cmake"]
    assert {"devel-extension", "devel-uv", "one-runtime", "no-driver-library", "no-llama"} <= passed.keys()
    copies = podman.cli(
        "run", "--rm", "--network=none", built["image"], "find", "/opt", "-type", "f", "-name", "libcublas.*"
    )
    assert len(copies.stdout.split()) == 1

    broken = changed(podman, built["image"], cleanup, tmp_path, "ENV TORCH_CUDA_ARCH_LIST=8.6+PTX")
    [report] = podman.gpubox_json("verify", "--image", broken, "--contents-only", expect=1)
    assert "has sm86, PTX sm86, and not just sm90" in details(report, "failed")["devel-kernel"]


@pytest.mark.long
def test_a_cuda_extension_from_sources_has_code_for_the_target_alone(podman, own):
    task = partial(own, source={"gpu_compiler": True}, device_code="doubling*.so", checks={"doubles": DOUBLES})
    task("build", f"{CUDA}-own")
    assert "own-doubles" in task("verify", f"{CUDA}-own", "--require", "cpu").stdout
    found = podman.gpubox_json("inspect", "--image", f"localhost/gpubox:{CUDA}-own", "--arch", "sm90")
    assert [(file["code"], file["ptx"]) for file in found["files"] if "/doubling." in file["path"]] == [(["sm90"], [])]


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"gpu_compiler": True}, "its build skipped the kernels"),
        # With no `build` lines, a CUDAExtension gets the GPU compiler by itself.
        ({}, "its build skipped the kernels"),
        ({"build": "true"}, "kernel.cu was not compiled"),
        ({"build": "export FORCE_CUDA=1"}, "its setup.py has GPU kernels"),
        ({"build": "export KERNELS=optional"}, None),
    ],
)
def test_a_build_that_skips_its_kernels_fails_unless_told(own, source, said):
    tree = {**EXTENSION, "setup.py": CAUTIOUS_SETUP}
    done = own("build", "cuda12.6-sm90-nollama-own", tree=tree, source=source, expect=int(bool(said)))
    assert (said or "building the image") in " ".join(done.stderr.split())


@pytest.mark.long
def test_a_stack_with_a_builder_compiles_there_with_the_images_python(podman, own, tmp_path, cleanup):
    """As on ROCm. The build stops at the source's wheel, which spares the compile of llama.cpp."""
    steps = ["test -e /usr/include/clblast.h", "cmake --version", "python -c 'import diskcache'"]
    tree = {"pyproject.toml": b'[project]\nname = "doubling"\nversion = "1"\n', "doubling.py": b""}
    own("render", "opencl-own", "--out", tmp_path / "out", tree=tree, source={"gpu_compiler": True, "build": steps})
    lines, tag = [], "localhost/gpubox-test:source-wheel"
    with engines.connect("podman") as available, network.host_network() as net, build_log("test") as log:
        request = engines.BuildRequest(
            context=tmp_path / "out/opencl-own",
            tag=tag,
            stage="source-1-wheel",
            args={"BASE_IMAGE": ensure_base(available.first(), DEBIAN_12, net, log)},
            labels={},
            secrets=net.secrets,
        )
        assert available.first().build(request, lines.append), "\n".join(lines[-40:])
        cleanup.callback(podman.cli, "rmi", "--no-prune", tag)
    podman.cli("save", "--output", tmp_path / "wheel.tar", tag)
    assert b"doubling-1-py3-none-any.whl" in (tmp_path / "wheel.tar").read_bytes()


def test_a_source_archive_is_taken_by_its_hash_and_nothing_of_it_runs(tmp_path, cleanup):
    with network.host_network() as net:
        install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
        run(*install, "--target", tmp_path / "tools", "unearth>=0.17,<0.20", env=net.environ)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.add(write(tmp_path / "project", {"setup.py": b"raise SystemExit('it ran')"}), "fast-1.0")
    names = ("fast-1.0.tar.gz", "fast-1.0-py3-none-any.whl")
    page = "".join(f'<a href="{name}">{name}</a>' for name in names).encode()
    write(tmp_path / "index/fast", {"index.html": page, names[0]: packed.getvalue(), names[1]: b""})
    index = cleanup.enter_context(serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")))

    def fetch(content):
        line = f"fast==1.0 --hash=sha256:{hashlib.sha256(content).hexdigest()}"
        env = {"PYTHONPATH": str(tmp_path / "tools"), "PIP_INDEX_URL": index, "PIP_EXTRA_INDEX_URL": ""}
        return run(sys.executable, SCRIPTS / "fetch_sdist.py", line, tmp_path / "tree", env=env, check=False)

    wrong = fetch(b"")
    assert wrong.returncode == 1 and "hash" in wrong.stderr.lower() and not (tmp_path / "tree").exists()
    assert fetch(packed.getvalue()).returncode == 0 and (tmp_path / "tree/setup.py").exists()
