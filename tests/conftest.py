import os
import shlex

import pytest

import support
from gpubox.backends import GPU_BACKENDS
from gpubox.verify import gpu
from hosts import write_host
from locking import workshop
from services import need


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    """A test's reports and logs never mix with the user's."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def matrix_file(tmp_path):
    def write(content):
        path = tmp_path / "matrix.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def work(tmp_path, monkeypatch):
    with workshop(tmp_path, monkeypatch) as found:
        yield found


@pytest.fixture
def without_card(tmp_path, monkeypatch):
    """For a test of a host with no such card. Where this host has one, `gpubox` runs where it sees none."""

    def hide(backend="vulkan", *archs):
        """By default, any vendor's card."""
        seen = gpu.look(GPU_BACKENDS[backend])
        if gpu.plan(GPU_BACKENDS[backend], archs, seen).skip:
            return
        need("root, to hide this host's card", works=os.geteuid() == 0)
        root = write_host(tmp_path / "no-card", files={"bin/nvidia-smi": "#!/bin/sh\nexit 6\n"})
        command = shlex.join(map(str, [support.ROOT / "tests/enter_host.sh", root, support.GPUBOX]))
        # The test's own PATH may have no programs.
        (root / "gpubox").write_text(
            f'#!/bin/sh\nINNER_PATH=$PATH PATH={shlex.quote(os.environ["PATH"])} exec {command} "$@"\n'
        )
        for program in ("gpubox", "bin/nvidia-smi"):
            (root / program).chmod(0o755)
        monkeypatch.setattr(support, "GPUBOX", str(root / "gpubox"))

    return hide
