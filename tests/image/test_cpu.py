"""The four probes on the CPU, and llama.cpp's GPU code on a software device."""

import pytest
import workloads

pytestmark = pytest.mark.cpu
software = pytest.mark.gpu_image(where=lambda _, backend: backend.has_software_device)


@pytest.mark.torch
def test_debug_pytorch(box, saw):
    saw(workloads.pytorch(box, "cpu")[1])


@pytest.mark.llama_cpp
def test_debug_llama(box, saw):
    saw(workloads.llama(box, "cpu")[1])


@pytest.mark.torch
def test_train_cifar10(box, saw):
    report, detail = workloads.train(box, "cpu", generated=False)
    saw(detail, losses=report.get("curve", ()))


@pytest.mark.torch
def test_train_generated(box, saw):
    report, detail = workloads.train(box, "cpu", generated=True)
    saw(detail, losses=report.get("curve", ()))


@pytest.mark.llama_cpp
def test_chat_gguf(box, saw):
    saw(workloads.chat(box, "cpu")[1])


def offloaded(report):
    workloads.check_all_offloaded(report, "software_devices")
    return f"all {report['layers_total']} layers on {', '.join(report['software_devices'])}, a software device"


@software
def test_software_debug_llama(box, saw):
    report, detail = workloads.llama(box, "software")
    workloads.check_same_odds(report, workloads.llama(box, "cpu")[0])
    saw(f"{offloaded(report)}; {detail}")


@software
def test_software_chat_gguf(box, saw):
    report, detail = workloads.chat(box, "software")
    saw(f"{offloaded(report)}; {detail}")
