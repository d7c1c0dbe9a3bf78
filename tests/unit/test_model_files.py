"""A recipe's models, with the hub's real client and a stand-in for the hub."""

import json
import shlex
import socket
import sys
from pathlib import Path

import pytest

from gpubox.verify.recipes import why_unmounted
from own_applications import COMMIT, HUB_TOKEN, Hub, target_with
from support import ROOT, gpubox, run, serving

MODEL = {"repository": "team/open", "revision": COMMIT, "files": ["config.json"]}
# The hub's client reads its variables when it is imported, so each use has a process of its own.
FETCH = """
import json, sys
from pathlib import Path
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.util.errors import GpuboxError
from gpubox.verify import recipes

[target] = select(load(Path("matrix.yaml")), ["cpu-app"])
try:
    inputs = {name: str(path) for name, path in recipes.recipe_inputs(target, True, Path()).items()}
except GpuboxError as error:
    print(error, file=sys.stderr)
    sys.exit(error.exit_code)
requests = [recipes.request(one, None, {}, recipes.seen_models(target, inputs)) for one in target.recipes[0].checks]
print(json.dumps({"inputs": inputs, "requests": requests}))
"""


@pytest.fixture
def env(tmp_path):
    with serving(Hub) as address:
        folders = {"HF_HOME": "hf", "HF_HUB_CACHE": "hf/hub", "XDG_CACHE_HOME": "cache"}
        settings = {"HF_ENDPOINT": address, "HF_TOKEN": "", "HF_HUB_OFFLINE": "", "no_proxy": "127.0.0.1"}
        yield settings | {name: str(tmp_path / folder) for name, folder in folders.items()}


@pytest.fixture
def fetch(tmp_path, env):
    def fetch(*models, checks=None, **variables):
        target_with(tmp_path, app={"models": list(models), "checks": checks})
        return run(sys.executable, "-c", FETCH, cwd=tmp_path, env=env | variables, check=False)

    return fetch


def test_the_named_files_go_into_the_hubs_cache_and_then_need_no_network(fetch, tmp_path):
    models = [MODEL, {**MODEL, "subdirectory": "weights/", "files": "*.bin", "to": "/opt/app/models"}]
    inputs = json.loads(fetch(*models).stdout)["inputs"]
    assert {place: Path(path).read_text() for place, path in inputs.items()} == {
        "/models/team/open/config.json": '{"size": 3}',
        "/opt/app/models/a.bin": "first",
        "/opt/app/models/b.bin": "second",
    }
    assert all(Path(path).is_relative_to(tmp_path / "hf/hub") for path in inputs.values())
    assert not any(Path(path).is_symlink() for path in inputs.values())
    assert not list(tmp_path.rglob("README.md"))
    assert json.loads(fetch(*models, HF_HUB_OFFLINE="1").stdout)["inputs"] == inputs


def test_a_check_finds_a_model_by_its_variable_and_by_its_name(fetch):
    by_name = "import huggingface_hub as hub; print(open(hub.hf_hub_download('team/open', 'weights/b.bin')).read())"
    checks = {"reads": {"run": ['cat "$WEIGHTS/a.bin"', f"python -c {shlex.quote(by_name)}"]}}
    model = {**MODEL, "subdirectory": "weights", "files": "*", "variable": "WEIGHTS"}
    [request] = json.loads(fetch(model, checks=checks).stdout)["requests"]
    outcome = json.loads(run(sys.executable, ROOT / "tests/image/scripts/run_check.py", request).stdout)
    assert (outcome["code"], outcome["all_out"]) == (0, "firstsecond\n"), outcome


@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        ({"files": "config.jsno"}, 2, "has no file config.jsno at c0ffeec0ffee.\nCorrect `files`"),
        ({"files": ["config.json", "*.gguf"]}, 2, "has no file *.gguf"),
        ({"repository": "team/other"}, 2, "The hub shows no model team/other"),
        ({"revision": "1" * 40}, 2, "team/open has no commit 1111"),
        ({"repository": "team/gated"}, 3, "Ask for access at https://huggingface.co/team/gated"),
    ],
)
def test_a_model_that_cannot_be_had_is_explained(fetch, change, code, said):
    done = fetch(MODEL | change, HF_TOKEN="hf_wrongToken")
    assert done.returncode == code and said in done.stderr and "hf_wrongToken" not in done.stderr, done.stderr


def test_a_token_opens_a_gated_model_and_is_never_printed(fetch):
    gated = {**MODEL, "repository": "team/gated"}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = fetch(gated, HF_ENDPOINT=f"http://me:{HUB_TOKEN}@127.0.0.1:{unused.getsockname()[1]}")
    assert done.returncode == 3 and "is not in the cache" in done.stderr and HUB_TOKEN not in done.stderr
    done = fetch(gated, HF_TOKEN=HUB_TOKEN)
    assert done.returncode == 0 and HUB_TOKEN not in done.stdout + done.stderr


def test_two_globs_cannot_bring_different_files_to_one_place(fetch):
    first = {**MODEL, "files": "*.json", "to": "/opt/models"}
    done = fetch(first, {**first, "repository": "team/gated"}, HF_TOKEN=HUB_TOKEN)
    assert done.returncode == 2 and "each have a file for /opt/models/config.json" in done.stderr


def test_run_mounts_each_file_read_only_and_a_printed_line_downloads_nothing(fetch, tmp_path, env):
    target_with(tmp_path, app={"models": [MODEL]})
    dry = ["run", "--dry", "--target", "cpu-app"]
    options = {"cwd": tmp_path, "env": env | {"PATH": "/nonexistent", "GPUBOX_ENGINE": ""}}
    assert "does not mount team/open" in gpubox(*dry, **options).stderr and not (tmp_path / "hf").exists()
    [(place, path)] = json.loads(fetch(MODEL).stdout)["inputs"].items()
    assert f"{path}:{place}:ro" in shlex.split(gpubox(*dry, **options).stdout)


def test_where_nothing_is_mounted_a_check_that_needs_the_path_is_skipped(tmp_path):
    checks = {"a": {"run": "cat /models/team/open/config.json"}, "b": {"run": "cat $WEIGHTS/config.json"}}
    [recipe] = target_with(tmp_path, app={"models": [{**MODEL, "variable": "WEIGHTS"}], "checks": checks})[0].recipes
    place = "/models/team/open/config.json"
    assert [bool(why_unmounted(recipe, check, {place: "/run/host/blob"})) for check in recipe.checks] == [True, False]
    assert not any(why_unmounted(recipe, check, {place: place}) for check in recipe.checks)
