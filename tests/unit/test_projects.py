"""Locking projects with the real uv, against a stand-in index on loopback."""

import json
import shutil
from pathlib import Path

import pytest

from gpubox.build.fetched import add_checkouts
from gpubox.locks import recipe_lock
from gpubox.model.recipe import Source
from gpubox.util import files
from gpubox.util.errors import InputError
from indexes import NeedsToken, index_at, wheel
from locking import pyproject, repository

UV_LOCK = (
    "version = 1\n"
    + '[[package]]\nname = "{}"\nversion = "{}"\nsource = {{registry = "https://example.org/simple"}}\n' * 3
)


def added(lock):
    """Without what the stack itself requires, which the stand-in index has as version 99."""
    return {name: version for name, version in lock.versions.items() if version != "99"}


@pytest.fixture
def listing(work):
    def lock(text, name="cpu-own", **recipe):
        work.write({"list.txt": text})
        return work.lock(name, requirements="list.txt", **recipe)

    return lock


def test_a_lock_files_pins_hold_and_its_torch_is_swapped(work, capsys):
    work.index.has("einops==0.7.0", "einops==0.8.0")
    lock = UV_LOCK.format("einops", "0.7.0", "torch", "2.8.0+cu128", "nvidia-cublas-cu12", "12.8")
    work.write({"app/pyproject.toml": pyproject("app", "einops", "torch>=2"), "app/uv.lock": lock})
    found = work.lock(sources=[{"folder": "app"}])
    assert added(found) == {"einops": "0.7.0"}
    assert list(map(str, found.swaps)) == ["nvidia-cublas-cu12 12.8 -> none", "torch 2.8.0+cu128 -> 2.13.0"]
    assert "Swapped: torch 2.8.0+cu128 -> 2.13.0" in capsys.readouterr().err
    assert json.loads(work.rendered()["config/recipes.json"])["swaps"] == {
        "nvidia-cublas-cu12": None,
        "torch": "2.13.0",
    }
    assert added(work.lock(sources=[{"folder": "app", "pins": False}])) == {"einops": "0.7.0"}, (
        "the earlier lock's stays"
    )
    work.write({"app/uv.lock": lock.replace("0.7.0", "0.8.0")})
    assert added(work.lock(sources=[{"folder": "app"}])) == {"einops": "0.8.0"}


def test_an_export_needs_nothing_in_leave_out(work, listing):
    work.index.has("einops==0.7.0", "einops==0.8.0")
    export = (
        "einops==0.7.0\ntorch==2.8.0\n    # via app\ntriton==3.4.0\nnvidia-cublas-cu12==12.8.4.1 ; os_name == 'posix'"
    )
    found = listing(export)
    assert added(found) == {"einops": "0.7.0"}
    assert {swap.name: swap.now for swap in found.swaps} == {
        "torch": "2.13.0",
        "triton": None,
        "nvidia-cublas-cu12": None,
    }


def test_a_local_version_of_torch_means_the_stacks(listing):
    assert list(map(str, listing("torch==2.10.0+cu128", "cuda12.8-sm89-own").swaps)) == ["torch 2.10.0+cu128 -> 2.10.0"]


@pytest.mark.parametrize(
    ("name", "line", "remedy"),
    [
        ("cpu-own", "torch==2.10.0", 'Add `needs: {torch: "2.10.0"}` to the recipe'),
        ("cuda12.8-sm89-own", "old", 'Add `needs: {torch: "2.8.0"}` to the recipe'),
        ("cuda13.0-sm89-own", "torch==2.7.1", "The target cuda12.6-sm89-own has what it needs."),
        ("cuda12.6-sm89-own", "torch==2.7.0", '`needs: {torch: "2.7.1"}` and `leave_out: [torch, torchvision]`'),
        ("cpu-own", "torch==1.13.1", "It asks for torch 1.13.1, and no stack"),
        ("cpu-own", "llama-cpp-python==0.3.16", '`needs: {llama_cpp: "0.3.16"}`'),
        ("cpu-own", "old\nold==2", "Loosen that requirement"),
    ],
)
def test_a_pin_of_another_torch_gets_the_line_to_write(work, listing, name, line, remedy):
    work.index.wheel("old", "1", "torch~=2.8.0")
    work.index.has("torch==2.7.0", "torch==1.13.1")
    with pytest.raises(InputError) as raised:
        listing(line, name)
    assert remedy in raised.value.remedy and "leave-out.txt" not in str(raised.value)


def test_a_project_for_another_python_gets_the_line_to_write(work):
    work.write({"app/pyproject.toml": pyproject("app", more='requires-python = ">=3.10,<3.12"')})
    with pytest.raises(InputError, match=r'needs: \{python: "3\.11"\}'):
        work.lock(pip="./app")
    assert work.lock(pip="./app", needs={"python": "3.11"})


def test_nollama_is_refused_for_a_package_that_needs_llama_cpp(work):
    work.index.wheel("chat", "1", "llama-cpp-python")
    with pytest.raises(InputError, match="chat needs llama-cpp-python"):
        work.lock("cpu-nollama-own", pip="chat")
    assert added(work.lock(pip="chat")) == {"chat": "1"}


def test_constraints_and_prereleases(work, listing):
    work.index.has("a==1", "a==2", "a==3rc1", "unasked==1")
    work.write({"limits.txt": "a<2\nunasked==1"})
    assert added(listing("a\n-c limits.txt")) == {"a": "1"}
    shutil.rmtree(work.folder / "recipes/locks")
    assert added(listing("--pre\na")) == {"a": "3rc1"}


def test_wheels_or_source_as_the_options_say(work, listing):
    work.index.has("a==1", "b==1")
    source = work.index.sdist("a", "1")
    work.index.sdist("b", "2")
    found = listing("--no-binary=a\n--prefer-binary\na\nb")
    assert added(found) == {"a": "1", "b": "1"} and f"a==1 --hash=sha256:{files.file_digest(source)}" in found.pip
    assert b"--no-binary=a\n" in work.rendered()["carried/options.txt"]
    assert added(listing("b>1\n--prefer-binary")) == {"b": "2"}


def test_a_requirements_hashes_hold(work, listing):
    one, _ = (work.index.wheel("a", "1", tag=tag) for tag in ("py3-none-any", "py312-none-any"))
    assert f"a==1 --hash=sha256:{files.file_digest(one)}" in listing(f"a==1 --hash sha256:{files.file_digest(one)}").pip
    with pytest.raises(InputError, match="No file of a==1"):
        listing(f"a==1 --hash=sha256:{'0' * 64}")


@pytest.mark.parametrize("lines", ["./wheels/a-1-py3-none-any.whl", "--find-links wheels\na"])
def test_a_wheel_of_the_host_is_carried_with_its_hash(work, listing, lines):
    work.index.has("b==1", "b==2")
    path = wheel(work.folder / "recipes/wheels", "a", "1", "b<2")
    found = listing(lines)
    assert f"a @ file:{path.name} --hash=sha256:{files.file_digest(path)}" in found.pip and added(found)["b"] == "1"
    context = work.rendered()
    assert context[f"carried/{path.name}"] == path.read_bytes()
    assert f"a @ file:///mnt/{path.name} --hash".encode() in context["locks/recipes.txt"]
    assert str(work.folder) not in found.model_dump_json()
    wheel(path.parent, "a", "1", "b")
    assert not work.holds()


def test_a_wheels_address_alone_on_a_line(work, listing):
    path = work.index.wheel("a", "1")
    assert (
        f"a @ {work.index.address(path)} --hash=sha256:{files.file_digest(path)}"
        in listing(work.index.address(path)).pip
    )


@pytest.mark.parametrize("token", ["SECRET", "${TOKEN}"])
def test_a_token_in_a_query_stays_on_the_host(work, tmp_path, monkeypatch, token):
    monkeypatch.setenv("TOKEN", "SECRET")
    with index_at(tmp_path / "private", NeedsToken) as private:
        path = private.wheel("a", "1")
        target = work.target(pip=f"a @ {private.address(path)}?private_token={token}")
        unlocked = work.rendered()
        work.lock()
        texts = [
            *unlocked.values(),
            *work.rendered().values(),
            *map(Path.read_bytes, work.folder.glob("recipes/locks/*")),
        ]
        assert not any(b"SECRET" in text for text in texts)

        # As on another machine.
        shutil.rmtree(tmp_path / "cache")
        files.write_tree(tmp_path / "context", work.rendered())
        add_checkouts(target, work.matrix.locks, tmp_path / "context")
        assert (tmp_path / "context/carried" / path.name).read_bytes() == path.read_bytes()
        with pytest.raises(InputError, match="answers 401") as raised:
            work.lock(pip=f"a[b] @ {private.address(path)}?private_token=WRONG")
        assert "WRONG" not in str(raised.value)


def test_a_projects_index_is_used_only_where_the_recipe_lists_it(work, listing, tmp_path):
    work.index.has("a==1")
    with index_at(tmp_path / "own") as own:
        own.has("a==2")
        lines = f"--extra-index-url {own.url}/\n-i {work.index.url}\na"
        with pytest.raises(InputError, match=rf"(?s)list.txt:1 names the index.*`indexes: \[{own.url}\]`"):
            listing(lines)
        assert added(listing(lines, without_indexes=own.url)) == {"a": "1"}
        shutil.rmtree(work.folder / "recipes/locks")
        assert added(listing(lines, indexes=own.url)) == {"a": "2"}
    context = work.rendered()
    assert own.url.encode() in context["carried/options.txt"] and own.url.encode() not in context["Dockerfile"]


def test_leave_out_takes_globs_and_nvidias_binding_is_no_reason_to_refuse(work):
    work.index.wheel("tool", "1", "nvidia-ml-py", "nvidia-cublas-cu12", "nvidia-cudnn-cu12")
    work.index.has("nvidia-ml-py==13", "nvidia-cublas-cu12==12", "nvidia-cudnn-cu12==9")
    with pytest.raises(InputError, match=r"`leave_out: \[nvidia-cublas-cu12, nvidia-cudnn-cu12\]`"):
        work.lock(pip="tool")
    assert added(work.lock(pip="tool", leave_out="nvidia_cu*")) == {"tool": "1", "nvidia-ml-py": "13"}


DYNAMIC = """[project]
name = "app"
version = "1"
dynamic = ["dependencies"]
[tool.setuptools.dynamic]
dependencies.file = "deps/run.in"
"""


@pytest.mark.parametrize(
    ("tree", "edited"),
    [
        ({"pyproject.toml": DYNAMIC, "deps/run.in": "a\n"}, "deps/run.in"),
        ({"requirements.txt": "-r lists/more", "lists/more": "a\n"}, "lists/more"),
        ({"requirements.txt": "a\n-c limits", "limits": "a\n"}, "limits"),
        ({"setup.py": "setup(install_requires=open(Path('deps', 'run')).readlines())", "deps/run": "a\n"}, "deps/run"),
        ({"setup.py": "from app.needs import ALL", "app/needs.py": "a\n"}, "app/needs.py"),
        ({"requirements.txt": "-e lib", "lib/pyproject.toml": DYNAMIC, "lib/deps/run.in": "a\n"}, "lib/deps/run.in"),
    ],
)
def test_a_lock_follows_each_file_that_decides(work, tree, edited):
    def request(changes):
        work.write({f"app/{name}": text for name, text in {**tree, **changes}.items()})
        return recipe_lock.request(work.target(sources=[{"folder": "app"}]), work.matrix.locks)

    assert request({}) == request({"notes.md": "new", edited: "a\r\n"}) != request({edited: "a\nb\n"})


def test_a_repository_that_is_no_package_is_an_application_with_parts_of_its_own(work, tmp_path):
    work.index.has("a==1", "b==1")
    tool = repository(tmp_path / "tool", {"pyproject.toml": pyproject("tool", "b")})
    tree = {
        "requirements.txt": f"-e src/pkg\ntool @ git+{tool} ; os_name == 'posix'",
        "src/pkg/pyproject.toml": pyproject("pkg", "a", "tool"),
    }
    app = repository(tmp_path / "app", tree)
    found = work.lock(sources=[{"git": app}])
    assert added(found) == {"a": "1", "b": "1"}
    of_app, of_tool = found.commits.values()
    assert recipe_lock.pinned_sources(work.target(), found) == [
        Source(git=app, ref=of_app, to="/opt/app"),
        Source(git=app, ref=of_app, subdirectory="src/pkg"),
        Source(git=tool, ref=of_tool),
    ]


def test_a_repository_cannot_take_a_file_of_the_host(work, tmp_path):
    path = wheel(tmp_path, "a", "1")
    with pytest.raises(InputError, match="outside of the repository"):
        work.lock(sources=[{"git": repository(tmp_path / "app", {"requirements.txt": str(path)})}])


def test_uvs_sources_are_followed_and_not_taken_from_the_index(work, tmp_path):
    work.index.has("member==5", "tool==5", "a==1", "b==1")
    tool = repository(tmp_path / "tool", {"pyproject.toml": pyproject("tool", "b")})
    more = f'[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\nmember.workspace = true\ntool.git = "{tool}"'
    tree = {
        "pyproject.toml": pyproject("app", "member", "tool", more=more),
        "libs/one/pyproject.toml": pyproject("member", "a"),
    }
    work.write({f"app/{name}": text for name, text in tree.items()})
    found = work.lock(pip="./app")
    assert added(found) == {"a": "1", "b": "1"}
    assert [(one.git, one.subdirectory) for one in recipe_lock.pinned_sources(work.target(), found)] == [
        (None, ""),
        (None, "libs/one"),
        (tool, ""),
    ]
