"""A user's own recipes, with real git, uv and engines."""

import base64
import json
import re
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
import yaml

from gpubox.locks import locking, recipe_lock
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.util import network
from gpubox.util.errors import InputError
from services import need
from stand_ins import write
from support import ROOT, details, gpubox, run, serving

TOKEN = "t0ken-that-stays-out"
SCORER = b"""
import json, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import einops, torch

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        values = torch.tensor([int(value) for value in self.path.split("=")[1].split(",")])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"score": int(einops.reduce(values**2, "n ->", "sum"))}).encode())

def main():
    HTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
"""


def project(name, *needs, scripts=""):
    return f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {json.dumps(needs)}\n{scripts}'.encode()


def commit(folder, tree):
    need("git")
    write(folder, tree)
    git = partial(run, "git", "-c", "user.name=test", "-c", "user.email=test@example.org", cwd=folder)
    for arguments in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "a"], ["update-server-info"]):
        git(*arguments)
    return git("rev-parse", "HEAD").stdout.strip()


class PrivateFiles(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(f"me:{TOKEN}".encode()).decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        return self.end_headers()


@pytest.mark.long
def test_the_walk_through_from_an_installed_wheel_and_a_private_repository(podman, cpu_image, tmp_path, cleanup):
    uv = [sys.executable, "-m", "uv"]
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(*uv, "venv", "--python", sys.executable, tmp_path / "venv")
    with network.host_network() as net:
        install = ["install", "--python", tmp_path / "venv", "--constraint", ROOT / "scripts/constraints.txt"]
        run(*uv, "pip", *install, *tmp_path.glob("*.whl"), env=net.environ)
    tree = {
        "pyproject.toml": project("scorer", scripts='scripts = {scorer = "scorer:main"}'),
        "scorer.py": SCORER,
        "requirements.txt": b"torch\neinops\n",
    }
    head = commit(tmp_path / "scorer", tree)
    address = cleanup.enter_context(serving(partial(PrivateFiles, directory=tmp_path)))
    (folder := tmp_path / "images").mkdir()
    env = {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"), "GPUBOX_ENGINE": "podman"}
    installed = partial(run, tmp_path / "venv/bin/gpubox", cwd=folder, env=env)

    installed("init")
    [recipe] = re.findall(r"```yaml\n(version: .*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
    recipe = recipe.replace("https://example.org/your-team/scorer.git", f"{address}/scorer/.git")
    (folder / "recipes/scorer.yaml").write_text(recipe)
    refused = installed("build", "--target", "cpu-scorer", check=False)
    assert refused.returncode == 2 and "`git clone` works here" in refused.stderr

    (tmp_path / "logins").write_text(address.replace("//", f"//me:{TOKEN}@") + "\n")
    (tmp_path / "gitconfig").write_text(f"[credential]\nhelper = store --file {tmp_path}/logins\n")
    [built] = json.loads(installed("build", "--target", "cpu-scorer", "--json").stdout)
    cleanup.callback(podman.cli, "rmi", built["image"])
    [report] = json.loads(installed("verify", "--target", "cpu-scorer", "--json").stdout)
    passed = details(report, "passed")
    assert (report["level"], passed["scorer-answers"]) == ("cpu", '{"score": 14}')
    assert (passed["torch-version"], passed["torch-build"]) == ("2.13.0", "for the CPU only")

    [locked] = (path.read_text() for path in (folder / "recipes/locks").iterdir())
    assert head in locked
    changed = ["find", "/", "-xdev", "-type", "f", "-newer", "/opt/gpubox/build/add-packages"]
    holding = podman.cli(
        "run",
        "--rm",
        "--network=none",
        built["image"],
        "sh",
        "-c",
        f"{' '.join(changed)} -exec grep -lF {TOKEN} {{}} +; true",
    )
    history = podman.cli("history", "--no-trunc", built["image"]).stdout
    assert not holding.stdout and TOKEN not in history + locked and address not in history
    assert json.loads(installed("build", "--target", "cpu-scorer", "--json").stdout)[0]["cached"]


@pytest.fixture
def own(tmp_path, matrix_file):
    def write_recipe(**recipe):
        write(tmp_path, {"recipes/own.yaml": yaml.safe_dump({"version": 1, **recipe}).encode()})
        return matrix_file("version: 1\nstacks: {cpu: , vulkan: , cuda12.6: }")

    return write_recipe


@pytest.fixture
def locked(own):
    def solve(name="cpu-own", **recipe):
        matrix = load(own(**recipe))
        [target] = select(matrix, [name])
        with network.host_network() as net:
            locking.ensure_locked(target, matrix.locks, net, print)
        return recipe_lock.find(target, matrix.locks)

    return solve


def names(found):
    return {line.split("==")[0] for line in found.pip}


@pytest.mark.parametrize(
    ("name", "pip", "cause"),
    [
        ("cpu-own", "torch==2.4.1", "torch==2.13.0"),
        ("cpu-own", "llama-cpp-python<0.3", "llama-cpp-python==0.3.38"),
        ("cpu-own", "nvidia-nvtx-cu12", "takes no wheel of NVIDIA's, and its recipes would add nvidia-nvtx-cu12"),
        ("vulkan-own", "timm", "needs torch, and vulkan has none"),
    ],
)
def test_no_recipe_changes_the_stack(locked, tmp_path, name, pip, cause):
    with pytest.raises(InputError, match=cause):
        locked(name, pip=pip)
    assert not (tmp_path / "recipes/locks").exists()


def test_what_needs_torch_gets_the_stacks(locked, tmp_path):
    write(tmp_path, {"app/pyproject.toml": project("app", "torch==1.13", "nvidia-ml-py", "einops")})
    found = locked(pip="../app", leave_out=["torch", "nvidia-ml-py"])
    assert "einops" in names(found) and not [name for name in names(found) if re.match("torch|nvidia|triton", name)]


@pytest.mark.long
def test_a_cuda_stacks_own_wheels_are_not_added_again(locked):
    assert names(locked("cuda12.6-sm90-own", pip=["torch", "einops"])) == {"einops"}


def test_a_branch_stays_at_its_commit_when_the_recipe_changes(locked, tmp_path):
    of_library = commit(tmp_path / "library", {"pyproject.toml": project("library")})
    tree = {"pyproject.toml": project("app", f"library @ git+file://{tmp_path}/library")}
    first, pip = commit(tmp_path / "app", tree), f"git+file://{tmp_path}/app@next"
    run("git", "branch", "next", cwd=tmp_path / "app")
    found = locked(pip=pip)
    assert [one.commit for one in found.sources] == [first, of_library]
    run("git", "branch", "--force", "next", commit(tmp_path / "app", {"later": b""}), cwd=tmp_path / "app")
    found = locked(pip=[pip, "einops"])
    assert "einops" in names(found) and [*found.commits.values()] == [first, of_library]


TEXT = 'it\'s "$(id)" `id` ${HOME} \\$x # é \\'


def test_text_stays_text_and_each_way_to_fail_a_check_is_named(podman, cpu_image, own, tmp_path, cleanup):
    write(tmp_path, {"recipes/a b/c.txt": b"copied", "app/pyproject.toml": project("app"), "app/app.py": b""})
    write(tmp_path, {"recipes/true.copy": b"#!/bin/sh"})
    checks = {
        "text": {"run": "printenv TEXT", "expect": TEXT},
        "file": {"run": "cat '/etc/a b/c.txt'", "expect": "copied"},
        "program": {"run": "true.copy && echo ran", "expect": "ran"},
        "built": {"run": "python -c 'import app; print(app.made)'", "expect": "here"},
        "skips": {"run": "echo not today; exit 77"},
        "fails": {"run": "echo first; echo the cause >&2; false"},
        "pipe": {"run": ["cd /etc", "seq 200000 | grep -q 5", "yes | head -1 && pwd"], "expect": "/etc"},
        "list": {"run": ["cd /missing && python -m app", "echo done"]},
        "left": {"run": "false | cat"},
        "wrong": {"run": "echo no", "expect": "yes"},
        "hangs": {"run": "sleep 100", "seconds": 1},
        "ends": {"server": "echo no such model; exit 4", "run": "true"},
        "deaf": {"server": "sleep 100", "run": "true", "seconds": 1},
    }
    matrix = own(
        env={"TEXT": TEXT},
        files={"/etc/a b": "a b", "/usr/local/bin/": "true.copy"},
        sources=[{"folder": "../app", "build": "echo \"made = 'here'\" > app.py"}],
        checks={name: {**check, "devices": "none"} for name, check in checks.items()},
    )
    [built] = podman.gpubox_json("build", "--target", "cpu-own", "--matrix", matrix)
    cleanup.callback(podman.cli, "rmi", built["image"])
    [report] = podman.gpubox_json("verify", "--target", "cpu-own", "--matrix", matrix, "--contents-only", expect=1)
    assert {"own-text", "own-file", "own-program", "own-built", "own-pipe"} <= details(report, "passed").keys()
    assert details(report, "skipped")["own-skips"] == "not today"
    assert details(report, "failed") == {
        "own-fails": "the cause",
        "own-list": "entry 1 (`cd /missing && python -m app`): bash: line 1: cd: /missing: No such file or directory",
        "own-left": "exit code 1",
        "own-wrong": "it did not print 'yes': no",
        "own-hangs": "it did not end in 1 s",
        "own-ends": "the server ended with exit code 4: no such model",
        "own-deaf": re.fullmatch(r"nothing listens on port \d+ after 1 s", details(report, "failed")["own-deaf"])[0],
    }


def test_a_recipes_device_code_joins_inspect(parts, tmp_path):
    site = "opt/env/site-packages"
    record = {"recipes": [{"name": "own", "device_code": ["app/lib*.so"]}]}
    llama = parts.cuda_library("libggml-cuda.so", "sm_80", "sm_90")
    write(tmp_path, {"etc/ld.so.conf": b"", "opt/gpubox/recipes.json": json.dumps(record).encode()})
    write(tmp_path, {f"{site}/llama_cpp/lib/libggml-cuda.so": llama})
    inspect = partial(gpubox, "inspect", "--path", tmp_path, "--arch")
    assert "lib*.so of the recipe own is missing" in inspect("sm90", expect=1).stdout
    write(tmp_path, {f"{site}/app/libapp.so": parts.cuda_library("libapp.so", "sm_90")})
    assert "sm90 is served" in inspect("sm90").stdout
    assert "libapp.so has no code for sm80" in inspect("sm80", expect=1).stdout


@pytest.mark.long
def test_with_no_lock_and_no_gpubox_the_dockerfile_clones_and_compiles(podman, own, tmp_path, cleanup):
    tree = {
        "pyproject.toml": project("app") + b'[tool.setuptools]\npackages = ["app"]\npackage-data = {app = ["*.so"]}',
        "app/__init__.py": b"",
        "kernel.cu": b"__global__ void twice(float *x) { *x *= 2; }",
        "requirements.txt": b"torch\neinops",
    }
    commit(tmp_path / "app", tree)
    address = cleanup.enter_context(serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)))
    source = {
        "git": f"{address}/app/.git",
        "requirements": "requirements.txt",
        "gpu_compiler": True,
        "build": 'nvcc -ccbin "$CXX" -arch "${ARCHS/sm/sm_}" --shared -Xcompiler -fPIC -o app/libapp.so kernel.cu',
    }
    checks = {"imports": {"run": "python -c 'import app, einops'", "devices": "none"}}
    flags = ["--target", "cuda12.6-sm90-own", "--matrix", own(sources=[source], device_code="app/*.so", checks=checks)]
    gpubox("render", *flags, "--out", tmp_path / "out")
    context, name = tmp_path / "out/cuda12.6-sm90-own", "localhost/gpubox-test:unlocked"

    [stack] = podman.gpubox_json("build", "--target", "cuda12.6-sm90")
    base = podman.cli("inspect", '--format={{index .Labels "org.opencontainers.image.base.name"}}', stack["image"])
    wheel = re.search(r"llama-[0-9a-f]{16}", (context / "Dockerfile").read_text())[0]
    arguments = [f"BASE_IMAGE={base.stdout.strip()}", f"LLAMA_WHEEL_IMAGE=localhost/gpubox-cache:{wheel}"]
    with network.host_network() as net:
        options = [*(f"--secret=id={key},src={path}" for key, path in net.secrets.items()), "--network=host"]
        podman.cli(
            "build", "--format=docker", *options, *(f"--build-arg={one}" for one in arguments), "-t", name, context
        )
    cleanup.callback(podman.cli, "rmi", name)
    [report] = podman.gpubox_json("verify", "--image", name, *flags, "--contents-only")
    assert details(report, "passed")["own-code"] == "libapp.so with sm90" and "own-imports" in details(report, "passed")


def test_a_variable_stays_text_in_either_engine(engine, own, tmp_path, cleanup):
    gpubox("render", "--target", "cpu-own", "--matrix", own(env={"TEXT": TEXT}), "--out", tmp_path)
    [line] = re.findall(r"^ENV TEXT=.*", (tmp_path / "cpu-own/Dockerfile").read_text(), re.MULTILINE)
    write(tmp_path, {"small/Dockerfile": f"FROM scratch\nCOPY Dockerfile /\n{line}\n".encode()})
    engine.cli("build", "--tag", name := "localhost/gpubox-test:variable", tmp_path / "small")
    cleanup.callback(engine.cli, "rmi", name)
    assert f"TEXT={TEXT}" in json.loads(engine.cli("inspect", name).stdout)[0]["Config"]["Env"]
