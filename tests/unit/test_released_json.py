"""The released version's JSON keys, for the tasks that need no engine. The others are in tests/integration."""

import ast
import json
import shutil
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from clusters import made_up_sif, program, stand_in_lsf
from hosts import Amd, Nvidia, write_host
from released.frozen import FOLDER, assert_keys, has_path, listed, without_engine
from support import ROOT, gpubox, gpubox_json, run, serving

WITH_JSON = [name for name, flags in listed("tasks").items() if "--json" in flags]
# The other tasks get a matrix that is not there.
BAD_FLAGS = {"explain": "--log=nowhere", "inspect": "--arch=none", "jobs": "--log=1"}
# Starting Python takes longer than any of these tasks, so one process runs them all.
IN_ONE_PROCESS = """
import contextlib, io, json, sys
from gpubox.cli import main

for line in sys.argv[1:]:
    sys.argv, code = ["gpubox", *line.split(), "--json"], 0
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            main()
        except SystemExit as end:
            code = end.code
    print(json.dumps([code, json.loads(printed.getvalue())]))
"""


@pytest.fixture
def here(tmp_path):
    return {"cwd": tmp_path, "env": without_engine(tmp_path)}


def checked_cases(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    cases = (call.args[0] for call in calls if ast.unparse(call.func) == "assert_keys")
    return {case.value for case in cases if isinstance(case, ast.Constant)}


def test_every_frozen_document_is_checked_by_some_test():
    sources = (path.read_text() for path in (ROOT / "tests").glob("*/test_*.py"))
    checked = {case for source in sources if "assert_keys" in source for case in checked_cases(source)}
    assert set(WITH_JSON) - set(listed("json")) == set()
    assert set(listed("json")) - checked == set()


@pytest.mark.parametrize(
    ("document", "path", "kept"),
    [
        ({"a": [{"b": None, "new": 1}]}, "a[].b", True),
        ({"a": [{"b": {"c": 1}}, {"b": None}]}, "a[].b.c", True),
        ({"any": {"io.name": 1}}, '*."io.name"', True),
        ([], "[]", True),
        ({}, "[]", False),
        ({"a": [{"renamed": 1}]}, "a[].b", False),
        ({"a": [{"b": 1}, {}]}, "a[].b", False),
        ({"a": {"b": 1}}, "a[].b", False),
        ({"a": []}, "a[].b", False),
        ({"a": None}, "a.b", False),
    ],
)
def test_a_lost_key_is_noticed(document, path, kept):
    assert has_path(document, path) == kept


def test_a_lost_key_is_named():
    with pytest.raises(AssertionError, match="has lost exit_code"):
        assert_keys("an error", {"error": "", "code": 2})


def documents(lines, expect, here):
    """What each line prints with --json, by its task."""
    printed = run(sys.executable, "-c", IN_ONE_PROCESS, *lines, **here).stdout.splitlines()
    results = {line.split()[0]: json.loads(result) for line, result in zip(lines, printed, strict=True)}
    assert {name: code for name, (code, _) in results.items()} == dict.fromkeys(results, expect)
    return {name: document for name, (_, document) in results.items()}


def test_an_error(here):
    errors = documents([f"{name} {BAD_FLAGS.get(name, '--matrix=nowhere')}" for name in WITH_JSON], 2, here)
    for name in WITH_JSON:
        assert_keys("an error", errors[name])


def test_dry(here):
    lines = ["bench", "build --target=cpu", "doctor --save=host", "inspect --path=.", "lock", "report"]
    printed = documents([f"{line} --dry" for line in [*lines, "submit --image=a.sif"]], 0, here)
    assert_keys("bench --dry", printed["bench"])
    assert_keys("build --dry", printed["build"])
    assert_keys("doctor --dry", printed["doctor"])
    assert_keys("inspect --dry", printed["inspect"])
    assert_keys("lock --dry", printed["lock"])
    assert_keys("report --dry", printed["report"])
    assert_keys("submit --dry", printed["submit"])


def test_targets(here):
    assert_keys("targets", gpubox_json("targets", "--target=cpu,rocm6.4-gfx1032", **here))


def test_doctor(here, tmp_path):
    write_host(tmp_path / "host", [Nvidia(), Amd("gfx1100")])
    assert_keys("doctor", gpubox_json("doctor", "--root=host", **here))


def test_explain(here):
    log = "CUDA error: no kernel image is available for execution on the device"
    assert_keys("explain", gpubox_json("explain", input=log, **here))


def test_inspect(here, tmp_path):
    # Damaged files are listed too, and take no compiler.
    (data := tmp_path / "lib/rocblas/library").mkdir(parents=True)
    (data / "TensileLibrary_lazy_gfx1100.dat").touch()
    (tmp_path / "lib/libcut.so").write_bytes(b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + b"\x03\0\x3e\0" + b"\xff" * 200)
    assert_keys("inspect", gpubox_json("inspect", "--path=lib", expect=1, **here))


def test_lock(here, matrix_file):
    class AnyManifest(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

    # The stack's packages come locked, which leaves only its base image.
    with serving(AnyManifest) as address:
        matrix_file(f"version: 1\nstacks: {{cpu: {{base_image: '{address.removeprefix('http://')}/base:1'}}}}")
        assert_keys("lock", gpubox_json("lock", "--target=cpu", **here))


def test_bench_with_no_target(here, tmp_path):
    # A part that cannot be measured leaves the earlier figures to be printed.
    shutil.copy(FOLDER / "formats/figures.json", tmp_path)
    assert_keys("bench", gpubox_json("bench", "--only=cpu", "--engine=docker", "--out=.", expect=3, **here))


def test_submit_and_jobs(here, tmp_path):
    stand_in_lsf(tmp_path / "bin")
    program(tmp_path / "bin", "apptainer", "true")
    made_up_sif(tmp_path / "a.sif")
    here["env"]["PATH"] += ":/usr/bin:/bin"
    assert_keys("submit", gpubox_json("submit", "--scheduler=lsf", "--image=a.sif", "--command=true", **here))
    assert_keys("jobs", jobs := gpubox_json("jobs", **here))
    assert_keys("jobs --log", gpubox_json("jobs", "--log", jobs[0]["id"], **here))


def test_the_rendered_files(here, tmp_path):
    gpubox("render", "--target=cpu-jupyter", **here)
    config = tmp_path / "images/cpu-jupyter/config"
    assert_keys("target.json", json.loads((config / "target.json").read_text()))
    assert_keys("recipes.json", json.loads((config / "recipes.json").read_text()))
    assert_keys("docker-bake.json", json.loads((tmp_path / "images/docker-bake.json").read_text()))
