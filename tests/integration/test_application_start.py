"""The check that an application starts, with the real runner. Its servers are in a network namespace of their own."""

import sys

import pytest

from gpubox.verify import applications
from own_applications import target_with
from services import need
from support import ROOT, run

APART = ["unshare", "--net", "--map-root-user"]
# A new namespace has its loopback device down, and `ip` may not be installed. The numbers are SIOCSIFFLAGS and IFF_UP.
WITH_LOOPBACK = (
    "import fcntl, os, socket, struct, sys; "
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH14x', b'lo', 1)); os.execv(sys.argv[1], sys.argv[1:])"
)
SERVE = f"{sys.executable} -m http.server"


@pytest.fixture
def judged(tmp_path):
    need("unshare", works=sys.platform == "linux" and run(*APART, "true", check=False).returncode == 0)

    def judge(lacks_gpu=False, **keys):
        [recipe] = target_with(tmp_path, app={"ports": 8188, **keys})[0].recipes
        runner = [sys.executable, ROOT / "tests/image/scripts/run_check.py", applications.start_request(recipe, {})]
        printed = run(*APART, sys.executable, "-c", WITH_LOOPBACK, *runner).stdout
        return applications.start_verdict(recipe.application, printed, lacks_gpu)

    return judge


def test_an_application_passes_when_it_listens_and_is_healthy(judged):
    assert judged(command=f"{SERVE} ${{PORT:-8188}}") == ("passed", "the command listens on 8188")
    need("curl")
    slow = f"(sleep 0.5; touch ready) & {SERVE} 8188"
    assert judged(command=slow, health="/ready") == ("passed", "the command listens on 8188 and passes `health`")
    worker = {"command": "touch ready; sleep 100", "ports": [], "health": "test -e ready"}
    assert judged(**worker) == ("passed", "the command passes `health`")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"command": "echo no such flag >&2; exit 2"}, "the command ended with exit code 2: no such flag"),
        ({"command": f"{SERVE} 8188 &"}, "exit code 0, although it must stay in the foreground"),
        ({"command": "exit 3", "ports": [], "health": "true"}, "the command ended with exit code 3"),
        ({"command": "sleep 100", "health": "true", "start_seconds": 1}, "nothing listens on port 8188 after 1 s"),
        ({"command": f"{SERVE} 8188 --bind 127.0.0.1"}, "port 8188 is open on loopback only"),
        ({"command": f"{SERVE} 8188", "health": "/missing", "start_seconds": 1}, "`health` still fails after 1 s"),
        ({"command": f"{SERVE} 8188", "health": "sleep 100", "start_seconds": 1}, "(it does not end)"),
    ],
)
def test_one_that_dies_or_cannot_be_reached_fails(judged, keys, said):
    status, detail = judged(**keys)
    assert status == "failed" and said in detail, detail


def test_only_the_lack_of_a_gpu_is_a_reason_to_skip(judged):
    wants_gpu = "echo 'RuntimeError: Found no NVIDIA driver on your system.'; exit 1"
    assert [judged(lacks, command=wants_gpu)[0] for lacks in (True, False)] == ["skipped", "failed"]
    assert judged(True, command="echo 'No module named cuda_utils'; exit 1")[0] == "failed"


@pytest.mark.long
def test_the_recipes_own_check_takes_its_place(tmp_path):
    def recipe(**keys):
        return target_with(tmp_path, app={"command": "a", **keys})[0].recipes[0]

    assert applications.is_started(recipe(checks={"restart": {"run": "a"}}))
    assert not applications.is_started(recipe(checks={"start": {"run": "a", "devices": "gpu"}}))
    assert "neither `ports` nor `health`" in applications.why_not_judged(recipe().application)
