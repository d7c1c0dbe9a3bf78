"""Each CUDA stack's locked Triton builds and loads its driver module, on a host that brings libcuda.so.1 alone.

It runs in the cpu image, which has the same gcc and Python, after that stack's own Dockerfile step. The driver is a
stand-in, with the functions of NVIDIA's cuda.h, which Triton carries. No GPU takes part.
"""

import re
import sys

import pytest

from gpubox.host import troubles
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from support import ROOT, run

pytestmark = pytest.mark.long
MATRIX = load(ROOT / "matrix.yaml")
# The Triton of the last two asks for the soname itself.
NEEDS_THE_NAME = {"cuda12.1": True, "cuda12.4": True, "cuda12.6": True, "cuda12.8": False, "cuda13.0": False}
# Where the toolkit puts the driver, and a folder like WSL2's.
DRIVER_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib/wsl/drivers/nv_dispi.inf_amd64")
BUILD = """
import sys
sys.path[:0] = ["/work/site", "/probes"]
from probelib import causes
from triton.backends.nvidia.driver import CudaUtils

try:
    print("built", CudaUtils().load_binary)
except Exception as failure:
    print("failed:", causes.detail(failure, CudaUtils))
"""


def test_every_cuda_stack_is_listed():
    assert NEEDS_THE_NAME.keys() == {name for name in MATRIX.offers if name.startswith("cuda")}


@pytest.mark.parametrize("stack", NEEDS_THE_NAME)
def test_tritons_own_build_step(podman, cpu_image, tmp_path, stack):
    context = render(select(MATRIX, [f"{stack}-sm86"])[0], MATRIX.locks).files
    [step] = re.findall(r"^RUN (.*libcuda.*)", context["Dockerfile"].decode(), re.MULTILINE)
    (tmp_path / "triton.txt").write_bytes(re.search(rb"^triton==.*", context["locks/pip.txt"], re.MULTILINE)[0])
    flags = ["--no-deps", "--no-compile", "--python-version=3.12", "--only-binary=:all:", "--require-hashes"]
    run(sys.executable, "-m", "pip", "install", *flags, "--target", tmp_path / "site", "-r", tmp_path / "triton.txt")
    header = (tmp_path / "site/triton/backends/nvidia/include/cuda.h").read_text()
    functions = sorted(set(re.findall(r"\bcu[A-Z]\w+", header)))
    (tmp_path / "driver.c").write_text("".join(f"int {name}(void) {{ return 0; }}\n" for name in functions))
    run("gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "driver.c", "-o", "libcuda.so.1", cwd=tmp_path)
    (tmp_path / "build.py").write_text(BUILD)

    def build(folder, in_image):
        host = f"install -D -t {folder} /work/libcuda.so.1; echo {folder} > /etc/ld.so.conf.d/driver.conf; ldconfig"
        script = f"{in_image}; {host}; python -B /work/build.py; ldconfig -p | grep libcuda"
        mounts = [f"--volume={tmp_path}:/work:ro", f"--volume={ROOT}/bin:/probes:ro", "--security-opt=label=disable"]
        said = podman.cli("run", "--rm", "--network=none", *mounts, cpu_image["image"], "sh", "-ec", script).stdout
        outcome, *for_the_loader = said.splitlines()
        assert [line.split()[0] for line in for_the_loader] == ["libcuda.so.1"]
        return outcome

    for folder in DRIVER_FOLDERS:
        assert build(folder, step).startswith("built <built-in function load_binary")
    without = build(DRIVER_FOLDERS[0], "true")
    if NEEDS_THE_NAME[stack]:
        assert without.startswith("failed: /usr/bin/ld: cannot find -lcuda")
        assert [found.id for found in troubles.search(without)] == ["libcuda-link"]
    else:
        assert without.startswith("built")
