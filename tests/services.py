"""Engines and daemons, as the integration tests drive them."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from gpubox.util import files, paths
from gpubox.util.network import host_network
from support import GPUBOX, ROOT, gpubox, gpubox_json, run


def need(what, works=None):
    if not (shutil.which(what) if works is None else works):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {what}")


def is_running(text):
    def has(path):
        try:
            return text.encode() in path.read_bytes()
        except OSError:
            return False

    return any(map(has, Path("/proc").glob("[0-9]*/cmdline")))


def wait_until(ready, seconds=120, step=0.1):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(step)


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


@contextmanager
def docker_daemon(home):
    """One that shares nothing with the machine's own. `home` must be a short path."""
    need("root, for a Docker daemon of the test's own", works=os.geteuid() == 0)
    need("dockerd")
    home.mkdir()
    (home / "daemon.json").write_text("{}")
    engine = Engine("docker", {"DOCKER_HOST": f"unix://{home}/sock", "DOCKER_CONFIG": str(home / "client")})
    command = [
        *("dockerd", "--iptables=false", "--bridge=none", "--ip-forward=false", f"--config-file={home}/daemon.json"),
        *(f"--host=unix://{home}/sock", f"--data-root={home}/data", f"--exec-root={home}/run", f"--pidfile={home}/pid"),
    ]
    with daemon(command, home / "log", lambda: engine.cli("info", check=False).returncode == 0):
        yield engine


@cache
def conda_tools(packages):
    """The folder with the programs of these conda-forge packages, which are installed once, in gpubox's cache."""
    prefix = paths.cache_dir() / "test-tools" / hashlib.sha256(repr(packages).encode()).hexdigest()[:12]
    if not (prefix / "complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        with files.scratch(paths.cache_dir()) as scratch, host_network() as net:
            (scratch / "tools.txt").write_text("\n".join(packages))
            install = [sys.executable, paths.BUILD_SCRIPTS / "conda_env.py", scratch / "tools.txt", prefix]
            run(*install, env={**net.environ, "RATTLER_CACHE_DIR": str(scratch / "cache")})
        (prefix / "complete").touch()
    return prefix / "bin"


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
        return set(
            self.cli("ps", "--all", "--quiet", *(["--external"] if self.name == "podman" else [])).stdout.split()
        )
