import os
import subprocess

import pytest

from gpubox.engines.logins import podman_login
from gpubox.util.network import host_network

CERTIFICATE = b"-----BEGIN CERTIFICATE-----\nY29tcGFueQ==\n-----END CERTIFICATE-----"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in os.environ:
        if name.upper().endswith("_PROXY") or name.startswith(("PIP_", "CONDA", "UV_", "GPUBOX_", "XDG_CONFIG")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".config" / "pip").mkdir(parents=True)
    return tmp_path


def test_settings_come_from_the_clients_own_files(home, monkeypatch):
    (home / "company.pem").write_bytes(CERTIFICATE)
    (home / ".config/pip/pip.conf").write_text(
        "[global]\nindex-url = https://me:p%40ss@pip.example/simple\n"
        f"extra-index-url =\n  file:///wheels\n  https://more.example/simple\ncert = {home}/company.pem\n"
    )
    (home / ".condarc").write_text("channel_alias: https://conda.example/t/token/\n")
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.example:3128")
    with host_network() as net:
        expected = {
            "PIP_INDEX_URL": "https://me:p%40ss@pip.example/simple",
            "PIP_EXTRA_INDEX_URL": "https://more.example/simple",
            "GPUBOX_CONDA_CHANNEL": "https://conda.example/t/token/conda-forge",
            "https_proxy": "http://proxy.example:3128",
        }
        assert expected.items() <= net.variables.items()
        assert net.ca_file.read_bytes().count(CERTIFICATE) == 1
        assert net.network_file.parent.stat().st_mode & 0o077 == 0
    assert not net.network_file.exists()


def test_a_value_stays_text_in_the_build(monkeypatch):
    password = "http://me:a'b\"$(id)`id`\n;x@proxy.example"
    monkeypatch.setenv("http_proxy", password)
    with host_network() as net:
        read_back = ["sh", "-c", '. "$0"; printf %s "$HTTP_PROXY"', net.network_file]
        assert subprocess.run(read_back, env={}, capture_output=True, text=True).stdout == password


def test_podmans_most_specific_login_wins(home, monkeypatch):
    # "a:1" and "b:2:3"
    (home / "auth.json").write_text('{"auths": {"r.example": {"auth": "YTox"}, "r.example/t": {"auth": "YjoyOjM="}}}')
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(home / "auth.json"))
    assert podman_login("r.example/t/gpubox")["password"] == "2:3"
    assert podman_login("r.example/team/gpubox")["username"] == "a"
    assert podman_login("other.example/gpubox") is None
