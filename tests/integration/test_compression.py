"""zstd and gzip layers, with real engines and a real registry. The images and reports are the stand-ins of teams.py."""

import hashlib
import json
import re

import pytest
import zstandard

from gpubox import engines
from gpubox.host import troubles
from gpubox.util import paths
from gpubox.verify import report

STARTS = {b"\x1f\x8b": "gzip", b"\x28\xb5": "zstd"}


def choose(team, compression):
    matrix = team.folder / "matrix.yaml"
    matrix.write_text(re.sub(r"compression: .*\n", "", matrix.read_text()) + f"compression: {compression}\n")


def packings(team, tag):
    """By the blobs' own bytes, which the manifest must agree with."""
    found = set()
    for layer in team.registry.get(f"manifests/{tag}").json()["layers"]:
        found.add(packing := STARTS[team.registry.get(f"blobs/{layer['digest']}").content[:2]])
        assert layer["mediaType"].endswith(packing)
    return found


def push(team, engine, *arguments, target="one"):
    [result] = team.json("push", "--no-sbom", "--target", target, *arguments, engine=engine)
    return result


def test_a_push_follows_the_matrix_both_ways_and_keeps_the_id_and_the_evidence(team, engine):
    image_id = team.build(engine, "card-sm50", "gpu")
    push(team, engine, target="card-sm50")
    assert packings(team, "card-sm50") == {"gzip"}
    # From here on, only the registry has the GPU's report.
    for path in (paths.state_dir() / "reports").rglob("*.json"):
        path.unlink()
    report.store(team.report("card-sm50", image_id, "cpu"))
    for compression in ("zstd", "gzip"):
        choose(team, compression)
        result = push(team, engine, target="card-sm50")
        assert packings(team, "card-sm50") == {compression}
        assert result["image_id"] == team.registry.image_id("card-sm50") == image_id
        assert result["digest"] == team.registry.digest("card-sm50")
        assert team.registry.evidence("card-sm50")["report.json"]["level"] == "gpu"


def test_a_layer_is_plain_zstd_and_is_uploaded_once(team, podman, tmp_path):
    choose(team, "zstd")
    team.build(podman, "one", level=None)
    push(team, podman, "--candidate")
    [first] = team.registry.get("manifests/one--candidate").json()["layers"]
    content = zstandard.ZstdDecompressor().decompressobj()
    digest = hashlib.sha256(content.decompress(team.registry.get(f"blobs/{first['digest']}").content)).hexdigest()
    # zstd:chunked has a frame for each file.
    assert content.eof and not content.unused_data
    config = team.registry.get(f"blobs/{team.registry.image_id('one--candidate')}").json()
    assert config["rootfs"]["diff_ids"] == [f"sha256:{digest}"]

    (tmp_path / "context").mkdir()
    for name in ("one-nollama", "two"):
        lines = f"FROM localhost/gpubox:one\nCOPY Dockerfile /\nLABEL io.gpubox.target={name}"
        (tmp_path / "context" / "Dockerfile").write_text(lines)
        podman.cli("build", "--layers=false", "--format=docker", f"--tag=localhost/gpubox:{name}", tmp_path / "context")
        team.remove_later(podman, f"localhost/gpubox:{name}")
        push(team, podman, "--candidate", target=name)
        assert team.registry.get(f"manifests/{name}--candidate").json()["layers"][0] == first
        assert packings(team, f"{name}--candidate") == {"zstd"}
    assert len(re.findall(rf'"PUT [^"]*{first["digest"][7:]}', team.registry.log.read_text())) == 1


def test_an_image_that_was_pulled_as_zstd_goes_on_in_either_packing(team, podman, registry):
    choose(team, "zstd")
    image_id = team.build(podman, "one")
    push(team, podman)
    podman.cli("rmi", image_id)
    team.json("pull", "--target", "one", engine=podman)
    assert podman.image_id("localhost/gpubox:one") == image_id
    # Podman now knows the registry's zstd blob, and would name it in a push of its own.
    choose(team, "gzip")
    assert push(team, podman)["image_id"] == team.registry.image_id("one") == image_id
    assert packings(team, "one") == {"gzip"}
    choose(team, "zstd")
    team.registry = registry()
    push(team, podman, "--registry", f"{team.registry.address}/team")
    assert (team.registry.image_id("one"), packings(team, "one")) == (image_id, {"zstd"})


def test_an_image_that_was_pulled_as_zstd_can_be_saved_for_an_sbom_or_apptainer(team, podman):
    choose(team, "zstd")
    image_id, name = team.build(podman, "one"), "localhost/gpubox:one"
    push(team, podman)
    podman.cli("rmi", image_id)
    team.json("pull", "--target", "one", engine=podman)
    team.json("push", "--target", "one", engine=podman)
    assert "libexample" in {one["name"] for one in team.registry.evidence("one")["sbom.spdx.json"]["packages"]}
    with engines.connect("podman") as available:
        available.first().save(name, team.folder / "saved.tar")
    podman.cli("rmi", image_id)
    podman.cli("load", "--input", team.folder / "saved.tar")
    assert podman.image_id(name) == image_id


@pytest.mark.long
def test_ci_packs_a_release_anew_and_a_rollback_stays(team, podman):
    team.build(podman, "one")
    team.ci(podman, "--target", "one")
    choose(team, "zstd")
    [step] = team.json("plan", "--target", "one")["targets"]
    assert step["reason"] == "it has gzip layers, and the matrix asks for zstd"
    assert team.ci(podman, "--target", "one") == {"one": "released"}
    assert packings(team, "one") == {"zstd"}
    assert team.plan("--target", "one") == {}
    team.json("rollback", "--target", "one")
    assert packings(team, "one") == {"gzip"}
    assert team.plan("--target", "one") == {}
    team.json("rollback", "--target", "one", "--to", "r2")
    assert packings(team, "one") == {"zstd"}


def test_docker_pulls_a_promoted_zstd_image_or_names_the_cause(team, docker):
    choose(team, "zstd")
    image_id = team.build(docker, "one", megabytes=1)
    push(team, docker, "--candidate")
    team.json("promote", "--target", "one")
    assert packings(team, "one") == {"zstd"}
    docker.cli("rmi", image_id)
    if int(docker.cli("info", "--format={{.ServerVersion}}").stdout.split(".")[0]) >= 23:
        assert team.json("pull", "--target", "one", engine=docker)[0]["image_id"] == image_id
        return
    [refused] = team.json("pull", "--target", "one", engine=docker, expect=3)
    assert "has zstd layers" in refused["error"] and "Docker 23" in refused["error"]
    (team.folder / "docker").mkdir(exist_ok=True)
    (team.folder / "docker" / "config.json").write_bytes((team.folder / "auth.json").read_bytes())
    by_hand = docker.cli("pull", f"{team.repository}:one", check=False, env={"DOCKER_CONFIG": f"{team.folder}/docker"})
    assert [sighting.id for sighting in troubles.search(by_hand.stderr)] == ["no-zstd"]


@pytest.mark.parametrize("flags", [[], ["--candidate"]])
def test_with_no_way_in_nothing_goes_up_as_gzip(team, podman, flags):
    choose(team, "zstd")
    team.build(podman, "one")
    (team.folder / "auth.json").write_text(json.dumps({"auths": {}}))
    [result] = team.json("push", "--target", "one", *flags, engine=podman, expect=1)
    assert "login" in result["error"]
    assert flags or "compression: gzip" in result["error"]
    assert not team.registry.tags()
