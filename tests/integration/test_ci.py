"""plan and ci, with real engines and a real registry. The images and reports are the stand-ins of teams.py."""

import json
import os
import signal
from pathlib import Path

import pytest

from gpubox.util import files, paths
from gpubox.verify import report
from registries import write_login
from services import wait_until

# Enough for a push to be seen under way.
LARGE_MB = 40


@pytest.mark.parametrize("name", ["podman", pytest.param("docker", marks=pytest.mark.long)])
def test_it_publishes_with_evidence_and_then_only_what_changed(team, name, request, tmp_path):
    engine = request.getfixturevalue(name)
    assert team.plan() == {"one": "build", "two": "build"}
    one = team.build(engine, "one")
    team.build(engine, "two")
    local_tags = engine.tags()
    assert "Would build one" in team.run("ci", "--dry", engine=engine).stdout
    assert not team.registry.tags()

    first, _ = team.json("ci", "--summary", tmp_path / "summary.md", engine=engine)
    assert (first["result"], first["level"], first["image_id"]) == ("released", "cpu", one)
    assert team.registry.image_id("one") == one
    assert first["digest"] == team.registry.digest("one") == team.registry.digest(first["release"].rsplit(":", 1)[1])
    evidence = team.registry.evidence("one")
    assert evidence["report.json"]["image_id"] == one
    assert evidence["sbom.spdx.json"]["spdxVersion"].startswith("SPDX-2")
    assert ("libexample", "1.2-3") in {(p["name"], p["versionInfo"]) for p in evidence["sbom.spdx.json"]["packages"]}
    assert "| `two` | `released` | `cpu` |" in (tmp_path / "summary.md").read_text()
    assert engine.tags() == local_tags

    writes = team.registry.log.read_text().count('"PUT ')
    again = team.json("ci", env={"PATH": "/nonexistent"})
    assert [(outcome["result"], outcome["built"]) for outcome in again] == [("up to date", False)] * 2
    assert team.registry.log.read_text().count('"PUT ') == writes > 0

    team.edit("two")
    plan = team.json("plan", "--github-output", tmp_path / "outputs")
    assert [(step["target"], step["reason"]) for step in plan["targets"]] == [("two", "changed: Dockerfile")]
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert json.loads(outputs["matrix"]) == plan["matrix"] == {"include": [{"name": "two", "targets": "two"}]}
    assert outputs["jobs"] == "1"


def test_failing_targets_keep_their_release_and_the_others_go_on(team, podman):
    team.build(podman, "one")
    team.build(podman, "two")
    team.ci(podman)
    before = team.registry.releases()
    team.edit("one")
    team.edit("two")
    # The build of one fails. two has no report, and the real verify finds that it cannot even start.
    team.build(podman, "two", level=None)
    team.build(podman, "card-sm50")
    (team.folder / "any.gguf").touch()
    selection = ["--target", "release,card-sm50", "--model", "any.gguf", "--cifar10", team.folder / "any.gguf"]
    done = team.run("ci", "--no-sbom", *selection, engine=podman, expect=1)
    assert [line.split()[:2] for line in done.stdout.splitlines()[2:] if line[0] != " "] == [
        ["one", "FAILED"],
        ["two", "FAILED"],
        ["card-sm50", "released"],
    ]
    assert "cannot be pulled" in done.stderr
    assert "two FAILED: start:" in done.stderr
    assert {tag: digest for tag, digest in team.registry.releases().items() if "card" not in tag} == before


def test_a_wrong_password_changes_nothing(team, podman):
    team.build(podman, "one")
    team.ci(podman, "--target", "one")
    before = {tag: team.registry.digest(tag) for tag in team.registry.tags()}
    team.edit("one")
    team.build(podman, "one")
    write_login(team.folder / "auth.json", team.registry.address, "not the password")
    for command in (["ci"], ["push"], ["push", "--candidate"], ["pull"]):
        said = team.run(*command, "--target", "one", engine=podman, expect=1).stderr
        assert "login" in said
        assert "not the password" not in said
    assert {tag: team.registry.digest(tag) for tag in team.registry.tags()} == before


@pytest.mark.long
def test_a_registry_killed_in_mid_push_keeps_its_release_and_the_next_run_ends_the_work(team, engine):
    team.build(engine, "one")
    team.ci(engine, "--target", "one")
    before, local_tags = team.registry.releases(), engine.tags()
    team.edit("one")
    new = team.build(engine, "one", megabytes=LARGE_MB)
    with team.start_ci(engine, "--target", "one") as running:
        wait_until(lambda: running.poll() is not None or any(team.registry.uploads()), step=0.002)
        team.registry.kill()
        # Docker retries for 50 s while the registry is down.
        if engine.name == "docker":
            running.send_signal(signal.SIGINT)
        output = running.communicate()[0]
    assert running.returncode == {"podman": 3, "docker": 130}[engine.name], output
    assert "Traceback" not in output
    assert engine.tags() == local_tags
    team.registry.start()
    assert team.registry.releases() == before
    assert team.ci(engine, "--target", "one") == {"one": "released"}
    assert team.registry.image_id("one") == new


def test_after_a_kill_it_does_only_what_is_left(team, podman):
    team.build(podman, "one")
    two = team.build(podman, "two", megabytes=LARGE_MB)
    local_tags = podman.tags()
    with team.start_ci(podman) as running:
        for line in running.stdout:
            if line.startswith("two: pushing"):
                break
        wait_until(lambda: any(team.registry.uploads()), step=0.002)
        children = [
            int(pid)
            for path in Path(f"/proc/{running.pid}/task").glob("*/children")
            for pid in path.read_text().split()
        ]
        for pid in (running.pid, *children):
            os.kill(pid, signal.SIGKILL)
    assert "two" not in team.registry.tags()
    outcomes = team.json("ci", "--no-sbom", engine=podman)
    assert [(o["result"], o["built"], o["verified"]) for o in outcomes] == [
        ("up to date", False, False),
        ("released", False, False),
    ]
    assert team.registry.image_id("two") == two
    assert podman.tags() == local_tags


def test_another_runner_takes_up_an_upload_that_has_no_report(team, podman, docker):
    image_id = team.build(podman, "one", level=None)
    team.run("push", "--candidate", "--no-sbom", "--target", "one", engine=podman)
    assert team.plan("--target", "one") == {"one": "verify"}
    report.store(team.report("one", image_id, "cpu"))
    team.remove_later(docker, image_id)
    assert team.ci(docker, "--target", "one") == {"one": "released"}
    assert team.registry.image_id("one") == docker.image_id("localhost/gpubox:one") == image_id


def test_two_runs_at_once_release_each_image_once(team, podman):
    ids = {name: team.build(podman, name, megabytes=5) for name in ("one", "two")}
    reports = files.read_tree(paths.state_dir() / "reports")
    runs = [team.start_ci(podman), team.start_ci(podman)]
    outputs = [running.communicate()[0] for running in runs]
    assert [running.returncode for running in runs] == [0, 0], outputs
    assert "".join(outputs).count("pushing to") == 2
    assert len(team.registry.releases()) == 4
    assert {name: team.registry.image_id(name) for name in ids} == ids
    assert files.read_tree(paths.state_dir() / "reports") == reports


@pytest.mark.long
def test_where_a_gpu_is_required_it_stops_at_the_candidate(team, podman, without_card):
    without_card("cuda", "sm50")
    team.write_matrix(require="gpu")
    team.build(podman, "card-sm50")
    team.build(podman, "one")
    assert team.ci(podman, "--target", "card-sm50,one", expect=1) == {"card-sm50": "candidate", "one": "failed"}
    assert not team.registry.releases()
    plan = team.json("plan", "--target", "card-sm50")
    assert (plan["targets"][0]["action"], plan["matrix"]) == ("wait", {"include": []})
    assert "can only raise" in team.run("ci", "--require", "cpu", expect=2).stderr
