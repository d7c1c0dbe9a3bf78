"""The commands that need no engine."""

import sys
from pathlib import Path

import pytest

from gpubox.util import files
from support import gpubox, gpubox_json, run

NO_PROGRAMS = {"PATH": "/nonexistent", "GPUBOX_ENGINE": ""}


def test_targets_as_json():
    cpu, cuda = gpubox_json("targets", "--target", "cpu", "--target", "cuda12.6-sm_90")
    assert (cpu["name"], cpu["backend"], cpu["archs"], cpu["python"]) == ("cpu", "cpu", [], "3.12")
    expected = {"name": "cuda12.6-sm90", "backend": "cuda", "archs": ["sm90"], "torch": "2.7.1", "llama_cpp": "0.3.38"}
    assert expected.items() <= cuda.items()


def test_invoke_has_the_same_tasks():
    invoke = Path(sys.executable).with_name("invoke")
    assert run(invoke, "targets", "--json").stdout == gpubox("targets", "--json").stdout


def test_the_matrix_in_the_current_folder_wins(matrix_file, tmp_path):
    assert len(gpubox_json("targets", cwd=tmp_path)) > 100
    matrix_file("version: 1\nstacks: {cpu: }")
    assert [target["name"] for target in gpubox_json("targets", cwd=tmp_path)] == ["cpu"]


def test_one_impossible_target_stops_a_render_before_anything_is_written(tmp_path):
    done = gpubox("render", "--target", "cpu", "--target", "cuda12.4-sm120", "--out", tmp_path / "out", expect=2)
    assert "cuda12.8-sm120" in done.stderr
    assert not (tmp_path / "out").exists()


def test_render_is_the_same_whatever_the_hosts_settings(tmp_path):
    company = {"HTTPS_PROXY": "http://127.0.0.1:9", "PIP_INDEX_URL": "http://127.0.0.1:9", "LC_ALL": "C"}
    gpubox("render", "--target", "cpu", "--out", tmp_path / "a")
    gpubox("render", "--target", "cpu", "--out", tmp_path / "b", env=company, umask=0o077)
    assert files.read_tree(tmp_path / "a") == files.read_tree(tmp_path / "b")
    assert (tmp_path / "b/cpu/bin/chat-gguf").stat().st_mode & 0o777 == 0o755


def test_render_replaces_only_its_own_folders(tmp_path):
    (tmp_path / "cpu").mkdir()
    (tmp_path / "cpu" / "thesis.tex").touch()
    gpubox("render", "--target", "cpu", "--out", tmp_path, expect=2)
    assert (tmp_path / "cpu" / "thesis.tex").exists()


def test_dry_changes_nothing(tmp_path):
    assert "Would write" in gpubox("render", "--out", tmp_path / "out", "--dry").stdout
    assert not (tmp_path / "out").exists()
    done = gpubox("build", "--target", "cpu", "--dry", env=NO_PROGRAMS)
    assert "Would build localhost/gpubox:cpu" in done.stdout


@pytest.mark.parametrize("command", [["build"], ["verify"], ["push", "--registry", "localhost:5000"], ["toolbox"]])
def test_no_engine_is_exit_3(command):
    assert "Install Podman" in gpubox(*command, env=NO_PROGRAMS, expect=3).stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["build", "--target"], "needs a value"),
        (["build", "--engine", "lxc"], "not an engine"),
        (["verify", "--require", "tpu"], "inspected, cpu, gpu"),
        (["verify", "--local", "--image", "x"], "--local goes with"),
        (["push"], "no registry"),
        (["push", "--registry", "ghcr.io/Team"], "lower-case"),
        (["targets", "--matrix", "nowhere.yaml"], "Cannot read nowhere.yaml"),
    ],
)
def test_bad_input_is_exit_2(command, cause):
    assert cause in gpubox(*command, env=NO_PROGRAMS, expect=2).stderr


def test_an_error_is_one_json_document_too():
    assert gpubox_json("build", "--target", "nothing", expect=2)["exit_code"] == 2


def test_local_says_what_this_python_lacks():
    assert "has no torch" in gpubox("verify", "--local", expect=3).stderr
