"""The rocminfo of the recipe `finetune`, as the real bitsandbytes reads it. No GPU takes part.

The cards come from a stand-in for the HSA runtime, which is compiled against AMD's own header.
"""

import json
import os
import re
import sys

import pytest

from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from gpubox.util import files
from services import conda_tools
from support import ROOT, run

RUNTIME = """
#include <string.h>
#include <hsa/hsa.h>
hsa_status_t hsa_init(void) { return HSA_STATUS_SUCCESS; }
hsa_status_t hsa_shut_down(void) { return HSA_STATUS_SUCCESS; }
hsa_status_t hsa_iterate_agents(hsa_status_t (*each)(hsa_agent_t, void *), void *data) {
    return each((hsa_agent_t){0}, data) ?: each((hsa_agent_t){1UL << 40}, data);
}
hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t key, void *value) {
    int gpu = agent.handle == 1UL << 40;
    if (key == HSA_AGENT_INFO_NAME) strncpy(value, gpu ? "gfx1100" : "AMD Ryzen 9 7950X", 64);
    else if (key == HSA_AGENT_INFO_WAVEFRONT_SIZE) *(uint32_t *)value = gpu ? 32 : 0;
    else if (key == HSA_AGENT_INFO_DEVICE) *(int *)value = gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU;
    else return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return HSA_STATUS_SUCCESS;
}
"""
TORCH = """
from types import SimpleNamespace
version, cuda = SimpleNamespace(hip="6.3.42131"), SimpleNamespace(is_available=lambda: True)
"""
ASK = """
import json, runpy
specs = runpy.run_path("bitsandbytes/cuda_specs.py")
print(json.dumps([specs[name]() for name in ("get_rocm_gpu_arch", "get_rocm_warpsize") if name in specs]))
"""


def shipped(name):
    """The program that a target's Dockerfile installs, if any."""
    matrix = load(ROOT / "matrix.yaml")
    context = render(select(matrix, [name])[0], matrix.locks).files
    copied = re.search(r'COPY \["(\S+)", "/usr/local/bin/rocminfo"\]', context["Dockerfile"].decode())
    return copied and context[copied[1]]


def test_it_comes_wherever_bitsandbytes_runs_on_rocm():
    for stack in load(ROOT / "matrix.yaml").offers:
        if stack.startswith("rocm"):
            # The oldest two have no bitsandbytes, and rocm10.2 has AMD's own rocminfo in rocm-sdk-core.
            assert bool(shipped(f"{stack}-gfx1100-finetune")) == (stack not in ("rocm5.7", "rocm6.0", "rocm10.2"))
    assert not shipped("cuda12.6-sm90-finetune")


@pytest.fixture
def site(tmp_path):
    """A stand-in for torch, and the shipped program with this Python in the place of the image's."""
    program = re.sub(rb"#!.*", f"#!{sys.executable}".encode(), shipped("rocm6.3-gfx1100-finetune"), count=1)
    files.write_tree(tmp_path / "site", {"programs/rocminfo": program, "torch/__init__.py": TORCH.encode()})
    (tmp_path / "site/torch/lib").mkdir()
    return tmp_path / "site"


@pytest.mark.long
@pytest.mark.parametrize(
    ("version", "without", "with_it"),
    [("0.49.2", ["unknown", 64], ["gfx1100", 32]), ("0.50.2", ["unknown"], ["gfx1100"])],
)
def test_bitsandbytes_learns_the_card_and_its_warp(site, version, without, with_it):
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        "--target",
        site,
        f"bitsandbytes=={version}",
    )
    headers = conda_tools(("rocr-runtime",)).parent / "include"
    run(
        "gcc",
        "-shared",
        "-fPIC",
        f"-I{headers}",
        "-xc",
        "-",
        "-o",
        site / "torch/lib/libhsa-runtime64.so",
        input=RUNTIME,
    )

    def ask(path):
        done = run(sys.executable, "-c", ASK, cwd=site, env={"PATH": str(path), "PYTHONPATH": str(site)})
        return json.loads(done.stdout), "Could not detect ROCm" in done.stderr

    assert ask(site / "absent") == (without, True)
    assert ask(site / "programs") == (with_it, False)


@pytest.mark.long
def test_with_amds_own_runtime(site):
    (site / "torch/lib").rmdir()
    (site / "torch/lib").symlink_to(conda_tools(("rocr-runtime",)).parent / "lib")
    done = run(site / "programs/rocminfo", env={"PYTHONPATH": str(site)}, check=False)
    if os.access("/dev/kfd", os.W_OK):
        assert re.search(r"Name: +gfx\w+\n +Wavefront Size: +(32|64)\(", done.stdout)
    else:
        assert (done.returncode, "the HSA runtime does not start" in done.stderr) == (1, True)
