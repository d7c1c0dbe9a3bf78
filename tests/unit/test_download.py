import hashlib
import random
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from gpubox.assets.download import download
from gpubox.errors import FailedError, MissingError
from gpubox.facts import Download
from support import serving

CONTENT = random.Random(0).randbytes(200_000)


def server(content=CONTENT, ranges=True, cut_at=None, silent=None, asked=None):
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
            self.wfile.write(content[start:cut_at])

    return serving(Handler)


def fetch(address, folder, **options):
    source = Download(url=f"{address}/data", size_bytes=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())
    return download(source, folder / "data", **options)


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
