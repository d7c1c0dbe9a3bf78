"""Locking recipes of a test's own against a stand-in index, which has empty wheels under the stacks' names."""

import os
from contextlib import contextmanager
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from gpubox.locks import locking, recipe_lock
from gpubox.locks.store import Lock
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import facts, llama
from gpubox.render.context import render
from gpubox.util.network import Network
from indexes import index_at
from support import run

MATRIX = "version: 1\npythons: [3.11, 3.12]\nstacks: {cpu: , vulkan: , cuda12.6: , cuda12.8: , cuda13.0: }\n"


def write(folder, tree):
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def pyproject(name, *dependencies, more=""):
    return f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {list(dependencies)!r}\n{more}\n'


def repository(folder, tree):
    """Its address."""
    write(folder, tree)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.org commit -qm first"):
        run("git", *command.split(), cwd=folder)
    return folder.as_uri()


class Workshop:
    """A folder with a matrix, in which the recipe `own` is written and locked."""

    def __init__(self, folder, index):
        self.folder, self.index = write(folder, {"matrix.yaml": MATRIX}), index
        self.net = Network({"PIP_INDEX_URL": index.url}, folder / "network", Path(DEFAULT_CA_BUNDLE_PATH))

    def write(self, tree):
        """Paths start from the recipe's folder."""
        return write(self.folder / "recipes", tree)

    def target(self, name="cpu-own", **recipe):
        if recipe:
            self.write({"own.yaml": yaml.safe_dump({"version": 1, **recipe})})
        self.matrix = load(self.folder / "matrix.yaml")
        [target] = select(self.matrix, [name])
        return target

    def lock(self, name="cpu-own", **recipe):
        target = self.target(name, **recipe)
        self.give_stack_a_lock(target)
        locking.ensure_locked(target, self.matrix.locks, self.net, lambda _: None)
        return recipe_lock.find(target, self.matrix.locks)

    def give_stack_a_lock(self, target):
        """Solving it would need conda-forge."""
        if not self.matrix.locks.find(target.parts.runtime):
            self.matrix.locks.save(Lock(version=1, request=target.parts.runtime))

    def holds(self, name="cpu-own"):
        return bool(recipe_lock.find(self.target(name), self.matrix.locks))

    def rendered(self, name="cpu-own"):
        return render(self.target(name), self.matrix.locks).files


@contextmanager
def workshop(folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    with index_at(folder / "index") as index:
        for name, value in {
            "XDG_CACHE_HOME": folder / "cache",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": index.url,
        }.items():
            monkeypatch.setenv(name, str(value))
        for build in (*facts.torch().wheels, *facts.torch().conda):
            index.has(f"torch=={build.torch}", f"torchvision=={build.torchvision}")
        of_torch = {Requirement(line).name for build in facts.torch().conda for line in build.requires}
        index.has(*(f"{name}==99" for name in of_torch | {Requirement(line).name for line in llama.DEPENDENCIES}))
        index.wheel("llama-cpp-python", facts.llama_cpp().default)
        yield Workshop(folder / "work", index)
