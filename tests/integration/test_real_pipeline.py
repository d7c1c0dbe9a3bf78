"""The pipeline from end to end: real builds, real verification, and a copy of gpubox to edit."""

import json
import shutil

import pytest

from gpubox.verify.assets.model import model
from registries import write_login
from services import docker_daemon
from support import ROOT, gpubox, gpubox_json

pytestmark = pytest.mark.long
BOTH = ["--target", "cpu", "--target", "cpu-server"]


def test_from_an_empty_registry_to_a_promoted_image(registry, private_podman, short_dir, tmp_path, monkeypatch):
    remote, project = registry(password=True), tmp_path / "project"
    for name in ("src", "bin", "recipes", "tests/image"):
        shutil.copytree(ROOT / name, project / name)
    matrix = (ROOT / "matrix.yaml").read_text() + f"registry: {remote.address}/team\n"
    (project / "matrix.yaml").write_text(matrix)
    write_login(tmp_path / "auth.json", remote.address)
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "auth.json"))
    monkeypatch.setenv("PYTHONPATH", str(project / "src"))

    def edit(name, old, new):
        text = (project / name).read_text()
        assert old in text
        (project / name).write_text(text.replace(old, new))

    def planned():
        return {step["target"]: step["reason"] for step in gpubox_json("plan", *BOTH, cwd=project)["targets"]}

    def layers():
        return [layer["digest"] for layer in remote.get("manifests/cpu").json()["layers"]]

    # Two runs at once, which share the engine, the cache and the reports.
    first = private_podman(tmp_path / "first")
    runs = [first.start_gpubox("ci", *BOTH, "--matrix", project / "matrix.yaml") for _ in range(2)]
    outputs = [running.communicate()[0] for running in runs]
    (tmp_path / "first.log").write_text("\n".join(outputs))
    assert [running.returncode for running in runs] == [0, 0], outputs
    assert "".join(outputs).count("building the image") == "".join(outputs).count(": verifying") == 2
    for name in ("cpu", "cpu-server"):
        evidence = remote.evidence(name)
        assert (evidence["report.json"]["level"], evidence["report.json"]["image_id"]) == ("cpu", remote.image_id(name))
        packages = {package["name"] for package in evidence["sbom.spdx.json"]["packages"]}
        assert {"torch", "llama-cpp-python", "libc6"} <= packages
        assert ("openai" in packages) == (name == "cpu-server")
    again = first.gpubox_json("ci", *BOTH, cwd=project)
    assert [(outcome["result"], outcome["built"]) for outcome in again] == [("up to date", False)] * 2
    first.cli("rmi", "--all", "--force")
    shutil.rmtree(tmp_path / "first/tmp")

    edit("recipes/server.yaml", "\nchecks:", "\nenv: {N_CTX: '1024'}\nchecks:")
    assert list(planned()) == ["cpu-server"]

    edit("bin/debug-llama", "\nimport ", "\n# An edit.\nimport ")
    assert planned()["cpu"] == "changed: bin/debug-llama"
    second, before = private_podman(tmp_path / "second"), layers()
    empty = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "XDG_STATE_HOME": str(tmp_path / "second/state")}
    done = second.gpubox("ci", "--target", "cpu", "--model", model(), "--json", cwd=project, env=empty)
    (tmp_path / "second.log").write_text(done.stderr)
    [outcome] = json.loads(done.stdout)
    assert (outcome["result"], outcome["built"], outcome["verified"]) == ("released", True, True)
    assert "taking llama-" in done.stderr
    assert "compil" not in done.stderr
    # All but the probes' two layers came from the registry.
    assert layers()[:-2] == before[:-2]
    assert layers()[-2] != before[-2]

    gpubox("rollback", "--target", "cpu", cwd=project)
    assert layers() == before
    second.gpubox("push", "--candidate", "--target", "cpu", cwd=project, env=empty)
    second.cli("rmi", "--all", "--force")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "third"))
    with docker_daemon(short_dir / "third") as third:
        third.gpubox("pull", "--candidate", "--target", "cpu", cwd=project)
        assert "no report" in gpubox("promote", "--target", "cpu", cwd=project, expect=1).stderr
        third.gpubox("verify", "--target", "cpu", cwd=project)
    assert "level gpu is required" in gpubox("promote", "--require", "gpu", cwd=project, expect=1).stderr
    assert layers() == before
    gpubox("promote", cwd=project)
    assert remote.digest("cpu") == outcome["digest"]

    gpubox("report", cwd=project)
    assert (project / "gpubox-report.html").read_text().count("<polyline") == 2
