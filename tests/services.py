"""Engines and daemons, as the integration tests drive them."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from support import GPUBOX, ROOT, gpubox, gpubox_json, run


def need(what, works=None):
    if not (shutil.which(what) if works is None else works):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {what}")


def wait_until(ready, seconds=120):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def daemon(command, log, ready):
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            wait_until(lambda: process.poll() is not None or ready())
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.terminate()


@dataclass(frozen=True)
class Engine:
    name: str
    env: dict

    def cli(self, *arguments, env=None, **options):
        return run(self.name, *arguments, env={**self.env, **(env or {})}, **options)

    def gpubox(self, *arguments, env=None, **options):
        return gpubox(*arguments, "--engine", self.name, env={**self.env, **(env or {})}, **options)

    def gpubox_json(self, *arguments, env=None, **options):
        return gpubox_json(*arguments, "--engine", self.name, env={**self.env, **(env or {})}, **options)

    def start_gpubox(self, *arguments):
        """In a process group of its own, as a shell would."""
        return subprocess.Popen(
            [GPUBOX, *map(str, arguments), "--engine", self.name],
            env={**os.environ, **self.env},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def image_id(self, name):
        found = self.cli("image", "inspect", "--format={{.Id}}", name, check=False).stdout.strip()
        return found and "sha256:" + found.removeprefix("sha256:")

    def tags(self):
        listed = self.cli("images", "--format={{.Repository}}:{{.Tag}}").stdout.split()
        return {tag for tag in listed if "<none>" not in tag}

    def containers(self):
        """With those of builds."""
        return set(self.cli("ps", "--all", "--quiet", *["--external"] * (self.name == "podman")).stdout.split())
