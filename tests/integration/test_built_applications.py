"""An application with all of the keys, built, verified and started with real engines."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest
import requests

from gpubox.verify.assets.model import model
from own_applications import COMMIT, Hub, committed, target_with
from services import free_port, listening, wait_until
from stand_ins import write
from support import GPUBOX, details, serving

pytestmark = pytest.mark.long

MAIN = b"""
import json, os, pwd, subprocess, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import torch

for name in ("output/made", "made_by_a_step/log", "settings.ini", "models/own"):
    Path(name).write_text("written")
Path("user").mkdir(exist_ok=True)
seen = {
    "user": pwd.getpwuid(os.getuid()).pw_name,
    "word": sys.argv[2],
    "weights": Path(os.environ["WEIGHTS"], "a.bin").read_text(),
    "can change weights": subprocess.run(["touch", "models/a.bin"], capture_output=True).returncode == 0,
    "tool": subprocess.check_output("./linked-tool", text=True).strip(),
    "step": Path("made_by_a_step/text").read_text().strip(),
    "plug-in": Path("nodes/extra/node.py").read_text(),
}

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/status" else 404)
        self.end_headers()
        self.wfile.write(json.dumps(seen).encode())

HTTPServer((sys.argv[1], 8188), Handler).serve_forever()
"""
COMMAND = r"""python main.py 0.0.0.0 "it's \$HOME \"$MOOD\" \\" """.strip()
IMAGE = "localhost/gpubox:cpu-studio"


@pytest.fixture
def recipe(tmp_path):
    tree = {"main.py": MAIN, "settings.ini": b"", "output/.gitkeep": b"", "tool": b"#!/bin/sh\necho ran\n"}
    # An application is no package, so a module that cannot be imported is no fault of the image.
    write(tmp_path / "studio", {**tree, "unused/__init__.py": b"import absent"})
    (tmp_path / "studio/tool").chmod(0o755)
    (tmp_path / "studio/linked-tool").symlink_to("tool")
    write(tmp_path / "extra", {"node.py": b"plugged in"})
    weights = {"repository": "team/open", "revision": COMMIT, "subdirectory": "weights", "files": "*.bin"}
    return {
        "sources": [
            {"git": committed(tmp_path / "studio"), "to": "/opt/app"},
            {"folder": "../extra", "to": "/opt/app/nodes/extra"},
        ],
        "env": {"MOOD": "calm", "PYTHONPATH": "/opt/app"},
        "run": ["mkdir made_by_a_step", '{ echo "$MOOD"; id -u; id -un studio; } | xargs >made_by_a_step/text'],
        "command": COMMAND,
        "ports": 8188,
        "user": "studio",
        "health": "/status",
        "models": [{**weights, "to": "/opt/app/models", "variable": "WEIGHTS"}],
        "checks": {"own": {"run": ["touch /opt/app/user/more || mkdir /opt/app/user", "cat /opt/app/models/b.bin"]}},
    }


@pytest.fixture
def options(tmp_path, cleanup):
    # The stand-in does not have the chat model, so that is fetched first.
    model()
    hub = {"HF_ENDPOINT": cleanup.enter_context(serving(Hub)), "HF_HUB_CACHE": str(tmp_path / "hub")}
    return {"cwd": tmp_path, "env": hub}


def test_it_is_built_verified_and_started(engine, cpu_image, recipe, options, tmp_path, cleanup):
    target_with(tmp_path, studio=recipe)
    engine.gpubox("build", "--target", "cpu-studio", **options)
    cleanup.callback(engine.cli, "rmi", IMAGE)
    config = json.loads(engine.cli("image", "inspect", IMAGE).stdout)[0]["Config"]
    assert (config.get("Entrypoint") or [], config.get("User") or "", config["Cmd"]) == ([], "", ["/bin/bash"])
    assert config["Labels"]["io.gpubox.command"] == COMMAND
    looked = engine.cli("run", "--rm", "--network=none", IMAGE, "find", "/opt/app", "/tmp").stdout
    assert "main.py" in looked and not [path for path in looked.split() if path.endswith((".git", ".bin", ".tar"))]

    [report] = engine.gpubox_json("verify", "--target", "cpu-studio", **options)
    passed = details(report, "passed")
    assert (report["level"], passed["studio-own"]) == ("cpu", "second")
    assert passed["studio-start"] == "the command listens on 8188 and passes `health`, as studio"

    # The test's Docker daemon has no bridge, and so cannot publish a port.
    port = free_port() if engine.name == "podman" else 8188
    way_in = ["--port", f"{port}:8188"] if engine.name == "podman" else ["--network", "host"]
    line = [GPUBOX, "run", "--target", "cpu-studio", "--engine", engine.name, *way_in]
    env = {**os.environ, **engine.env, **options["env"]}
    with subprocess.Popen(line, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL) as started:
        try:
            wait_until(lambda: started.poll() is not None or answer(port))
            seen = answer(port)
        finally:
            started.send_signal(signal.SIGINT)
    assert seen == {
        "user": "studio",
        "word": 'it\'s $HOME "calm" \\',
        "weights": "first",
        "can change weights": False,
        "tool": "ran",
        "step": "calm 0 studio",
        "plug-in": "plugged in",
    }
    assert started.returncode == 130 and not listening(port)


def answer(port):
    with suppress(requests.ConnectionError):
        return requests.get(f"http://127.0.0.1:{port}/status", timeout=10).json()
    return None


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("cd /missing && make", "step 2 of the recipe studio (`cd /missing && make`) failed"),
        ("pip uninstall --yes llama-cpp-python", "replaced or removed the stack's llama_cpp"),
    ],
)
def test_a_bad_step_fails_the_build(podman, cpu_image, tmp_path, step, said):
    target_with(tmp_path, studio={"run": ["true", step, "true"]})
    assert said in podman.gpubox("build", "--target", "cpu-studio", cwd=tmp_path, expect=1).stderr
    assert not podman.image_id(IMAGE)
