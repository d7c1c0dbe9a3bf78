"""check-gpus and the all-reduce, with the real torch and llama.cpp of the cpu image. No GPU takes part."""

import json

import pytest

from gpubox.model.target import DEFAULT_PYTHON, site_packages
from gpubox.verify.verifier import ISOLATION
from support import ROOT

# Python imports it at every start. It spoils what FAULT names.
SITECUSTOMIZE = """
import os

fault = os.environ["FAULT"]
if fault == "product":
    import torch

    torch.Tensor.__matmul__ = lambda a, b: torch.mm(a, b).index_fill(0, torch.tensor([3]), 1e4)
elif os.environ.get("RANK") == "1" and fault == "death":
    os.write(2, b"a stand-in for a lost GPU")
    os._exit(9)
elif os.environ.get("RANK") == "1" and fault == "sum":
    import torch.distributed

    def all_reduce(values, real=torch.distributed.all_reduce):
        real(values)
        values[12345] += 1

    torch.distributed.all_reduce = all_reduce
"""


@pytest.fixture
def probe(podman, cpu_image, tmp_path):
    (tmp_path / "hook.py").write_text(SITECUSTOMIZE)
    (tmp_path / "hook.py").chmod(0o644)
    hook = f"--volume={tmp_path}/hook.py:{site_packages(DEFAULT_PYTHON)}/sitecustomize.py:ro"

    def run_it(*command, fault=""):
        # torch.compile has its own test, and would take most of the time.
        flags = [*ISOLATION, hook, f"--env=FAULT={fault}", "--env=TORCHDYNAMO_DISABLE=1"]
        done = podman.cli("run", "--rm", *flags, cpu_image["image"], *command, "--json", check=False)
        report = json.loads(done.stdout)
        assert done.returncode == (not report["ok"])
        return report

    return run_it


def test_an_all_reduce_over_gloo(probe):
    report = probe("debug-pytorch", "--all-reduce=2")
    assert report["ok"]
    assert report["checks"][0]["detail"] == "the exact sum in each of 2 processes, over gloo"


def test_one_wrong_value_in_one_process_fails_it(probe):
    error = probe("debug-pytorch", "--all-reduce=2", fault="sum")["error"]
    assert error == "all-reduce in fp32 on cpu: process 1 on cpu has 1 of 1048576 sums wrong"


@pytest.mark.long
def test_a_process_that_dies_is_named_and_not_waited_for(probe):
    error = probe("debug-pytorch", "--all-reduce=2", fault="death")["error"]
    assert "process 1 on cpu ended with code 9: a stand-in for a lost GPU" in error


@pytest.mark.parametrize("library", [[], ["--llama"]])
def test_check_gpus_multiplies_and_counts(probe, library):
    report = probe("check-gpus", "--device=cpu", "--expect=2", *library)
    assert [device["status"] for device in report["devices"]] == ["passed"]
    assert report["error"].startswith("only 1 of 2 devices are in sight")


def test_check_gpus_fails_on_a_wrong_product_and_takes_no_cpu_for_a_gpu(probe):
    assert "128 of 16384 values are wrong" in probe("check-gpus", fault="product")["error"]
    assert "finds no GPU" in probe("check-gpus", "--expect=1", "--llama")["error"]


@pytest.fixture
def elsewhere(podman, cpu_image):
    """A probe as it runs in someone else's image, which has torch and neither numpy, torchvision nor a compiler."""

    def run_it(name, *arguments, folder="/probes/bin"):
        site = site_packages(DEFAULT_PYTHON)
        script = f'rm -r {site}/numpy* {site}/torchvision*; rm /usr/bin/g++; exec python -B {folder}/"$@" --json'
        flags = ["--rm", "--network=none", "--security-opt=label=disable", f"--volume={ROOT}/bin:/probes/bin:ro"]
        done = podman.cli("run", *flags, cpu_image["image"], "sh", "-ec", script, "sh", name, *arguments, check=False)
        return json.loads(done.stdout)

    return run_it


def test_only_gpuboxs_own_images_must_have_torchvision_and_a_compiler(elsewhere):
    report = elsewhere("debug-pytorch")
    assert (report["ok"], report["torchvision"]) == (True, None)
    others = [(check["status"], check["detail"]) for check in report["checks"] if check["status"] != "passed"]
    assert others == [("skipped", "torch.compile needs a C++ compiler (g++), which is not installed")]
    assert "No module named 'torchvision'" in elsewhere("debug-pytorch", folder="/opt/gpubox/bin")["error"]


@pytest.mark.long
@pytest.mark.parametrize("command", ["train-cifar10 --generated", "check-gpus", "bench-matmul"])
def test_the_other_probes_need_torch_alone(elsewhere, command):
    assert elsewhere(*command.split())["error"] is None
