"""The four probes on the CPU."""

import pytest
import workloads

pytestmark = pytest.mark.cpu


def test_debug_pytorch(box, saw):
    saw(workloads.pytorch(box, "cpu")[1])


def test_debug_llama(box, saw):
    saw(workloads.llama(box, "cpu")[1])


def test_train_cifar10(box, saw):
    saw(workloads.train(box, "cpu", generated=False)[1])


def test_train_generated(box, saw):
    saw(workloads.train(box, "cpu", generated=True)[1])


def test_chat_gguf(box, saw):
    saw(workloads.chat(box, "cpu")[1])
