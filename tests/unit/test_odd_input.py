"""Paths, files and pipes that are not as expected end in a result or a message, and never in a traceback."""

import os
import subprocess
import sys

import pytest

from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.publish.promote import read_reports
from gpubox.render.context import render
from gpubox.util.errors import InputError, explained
from support import GPUBOX, ROOT, gpubox, made_up_report

NOBODYS = "~nosuchuser/x"


@pytest.mark.parametrize(
    "words", ["targets --matrix", "doctor --root", "explain --log", "promote --report", "inspect --path"]
)
def test_the_home_of_an_unknown_user_is_a_path_that_is_not_there(words):
    assert NOBODYS in gpubox(*words.split(), NOBODYS, expect=2).stderr


def test_no_module_expands_a_home_in_the_way_that_raises():
    assert [path.name for path in (ROOT / "src").rglob("*.py") if ".expanduser()" in path.read_text()] == []


def test_a_folder_with_a_name_in_latin_1_is_written_and_named(tmp_path):
    out = tmp_path / os.fsdecode(b"caf\xe9")
    done = gpubox("render", "--target", "cpu", "--out", out, env={"PYTHONIOENCODING": "utf-8:strict"})
    assert "/caf" in done.stdout
    assert (out / "cpu/Dockerfile").is_file()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_is_read_however_it_was_saved(tmp_path, encoding):
    report = made_up_report(("cpu", "passed"))
    (tmp_path / "report").write_text(report.model_dump_json(indent=2), encoding, newline="\r\n")
    assert read_reports(tmp_path / "report") == [report]


def test_a_huge_report_is_refused(tmp_path):
    (tmp_path / "report").touch()
    os.truncate(tmp_path / "report", 3 * 10**9)
    with pytest.raises(InputError, match="over 32 MB, which is the limit for a report"):
        read_reports(tmp_path / "report")


def test_a_lack_of_memory_is_a_missing_thing():
    assert explained(MemoryError()).exit_code == 3


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", [[GPUBOX], [sys.executable, "-m", "invoke"]])
def test_the_list_of_tasks_ends_quietly_when_its_reader_has(command, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    env = {**os.environ, "PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run([*command, "--list"], stdout=writer, stderr=subprocess.PIPE, cwd=ROOT, env=env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_quoted_spaces_stay_in_a_value_and_go_from_a_name(tmp_path, matrix_file):
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/app.yaml").write_text(
        'version: " 1 "\napt: [" jq "]\nchecks: {a: {run: "true", expect: " 0 failed", devices: " cpu "}}\n'
        'env:\n  " SEP ": " "\n  PROMPT: \'> \'\n  PLAIN:   a b  \n  BLOCK: |\n    c\n'
    )
    matrix = load(matrix_file('version: 1\nstacks: {" cpu ": {pythons: " 3.12 "}}'))
    [target] = select(matrix, ["cpu-app"])
    [recipe] = target.recipes
    assert dict(recipe.env) == {"SEP": " ", "PROMPT": "> ", "PLAIN": "a b", "BLOCK": "c"}
    assert (recipe.apt, recipe.checks[0].expect) == (("jq",), " 0 failed")
    assert 'SEP=" "' in render(target, matrix.locks).files["Dockerfile"].decode()
