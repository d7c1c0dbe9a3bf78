"""How the GPU checks judge. No GPU takes part: the probes are stand-ins, and nothing is stored."""

from pathlib import Path

import pytest

from gpubox import engines
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.verify.gpu import GpuPlan
from gpubox.verify.report import level_of
from gpubox.verify.suites import Container, Settings, run_suites, save_contents
from gpubox.verify.verifier import ISOLATION
from support import ROOT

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
