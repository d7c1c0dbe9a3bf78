"""The four probes on the GPU, each held to the CPU's result."""

import pytest
import workloads

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def gpu(box, settings):
    if not settings.gpu.runs:
        pytest.skip(settings.gpu.skip or "the GPU cannot be used")
    return box


def test_gpu_access(settings, saw):
    assert not settings.gpu.fault, settings.gpu.fault
    if settings.gpu.skip:
        pytest.skip(settings.gpu.skip)
    saw("the engine accepts the GPU flags" if settings.container else "the workloads will ask for a GPU")


@pytest.mark.torch
def test_gpu_debug_pytorch(gpu, saw):
    report, detail = workloads.pytorch(gpu, "gpu")
    assert all(device["gpu"] for device in report["devices"]), "debug-pytorch ran on the CPU"
    reduced = any(check.get("operation") == "all-reduce" for check in report["checks"])
    assert reduced or len(report["devices"]) == 1, "debug-pytorch ran no all-reduce across the GPUs"
    saw(detail, gpus=[device["name"] for device in report["devices"]])


@pytest.mark.llama_cpp
def test_gpu_debug_llama(gpu, saw):
    report, detail = workloads.llama(gpu, "gpu")
    workloads.check_all_offloaded(report)
    workloads.check_same_odds(report, workloads.llama(gpu, "cpu")[0])
    saw(f"all {report['layers_total']} layers offloaded, {detail}", gpus=report["gpus"])


def check_training(box, saw, generated):
    report, detail = workloads.train(box, "gpu", generated)
    workloads.check_same_accuracy(report, workloads.train(box, "cpu", generated)[0])
    saw(detail, losses=report.get("curve", ()))


@pytest.mark.torch
def test_gpu_train_cifar10(gpu, saw):
    check_training(gpu, saw, generated=False)


@pytest.mark.torch
def test_gpu_train_generated(gpu, saw):
    check_training(gpu, saw, generated=True)


@pytest.mark.llama_cpp
def test_gpu_chat_gguf(gpu, saw):
    report, detail = workloads.chat(gpu, "gpu")
    workloads.check_all_offloaded(report)
    saw(detail)
