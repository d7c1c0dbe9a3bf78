"""The task `add`, on made-up projects and a stand-in index."""

import json
import shutil

import pytest
import yaml

from gpubox.adding.draft import Draft
from gpubox.adding.places import recipe_name
from gpubox.model.recipe import Source
from gpubox.util import yaml_tree
from gpubox.util.errors import InputError
from locking import pyproject, repository, write
from support import gpubox


@pytest.fixture
def add(work, tmp_path):
    """It runs in an empty folder, and gives what was printed and the recipe."""
    (folder := tmp_path / "empty").mkdir()
    work.index.has("einops==0.7.0", "einops==0.8.0", "six==1", "rich==1")

    def run(project, *flags, target="cpu", expect=0):
        place = write(tmp_path / "My-App", project) if isinstance(project, dict) else project
        done = gpubox("add", place, "--target", target, *flags, cwd=folder, expect=expect)
        recipes = [yaml.safe_load(path.read_text()) for path in folder.glob("recipes/*.yaml")]
        return done, recipes[0] if recipes else None

    run.folder = folder
    return run


def test_an_application_gets_a_matrix_a_short_recipe_and_a_lock(add):
    tree = {
        "main.py": "",
        "app/a.py": "",
        "nodes/b.py": "",
        "pyproject.toml": pyproject("app"),
        "requirements.txt": "torch\neinops",
    }
    done, recipe = add(tree)
    assert recipe == {
        "version": 1,
        "sources": [{"folder": "../../My-App", "to": "/opt/app", "requirements": ["requirements.txt"]}],
    }
    assert "It is an application" in done.stdout and "build --target cpu-my_app && " in done.stdout
    assert "einops==0.8.0" in next(add.folder.glob("recipes/locks/*my_app.yaml")).read_text()
    assert "cpu-my_app" in gpubox("targets", "--target", "cpu-my_app", cwd=add.folder).stdout


def test_it_overwrites_nothing(add):
    write(add.folder, {"matrix.yaml": (mine := "version: 1\nstacks: {cpu: }  # mine")})
    assert "Would write recipes/my_app.yaml" in add({"requirements.txt": "six"}, "--dry")[0].stdout
    assert [path.name for path in add.folder.iterdir()] == ["matrix.yaml"]
    write(add.folder, {"recipes/my_app.yaml": "version: 1"})
    done, recipe = add({}, expect=2)
    assert "overwrites nothing" in done.stderr and recipe == {"version": 1}
    assert json.loads(add({}, "--name", "other", "--json")[0].stdout)["targets"] == ["cpu-other"]
    assert (add.folder / "matrix.yaml").read_text() == mine


def test_a_package_from_git_with_its_lock_and_an_extra(add, tmp_path):
    more = '[project.optional-dependencies]\npretty = ["rich"]\ngpu = ["six"]\n[build-system]\nrequires = []'
    lock = 'version = 1\n[[package]]\nname = "einops"\nversion = "0.7.0"'
    address = repository(
        tmp_path / "tool.git", {"pyproject.toml": pyproject("tool", "einops", more=more), "uv.lock": lock}
    )
    done, recipe = add(address, "--extra", "pretty")
    assert recipe["sources"] == [{"git": address, "extras": ["pretty"]}]
    assert "versions in uv.lock hold" in done.stdout and "under `extras:` in the recipe: gpu." in done.stdout
    locked = next(add.folder.glob("recipes/locks/*tool.yaml")).read_text()
    assert "einops==0.7.0" in locked and "rich==1" in locked and "six" not in locked


def test_a_setup_script_often_leaves_requirements_to_another_file(add):
    script = "import torch\nsetup(name='tool', install_requires=['six'])"
    done, recipe = add({"setup.py": script, "environment.yml": "dependencies: [graphviz, pip: [rich, -e .]]"})
    assert recipe["sources"][0]["requirements"] == ["environment.yml"] and "not taken: graphviz" in done.stdout
    locked = next(add.folder.glob("recipes/locks/*my_app.yaml")).read_text()
    assert "six==1" in locked and "rich==1" in locked


def test_it_writes_the_needs_of_a_project_that_pins_torch_and_python(add, work):
    work.give_stack_a_lock(work.target(needs={"python": "3.11", "torch": "2.10.0"}))
    shutil.copytree(work.folder / "recipes/locks", add.folder / "recipes/locks")
    project = pyproject("app", "torch==2.10.0", more='requires-python = "<3.12"')
    done, recipe = add({"pyproject.toml": project})
    assert recipe["needs"] == {"python": "3.11", "torch": "2.10.0"} and "--target cpu-py3.11-my_app" in done.stdout


def test_old_pins_get_a_python_that_has_their_wheels(add, work):
    work.index.wheel("old", "1", tag="cp311-cp311-manylinux2014_x86_64")
    work.index.sdist("old", "1")
    assert add({"requirements.txt": "old==1"})[1]["needs"] == {"python": "3.11"}


def test_it_names_the_stack_that_has_the_torch_and_keeps_the_recipe(add):
    done, recipe = add({"requirements.txt": "torch==2.7.1"}, "--json", target="cuda13.0-sm89", expect=2)
    assert "cuda12.6-sm89-my_app" in json.loads(done.stdout)["error"] and recipe["sources"]
    assert not list(add.folder.glob("recipes/locks/*my_app*"))


def test_a_requirements_file_for_each_kind_of_hardware(add):
    names = {
        "requirements.txt": "six\nrich",
        "requirements_cpu_only.txt": "six\neinops",
        "requirements_amd.txt": "other",
    }
    done, recipe = add({"server.py": "", **{f"requirements/full/{name}": text for name, text in names.items()}})
    options = [(one.get("when"), one["sources"][0]["requirements"]) for one in recipe["choices"]["requirements"]]
    assert options == [
        ({"backends": "cpu"}, ["requirements/full/requirements_cpu_only.txt"]),
        (None, ["requirements/full/requirements.txt"]),
    ]
    assert "requirements_amd.txt" in done.stdout


@pytest.mark.parametrize(
    ("project", "flags", "cause"),
    [
        ("missing", [], "neither a folder nor a git address"),
        ("https://me:SECRET@example.org/a.git", [], "a login in the address"),
        ({"notes.md": ""}, [], "neither Python files nor"),
        ({"a_requirements.txt": "", "b_requirements.txt": ""}, [], "Name one with --requirements"),
        ({"pyproject.toml": "[project"}, [], "pyproject.toml: "),
        ({"requirements.txt": ""}, ["--ref", "main"], "--ref goes with a git address"),
        ({"requirements.txt": ""}, ["--requirements", "missing.txt"], "there is no file"),
        ({"requirements.txt": ""}, ["--extra", "a b"], "is not an extra's"),
    ],
)
def test_what_cannot_be_added_leaves_nothing(add, project, flags, cause):
    done, _ = add(project, *flags, expect=2)
    assert cause in done.stderr and "SECRET" not in done.stderr and not list(add.folder.iterdir())


def test_a_recipes_name():
    assert recipe_name(Source(git="git@example.org:F5-TTS.git"), "") == "f5_tts"
    for name in ("sm90", "py3.11", "nollama", "my-app"):
        with pytest.raises(InputError, match="--name"):
            recipe_name(Source(folder="/app"), name)


@pytest.mark.parametrize(
    "text", ["../a b", "a: b", "a #b", "null", "1.10", "[a]", "caf\xe9\"'", "*a", "git@example.org:a/b.git"]
)
def test_a_users_text_reads_back_as_it_is(tmp_path, text):
    path = write(tmp_path, {"a.yaml": Draft(source={"folder": text, "extras": [text]}).text()}) / "a.yaml"
    assert yaml_tree.read(path)[0].plain()["sources"] == [{"folder": text, "extras": [text]}]
