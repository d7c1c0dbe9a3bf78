"""Ctrl-C, a full disk and a failed build: the right exit code, and nothing left behind."""

import os
import signal
from pathlib import Path

import pytest

from services import is_running, wait_until
from support import run

# Another compiler, so that there is always a compile to break off.
UNBUILT = "version: 1\nstacks: {cpu: , unbuilt: {from: cpu, gcc: 13}}"


def read_until(process, text):
    seen = []
    for line in process.stdout:
        seen.append(line)
        if text in line:
            return
    pytest.fail(f"it ended before {text!r}:\n{''.join(seen)}")


def test_ctrl_c_in_a_build(engine, base_archive, matrix_file, tmp_path):
    engine.cli("load", "--input", base_archive[0])
    before = engine.containers(), engine.tags()
    with engine.start_gpubox("build", "--target", "unbuilt", "--matrix", matrix_file(UNBUILT)) as build:
        read_until(build, "compile-llama")
        [log] = (tmp_path / "state" / "gpubox" / "logs").iterdir()
        wheel = log.read_text().partition("./compile-llama /")[2].split()[0]
        wait_until(lambda: is_running(wheel))
        os.killpg(build.pid, signal.SIGINT)
        assert "Interrupted." in build.stdout.read()
    assert build.returncode == 130
    assert (engine.containers(), engine.tags()) == before
    wait_until(lambda: not is_running(wheel), 30)
    # The lock that was missing is beside the matrix.
    assert (tmp_path / "recipes" / "locks" / "toolchain-gcc13.yaml").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_in_a_verify(podman, cpu_image, tmp_path, stop):
    before = podman.containers()
    with podman.start_gpubox("verify", "--target", "cpu", "--contents-only") as verify:
        wait_until(lambda: is_running("/gpubox-verify/scripts/installed.py") or verify.poll() is not None)
        os.killpg(verify.pid, stop)
        output = verify.stdout.read()
    assert verify.returncode == 130, output
    assert podman.containers() == before
    assert not list(tmp_path.rglob("*.json"))


def test_ctrl_c_in_an_inspect(podman, cpu_image):
    before = podman.containers()
    with podman.start_gpubox("inspect", "--image", cpu_image["image"]) as inspect:
        wait_until(lambda: podman.containers() != before or inspect.poll() is not None)
        os.killpg(inspect.pid, signal.SIGINT)
        output = inspect.stdout.read()
    assert inspect.returncode == 130, output
    assert podman.containers() == before


@pytest.fixture
def small_disk(private_podman, tmp_path, cleanup):
    def mount(size):
        (tmp_path / "disk").mkdir()
        run("mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", tmp_path / "disk")
        cleanup.callback(run, "umount", "--recursive", "--lazy", tmp_path / "disk")
        return tmp_path / "disk"

    return mount


def test_too_little_disk_stops_a_build_before_it_starts(private_podman, small_disk):
    engine = private_podman(small_disk("50m"))
    [result] = engine.gpubox_json("build", "--target", "cpu", expect=3)
    assert "GB of disk" in result["error"]


def test_a_disk_that_fills_during_a_build(private_podman, small_disk, base_archive):
    disk = small_disk("20g")
    engine = private_podman(disk)
    engine.cli("load", "--input", base_archive[0])
    with engine.start_gpubox("build", "--target", "cpu") as build:
        read_until(build, "pulling" if "gpubox-cache" in base_archive[1] else "cpu: ")
        run("mount", "-o", "remount,size=190m", disk)
        output = build.stdout.read()
    assert build.returncode == 3, output
    assert "The disk is full" in output
    assert not engine.containers()
    assert "localhost/gpubox:cpu" not in engine.tags()


@pytest.mark.long
def test_a_disk_that_is_full_in_a_verify(podman, cpu_image, small_disk):
    disk = small_disk("4k")
    (disk / "filler").write_bytes(bytes(4096))
    before = podman.containers()
    done = podman.gpubox("verify", "--target", "cpu", "--contents-only", env={"XDG_STATE_HOME": str(disk)}, expect=3)
    assert "The disk is full" in done.stderr
    assert podman.containers() == before
    assert [path.name for path in disk.rglob("*") if path.is_file()] == ["filler"]


def test_a_build_goes_on_after_a_failed_target(podman, cpu_image, matrix_file, tmp_path):
    matrix = matrix_file(UNBUILT.replace("gcc: 13", "gcc: 12, llama_cpp: 0.3.36"))
    (tmp_path / "recipes" / "locks").mkdir(parents=True)
    (tmp_path / "recipes" / "locks" / "llama-cpp-python-0.3.36.yaml").write_text(
        "version: 1\n"
        "request: {name: llama-cpp-python-0.3.36, python: '3.12', pip_sources: [llama-cpp-python==0.3.36]}\n"
        f"pip: ['llama-cpp-python==0.3.36 --hash=sha256:{'0' * 64}']\n"
    )
    before = podman.containers(), podman.tags()
    done = podman.gpubox("build", "--target", "unbuilt", "--target", "cpu", "--matrix", matrix, expect=1)
    assert "DO NOT MATCH THE HASHES" in done.stderr
    assert Path(done.stderr.partition("The full log is ")[2].split()[0]).exists()
    assert [line.split()[:2] for line in done.stdout.splitlines()[-2:]] == [["unbuilt", "FAILED"], ["cpu", "up"]]
    assert (podman.containers(), podman.tags()) == before
