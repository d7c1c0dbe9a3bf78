"""`add` and `lock` against the real indexes, and the image that comes of it."""

import sys

import pytest

from gpubox.locks import locking, recipe_lock
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.util import network
from gpubox.util.errors import InputError
from indexes import NeedsToken, index_at, wheel
from locking import MATRIX, pyproject, write
from support import details, gpubox, gpubox_json, run


def test_a_project_with_a_uv_lock_goes_from_add_to_level_cpu(podman, cpu_image, tmp_path, cleanup):
    own = wheel(tmp_path / "scorer/wheels", "inhouse", "1")
    more = f'requires-python = ">=3.11"\n[tool.uv.sources]\ninhouse.path = "wheels/{own.name}"'
    # This release of torch asks for its own NVIDIA wheels, and einops has had releases since.
    project = write(
        tmp_path / "scorer",
        {"pyproject.toml": pyproject("scorer", "torch", "einops", "inhouse", more=more), "main.py": ""},
    )
    with network.host_network() as net:
        env = {**net.environ, "UV_DEFAULT_INDEX": net.variables.get("PIP_INDEX_URL", "")}
        run(
            sys.executable,
            "-m",
            "uv",
            "lock",
            "--python",
            sys.executable,
            "-P",
            "einops==0.7.0",
            "-P",
            "torch==2.8.0",
            cwd=project,
            env={k: v for k, v in env.items() if v},
        )
    (folder := tmp_path / "empty").mkdir()
    assert "Swapped: torch 2.8.0 -> 2.13.0" in gpubox("add", project, "--target", "cpu", cwd=folder).stdout

    private = cleanup.enter_context(index_at(tmp_path / "private", NeedsToken))
    with (folder / "recipes/scorer.yaml").open("a") as recipe:
        recipe.write(f"pip: {private.address(private.wheel('guarded', '1'))}?private_token=SECRET\n")
        recipe.write(
            "checks: {pinned: {run: \"python -c 'import einops, guarded, inhouse; print(einops.__version__)'\"}}\n"
        )
    flags = ("--target", "cpu-scorer", "--engine", "podman")
    [built] = gpubox_json("build", *flags, cwd=folder)
    cleanup.callback(podman.cli, "rmi", built["image"])
    [report] = gpubox_json("verify", *flags, cwd=folder)
    passed = details(report, "passed")
    assert (report["level"], passed["scorer-pinned"]) == ("cpu", "0.7.0")
    assert "the lock's swaps of" in passed["package-requirements"]
    search = (
        "grep -rl private_token=SECRET /opt/app /opt/gpubox/build /opt/gpubox/*.json "
        "/opt/gpubox/env/lib/*/site-packages/*-info; true"
    )
    assert not podman.cli("run", "--rm", "--network=none", built["image"], "sh", "-c", search).stdout


@pytest.fixture
def locked(tmp_path):
    def lock(name, package):
        write(tmp_path, {"matrix.yaml": MATRIX, "recipes/own.yaml": f"version: 1\npip: {package}"})
        matrix = load(tmp_path / "matrix.yaml")
        [target] = select(matrix, [name])
        with network.host_network() as net:
            locking.ensure_locked(target, matrix.locks, net, print)
        return recipe_lock.find(target, matrix.locks)

    return lock


def test_torchaudio_for_the_cpu_is_conda_forges(locked):
    [line] = locked("cpu-own", "torchaudio").conda
    assert line.startswith("torchaudio 2.10.0 cpu_py312")


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "package", "versions"),
    [
        ("cuda12.8-sm89-own", "torchaudio", "2.10.0"),
        ("cuda12.6-sm89-own", "torchaudio", "2.7.1"),
        ("cuda12.8-sm89-own", "onnxruntime-gpu", "1.26."),
        ("cuda12.8-sm89-own", "xformers", ("0.0.34", "0.0.35")),
        ("cpu-own", "ultralytics", "8."),
    ],
)
def test_real_packages_get_the_build_for_their_target(locked, name, package, versions):
    assert locked(name, package).versions[package].startswith(versions)


@pytest.mark.long
def test_faster_whisper_is_refused_for_cuda_13(locked):
    with pytest.raises(InputError, match=r"target cuda12\.8-sm89-own"):
        locked("cuda13.0-sm89-own", "faster-whisper")
