"""The files that the released version stored still open, and nothing in them is lost."""

import json
import shutil
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler

import pytest
import yaml

from clusters import made_up_sif
from gpubox.bench.benchmark import results
from gpubox.cluster import records
from gpubox.engines import sif
from gpubox.host.machine import Machine
from gpubox.locks import recipe_lock
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import ImageLock, Lock, environments
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.publish import evidence, published
from gpubox.registry.repository import Repository
from gpubox.verify import report
from released.frozen import FOLDER, without_engine
from support import gpubox, gpubox_json, made_up_report, serving

SAMPLES = FOLDER / "formats"
RECIPE_LOCK = "no-torch-py3.12-llama0.3.38-own.2"
SUITES = "23a7e5ec212fd5a8"
# The registry's two releases of card-sm50. The second was rolled back.
FIRST_ID = "sha256:b9e87b37b3968c133b98031f62e26d3d568936339f8a117d4d29ea3b7951e849"
SECOND_ID = "sha256:b3a4b90886569e32020ef15d521cb182e83ff1e1ae41760918eca348cc111875"


def stored(path):
    text = (SAMPLES / path).read_text()
    return yaml.safe_load(text) if str(path).endswith(".yaml") else json.loads(text)


def cut_to(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list | tuple):
        return [*map(cut_to, old, new), *new[len(old) :]]
    return new


def assert_holds(opened, expected):
    if hasattr(opened, "model_dump"):
        opened = opened.model_dump(mode="json")
    assert cut_to(expected, opened) == expected


def target_of(matrix, name):
    [target] = select(matrix, [name])
    return target


@pytest.fixture
def here(tmp_path):
    return {"cwd": tmp_path, "env": without_engine(tmp_path)}


@pytest.fixture
def project(tmp_path):
    """A copy of the matrix, with its recipe and its locks."""
    shutil.copytree(SAMPLES / "project", tmp_path, dirs_exist_ok=True)
    return load(tmp_path / "matrix.yaml")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state/gpubox"


@pytest.fixture
def registry():
    """The address of a registry that can only be read, and that has the stored tags and blobs."""
    tags = stored("registry/tags.json")

    class Stored(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            blob = SAMPLES / "registry/blobs" / tags.get(name, name).removeprefix("sha256:")
            self.send_response(200 if blob.is_file() or name in ("", "list") else 404)
            self.end_headers()
            self.wfile.write(blob.read_bytes() if blob.is_file() else json.dumps({"tags": list(tags)}).encode())

    with serving(Stored) as address:
        yield f"{address.removeprefix('http://')}/team"


def test_a_matrix(project):
    assert (project.registry, project.require) == ("registry.example.org/team", "gpu")
    assert [target.name for target in select(project, ["release"])] == ["small-own", "lab-desk"]
    assert {name: offer.pythons for name, offer in project.offers.items()} == {
        "small": ("3.11", "3.12"),
        "lab": ("3.12",),
        "amd": ("3.11", "3.12"),
        "whole": ("3.11", "3.12"),
    }
    small, lab, amd, whole = (target_of(project, n) for n in ("small", "lab-desk", "amd-gfx1100", "whole-gfx1100"))
    assert (small.backend, small.parts.base.image.partition("@")[0]) == ("vulkan", "127.0.0.1:37021/team/base:12")
    assert (lab.backend, lab.archs, lab.parts.torch, lab.llama_cpp) == ("cuda", ("sm61", "sm86"), "2.6.0", "0.3.15")
    assert (project.offers["lab"].archs, lab.parts.toolchain.name) == (("sm61", "sm86"), "toolchain-cuda12.6-gcc13")
    assert amd.parts.builder_image == "mirror.example.org/rocm/dev-ubuntu-22.04:6.4-complete"
    assert amd.index == "https://mirror.example.org/whl/rocm6.4"
    assert (amd.parts.shared_runtime, whole.parts.shared_runtime) == ("torch", "system")


def test_the_matrix_and_the_recipe_that_init_wrote():
    matrix = load(SAMPLES / "init/matrix.yaml")
    assert {name: offer.archs for name, offer in matrix.offers.items()} == {
        "cpu": (),
        "cuda12.6": ("sm75", "sm80", "sm86", "sm89", "sm90"),
        "cuda12.8": ("sm120",),
        "rocm6.4": ("gfx1030", "gfx1100", "gfx1201"),
    }
    target = target_of(matrix, "release")
    assert (target.name, target.python, matrix.registry, matrix.require) == ("cpu-example", "3.12", None, "cpu")
    check = {"id": "example-rearranges", "expect": "[3, 2]", "device": "cpu"}
    check["run"] = stored("init/recipes/example.yaml")["checks"]["rearranges"]["run"]
    expected = {"pip": ["einops"], "env": [["EXAMPLE_GREETING", "hello"]], "checks": [check]}
    assert_holds(list(map(asdict, target.recipes)), [expected])


def test_a_recipe(project, tmp_path):
    settings = str(tmp_path / "recipes/settings.ini")
    from_git = {
        "git": "https://git.example.org/tool.git",
        "ref": "main",
        "subdirectory": "python",
        "extras": ["fast"],
        "requirements": ["requirements.txt"],
        "apt": ["make"],
        "build": ["make generate"],
        "gpu_compiler": True,
    }
    check = {
        "run": 'curl --fail "http://localhost:8123/health"',
        "expect": "ready",
        "server": "app --port 8123",
        "port": 8123,
        "files": [settings],
        "seconds": 30,
        "skip": None,
    }
    expected = {
        "name": "own",
        "pip": ["einops==0.7.0", "cachetools", "ninja", "tomli-w"],
        "leave_out": ["pyarrow", "pandas"],
        "sources": [from_git, {"folder": str(tmp_path / "recipes/app")}],
        "apt": ["jq"],
        "env": [["APP_MODE", "lab"]],
        "files": [["/etc/app/settings.ini", settings]],
        "device_code": ["app/libkernels.so"],
        "checks": [
            {"id": "own-answers", "device": "cpu", **check},
            {"id": "gpu-own-answers", "device": "gpu", **check},
        ],
        "lacks": [],
        "disk_gb": 2,
    }
    assert_holds(list(map(asdict, target_of(project, "lab-sm86-own").recipes)), [expected])

    [lacking] = target_of(project, "lab-sm61-own").recipes
    assert (lacking.lacks, "ninja" in lacking.pip) == ((("kernels", "it has no kernels for this card"),), False)
    assert [bool(check.skip) for check in lacking.checks] == [True, True]


@pytest.mark.parametrize(
    ("name", "reason"),
    [("amd-gfx1100-own", "vulkan or cuda"), ("lab-sm86-jupyter-own", "both want the same port")],
)
def test_what_a_recipe_rules_out(project, here, name, reason):
    assert reason in gpubox_json("targets", "--target", name, expect=2, **here)["error"]


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("installer", Lock),
        ("toolchain-cuda12.6-gcc13", Lock),
        ("llama-cpp-python-0.3.38", Lock),
        ("no-torch-py3.12", Lock),
        ("rocm6.4-torch2.9.1-py3.12", Lock),
        (RECIPE_LOCK, RecipeLock),
        ("images", ImageLock),
    ],
)
def test_a_lock_with_no_end_mark(project, name, model):
    assert_holds(next(project.locks.stored(name, model)), stored(f"project/recipes/locks/{name}.yaml"))


@pytest.mark.parametrize(
    ("target", "name"), [("lab-desk", "toolchain-cuda12.6-gcc13"), ("amd-gfx1100", "rocm6.4-torch2.9.1-py3.12")]
)
def test_a_lock_still_matches_its_stack(project, target, name):
    [asked] = [one for one in environments(target_of(project, target)) if one.name == name]
    assert_holds(project.locks.find(asked), stored(f"project/recipes/locks/{name}.yaml"))


def test_a_lock_still_matches_its_recipe(project):
    target = target_of(project, "small-own")
    lock = recipe_lock.find(target, project.locks)
    assert_holds(lock, stored(f"project/recipes/locks/{RECIPE_LOCK}.yaml"))
    assert {one.git: one.ref for one in recipe_lock.pinned_sources(target, lock) if one.git} == {
        "https://git.example.org/tool.git": "643bdba4eacf274ea4092b273aae6b13768c2304",
        "https://git.example.org/helper.git": "54207ff0926d54647c75a3393abaaf72a6c16848",
    }


def test_the_locks_reach_the_rendered_folder(project, here, tmp_path):
    gpubox("render", "--target=small-own", **here)
    folder = tmp_path / "images/small-own"
    for rendered, name, kind in [
        ("installer", "installer", "pip"),
        ("llama-cpp-python", "llama-cpp-python-0.3.38", "pip"),
        ("conda", "no-torch-py3.12", "conda"),
        ("pip", "no-torch-py3.12", "pip"),
        ("recipes", RECIPE_LOCK, "pip"),
    ]:
        lines = (folder / f"locks/{rendered}.txt").read_text().splitlines()
        assert set(stored(f"project/recipes/locks/{name}.yaml")[kind]) <= set(lines)
    [(image, digest)] = stored("project/recipes/locks/images.yaml")["digests"].items()
    assert f"{image}@{digest}" in (folder / "Dockerfile").read_text()


@pytest.mark.parametrize("end", [".json", ".without-gpu.json", ".toolbox.json"])
def test_a_report(end):
    path = SAMPLES / "reports/card-sm50" / (FIRST_ID.removeprefix("sha256:") + end)
    assert_holds(report.Report.model_validate_json(path.read_bytes()), stored(path))


def test_reports_are_found_where_they_were_stored(state, monkeypatch):
    shutil.copytree(SAMPLES / "reports", state / "reports")
    assert report.reported_images("card-sm50") == [FIRST_ID]
    # A report counts only under the suites that made it.
    monkeypatch.setattr(report, "suites_version", lambda: SUITES)
    report.store(made_up_report(("cpu", "passed"), target="card-sm50", image_id=FIRST_ID, suites=SUITES))
    found = report.stored("card-sm50", FIRST_ID)
    assert (found.level, found.gpus, found.shortfall("gpu")) == ("gpu", ["A card"], None)


def test_a_saved_host(here):
    assert_holds(Machine(SAMPLES / "host").record, stored("host/doctor.json"))
    found = gpubox_json("doctor", "--root", SAMPLES / "host", **here)
    nvidia = {"name": "NVIDIA GeForce RTX 3060", "arch": "sm86", "driver": "nvidia", "memory_mib": 12288}
    amd = {"vendor": "amd", "arch": "gfx1100", "driver": "amdgpu", "memory_mib": 16368}
    # The advice is today's, for the driver that was saved.
    expected = {"gpus": [nvidia, amd], "target": "cuda13.0-sm86", "engine": "podman", "way_in": {"name": "distrobox"}}
    assert_holds(found, expected)
    said = {finding["id"]: finding["message"] for finding in found["findings"]}
    assert "Only the group render may open /dev/nvidia0" in said["groups-dropped"]
    assert "SecureBoot" in said["unknown"]


def test_job_records(state):
    shutil.copytree(SAMPLES / "jobs", state / "jobs")
    opened = [record.model_dump(mode="json") for record in records.stored()]
    assert_holds(opened, [stored(f"jobs/{name}.json") for name in ("lsf-1131", "lsf-1132", "slurm-77")])


def test_jobs_that_have_ended_are_listed_with_no_scheduler(state, here):
    shutil.copytree(SAMPLES / "jobs", state / "jobs", ignore=shutil.ignore_patterns("slurm-*"))
    train = {"id": "1131", "name": "train", "command": "train-cifar10", "state": "failed", "exit_code": 3}
    verify = {"id": "1132", "command": None, "report": "/cluster/lab/gpubox-1132.report.json", "exit_code": 1}
    assert_holds(gpubox_json("jobs", **here), [train, verify])


def test_the_origin_in_a_sif_file(tmp_path):
    path = made_up_sif(tmp_path / "a.sif", origin=(SAMPLES / "sif-origin.json").read_text())
    assert sif.ORIGIN == "gpubox.json"
    assert_holds(sif.read(path).origin, {"version": 1, "target": "card-sm50", "image_id": SECOND_ID})


@pytest.mark.parametrize(
    ("tag", "image_id", "titles"),
    [
        ("card-sm50", FIRST_ID, ["report.json", "report.without-gpu.json", "sbom.spdx.json", "inputs.json"]),
        ("card-sm50--r2-fe8f9e2bb302", SECOND_ID, ["report.json", "inputs.json"]),
    ],
)
def test_evidence_in_a_registry(registry, tag, image_id, titles):
    def blob(digest):
        return stored(f"registry/blobs/{digest.removeprefix('sha256:')}")

    tags = stored("registry/tags.json")
    layers = blob(tags[f"{tags[tag].replace(':', '-')}.evidence"])["layers"]
    expected = {layer["annotations"]["org.opencontainers.image.title"]: blob(layer["digest"]) for layer in layers}

    image = published.read(repository := Repository(f"{registry}/gpubox"), tag)
    assert (image.image_id, image.digest) == (image_id, tags[tag])
    assert image.inputs == blob(image_id)["config"]["Labels"]["io.gpubox.inputs"]
    opened = [one.model_dump(mode="json") for one in image.evidence.reports]
    opened += [json.loads(repository.blob(image.evidence.sbom))] if image.evidence.sbom else []
    opened += [{"version": 1, "files": evidence.read_inputs(repository, image.evidence)}]
    assert_holds(opened, [expected[title] for title in titles])


def test_the_tasks_read_a_registrys_releases(registry, here, matrix_file, tmp_path):
    matrix_file(f"version: 1\nregistry: {registry}\nstacks: {{card: {{from: cuda12.6, archs: [sm50]}}}}")
    release = {"target": "card-sm50", "state": "release", "image_id": FIRST_ID, "level": "gpu", "size_bytes": 256}
    assert_holds(gpubox_json("report", **here)["images"], [release])
    page = (tmp_path / "gpubox-report.html").read_text()
    assert "card-sm50--r1-861434051bcd" in page and "A card" in page
    # Going back to a release judges its stored report.
    said = gpubox("rollback", "--target=card-sm50", "--to=r2", "--dry", **here).stdout
    assert "card-sm50--r2-fe8f9e2bb302" in said


def test_figures():
    opened = results.read(SAMPLES)
    assert_holds(opened, stored("figures.json"))
    assert {row.id: round(row.value, 2) for row in opened.rows} == {
        "cuda-floor": 1.08,
        "hip-size": 0.6,
        "cold-build": 1.12,
        "targets": 2.07,
    }
