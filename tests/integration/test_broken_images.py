"""Each check fails on an image or an input that has its fault, and names the cause."""

import os
import random
import uuid
from pathlib import Path

import gguf
import numpy as np
import pytest

from gpubox.verify.assets.model import model
from probelib import cifar
from services import need
from support import details

SITE = "/opt/gpubox/env/lib/python3.12/site-packages"


@pytest.fixture
def failures(podman):
    def verify(image, *arguments, **options):
        [report] = podman.gpubox_json("verify", "--image", image, *arguments, expect=1, **options)
        assert report["level"] == "none"
        return details(report, "failed")

    return verify


def assert_causes(failed, expected):
    assert failed.keys() == expected.keys(), failed
    for check, cause in expected.items():
        assert cause in failed[check]


def test_the_cpu_image_held_to_a_cuda_target(failures, cpu_image, matrix_file):
    matrix = matrix_file("version: 1\nstacks: {cuda12.6: {pythons: 3.11, llama_cpp: 0.3.36}}")
    failed = failures(cpu_image["image"], "--target", "cuda12.6-sm90", "--matrix", matrix, "--contents-only")
    expected = {
        "python-version": "the target has 3.11",
        "torch-version": "the target has 2.7.1",
        "torch-build": "built for the CPU only, and the target needs CUDA 12.6",
        "torchvision": "the target has 0.22.1",
        "llama-version": "the target has 0.3.36",
        **dict.fromkeys(["torch-code", "llama-backend"], "is built for the CPU only"),
        "no-cpu-fallback": "fell back to the CPU",
    }
    assert_causes(failed, expected)


def test_an_image_that_lacks_a_library_and_is_no_toolbox(podman, derive, matrix_file, cleanup):
    """Under a target's own tag, it is held to all that gpubox's builds are."""
    stack = f"broken{uuid.uuid4().hex[:6]}"
    image = derive(
        f"RUN rm {SITE}/llama_cpp/lib/libggml-base.so /usr/bin/rsync /etc/profile.d/gpubox.sh /usr/local/bin/python"
        " /etc/pip.conf",
        'ENTRYPOINT ["/bin/sh"]',
        f"LABEL io.gpubox.target={stack}",
    )
    podman.cli("tag", image, f"localhost/gpubox:{stack}")
    cleanup.callback(podman.cli, "untag", image, f"localhost/gpubox:{stack}")
    matrix = matrix_file(f"version: 1\nstacks: {{{stack}: {{from: cpu}}}}")
    [report] = podman.gpubox_json("verify", "--target", stack, "--matrix", matrix, "--contents-only", expect=1)
    expected = {
        "libraries": "needs libggml-base.so",
        **dict.fromkeys(["llama-version", "import-torch-first", "import-llama-first"], "libggml-base.so"),
        "package-files": "libggml-base.so",
        "toolbx-contract": "entrypoint",
        "distrobox-contract": "rsync",
        "own-python": "in a login shell",
        "pip": "would replace torch, torchvision",
    }
    assert_causes(details(report, "failed"), expected)


def test_an_image_that_cannot_start(failures, derive):
    assert_causes(failures(derive("RUN rm /usr/bin/sleep"), "--contents-only"), {"start": "sleep"})


@pytest.fixture
def shuffled_labels(tmp_path):
    """Readable by its owner alone, under a name that means something to a shell and to --volume."""
    need("a copy of CIFAR-10 in GPUBOX_CIFAR10", works=bool(os.environ.get("GPUBOX_CIFAR10")))
    data = cifar.read(Path(os.environ["GPUBOX_CIFAR10"]))
    folder = tmp_path / "it's: $HOME, 100%"
    folder.mkdir(0o700)
    labels = {"data_batch_1": np.random.default_rng(0).permutation(data.train.labels), "test_batch": data.test.labels}
    for (name, column), images in zip(labels.items(), (data.train, data.test), strict=True):
        records = np.column_stack([column, np.reshape(images.pixels, (len(column), -1))])
        (folder / f"{name}.bin").write_bytes(records[:5000].tobytes())
    return folder


def test_shuffled_labels_a_truncated_model_and_wrong_arithmetic(failures, derive, shuffled_labels, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(model().read_bytes()[:50_000_000])
    drift = "_f = Tensor.__matmul__; Tensor.__matmul__ = lambda a, b: _f(a, b) * (1.02 if a.dtype == half else 1)"
    image = derive(f"RUN echo '{drift}' >> {SITE}/torch/__init__.py && rm /usr/bin/g++")
    failed = failures(image, "--cifar10", shuffled_labels, "--model", tmp_path / "cut.gguf")
    expected = {
        "debug-pytorch": "matmul in fp16 on cpu: error 2.0e-02",
        "debug-llama": "truncated",
        "chat-gguf": "truncated",
        "compiler": "there is no C and C++ compiler",
        "train-cifar10": "labels may not match",
    }
    assert_causes(failed, expected)
    assert "compile in fp32" in failed["debug-pytorch"]


@pytest.mark.long
def test_a_model_that_talks_nonsense_and_no_way_to_cifar10(podman, derive, tmp_path):
    scrambled = tmp_path / "scrambled.gguf"
    scrambled.write_bytes(model().read_bytes())
    for tensor in gguf.GGUFReader(scrambled, "r+").tensors:
        if "ffn_down" in tensor.name:
            tensor.data[:] = tensor.data[random.Random(0).sample(range(len(tensor.data)), len(tensor.data))]
    # An empty cache, and a proxy on loopback that is not there. Without g++, debug-pytorch ends sooner.
    env = {"GPUBOX_CIFAR10": "", "XDG_CACHE_HOME": str(tmp_path), "https_proxy": "http://127.0.0.1:9", "no_proxy": ""}
    image = derive("RUN rm /usr/bin/g++")
    [report] = podman.gpubox_json("verify", "--image", image, "--model", scrambled, env=env, expect=1)
    assert_causes(
        details(report, "failed"),
        {"chat-gguf": "a wrong answer", "debug-pytorch": "compile in fp32", "compiler": "no C"},
    )
    assert "cannot be downloaded" in details(report, "skipped")["train-cifar10"]
    assert "not CIFAR-10" in details(report, "passed")["train-generated"]


def test_an_image_that_is_not_there_is_not_pulled(podman):
    assert "does not pull" in podman.gpubox("verify", "--image", "localhost/gpubox-test:none", expect=3).stderr
