import hashlib
import random
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import filelock
import pytest
from invoke import Context

from gpubox.cli.tasks import verify as verify_tasks
from gpubox.model import facts
from gpubox.model.facts import Download
from gpubox.util.errors import FailedError, MissingError
from gpubox.verify.assets import cifar, model
from gpubox.verify.assets.download import download
from support import serving

CONTENT = random.Random(0).randbytes(200_000)


def server(content=CONTENT, ranges=True, cut_at=None, silent=None, asked=None, slow_bytes=0, stalled=None):
    """It sends the first `slow_bytes` of an answer one by one. With `stalled`, it then waits for that event."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if silent:
                silent.wait(20)
                return
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if ranges else 0
            if asked is not None:
                asked.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            with suppress(ConnectionError):
                for place in range(start, start + slow_bytes):
                    self.wfile.write(content[place : place + 1])
                    time.sleep(0.01)
                if stalled:
                    stalled.wait(20)
                self.wfile.write(content[start + slow_bytes : cut_at])

    return serving(Handler)


def source_at(address):
    return Download(url=f"{address}/data", size_bytes=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())


def fetch(address, folder, **options):
    return download(source_at(address), folder / "data", **options)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on_where_the_server_allows(tmp_path, ranges):
    with server(cut_at=100_000) as address, pytest.raises(MissingError):
        fetch(address, tmp_path)
    assert not (tmp_path / "data").exists()
    asked = []
    with server(ranges=ranges, asked=asked) as address:
        assert fetch(address, tmp_path).read_bytes() == CONTENT
        fetch(address, tmp_path)
    assert [start > 0 for start in asked] == [ranges]


@pytest.mark.parametrize("content", [b"<html>Please log in</html>", CONTENT[::-1], CONTENT * 3], ids=len)
def test_other_content_is_deleted(tmp_path, content):
    with server(content) as address, pytest.raises(FailedError, match="SHA-256"):
        fetch(address, tmp_path)
    assert not list(tmp_path.glob("data*"))


def test_a_silent_server_is_given_up(tmp_path):
    done = threading.Event()
    with server(silent=done) as address, pytest.raises(MissingError, match="no byte arrived"):
        try:
            fetch(address, tmp_path, silence=0.2)
        finally:
            done.set()


def test_a_server_that_stalls_is_given_up_at_the_limit(tmp_path):
    done = threading.Event()
    with server(slow_bytes=3, stalled=done) as address, pytest.raises(MissingError):
        try:
            fetch(address, tmp_path, silence=60, limit=0.5)
        finally:
            done.set()
    assert CONTENT.startswith((tmp_path / "data.part").read_bytes())


def test_the_limit_covers_the_wait_for_another_download(tmp_path):
    with server() as address, filelock.FileLock(tmp_path / ".lock"), pytest.raises(MissingError, match="Another"):
        fetch(address, tmp_path, limit=0.1)


def test_a_slow_cifar10_is_left_for_fetch_to_finish(tmp_path, monkeypatch):
    asked, known = [], facts.assets()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("GPUBOX_CIFAR10", raising=False)
    monkeypatch.setattr(cifar, "LIMIT_SECONDS", 0.5)
    for getter in ("model", "hub_model", "model_for_older_releases"):
        monkeypatch.setattr(model, getter, lambda: "not asked for here")
    with server(slow_bytes=80, asked=asked) as address:
        monkeypatch.setattr(facts, "assets", lambda: known.model_copy(update={"cifar10": source_at(address)}))
        with pytest.raises(MissingError, match=r"within 0.5 s.* is kept.\nRun `invoke fetch`"):
            cifar.cifar10()
        kept = (tmp_path / "gpubox/cifar-10/data.part").stat().st_size
        verify_tasks.fetch(Context())
        assert cifar.cifar10().read_bytes() == CONTENT
    assert asked == [0, kept] and kept
