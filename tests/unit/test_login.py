"""What a GPU image does at a login. The hosts are folders of invented values."""

import os
import subprocess
from functools import cache

import pytest

from gpubox.doctor.choice import environment
from gpubox.host.machine import Machine
from gpubox.host.read import read_host
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from hosts import Amd, Nvidia, write_host
from support import ROOT

MATRIX = load(ROOT / "matrix.yaml")
OVERRIDE, MASK = "HSA_OVERRIDE_GFX_VERSION", "ROCR_VISIBLE_DEVICES"
LIBCUDA = {"etc/ld.so.cache": "\0libcuda.so.1\0"}


@cache
def context(target):
    return render(select(MATRIX, [target])[0], MATRIX.locks).files


@pytest.fixture
def login(tmp_path):
    """The GPU's variables afterwards, and all that was printed."""

    def log_in(target, *gpus, env=None, interactive=True, **host):
        root, script = write_host(tmp_path / "host", gpus, **host), tmp_path / "find-gpu"
        script.write_bytes(context(target)["config/find-gpu"])
        profile = context(target)["config/profile.sh"].decode().replace("/opt/gpubox/find-gpu", f"sh {script} {root}")
        shell = ["bash", "--norc", *(["-i"] if interactive else []), "-c", f"{profile}\nenv >{tmp_path}/env"]
        done = subprocess.run(
            shell, env={"PATH": os.defpath, **(env or {})}, capture_output=True, text=True, start_new_session=True
        )
        variables = dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())
        said = [line for line in (done.stdout + done.stderr).splitlines() if not line.startswith("bash: ")]
        return {name: value for name, value in variables.items() if name.startswith(("HSA", "ROCR", "HIP"))}, said

    return log_in


@pytest.mark.parametrize(
    ("target", "archs", "expected"),
    [
        ("rocm6.4-gfx1030", ["gfx1030"], {}),
        ("rocm6.4-gfx1030", ["gfx1032"], {OVERRIDE: "10.3.0"}),
        ("rocm6.4-gfx1030", ["gfx1035", "gfx1032", "gfx1031"], {OVERRIDE: "10.3.0", MASK: "1,2"}),
        ("rocm6.4-gfx1030", ["gfx1032", "gfx1030"], {MASK: "1"}),
        ("rocm6.4-gfx1100", [*["gfx90a"] * 10, "gfx1100", "gfx1036"], {MASK: "10"}),
        ("hip5.7-gfx900", ["gfx90c"], {OVERRIDE: "9.0.0", "HSA_ENABLE_SDMA": "0"}),
    ],
)
def test_it_sets_what_doctor_would_and_says_nothing(login, tmp_path, target, archs, expected):
    assert login(target, *map(Amd, archs)) == (expected, [])
    assert environment(read_host(Machine(tmp_path / "host")), select(MATRIX, [target])[0]) == expected


def test_the_users_own_variables_stay(login):
    own = {OVERRIDE: "10.3.1", "HIP_VISIBLE_DEVICES": "1"}
    assert login("rocm6.4-gfx1030", Amd("gfx1100"), Amd("gfx1032"), env=own) == (own, [])


def test_the_override_is_for_the_card_that_the_users_mask_leaves(login):
    variables, _ = login("rocm6.4-gfx1030", Amd("gfx1030"), Amd("gfx1032"), env={MASK: "1"})
    assert variables == {MASK: "1", OVERRIDE: "10.3.0"}


@pytest.mark.parametrize(
    ("target", "host", "words"),
    [
        ("rocm6.4-gfx1100", {}, "there is no /dev/kfd"),
        ("rocm6.4-gfx1100", {"wsl": True}, "WSL2"),
        ("rocm6.4-gfx1100", {"gpus": [Amd("gfx1103")]}, "is for gfx1100, and the host has gfx1103."),
        ("rocm6.4-gfx1100", {"gpus": [Amd("gfx1100")], "files": {"dev/dri/renderD128": None}}, "no /dev/dri/renderD"),
        ("rocm6.4-gfx1100", {"gpus": [Amd("gfx1100")], "env": {OVERRIDE: ""}}, "not three numbers"),
        ("rocm6.4-gfx1100", {"gpus": [Amd("gfx1100")], "env": {MASK: ""}}, "hides every GPU"),
        ("cuda12.6-sm86", {}, "there is no /dev/nvidiactl"),
        ("cuda12.6-sm86", {"gpus": [Nvidia()]}, "libcuda is not in the container"),
        ("cuda12.6-sm86", {"gpus": [Nvidia()], "files": {"dev/nvidia-uvm": None}}, "nvidia_uvm"),
        ("vulkan", {}, "there is no /dev/dri/renderD"),
    ],
)
def test_one_line_says_what_is_wrong_in_an_interactive_shell_alone(login, target, host, words):
    host = dict(host)
    gpus = host.pop("gpus", ())
    [line] = login(target, *gpus, **host)[1]
    assert words in line
    assert login(target, *gpus, interactive=False, **host)[1] == []


@pytest.mark.parametrize("target", ["cuda12.6-sm86", "vulkan"])
def test_a_working_nvidia_card_gets_no_line(login, target):
    assert login(target, Nvidia(), files=LIBCUDA) == ({}, [])


def test_apptainers_libcuda_counts(login):
    assert not login("cuda12.6-sm86", Nvidia(), files={".singularity.d/libs/libcuda.so.1": ""})[1]
