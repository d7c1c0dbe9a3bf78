"""The line that `run --dry` prints. It needs no engine."""

import os
import shlex

import pytest

from support import gpubox

NO_PROGRAMS = {"PATH": "/nonexistent", "GPUBOX_ENGINE": ""}


def line(*flags, env=None, **options):
    return shlex.split(gpubox("run", "--dry", *flags, env=NO_PROGRAMS | (env or {}), **options).stdout)


def values(words, flag):
    return [words[at + 1] for at, word in enumerate(words) if word == flag]


def test_an_alias_gets_its_devices_and_override(without_card):
    without_card("rocm", "gfx1030")
    words = line("--target", "rocm6.2-gfx1032", "--engine", "docker")
    assert (words[:2], values(words, "--device")) == (["docker", "run"], ["/dev/kfd", "/dev/dri"])
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in values(words, "--env")
    assert values(words, "--user") == [f"{os.getuid()}:{os.getgid()}"]
    assert "--device" not in line("--target", "rocm6.2-gfx1032", "--device", "cpu")


def test_text_stays_text_and_no_token_is_printed(tmp_path):
    (folder := tmp_path / "it's $(here)").mkdir()
    command = "echo '$HOME'; exit 3"
    env = {"HF_TOKEN": "s3cret", "HF_HOME": str(tmp_path / "a:b"), "CUDA_VISIBLE_DEVICES": "2"}
    words = line("--target", "cuda12.6-sm86", "--command", command, cwd=folder, env=env)
    assert (words[-1], values(words, "--volume")[0]) == (command, f"{folder}:/workspace")
    assert values(words, "--mount") == [f"type=bind,source={tmp_path}/a:b,target=/cache/huggingface"]
    assert {"HF_TOKEN", "CUDA_VISIBLE_DEVICES=2"} <= set(values(words, "--env"))
    assert "s3cret" not in "".join(words)
    assert not (tmp_path / "a:b").exists()


def test_a_port_is_on_loopback_unless_it_names_an_address():
    words = line("--target", "cpu", "--port", "8000", "--port", "9000:80", "--port", "0.0.0.0:81:81")
    assert values(words, "--publish") == ["127.0.0.1:8000:8000", "127.0.0.1:9000:80", "0.0.0.0:81:81"]


@pytest.mark.parametrize("flags", [["--port", "70000"], ["--port", "80 --privileged"], ["--target", "release"]])
def test_bad_input_is_exit_2(flags):
    gpubox("run", "--dry", *flags, env=NO_PROGRAMS, expect=2)
