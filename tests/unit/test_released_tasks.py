"""A command line that was written for the released version still means the same."""

import os
import signal
import subprocess

import pytest
from invoke import Collection, task

from gpubox.cli import namespace
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from hosts import Nvidia, write_host
from released.frozen import listed, without_engine
from support import GPUBOX, ROOT, gpubox_json, run

TASKS, TARGETS, CODES = listed("tasks"), listed("targets"), listed("exit_codes")


def task_faults(collection, name, flags):
    found = [context for context in collection.to_contexts() if name in (context.name, *context.aliases)]
    if not found:
        return ["the task is gone"]
    [context] = found
    # Invoke makes a parameter with no default positional, and required.
    faults = [f"it now requires {argument.name}" for argument in context.positional_args if argument.default is None]
    for flag, frozen in flags.items():
        if flag not in context.flags:
            faults.append(f"{flag} is gone")
            continue
        argument = context.flags[flag]
        if argument.kind.__name__ != frozen["kind"] or argument.optional:
            faults.append(f"{flag} takes another kind of value")
        elif argument.default != frozen["default"]:
            faults.append(f"{flag} has another default")
        faults += [f"{other} is gone" for other in frozen.get("also", []) if other not in context.inverse_flags]
    return faults


@pytest.mark.parametrize("name", TASKS)
def test_a_released_task_keeps_its_flags(name):
    assert task_faults(namespace, name, TASKS[name]) == []


def test_a_changed_task_is_noticed():
    @task(aliases=["draw"])
    def paint(c, wall, target="", out="elsewhere", bake=False, new=""):
        pass

    assert task_faults(Collection(paint), "render", {}) == ["the task is gone"]
    assert task_faults(Collection(paint), "draw", TASKS["render"]) == [
        "it now requires wall",
        "--target takes another kind of value",
        "--out has another default",
        "--matrix is gone",
        "--bake has another default",
        "--no-bake is gone",
    ]


def test_the_released_targets_are_still_listed(tmp_path):
    today = {target["name"] for target in gpubox_json("targets", cwd=tmp_path)}
    assert set(TARGETS["listed"].split()) - today == set()


def test_the_other_released_names_select_the_same_targets():
    matrix = load(ROOT / "matrix.yaml")
    expected = {name: name for name in TARGETS["unlisted"].split()}
    expected |= {alias: name for name, aliases in TARGETS["aliases"].items() for alias in aliases.split()}
    assert {name: select(matrix, [name])[0].name for name in expected} == expected
    for group, members in TARGETS["groups"].items():
        assert set(members.split()) <= {target.name for target in select(matrix, [group])}


@pytest.mark.parametrize(
    ("meaning", "line"),
    [
        ("success", "build --target cpu --dry"),
        ("failure", "doctor --root no-driver"),
        ("usage", "targets --no-such-flag"),
        ("bad input", "targets --target nothing"),
        ("missing", "build --target cpu"),
    ],
)
def test_an_exit_code_keeps_its_meaning(meaning, line, tmp_path):
    write_host(tmp_path / "no-driver", [Nvidia(driver=None)])
    done = run(GPUBOX, *line.split(), cwd=tmp_path, env=without_engine(tmp_path), check=False)
    assert done.returncode == CODES[meaning] and "Traceback" not in done.stderr


def test_the_exit_code_after_ctrl_c(tmp_path):
    os.mkfifo(log := tmp_path / "log")
    # Opening the pipe returns once the task is reading it.
    with subprocess.Popen([GPUBOX, "explain", "--log", log]) as process, log.open("w"):
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == CODES["interrupted"]
