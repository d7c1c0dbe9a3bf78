"""Which runs need a GPU, what level they earn, and which report is kept. All cards here are made up."""

from xml.etree import ElementTree

import pytest

from gpubox.backends import GPU_BACKENDS
from gpubox.cli.printing import reports
from gpubox.host import Card, pci
from gpubox.host.machine import Machine
from gpubox.util.errors import InputError
from gpubox.verify import gpu, report
from support import made_up_report

CUDA = GPU_BACKENDS["cuda"]
CONTENTS, ON_CPU, ON_GPU = ("inspected", "passed"), ("cpu", "passed"), ("gpu", "passed")


def plan(built_for, *archs, on_bus=("0000:01:00.0",), error=None):
    cards = [Card(id=f"GPU-{n}", name=f"card {n}", arch=arch) for n, arch in enumerate(archs)]
    return gpu.plan(CUDA, [built_for], gpu.Seen(on_bus=on_bus, cards=cards, driver_error=error))


@pytest.mark.parametrize(
    ("built_for", "card", "runs"),
    [
        ("sm86", "sm86", True),
        ("sm86", "sm89", True),
        ("sm86", "sm80", False),
        ("sm89", "sm90", False),
        ("sm120", "sm120", True),
        ("sm120", "sm121", False),
    ],
)
def test_a_card_that_the_image_serves_must_be_used(built_for, card, runs):
    assert plan(built_for, card).runs == runs
    assert not plan(built_for, card).fault


def test_other_cards_are_masked():
    assert plan("sm86", "sm61", "sm86").only == ("GPU-1",)


def test_a_card_that_cannot_be_identified_is_a_fault_and_no_card_is_a_skip():
    assert "nvidia-smi is not installed" in plan("sm86", error="nvidia-smi is not installed").fault
    assert "architecture of card 0" in plan("sm86", None).fault
    assert "no NVIDIA card" in plan("sm86", on_bus=(), error="nvidia-smi is not installed").skip
    assert plan("sm86", "sm86", on_bus=()).runs


def test_only_the_vendors_display_devices_count(tmp_path):
    for slot, (vendor, kind) in enumerate([("0x10de", "0x030200"), ("0x10de", "0x040300"), ("0x8086", "0x030000")]):
        (device := tmp_path / pci.PCI_DEVICES / f"0000:0{slot}:00.0").mkdir(parents=True)
        (device / "vendor").write_text(vendor + "\n")
        (device / "class").write_text(kind + "\n")
    assert pci.addresses(Machine(tmp_path), CUDA.pci_vendors) == ["0000:00:00.0"]


@pytest.mark.parametrize(
    ("script", "archs", "error"),
    [
        (
            "echo 'GPU-a, NVIDIA L4, 8.9'; echo 'GPU-b, RTX 5090, 12.0'; echo 'GPU-c, X, [N/A]'",
            ["sm89", "sm120", None],
            None,
        ),
        ("echo 'No devices were found'; exit 6", [], "nvidia-smi says: No devices were found"),
    ],
)
def test_reading_nvidia_smi(tmp_path, monkeypatch, script, archs, error):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    seen = gpu.look(CUDA)
    assert ([card.arch for card in seen.cards], seen.driver_error) == (archs, error)


@pytest.mark.parametrize(
    ("checks", "level"),
    [
        ([], "none"),
        ([("cpu", "skipped")], "none"),
        ([CONTENTS], "inspected"),
        ([CONTENTS, ("cpu", "skipped")], "inspected"),
        ([CONTENTS, ON_CPU, ("gpu", "skipped")], "cpu"),
        ([CONTENTS, ON_CPU, ON_GPU], "gpu"),
        ([CONTENTS, ON_CPU, ON_GPU, ("gpu", "failed")], "none"),
    ],
)
def test_levels(checks, level):
    assert made_up_report(*checks).level == level


def test_no_gpu_level_without_a_named_card():
    checks = made_up_report(ON_CPU, ON_GPU).checks
    checks[1].gpus = []
    assert report.level_of(checks) == "cpu"


def test_a_run_without_a_gpu_does_not_erase_a_gpu_report_and_a_failure_on_one_does():
    report.store(made_up_report(ON_CPU, ON_GPU))
    report.store(made_up_report(ON_CPU))
    report.store(made_up_report(("cpu", "failed")))
    assert report.stored("cpu", "sha256:abc").level == "gpu"
    report.store(made_up_report(ON_CPU, ("gpu", "failed")))
    assert report.stored("cpu", "sha256:abc").level == "none"


def test_a_report_is_bound_to_its_image_target_and_suites():
    report.store(made_up_report(ON_CPU))
    assert report.stored("cpu", "sha256:abc")
    assert not report.stored("cpu", "sha256:abd")
    assert not report.stored("cuda12.6-sm90", "sha256:abc")
    report.store(made_up_report(ON_CPU, suites="older"))
    assert not report.stored("cpu", "sha256:abc")


def test_a_damaged_report_is_named():
    path = report.store(made_up_report(ON_CPU))
    path.write_text("{")
    with pytest.raises(InputError, match=path.name):
        report.stored("cpu", "sha256:abc")


def test_junit_shows_a_level_that_is_too_low_as_a_failure(tmp_path):
    result = made_up_report(ON_CPU, ("gpu", "skipped"))
    result.checks[0].detail = "<b>\x1b[0m & more"
    reports.write_junit([result], "gpu", tmp_path / "junit.xml")
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("3", "1", "1")
    assert suite.find("testcase/system-out").text == "<b>[0m & more"
    assert "there is no card" in suite.find("testcase/failure").get("message")
