"""`run`, `verify --via`, and what a login does, with real engines and tools. No GPU takes part."""

import json
import os
import signal
from pathlib import Path

import pytest
import requests

from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from gpubox.util import files
from hosts import Amd, write_host
from services import free_port, wait_until
from support import details

RUN = ["run", "--target", "cpu", "--command"]


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    return tmp_path / "hub"


def test_run_has_the_folder_the_caches_the_input_and_the_exit_code(podman, cpu_image, tmp_path, hub):
    (folder := tmp_path / "a:b c").mkdir()
    command = 'cat >copy; touch "$HF_HOME/seen"; df --output=size -h /dev/shm; id -u; exit 7'
    done = podman.gpubox(*RUN, command, cwd=folder, input="typed", expect=7)
    assert done.stdout.split() == ["Size", "8.0G", str(os.getuid())]
    assert ((folder / "copy").read_text(), (hub / "seen").exists()) == ("typed", True)


def test_run_publishes_a_port_and_leaves_nothing_when_it_is_stopped(podman, cpu_image):
    before, port = podman.containers(), free_port()
    process = podman.start_gpubox(*RUN, "python -m http.server 8000", "--port", f"{port}:8000")

    def serves():
        assert process.poll() is None, process.stdout.read()
        try:
            with requests.Session() as session:
                session.trust_env = False
                return "# gpubox" in session.get(f"http://127.0.0.1:{port}/README.md", timeout=2).text
        except requests.RequestException:
            return False

    try:
        wait_until(serves, 60)
    finally:
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert (process.returncode, podman.containers()) == (130, before)


def test_pythonpath_brings_the_users_code_and_not_another_torch(podman, cpu_image, tmp_path):
    files.write_tree(tmp_path / "work", {"host/torch/__init__.py": b"", "host/extra.py": b"", "own/jinja2.py": b""})
    code = "from importlib.util import find_spec as f; print(*(f(n).origin for n in ('torch', 'extra', 'jinja2')))"
    found = podman.gpubox(*RUN, f'PYTHONPATH=host:own python -c "{code}"', cwd=tmp_path / "work").stdout.split()
    assert [path.split("/")[1:3] for path in found] == [["opt", "gpubox"], ["workspace", "host"], ["workspace", "own"]]


@pytest.mark.long
def test_a_fault_that_shows_only_in_a_box_fails_there(podman, derive, toolbox_env):
    """Without torch it is quick. test_other_setups.py has the runs that pass, as a user and with distrobox too."""
    in_box = "[ ! -d /run/host/etc ] || export PYTHONNOUSERSITE="
    image = derive(
        f"RUN echo '{in_box}' > /etc/profile.d/z.sh && rm -r /opt/gpubox/env/lib/python3.12/site-packages/torch"
    )
    before = podman.containers()
    flags = ["--image", image, "--via", "toolbox", "--contents-only"]
    [report] = podman.gpubox_json("verify", *flags, env=toolbox_env, expect=1)
    assert "~/.local would shadow" in details(report, "failed")["own-python"]
    assert {"in-box", "llama-version", "toolbx-contract", "pip"} <= details(report, "passed").keys()
    assert Path(report["report"]).name.endswith(".toolbox.json")
    assert podman.containers() == before


def test_a_login_sets_the_override_and_a_probe_says_why_there_is_no_gpu(podman, derive, tmp_path):
    """The cpu image with the login files of an AMD one, and a folder in place of the kernel's topology."""
    context = render(select(load(), ["rocm6.4-gfx1030"])[0], load().locks).files
    files.write_tree(tmp_path / "context", context)
    added = {name: tmp_path / "context/config" / name for name in ("find-gpu", "target.json", "profile.sh")}
    image = derive("COPY find-gpu target.json /opt/gpubox/", "COPY profile.sh /etc/profile.d/gpubox.sh", files=added)
    host = write_host(tmp_path / "host", [Amd("gfx1032")])
    card = [f"--volume={host}/{path}:/{path}" for path in ("sys/class", "dev/kfd", "dev/dri")]

    def inside(flags, *command):
        done = podman.cli(
            "run", "--rm", "--network=none", "--security-opt=label=disable", *flags, image, *command, check=False
        )
        return done.stdout + done.stderr

    assert inside(card, "bash", "-lc", "printenv HSA_OVERRIDE_GFX_VERSION") == "10.3.0\n"
    assert inside([], "bash", "-lc", "true") == ""
    assert "gpubox: /dev/kfd cannot be opened" in inside([*card, "--user=4242"], "bash", "-lic", "true")
    assert "there is no /dev/kfd" in json.loads(inside([], "debug-llama", "--json"))["error"]
    assert "needs HSA_OVERRIDE_GFX_VERSION" in inside(card, "debug-llama")
