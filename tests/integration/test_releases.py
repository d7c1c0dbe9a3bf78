"""Candidates, pull, promote and rollback. The images and reports are the stand-ins of teams.py."""

import json
import shutil

import pytest

from gpubox.publish import published, upload
from gpubox.registry.repository import Repository
from gpubox.verify import report
from support import run

CARD = ["--target", "card-sm50"]


@pytest.mark.parametrize(
    "names", [("podman", "docker"), pytest.param(("docker", "podman"), marks=pytest.mark.long)], ids="-to-".join
)
def test_a_candidate_goes_from_one_engine_to_the_other_and_is_promoted_by_digest(team, names, request, monkeypatch):
    builder, prover = map(request.getfixturevalue, names)
    team.write_matrix(require="gpu")
    image_id = team.build(builder, "card-sm50")
    [pushed] = team.json("push", "--candidate", *CARD, engine=builder)
    assert pushed["image"] == f"{team.repository}:card-sm50--candidate"
    assert not team.registry.releases()

    monkeypatch.setenv("XDG_STATE_HOME", str(team.folder / "gpu-machine"))
    team.remove_later(prover, image_id)
    assert "pass --candidate" in team.run("pull", *CARD, engine=prover, expect=3).stderr
    before = prover.tags()
    [pulled] = team.json("pull", "--candidate", *CARD, engine=prover)
    assert (pulled["image_id"], pulled["level"]) == (image_id, "cpu")
    assert prover.image_id("localhost/gpubox:card-sm50") == image_id
    assert prover.tags() - before == {"localhost/gpubox:card-sm50"}

    report.store(team.report("card-sm50", image_id, "gpu"))
    [promoted] = team.json("promote", env={"PATH": "/nonexistent"})
    assert promoted["digest"] == pushed["digest"] == team.registry.digest("card-sm50")

    # Its one name is all that keeps it, so `clean` frees the disk.
    prover.cli("rmi", "localhost/gpubox:card-sm50")
    assert not prover.image_id(image_id)
    said = team.run("pull", *CARD, "--evidence", "proof", engine=prover).stdout
    assert "level gpu (the workloads ran on A card" in said
    assert json.loads((team.folder / "proof/card-sm50.report.json").read_text())["level"] == "gpu"
    assert "libexample" in (team.folder / "proof/card-sm50.spdx.json").read_text()


def test_promote_takes_only_a_passing_report_of_that_very_image(team, podman):
    team.write_matrix(require="gpu")
    old = team.build(podman, "card-sm50", level="gpu")
    new = team.build(podman, "card-sm50", level=None)
    team.run("push", "--candidate", "--no-sbom", *CARD, engine=podman)
    assert "of another image" in team.run("promote", *CARD, expect=1).stderr

    good, file = team.report("card-sm50", new, "gpu"), team.folder / "report.json"
    refused = {
        "of another image": team.report("card-sm50", old, "gpu"),
        "level gpu is required": team.report("card-sm50", new, "cpu"),
        "check-0: made up": team.report("card-sm50", new, "none"),
        "its checks give cpu": team.report("card-sm50", new, "cpu").model_copy(update={"level": "gpu"}),
        "other suites": good.model_copy(update={"suites": "older"}),
    }
    for cause, made in refused.items():
        file.write_text(made.model_dump_json())
        assert cause in team.run("promote", "--report", file, expect=1).stderr
    file.write_text(good.model_dump_json()[:-9])
    assert "is not a report" in team.run("promote", "--report", file, expect=2).stderr
    file.write_text(f"[{good.model_dump_json()}]")
    assert "Would move" in team.run("promote", "--report", file, "--dry").stdout
    team.edit("card")
    assert "passed over" in team.run("promote", "--report", file, "--current").stderr
    assert not team.registry.releases()
    assert not team.registry.evidence("card-sm50--candidate").get("report.json")

    team.run("promote", "--report", file)
    assert team.registry.image_id("card-sm50") == new
    # A later run without a GPU erases nothing, and makes no second release.
    team.write_matrix(require="cpu")
    report.store(team.report("card-sm50", new, "cpu"))
    team.run("push", "--no-sbom", *CARD, engine=podman)
    assert team.registry.evidence("card-sm50")["report.json"]["level"] == "gpu"
    assert len(team.registry.releases()) == 2


def test_rollback_goes_back_and_ci_does_not_undo_it(team, podman):
    def publish():
        team.edit("one")
        image_id = team.build(podman, "one")
        assert team.ci(podman, "--target", "one") == {"one": "released"}
        return image_id

    def roll_back(*flags, **options):
        team.run("rollback", "--target", "one", *flags, **options)
        return team.registry.image_id("one")

    first = publish()
    assert roll_back(expect=3) == first
    second = publish()
    numbered = {tag: digest for tag, digest in team.registry.releases().items() if "--r" in tag}
    assert roll_back("--dry") == second
    assert roll_back() == team.registry.image_id("one--candidate") == first
    assert team.ci(podman, "--target", "one") == {"one": "held"}

    third = publish()
    team.write_matrix(require="gpu")
    assert roll_back(expect=1) == third
    team.write_matrix()
    # It passes over the release that was withdrawn.
    assert roll_back() == first
    assert roll_back("--to", "r9", expect=2) == first
    assert roll_back("--to", "r2") == second
    assert len(numbered) == 2
    assert numbered.items() <= team.registry.releases().items()


def test_an_image_of_another_target_gets_out_by_no_way(team, podman):
    right = team.build(podman, "one")
    team.ci(podman, "--target", "one")
    team.edit("one")
    wrong = team.build(podman, "one", labelled="two")
    before, refusal = team.registry.tags(), "says that it is 'two', not one"
    for command in (["push"], ["push", "--candidate"], ["ci", "--no-sbom"], ["export", "--dry"]):
        assert refusal in team.run(*command, "--target", "one", engine=podman, expect=1).stderr
    assert team.registry.tags() == before

    # Uploaded past gpubox, and given its passing report.
    podman.cli("push", "--tls-verify=false", wrong, f"{team.repository}:one--candidate")
    repository = Repository(team.repository)
    image = published.read(repository, "one--candidate")
    upload.attach(repository, image, team.report("one", wrong, "cpu"), None, None)
    repository.set_tag(f"one--r2-{image.digest[7:19]}", image.manifest)
    for command in (["promote"], ["rollback", "--to", "r2"], ["ci", "--no-sbom", "--engine", "podman"]):
        assert refusal in team.run(*command, "--target", "one", expect=1).stderr
    assert team.registry.image_id("one") == right


def test_pull_takes_doctors_choice(team, podman, without_card):
    without_card()
    (team.folder / "matrix.yaml").write_text(f"version: 1\nstacks: {{cpu: }}\nregistry: {team.registry.address}/team")
    said = team.run("pull", "--dry", expect=3).stderr
    assert "so pulling cpu" in said
    assert "has no release of cpu" in said


def test_a_bare_pull_takes_a_later_stack_if_only_that_is_published(team, podman, without_card):
    without_card()
    image_id = team.build(podman, "two")
    team.run("push", "--target", "two", "--no-sbom", engine=podman)
    podman.cli("rmi", "localhost/gpubox:two")
    assert "the registry lacks one" in team.run("pull", engine=podman).stderr
    assert podman.image_id("localhost/gpubox:two") == image_id


def test_with_no_syft_to_be_had_push_goes_on_and_ci_stops(team, podman, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("podman", "conmon", "runc", "crun", "iptables", "newuidmap", "newgidmap", "fuse-overlayfs"):
        if found := shutil.which(name):
            (tmp_path / "bin" / name).symlink_to(found)
    channel = f"http://{team.registry.address}/no-channel"
    env = {"PATH": str(tmp_path / "bin"), "XDG_CACHE_HOME": str(tmp_path / "cache"), "GPUBOX_CONDA_CHANNEL": channel}
    image_id = team.build(podman, "one")
    assert "Install syft" in team.run("ci", "--target", "one", engine=podman, env=env, expect=3).stderr
    assert not team.registry.tags()
    assert "with no SBOM" in team.run("push", "--target", "one", engine=podman, env=env).stderr
    assert team.registry.evidence("one").keys() == {"report.json", "inputs.json"}
    assert team.registry.image_id("one") == image_id


def test_push_works_where_only_the_engine_gets_through(team, podman, registry, tmp_path):
    """Podman checks no certificate on loopback, and gpubox does."""
    secure = registry(tls=True)
    flags = ["--target", "one", "--no-sbom", "--registry", f"{secure.address}/team"]
    env = {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    team.build(podman, "one")
    assert "with no report" in team.run("push", *flags, engine=podman, env=env).stderr
    assert "certs.d" in team.run("ci", *flags, engine=podman, env=env, expect=3).stderr

    run("install", "-D", secure.folder / "ca.crt", tmp_path / "config/containers/certs.d" / secure.address / "ca.crt")
    [outcome] = team.json("ci", *flags, engine=podman, env=env)
    assert (outcome["result"], outcome["reason"]) == ("released", "it is uploaded with no report")
