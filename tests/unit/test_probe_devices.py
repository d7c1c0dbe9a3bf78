"""What debug-pytorch leaves out on each card. torch is a stand-in, with the names of torch.cuda's device properties."""

import runpy
import sys
from types import SimpleNamespace

import pytest

import probelib
from probelib import command
from support import ROOT


@pytest.fixture
def on_card(monkeypatch, tmp_path):
    """The probe's functions and its device, in one of gpubox's images."""

    def load(arch):
        card = SimpleNamespace(name="a card", total_memory=2**34, major=0, minor=0, gcnArchName=arch)
        cuda = SimpleNamespace(is_available=lambda: True, device_count=lambda: 1, get_device_properties=lambda _: card)
        torch = SimpleNamespace(version=SimpleNamespace(hip="6.4"), backends=SimpleNamespace(), cuda=cuda)
        monkeypatch.setitem(sys.modules, "torch", torch)
        monkeypatch.setattr(sys, "path", [*sys.path])
        monkeypatch.setattr(command, "TARGET_FILE", tmp_path / "target.json")
        command.TARGET_FILE.write_text("{}")
        from probelib import torch_devices

        return runpy.run_path(str(ROOT / "bin/debug-pytorch")), torch_devices.gpus()[0]

    yield load
    del sys.modules["probelib.torch_devices"], probelib.torch_devices


@pytest.mark.parametrize("arch", ["gfx906:sramecc+:xnack-", "gfx1010", "gfx1030", "gfx1032"])
def test_torch_compile_is_skipped_where_amd_does_not_support_triton(on_card, arch):
    probe, device = on_card(arch)
    result = probe["check"](probe["fused"], device, "fp32")
    assert (result["status"], result["detail"]) == ("skipped", "Triton does not support this GPU")


@pytest.mark.parametrize("arch", ["gfx908:sramecc+:xnack-", "gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_it_is_required_on_the_others(on_card, arch):
    probe, device = on_card(arch)
    assert probe["why_not_compile"](device) is None


def test_another_image_may_lack_triton(on_card, monkeypatch):
    probe, device = on_card("gfx1100")
    command.TARGET_FILE.unlink()
    monkeypatch.setitem(sys.modules, "triton", None)
    assert probe["why_not_compile"](device) == "this torch is older than torch.compile"
    sys.modules["torch"].compile = object()
    assert probe["why_not_compile"](device) == "torch.compile needs Triton, which is not installed"
