"""The scripts that copy an application and run a recipe's steps, on the files that `render` gives them."""

import stat
import sys
import venv

import pytest

from gpubox.locks import git
from gpubox.render.context import render
from gpubox.util import files
from own_applications import committed, target_with
from stand_ins import write
from support import run


def context_of(tmp_path, **recipe):
    target, matrix = target_with(tmp_path, app=recipe)
    files.write_tree(tmp_path / "context", render(target, matrix.locks).files)
    return tmp_path / "context", target


@pytest.fixture
def project(tmp_path):
    top = tmp_path / "project"
    write(top, {"common/util.py": b"shared", "web/main.py": b"main", "web/output/.gitkeep": b"", "web/tool": b"echo"})
    private = "six\r\nfoo @ https://example.org/foo-1-py3-none-any.whl?private_token=SECRET\r\n"
    write(top, {"web/requirements.txt": private.encode(), "web/requirements/gpu.txt": private.encode("utf-16")})
    (top / "web/tool").chmod(0o755)
    (top / "web/main.py").chmod(0o600)
    for name, destination in {"web/app.py": "main.py", "web/results": "output", "web/common": "../common"}.items():
        (top / name).symlink_to(destination)
    return top


@pytest.mark.parametrize("way", ["folder", "checkout from the host", "clone"])
@pytest.mark.parametrize("subdirectory", [None, "web"])
def test_an_application_is_copied_with_its_modes_and_links_and_no_history(
    tmp_path, project, way, subdirectory, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    place = {"folder": str(project), "git": committed(project)}
    del place["git" if way == "folder" else "folder"]
    context, target = context_of(tmp_path, sources=[{**place, "subdirectory": subdirectory, "to": "/opt/app"}])
    if way == "checkout from the host":
        git.archive(target.recipes[0].sources[0], "main").replace(context / "source-1/tree.tar")
        project.rename(tmp_path / "gone")
    run(sys.executable, context / "scripts/copy_application.py", context / "source-1", out := tmp_path / "out")

    web = out if subdirectory else out / "web"
    modes = {name: stat.S_IMODE((web / name).stat().st_mode) for name in ("main.py", "tool", "output")}
    assert modes == {"main.py": 0o666, "tool": 0o777, "output": 0o777}
    assert [str((web / name).readlink()) for name in ("app.py", "results")] == ["main.py", "output"]
    assert (web / "common/util.py").read_text() == "shared"
    assert (web / "common").is_symlink() == (not subdirectory)
    assert not list(out.rglob(".git"))
    for name in ("requirements.txt", "requirements/gpu.txt"):
        assert (web / name).read_text() == "six\nfoo @ https://example.org/foo-1-py3-none-any.whl?private_token=****\n"


def test_a_subdirectory_that_is_not_there_is_named(tmp_path, project):
    context, _ = context_of(tmp_path, sources=[{"git": committed(project), "subdirectory": "wbe", "to": "/opt/app"}])
    script = context / "scripts/copy_application.py"
    assert "has no folder wbe" in run(sys.executable, script, context / "source-1", tmp_path / "o", check=False).stderr


@pytest.fixture
def steps(tmp_path):
    """Runs them in a Python whose torch is two small files. $SITE is its site-packages."""
    venv.create(tmp_path / "env", symlinks=True)
    [site] = (tmp_path / "env/lib").glob("*/site-packages")
    write(site, {"torch/torch_version.py": b"one", "torch-2.0.dist-info/METADATA": b"Name: torch"})

    def ran(*lines):
        context, _ = context_of(tmp_path, run=list(lines), env={"SITE": str(site), "HERE": str(tmp_path), "A": "$x 'y"})
        arguments = [context / "scripts/run_steps.py", context / "steps/steps-app.json", tmp_path]
        return run(tmp_path / "env/bin/python", "-I", *arguments, check=False, env={"SSL_CERT_FILE": "/ca"})

    return ran


def test_steps_share_a_shell_that_has_the_recipes_variables(steps):
    done = steps('cd "$SITE"; b=2', "mkdir other; touch torch/new.pyc", "yes | head -1", 'echo "$A" $b $GIT_SSL_CAINFO')
    assert (done.returncode, done.stdout) == (0, "y\n$x 'y 2 /ca\n")


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["exit 77"], "step 1 of the recipe app (`exit 77`) failed with exit code 77"),
        (["true", "cd /missing && make", "true"], "step 2 of the recipe app (`cd /missing && make`) failed"),
        (["true", "false | cat"], "step 2 of the recipe app (`false | cat`) failed"),
        (["exit 0", "false"], "step 1 of the recipe app (`exit 0`) ended the shell"),
        (['echo other >"$SITE/torch/torch_version.py"'], "replaced or removed the stack's torch/torch_version.py"),
        (['mv "$SITE"/torch-2.{0,1}.dist-info'], "replaced or removed the stack's torch-2.0.dist-info"),
        (['cp -r "$SITE/torch" "$HERE"'], "installed a second torch"),
    ],
)
def test_a_step_that_fails_or_replaces_torch_fails_the_build(steps, lines, said):
    done = steps(*lines)
    assert done.returncode == 1 and said in done.stderr.splitlines()[-1]
