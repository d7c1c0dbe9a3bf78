"""On every library of real images and wheels, inspect lists what the vendors' tools list."""

import os
import sys
from pathlib import Path

import pytest

import compilers
from services import need
from support import gpubox_json, run

pytestmark = pytest.mark.long


def by_inspect(result, top=""):
    return {
        file["path"].removeprefix(str(top)): (set(file["code"]), set(file["ptx"]))
        for file in result["files"]
        if ".so" in file["path"]
    }


def by_tool(tool, top):
    def is_elf(path):
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    libraries = [path for path in top.rglob("*.so*") if not path.is_symlink() and path.is_file() and is_elf(path)]
    return {str(path).removeprefix(str(top)): found for path in libraries if any(found := tool(path))}


@pytest.mark.parametrize(
    ("target", "tool", "backend", "code"),
    [
        ("cuda12.6-sm90", compilers.by_cuobjdump, "libggml-cuda.so", "sm90"),
        ("hip5.7-gfx1100", compilers.by_offload_bundler, "libggml-hip.so", "gfx1100"),
    ],
)
def test_an_image(podman, cleanup, target, tool, backend, code):
    need("root, to mount an image", works=os.geteuid() == 0)
    [built] = podman.gpubox_json("build", "--target", target)
    result = podman.gpubox_json("inspect", "--image", built["image"], "--arch", code)
    top = Path(podman.cli("image", "mount", built["image"]).stdout.strip())
    cleanup.callback(podman.cli, "image", "unmount", built["image"])
    expected = by_tool(tool, top)
    assert by_inspect(result) == expected
    assert [found for path, found in expected.items() if path.endswith(backend)] == [({code}, set())]


def test_another_torch_release(tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", tmp_path, "torch==2.14.1")
    expected = by_tool(compilers.by_cuobjdump, tmp_path)
    assert "sm120" in expected["/torch/lib/libtorch_cuda.so"][0]
    assert by_inspect(gpubox_json("inspect", "--path", tmp_path), tmp_path) == expected
