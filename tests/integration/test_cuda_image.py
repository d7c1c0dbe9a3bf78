"""cuda12.6-sm90, really built, with llama.cpp compiled by nvcc."""

import pytest

from gpubox.backends import GPU_BACKENDS
from gpubox.host import pci
from gpubox.host.machine import Machine
from support import details

pytestmark = pytest.mark.long
TARGET = "cuda12.6-sm90"


@pytest.fixture(scope="module")
def inside(podman):
    [built] = podman.gpubox_json("build", "--target", TARGET)
    return lambda script: podman.cli("run", "--rm", "--network=none", built["image"], "sh", "-c", script).stdout


def test_it_reaches_level_cpu_with_no_driver_and_no_further(podman, inside):
    if pci.addresses(Machine(), GPU_BACKENDS["cuda"].pci_vendors):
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
