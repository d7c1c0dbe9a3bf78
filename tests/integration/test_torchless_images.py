"""hip5.7, vulkan and opencl, really built. No GPU takes part."""

import re
from pathlib import Path

import pytest

from support import details

pytestmark = pytest.mark.long


def build_and_verify(podman, target):
    [built] = podman.gpubox_json("build", "--target", target)
    [report] = podman.gpubox_json("verify", "--target", target, "--device", "cpu")
    assert report["level"] == "cpu"
    assert report["gpus"] == []
    assert "has no torch" in details(report, "skipped")["debug-pytorch"]
    return built, details(report, "passed")


def test_hip_holds_code_and_kernel_data_for_its_target_alone(podman):
    built, passed = build_and_verify(podman, "hip5.7-gfx1100")
    assert {"llama-backend", "kernel-data", "slimming", "libraries", "no-cpu-fallback", "chat-gguf"} <= passed.keys()
    [found] = podman.cli("image", "inspect", "--format={{.GraphDriver.Data.LowerDir}}", built["image"]).stdout.split()
    in_layers = [
        path.name for layer in found.split(":") for path in Path(layer).glob("usr/lib/*/rocblas/*/library/*gfx*")
    ]
    assert {re.search(r"gfx[0-9a-f]+", name)[0] for name in in_layers} == {"gfx1100"}


def test_hips_libraries_are_slimmed_in_one_layer_and_a_changed_one_fails_verify(podman, tmp_path, cleanup):
    [built] = podman.gpubox_json("build", "--target", "hip5.7-gfx1100")
    assert built["size_bytes"] <= 1.45e9
    [report] = podman.gpubox_json("verify", "--target", "hip5.7-gfx1100", "--contents-only")
    libraries = report["slimming"]["libraries"]
    assert [(Path(one["path"]).name, one["why_whole"]) for one in libraries] == [
        ("librocblas.so.0.1", None),
        ("librocsolver.so.0.1", None),
    ]
    [found] = podman.cli("image", "inspect", "--format={{.GraphDriver.Data.LowerDir}}", built["image"]).stdout.split()
    for library in libraries:
        [stored] = filter(Path.exists, (Path(layer + library["path"]) for layer in found.split(":")))
        assert stored.stat().st_size == library["size_bytes"] < library["original_bytes"] / 5
    assert podman.gpubox_json("inspect", "--image", built["image"])["runs_on"] == ["gfx1100"]
    changed = podman.cli(
        "run", "--rm", "--network=none", built["image"], "dpkg", "--verify", "librocsolver0", check=False
    )
    assert "librocsolver.so" not in changed.stdout

    (tmp_path / "Dockerfile").write_text(f"FROM {built['image']}\nRUN echo >> {libraries[0]['path']}\n")
    podman.cli("build", "--tag", image := "localhost/gpubox-test:changed-library", tmp_path)
    cleanup.callback(podman.cli, "rmi", "--no-prune", image)
    [report] = podman.gpubox_json("verify", "--image", image, "--contents-only", expect=1)
    assert "librocblas.so.0.1 is not the file that the build left" in details(report, "failed")["slimming"]


def test_kernel_data_of_another_target_fails_verify(podman):
    [built] = podman.gpubox_json("build", "--target", "hip5.7-gfx1100")
    held_to = ["--image", built["image"], "--target", "hip5.7-gfx1030", "--contents-only"]
    [report] = podman.gpubox_json("verify", *held_to, expect=1)
    assert details(report, "failed").keys() == {"llama-backend", "kernel-data"}


@pytest.mark.parametrize(("target", "device"), [("vulkan", "llvmpipe"), ("opencl", "pthread")])
def test_the_chat_is_offloaded_to_a_software_device_which_is_no_gpu(podman, target, device):
    built, passed = build_and_verify(podman, target)
    assert re.search(rf"all 31 layers on {device}.*a software device.*Paris", passed["software-chat-gguf"])
    probe = podman.cli("run", "--rm", "--network=none", built["image"], "debug-pytorch", check=False)
    assert (probe.returncode, "has no PyTorch" in probe.stderr) == (3, True)
