"""cuda12.6-sm90, really built, with llama.cpp compiled by nvcc."""

import re
import sys

import pytest

from gpubox import host, paths
from gpubox.backends import GPU_BACKENDS
from gpubox.network import host_network
from support import details, run

pytestmark = pytest.mark.long
TARGET = "cuda12.6-sm90"


@pytest.fixture(scope="module")
def inside(podman):
    [built] = podman.gpubox_json("build", "--target", TARGET)
    return lambda script: podman.cli("run", "--rm", "--network=none", built["image"], "sh", "-c", script).stdout


def test_it_reaches_level_cpu_with_no_driver_and_no_further(podman, inside):
    if host.pci_cards(GPU_BACKENDS["cuda"].pci_vendors):
        pytest.skip("this host has an NVIDIA card; run `invoke verify`")
    [report] = podman.gpubox_json("verify", "--target", TARGET, "--require", "gpu", expect=1)
    assert (report["level"], report["passed"]) == ("cpu", False)
    assert "this host has no NVIDIA card" in report["error"]
    assert {"llama-backend", "libraries", "no-cpu-fallback", "chat-gguf"} <= details(report, "passed").keys()
    assert "gpu-debug-llama" in details(report, "skipped")


def test_one_copy_of_each_cuda_library_and_no_toolkit_or_driver(inside):
    def find(*patterns):
        names = " -o ".join(f"-name '{pattern}'" for pattern in patterns)
        return inside(f"find / -xdev -type f \\( {names} \\)").split()

    # torchvision's wheel has a private libcudart of under 1 MB, by another name.
    for library in ("libcublas.so*", "libcublasLt.so*", "libcudart.so*", "libggml-cuda.so*"):
        assert len(find(library)) == 1
    assert not find("nvcc", "libcuda.so*", "libnvidia-ml.so*")
    assert "site-packages/nvidia/cublas/lib/libcublas.so.12" in inside("ldd /opt/gpubox/backends/libggml-cuda.so")


def test_nvidias_own_tool_finds_machine_code_for_sm90_alone(podman, inside, tmp_path):
    (tmp_path / "tools.txt").write_text("cuda-cuobjdump=12.6")
    with host_network() as net:
        install = [
            sys.executable,
            paths.RECIPES / "scripts" / "conda_env.py",
            tmp_path / "tools.txt",
            tmp_path / "tools",
        ]
        run(*install, env={**net.environ, "RATTLER_CACHE_DIR": str(tmp_path / "cache")})
    flags = ["--rm", "--network=none", "--security-opt=label=disable", f"--volume={tmp_path}/tools:/tools:ro"]
    command = ["/tools/bin/cuobjdump", "--list-elf", "/opt/gpubox/backends/libggml-cuda.so"]
    listed = podman.cli("run", *flags, f"localhost/gpubox:{TARGET}", *command).stdout
    assert set(re.findall(r"\.(sm_\w+)\.cubin", listed)) == {"sm_90"}
