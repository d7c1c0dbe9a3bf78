"""Locking and building against servers on loopback that stand for a company's."""

import hashlib
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import pytest

from gpubox.locks.solve import solve
from gpubox.model.target import Environment
from gpubox.util.errors import FailedError, MissingError
from gpubox.util.network import host_network
from support import serving

WANTED = Environment(name="example", python="3.12", pip=("gpubox-example",))


def lock(environment):
    with host_network() as net:
        return solve(environment, net)


def test_a_lock_comes_from_pips_index_and_does_not_name_it(tmp_path, monkeypatch):
    (folder := tmp_path / "index" / "gpubox-example").mkdir(parents=True)
    path = folder / "gpubox_example-1.0+cu126-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        metadata = "Metadata-Version: 2.1\nName: gpubox-example\nVersion: 1.0+cu126\n"
        wheel.writestr("gpubox_example-1.0+cu126.dist-info/METADATA", metadata)
        wheel.writestr("gpubox_example-1.0+cu126.dist-info/RECORD", "")
    with serving(partial(SimpleHTTPRequestHandler, directory=folder.parent)) as index:
        monkeypatch.setenv("PIP_INDEX_URL", index)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        # This index, like parts of PyTorch's, gives no hashes.
        expected = f"gpubox-example==1.0+cu126 --hash=sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        assert lock(WANTED).pip == [expected]
        with pytest.raises(FailedError, match="gpubox-example"):
            lock(Environment(name="example", python="3.12", pip=("gpubox-example==2",)))


def test_a_channel_that_is_down_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "http://127.0.0.1:9")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(MissingError, match=r"127\.0\.0\.1:9"):
        lock(Environment(name="example", python="3.12", conda=("python",)))


def test_a_build_asks_the_hosts_mirror_through_the_hosts_proxy(private_podman, base_archive, tmp_path):
    asked = []

    class RefusingProxy(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

    engine = private_podman(tmp_path / "podman")
    engine.cli("load", "--input", base_archive[0])
    with serving(RefusingProxy) as proxy:
        env = {"http_proxy": proxy, "no_proxy": "", "GPUBOX_DEBIAN_MIRROR": "http://mirror.example/debian"}
        [result] = engine.gpubox_json("build", "--target", "cpu", env=env, expect=1)
    assert "http://mirror.example/debian/dists/bookworm/InRelease" in asked
    assert "403" in result["error"]
