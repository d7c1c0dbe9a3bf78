"""The released version's JSON keys, for the tasks that need an engine or a registry.

`verify`, `size` and `bench --target` take more than a tiny image, so their own tests check their keys.
"""

import os

from clusters import program
from released.frozen import assert_keys


def test_the_tasks_on_a_built_image(team, podman, tmp_path):
    team.build(podman, "one")
    one = {"engine": podman, "env": {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}}
    program(tmp_path / "bin", "apptainer", '[ "$2" != build ] || echo made-up >"$4"')

    assert_keys("build", team.json("build", "--target=one", **one))
    assert_keys("export --dry", team.json("export", "--target=one", "--dry", **one))
    assert_keys("export", team.json("export", "--target=one", **one))
    assert_keys("size --dry", team.json("size", "--target=one", "--dry", **one))
    assert_keys("bench --target --dry", team.json("bench", "--target=one", "--dry", **one))
    assert_keys("verify --dry", team.json("verify", "--target=one", "--dry", **one))
    assert_keys("report --local", team.json("report", "--target=one", "--local", **one))


def test_the_tasks_on_a_registry(team, podman):
    team.build(podman, "one")
    assert_keys("plan", team.json("plan"))
    assert_keys("ci --dry", team.json("ci", "--dry"))
    assert_keys("ci", team.json("ci", "--target=one", "--no-sbom", engine=podman))

    team.edit("one")
    team.build(podman, "one")
    push = ["push", "--target=one", "--candidate", "--no-sbom"]
    assert_keys("push --dry", team.json(*push, "--dry", engine=podman))
    assert_keys("push", team.json(*push, engine=podman))
    assert_keys("promote --dry", team.json("promote", "--dry"))
    assert_keys("promote", team.json("promote"))
    assert_keys("pull --dry", team.json("pull", "--target=one", "--dry"))
    assert_keys("pull", team.json("pull", "--target=one", engine=podman))
    assert_keys("rollback --dry", team.json("rollback", "--target=one", "--dry"))
    assert_keys("rollback", team.json("rollback", "--target=one"))
    assert_keys("report", team.json("report"))


def test_a_target_that_fails_has_the_same_keys(team, podman):
    """Such an entry is made apart from that of a success. No image can be built here, and none is published."""
    failing = {"engine": podman, "expect": 3}
    assert_keys("build", team.json("build", "--target=one", **failing))
    assert_keys("ci", team.json("ci", "--target=one", "--no-sbom", **failing))
    assert_keys("pull", team.json("pull", "--target=one", **failing))
    assert_keys("promote", team.json("promote", "--target=one", expect=3))
    assert_keys("rollback", team.json("rollback", "--target=one", expect=3))
