"""The benchmark's results, page and flags. Every figure here is made up."""

import json
import random
from xml.etree import ElementTree

import pytest

from gpubox.bench.benchmark import baseline, commands, figures, results
from gpubox.bench.benchmark.results import Measured, Results, Row, profile, sample
from gpubox.bench.benchmark.sandbox import sandbox
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.util import paths
from gpubox.util.errors import FailedError, InputError
from support import gpubox, mutated

MATRIX = load(paths.DEFAULT_MATRIX)


def row(name, ours, reference=None):
    return Row(id=name, ours=sample(*ours), reference=reference and sample(reference))


def made_up():
    rows = [row("no-change", [1, 3, 1.5]), row("hip-size", [7e9], 1e10), row("cpu-size", [2e9], 4e9)]
    steps = profile("Steps", "s", [("a", 1), ("b", 5), ("a", 2), ("c", 1), ("d", 1)], most=2)
    return Results(version=1, parts={"cpu": Measured(rows=rows, profiles=[steps])})


@pytest.mark.parametrize(
    ("name", "ours", "reference", "met"),
    [
        ("hip-size", 60, 100, True),
        ("hip-size", 61, 100, False),
        ("prompt", 95, 100, True),
        ("prompt", 94, 100, False),
        ("verify", 60, None, True),
        ("verify", 61, None, False),
        ("cuda-size", 200, 100, None),
    ],
)
def test_a_figure_is_held_to_its_goal(name, ours, reference, met):
    assert row(name, [ours], reference).met is met


def test_the_page_has_the_spread_the_missed_goal_and_the_profile(tmp_path):
    figures.write(tmp_path, made_up())
    text = (tmp_path / figures.PAGE).read_text()
    assert "| 7.00 GB | the baseline, 10.0 GB | 0.700 | at most 0.6 | NO |" in text
    assert "| 1.50 s (1.00 to 3.00) |  |  | at most 2 s | yes |" in text
    assert "b 5.00 s; a 3.00 s; the rest 2.00 s." in text
    assert "| `cuda` | not yet |" in text
    labels = [element.text for element in ElementTree.parse(tmp_path / figures.CHART).iter() if element.text]
    assert "0.700; at most 0.6, missed" in labels and "0.500" in labels
    assert results.read(tmp_path) == made_up() and not figures.foreign_file(tmp_path)


def test_notes_at_the_end_of_the_page_are_kept(tmp_path):
    figures.write(tmp_path, made_up())
    path = tmp_path / figures.PAGE
    path.write_text(written := path.read_text() + "Why it is slow.\n", newline="\r\n")
    figures.write(tmp_path, made_up())
    assert path.read_text() == written


def test_damaged_results_are_read_or_refused(tmp_path):
    whole, seeded, refused = made_up().model_dump_json().encode(), random.Random(9), 0
    for _ in range(200):
        (tmp_path / results.FILE).write_bytes(mutated(whole, seeded, b'0123456789-e.,"{}[]ab'))
        try:
            figures.documents(results.read(tmp_path))
        except InputError:
            refused += 1
    assert 0 < refused < 200


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("figures.md", "# Mine", "gpubox did not write it"),
        ("figures.svg", "<svg/>", "gpubox did not write it"),
        ("figures.json", '{"version": 2, "parts": {}}', "is not a result of bench: version"),
    ],
)
def test_it_replaces_no_file_of_anothers(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in gpubox("bench", "--only", "commands", "--out", tmp_path, expect=2).stderr
    assert (tmp_path / name).read_text() == content


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "rocm"], "Choose from cuda, hip, cpu, commands"),
        (["--only"], "--only needs a value"),
        (["--only", "cpu", "--target", "cpu"], "do not go with --target"),
        (["--device", "gpu"], "need a --target"),
        (["--runs", "0"], "from 1 to 100"),
    ],
)
def test_wrong_flags_are_refused(tmp_path, flags, message):
    assert message in gpubox("bench", *flags, cwd=tmp_path, expect=2).stderr
    assert not (tmp_path / "bench").exists()


def test_dry_names_the_parts_and_writes_nothing(tmp_path):
    assert (
        gpubox("bench", "--dry", "--only", "hip,cpu", cwd=tmp_path).stdout == "Would measure cpu\nWould measure hip\n"
    )
    assert not (tmp_path / "bench").exists()


def test_the_larger_matrix_has_ten_times_the_targets(matrix_file):
    counts = [len(load(matrix_file(commands.multiplied(MATRIX, times))).choices) for times in (1, 10)]
    assert counts == [len(MATRIX.choices), 10 * len(MATRIX.choices)]


@pytest.mark.parametrize(("name", "toolkit"), [("cuda12.6-sm90", "cuda-toolkit=12.6"), ("hip5.7-gfx1100", "hipcc")])
def test_the_baseline_has_one_stage_the_toolkit_and_our_versions(name, toolkit):
    [target] = select(MATRIX, [name])
    tree = baseline.context(target, MATRIX.locks)
    text = (tree["Dockerfile"] + tree["conda.txt"]).decode()
    assert text.count("\nFROM ") == 1
    wanted = (toolkit, f"llama-cpp-python=={target.llama_cpp}", *target.parts.runtime.pip, *target.parts.cmake_args)
    assert not [word for word in wanted if word not in text]


def test_the_sandbox_runs_its_own_copy_and_gives_a_failure_no_time(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with sandbox() as copy:
        assert str(copy.bundled(paths.PROBES)) in copy.python("from gpubox.util import paths; print(paths.PROBES)").text
        run = copy.gpubox("targets", "--target=cpu", "--json")
        assert json.loads(run.text[run.text.index("[") : run.text.rindex("]") + 1])[0]["name"] == "cpu"
        assert run.peak_bytes > 0
        with pytest.raises(FailedError, match=r"(?s)has no time.*nonsense"):
            copy.gpubox("targets", "--target=nonsense")
    assert not copy.folder.exists()
