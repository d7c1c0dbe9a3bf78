"""push against a real registry on loopback. Its images are tiny, and their reports made up."""

import io
import tarfile
import uuid

import pytest
import requests

from gpubox.verify import report
from registries import MANIFESTS, PASSWORD, USER
from services import free_port
from support import made_up_report


@pytest.fixture
def tiny(engine, tmp_path, matrix_file, monkeypatch, cleanup):
    """Makes a new image of the target `tiny`, and returns its id."""
    matrix_file("version: 1\nstacks: {tiny: {from: cpu}}")
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "auth.json"))

    def make():
        with tarfile.open(tmp_path / "root.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(uuid.uuid4().hex), io.BytesIO())
        engine.cli("import", "--change=LABEL io.gpubox.target=tiny", tmp_path / "root.tar", "localhost/gpubox:tiny")
        image_id = engine.image_id("localhost/gpubox:tiny")
        cleanup.callback(engine.cli, "rmi", "--force", image_id)
        return image_id

    return make


@pytest.fixture
def push(engine, tmp_path):
    def to(address, **options):
        before = engine.tags()
        arguments = ["push", "--target", "tiny", "--registry", f"{address}/team"]
        [result] = engine.gpubox_json(*arguments, cwd=tmp_path, env={"DOCKER_CONFIG": str(tmp_path)}, **options)
        assert engine.tags() == before
        return result

    return to


def attest(image_id, *checks):
    report.store(made_up_report(*(checks or [("cpu", "passed")]), target="tiny", image_id=image_id))


def manifest(address):
    url = f"http://{address}/v2/team/gpubox/manifests/tiny"
    return requests.get(url, headers={"Accept": MANIFESTS}, auth=(USER, PASSWORD))


def test_the_digest_and_the_image_id_are_the_registrys(tiny, push, registry):
    address, image_id = registry().address, tiny()
    attest(image_id)
    result = push(address)
    assert result["image"] == f"{address}/team/gpubox:tiny"
    assert result["digest"] == manifest(address).headers["Docker-Content-Digest"]
    assert result["image_id"] == manifest(address).json()["config"]["digest"] == image_id


def test_it_needs_a_passing_report_for_that_very_image(tiny, push, registry):
    address = registry().address
    attest(tiny())
    rebuilt = tiny()
    assert "has no report" in push(address, expect=1)["error"]
    attest(rebuilt, ("cpu", "failed"))
    assert "does not pass" in push(address, expect=1)["error"]
    attest(rebuilt, ("inspected", "passed"))
    assert "level cpu is required" in push(address, expect=1)["error"]
    assert manifest(address).status_code == 404


def test_a_rejected_push_fails_and_a_login_is_honoured(engine, tiny, push, registry, tmp_path):
    address = registry(password=True).address
    attest(tiny())
    assert "login" in push(address, expect=1)["error"]
    assert manifest(address).status_code == 404
    login = [
        "login",
        "--username",
        USER,
        "--password-stdin",
        *(["--tls-verify=false"] if engine.name == "podman" else []),
    ]
    engine.cli(*login, address, input=PASSWORD, env={"DOCKER_CONFIG": str(tmp_path)})
    assert push(address)["digest"] == manifest(address).headers["Docker-Content-Digest"]


def test_a_registry_that_is_down_is_exit_3(tiny, push):
    attest(tiny())
    assert "refused" in push(f"127.0.0.1:{free_port()}", expect=3)["error"]
