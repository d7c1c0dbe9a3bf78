"""What surrounds a rocm build: the quick look at its sources, and aliases. No ROCm takes part."""

import json
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from gpubox import engines
from gpubox.build.builder import move_aliases
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import labels
from gpubox.render.context import render
from services import free_port
from support import details, gpubox, run, serving


@pytest.fixture
def refusal(engine, matrix_file, tmp_path):
    """The error of a build from an index on loopback, which lists these wheels."""

    def build(*wheels, **settings):
        for wheel in wheels:
            (folder := tmp_path / "index" / wheel.split("-")[0]).mkdir(parents=True)
            (folder / wheel).touch()
        with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")) as index:
            stack = {"index": index, "builder_image": f"127.0.0.1:{free_port()}/rocm:6.0.2", **settings}
            matrix = matrix_file(json.dumps({"version": 1, "stacks": {"rocm6.0": stack}}))
            [result] = engine.gpubox_json("build", "--target", "rocm6.0-gfx1100", "--matrix", matrix, expect=3)
        assert not (tmp_path / "recipes").exists()
        return result["error"]

    return build


TORCH, VISION = (f"{name}+rocm6.0-cp312-cp312-linux_x86_64.whl" for name in ("torch-2.4.1", "torchvision-0.19.1"))


def test_an_index_that_is_down_is_named_with_its_setting(refusal):
    address = f"http://127.0.0.1:{free_port()}/whl"
    error = refusal(index=address)
    assert f"{address}, the index of torch's wheels, cannot be reached: connection refused" in error
    assert "`index:`" in error


def test_a_wheel_for_another_python_does_not_count(refusal):
    error = refusal(TORCH, VISION.replace("cp312", "cp311"))
    assert "has no wheel of torchvision 0.19.1+rocm6.0 for Python 3.12" in error


def test_a_builder_that_cannot_be_pulled_is_named_with_its_setting(refusal):
    error = refusal(TORCH, VISION)
    assert "/rocm:6.0.2 cannot be pulled" in error
    assert "`builder_image:`" in error


@pytest.fixture
def stand_in(podman, derive, matrix_file, cleanup):
    """The cpu image, passed off as an up-to-date build of `own-gfx1030`. Returns the matrix."""
    matrix = matrix_file("version: 1\nstacks: {own: {from: hip5.7}}")
    digest = render(select(load(matrix), ["own-gfx1030"])[0], load(matrix).locks).digest
    image = derive(f"LABEL {labels.INPUTS}={digest}")
    podman.cli("tag", image, "localhost/gpubox:own-gfx1030")
    tags = ("localhost/gpubox:own-gfx1030", "localhost/gpubox:own-gfx1032")
    cleanup.callback(podman.cli, "rmi", "--ignore", "--no-prune", *tags, check=False)
    return matrix


def test_an_alias_is_a_second_tag_and_its_boxes_get_the_override(podman, stand_in, toolbox_env, cleanup, tmp_path):
    alias = ["--target", "own-gfx1032", "--matrix", stand_in]
    [built] = podman.gpubox_json("build", *alias)
    assert (built["target"], built["image"], built["cached"]) == ("own-gfx1030", "localhost/gpubox:own-gfx1032", True)
    assert podman.image_id(built["image"]) == podman.image_id("localhost/gpubox:own-gfx1030")

    by_task, by_script = (f"gpubox-test-{uuid.uuid4().hex[:8]}" for _ in range(2))
    cleanup.callback(podman.cli, "rm", "--force", "--time=0", "--ignore", by_task, by_script)
    assert "Unofficial" in podman.gpubox("toolbox", *alias, "--name", by_task, env=toolbox_env).stderr
    gpubox("render", *alias, "--out", tmp_path / "out")
    run(tmp_path / "out" / "own-gfx1032" / "toolbox.sh", by_script, env=toolbox_env)
    for box in (by_task, by_script):
        shown = run("toolbox", "run", "--container", box, "printenv", "HSA_OVERRIDE_GFX_VERSION", env=toolbox_env)
        assert shown.stdout.strip() == "10.3.0"


def test_an_alias_follows_a_rebuild_and_a_users_own_tag_does_not(podman, stand_in, derive, cleanup):
    own, alias, backup = (f"localhost/gpubox:own-{end}" for end in ("gfx1030", "gfx1032", "gfx1030-backup"))
    cleanup.callback(podman.cli, "rmi", "--no-prune", backup)
    podman.cli("tag", own, alias, backup)
    rebuilt = derive("LABEL rebuilt=true")
    with engines.connect("podman") as available:
        engine = available.first()
        move_aliases(engine, select(load(stand_in), ["own-gfx1030"])[0], engine.image(own), engine.image(rebuilt))
    assert podman.image_id(alias) == podman.image_id(rebuilt) != podman.image_id(backup)


@pytest.mark.long
def test_the_cpu_image_held_to_an_amd_target_fails_each_amd_check(podman, cpu_image):
    held_to = ["--image", cpu_image["image"], "--target", "rocm6.2-gfx1032", "--contents-only"]
    [report] = podman.gpubox_json("verify", *held_to, expect=1)
    failed = details(report, "failed")
    assert "the target needs HIP 6.2" in failed["torch-build"]
    assert "built for the CPU only" in failed["llama-backend"]
    assert "no kernel data of rocBLAS" in failed["kernel-data"]
    assert "loads 0 of libamdhip64" in failed["one-runtime"]
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in report["override"]
