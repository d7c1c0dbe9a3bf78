"""How the GPU checks judge. No GPU takes part: the probes and nvidia-smi are stand-ins, and nothing is stored."""

import os
from pathlib import Path

import pytest

from gpubox import engines
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.verify.gpu import GpuPlan
from gpubox.verify.report import level_of
from gpubox.verify.suites import Container, Settings, run_suites, save_contents
from gpubox.verify.verifier import ISOLATION
from support import ROOT, details

STAND_IN = {"probe": Path(__file__).with_name("stand_in_probe.py")}
USE_STAND_IN = ["COPY probe /probe", "RUN for name in /opt/gpubox/bin/*-*; do cp /probe $name; done"]


@pytest.fixture
def judge(derive, tmp_path):
    def run_on(*flags):
        name = derive(*USE_STAND_IN, files=STAND_IN)
        flags = [*ISOLATION, *flags, f"--volume={ROOT}/tests/image/scripts:/scripts:ro"]
        with engines.connect("podman") as available:
            engine, image = available.find(name, "")
            with engine.container(image, flags, 600) as container:
                settings = Settings(
                    container=Container(
                        engine="podman",
                        name=container,
                        labels=image.labels,
                        entrypoint=[],
                        contents=save_contents(engine, image, tmp_path),
                    ),
                    target=select(load(), ["cpu"])[0],
                    gpu=GpuPlan(),
                    workloads=True,
                    scripts="/scripts",
                    model="unused",
                    cifar10="unused",
                    why_no_cifar10=None,
                )
                return run_suites(settings, tmp_path)

    return run_on


def test_results_that_agree_reach_level_gpu(judge):
    assert level_of(judge()) == "gpu"


def test_each_disagreement_fails(judge):
    failed = {check.id: check.detail for check in judge("--env=FAULTY_GPU=1") if check.status == "failed"}
    assert failed == {
        "gpu-debug-pytorch": "debug-pytorch ran on the CPU",
        "gpu-debug-llama": "the GPU and the CPU disagree on the next token: 42% of the probability moves",
        "gpu-train-cifar10": "accuracy is 30.0% on the GPU and 50.0% on the CPU",
        "gpu-chat-gguf": "only 30 of 31 layers are on the GPU",
    }


@pytest.mark.long
def test_several_gpus_need_an_all_reduce(judge):
    failed = {check.id: check.detail for check in judge("--env=TWO_GPUS=1") if check.status == "failed"}
    assert failed == {"gpu-debug-pytorch": "debug-pytorch ran no all-reduce across the GPUs"}


def test_a_card_that_the_engine_cannot_pass_in_is_a_failure(podman, derive, tmp_path):
    if list(Path("/dev").glob("nvidia[0-9]*")):
        pytest.skip("this host has a real NVIDIA card")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU-0, a stand-in, 9.0'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    arguments = ["--image", derive(*USE_STAND_IN, files=STAND_IN), "--target", "cuda12.6-sm90", "--cifar10", tmp_path]
    [report] = podman.gpubox_json("verify", *arguments, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, expect=1)
    assert "nvidia.com/gpu=all" in details(report, "failed")["gpu-access"]
    assert "gpu-chat-gguf" in details(report, "skipped")
