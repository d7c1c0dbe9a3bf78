"""What is copied from a user's folders, and what is said about the rest."""

import codecs
import gc
import os
import random
import resource
import tracemalloc
from datetime import datetime, timezone

import pytest

from gpubox.bench.benchmark import figures, results
from gpubox.cli.printing.reports import write_junit
from gpubox.host.machine import Machine
from gpubox.locks import trees
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model.recipe import Source
from gpubox.publish import report_page
from gpubox.render import folders
from gpubox.render.context import render
from gpubox.util import files, paths
from gpubox.util.errors import InputError
from support import ROOT, gpubox, made_up_report, mutated, run

HUGE = 3 * trees.MAX_BYTES
SCRIPT = "#!/bin/sh\nif true; then\n  echo ran\nfi\n"


def fill(top, contents):
    """A number stands for a sparse file of that size."""
    for name, content in contents.items():
        (path := top / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"" if isinstance(content, int) else content.encode() if isinstance(content, str) else content)
        if isinstance(content, int):
            os.truncate(path, content)
    return top


def copied(path):
    return {name.removeprefix("./") for name in trees.read(path, ".")}


def of_source(folder, to=None):
    return {name.removeprefix("./") for name in trees.read_source(Source(folder=str(folder), to=to), ".")}


def project(top, recipe):
    return fill(top, {"matrix.yaml": "version: 1\nstacks: {cpu: }", "recipes/app.yaml": f"version: 1\n{recipe}"})


def context(top):
    matrix = load(top / "matrix.yaml")
    return render(select(matrix, ["cpu-app"])[0], matrix.locks)


@pytest.mark.parametrize("recipe", ["pip: [../]", "files: {/opt/app: ..}"])
def test_no_output_of_gpubox_changes_the_inputs(tmp_path, monkeypatch, recipe):
    top = fill(project(tmp_path / "project", recipe), {"setup.py": "", "app/a.py": ""})
    (top / "made-before").mkdir()
    monkeypatch.setenv("XDG_STATE_HOME", str(top / "state"))
    before = context(top).digest

    matrix = load(top / "matrix.yaml")
    for out in ("images", ".", "deep/er", "made-before"):
        assert list(folders.write(select(matrix, ["cpu-app"]), matrix.locks, top / out, with_bake=True))
    matrix.locks.save(next(filter(None, [matrix.locks.find(select(matrix, ["cpu"])[0].parts.toolchain)])))
    report, now = made_up_report(("cpu", "passed")), datetime.now(timezone.utc)
    report.write(top / "evidence")
    report.write(top / "sif/cpu.report.json")
    write_junit([report], "cpu", top / "junit.xml")
    figures.write(top / "bench", results.Results.model_validate_json((ROOT / "docs/figures.json").read_bytes()))
    Machine(top).save(top / "host")
    files.write_text(paths.state_dir() / "logs/cpu.log", "a line")
    pages = {"site/index.html": report_page.html([], "here", now), "a.md": report_page.markdown([], "here", now)}
    fill(top, {**pages, "sif/cpu.sif": HUGE, "sif/cpu.spdx.json": "{}", "gpubox-17.out": "", ".gpubox-x/new": ""})
    assert context(top).digest == before

    fill(top, {"app/a.py": "changed = True"})
    assert context(top).digest != before


def test_a_users_file_with_a_name_like_ours_is_copied(tmp_path):
    theirs = ["a/config/target.json", "a/Dockerfile", "docker-bake.json", "b.sif", "b.report.json", "c/doctor.json"]
    assert copied(fill(tmp_path, dict.fromkeys(theirs, '{"version": 1, "target": "x"}'))) == set(theirs)


def test_render_does_not_replace_a_folder_that_merely_has_a_target_json(tmp_path):
    matrix = load(ROOT / "matrix.yaml")
    fill(tmp_path, {"cpu/config/target.json": "{}"})
    with pytest.raises(InputError, match="did not render it"):
        list(folders.write(select(matrix, ["cpu"]), matrix.locks, tmp_path, with_bake=False))


def test_a_source_comes_without_the_matrix_and_its_recipes_and_with_its_own(tmp_path):
    theirs = {"setup.py": "", "recipes/train.yaml": "version: 1\nepochs: 3", "recipes/odd.yaml": "{{", "a.yaml": "b: c"}
    assert of_source(fill(project(tmp_path, "pip: [../]"), theirs)) == set(theirs)


def test_linked_folders_are_copied_and_bad_links_are_named(tmp_path, capsys):
    fill(tmp_path, {"app/src/a.py": "", "shared/b.py": "", "more/c.py": "", "data/a": "", "data/set": HUGE})
    links = {
        "app/inside": "src",
        "app/outside": "../shared",
        "shared/further": "../more",
        "more/back": "../shared",
        "app/src/up": "..",
        "app/above": "..",
        "app/gone": "nothing",
        "app/itself": "itself",
        "app/data": "../data",
    }
    for name, place in links.items():
        (tmp_path / name).symlink_to(place)
    os.mkfifo(tmp_path / "app/pipe")
    assert copied(tmp_path / "app") == {"src/a.py", "inside/a.py", "outside/b.py", "outside/further/c.py"}
    said = capsys.readouterr().err
    assert "gone, itself, pipe (a link to nothing, or no plain file)" in said
    assert "above, src/up, inside/up, outside/further/back (a link to a folder that holds it)" in said
    assert "data (a link to more than a recipe can hold)" in said


def test_a_maze_of_links_ends(tmp_path, monkeypatch):
    monkeypatch.setattr("gpubox.locks.listing.MAX_FILES", 50)
    for level in range(30):
        fill(tmp_path, {f"{level}/a": ""})
        for name in ("left", "right"):
            (tmp_path / f"{level}/{name}").symlink_to(f"../{level + 1}")
    assert len(copied(tmp_path / "0")) == 50


def test_hidden_files_and_empty_folders_are_named_once_and_a_kept_folder_stays(tmp_path, capsys):
    top = fill(
        tmp_path / "app", dict.fromkeys(["a.py", ".env", ".git/config", "out/.gitkeep", "b/.gitignore", "b/c"], "")
    )
    (top / "logs").mkdir()
    assert copied(top) == copied(top) == {"a.py", "out/.gitkeep", "b/c"}
    [said] = capsys.readouterr().err.splitlines()
    assert f"Not copied from {top}: .env (hidden); logs (empty; put a .gitkeep in it)." in said
    assert trees.read(top / ".env", "env") == {"env": b""}


def test_what_git_ignores_stays_out_of_an_application_only(tmp_path, capsys):
    committed = {"main.py": "", "models/configs/a.yaml": ""}
    fill(tmp_path, {**committed, ".gitignore": "/models/\n*.so\n"})
    run("git", "init", cwd=tmp_path)
    run("git", "add", "--force", ".", cwd=tmp_path)
    fill(tmp_path, {"new.py": "", "built.so": "", "models/small.bin": ""})
    assert of_source(tmp_path) == copied(tmp_path) == {*committed, "new.py", "built.so", "models/small.bin"}
    assert of_source(tmp_path, to="/opt/app") == {*committed, "new.py"}
    assert "built.so, models/small.bin (named in .gitignore)" in capsys.readouterr().err

    fill(tmp_path, {"models/large.bin": HUGE})
    assert of_source(tmp_path) == of_source(tmp_path, to="/opt/app") == {*committed, "new.py"}
    with pytest.raises(InputError, match=r"too large .* It has models \(600 MB\)"):
        copied(tmp_path)


def test_an_unpacked_application_loses_ignored_files_only_if_it_is_too_large(tmp_path):
    fill(tmp_path, {"a/b/main.py": "", "models/a.yaml": "", ".gitignore": "/models/\n/images/\n*.ckpt\n"})
    assert of_source(tmp_path, to="/opt/app") == {"a/b/main.py", "models/a.yaml"}
    fill(tmp_path, {"models/large.bin": HUGE, "a/b/large.ckpt": HUGE, "images/.gpubox-x/new": ""})
    assert of_source(tmp_path, to="/opt/app") == {"a/b/main.py", "models/.gitkeep"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_from_windows_runs(tmp_path, newline, encoding):
    saved = SCRIPT.replace("\n", newline).encode(encoding)
    tree = trees.read(fill(tmp_path / "own", {"tool": saved}), "bin")
    assert tree == {"bin/tool": SCRIPT.encode()}
    files.write_tree(tmp_path / "copy", tree)
    assert run(tmp_path / "copy/bin/tool").stdout == "ran\n"


def test_a_shell_script_needs_no_first_line_and_may_mix_its_line_ends(tmp_path):
    fill(tmp_path, {"a.sh": codecs.BOM_UTF8 + b"cd /\nls\r\n"})
    assert trees.read(tmp_path / "a.sh", "a") == {"a": b"cd /\nls\n"}


def test_data_is_never_altered(tmp_path):
    chance = random.Random(16)
    data = {
        "table.csv": codecs.BOM_UTF8 + b"a,b\r\n1,2\r\n",
        "genes.gtf": b"#!genome-build one\r\n1\t2\r\n",
        "installer.sh": b"#!/bin/sh\r\nexit\r\n\x1f\x8b\0\r\n",
        "request": b"#!/bin/sh\ncat <<END\nGET / HTTP/1.0\r\nEND\n",
        "cut": "#!/bin/sh".encode("utf-16")[:-1],
        **{f"binary-{n}": mutated(SCRIPT.replace("\n", "\r\n").encode(), chance) + b"\0" for n in range(100)},
    }
    assert trees.read(fill(tmp_path, data), ".") == {f"./{name}": content for name, content in data.items()}


def test_a_name_in_latin_1_is_refused_with_its_place(tmp_path):
    fill(tmp_path, {os.fsdecode(b"docs/caf\xe9.txt"): ""})
    with pytest.raises(InputError, match=r"/docs/caf\\xe9.txt is not UTF-8"):
        copied(tmp_path)


def with_2_gb():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))


def test_only_one_targets_files_are_in_memory_at_a_time(tmp_path):
    size = 30_000_000
    fill(project(tmp_path, "files: {/opt/part: part}") / "recipes", {"part": size})
    gc.disable()
    tracemalloc.start()
    try:
        assert len({context(tmp_path).digest for _ in range(3)}) == 1
        assert size < tracemalloc.get_traced_memory()[1] < 2 * size
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize("key", ["files: {%s}", "checks: {a: {run: 'true', files: [%s]}}"])
def test_many_large_files_are_refused_before_any_is_read(tmp_path, key):
    names = [f"part{number}" for number in range(12)]
    listed = ", ".join(name if "checks" in key else f"/opt/{name}: {name}" for name in names)
    fill(project(tmp_path, key % listed) / "recipes", dict.fromkeys(names, 190_000_000))
    done = gpubox("render", "--target", "cpu-app", cwd=tmp_path, expect=2, preexec_fn=with_2_gb)
    assert "come to 2.28 GB" in done.stderr
