"""A target as files: a Dockerfile with its whole context, and the toolbox definitions. No network."""

import json
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2

from gpubox import files, labels
from gpubox.backends import GPU_BACKENDS
from gpubox.errors import InputError
from gpubox.locks import INSTALLER, Locks, conda_request
from gpubox.paths import PROBES, RECIPES
from gpubox.target import BACKEND_DIR, PREFIX, Environment, Target

WHEEL_INPUTS = ("scripts/compile-llama", "locks/toolchain.txt", "locks/llama-cpp-python.txt")
TEMPLATES = (
    "Dockerfile",
    "config/constraints.txt",
    "config/pip.conf",
    "config/profile.sh",
    "distrobox.ini",
    "toolbox.sh",
)


@dataclass(frozen=True)
class Context:
    files: files.Tree
    # The llama-cpp-python wheel's name: a hash of the toolchain, the source and the flags.
    wheel: str


def box_name(target: Target) -> str:
    # Toolbx and distrobox derive host names from it.
    return f"gpubox-{target.name}".replace(".", "-")


def render(target: Target, locks: Locks) -> Context:
    parts = target.parts
    gpu = GPU_BACKENDS.get(target.backend)
    texts = {
        "locks/installer.txt": _pip_list(INSTALLER, locks),
        "locks/toolchain.txt": _conda_list(parts.toolchain, locks),
        "locks/llama-cpp-python.txt": _pip_list(target.llama_source, locks),
        "locks/conda.txt": _conda_list(parts.runtime, locks),
        "config/target.json": json.dumps({"target": target.name, "gpu": gpu is not None}) + "\n",
    }
    if parts.runtime.pip:
        texts["locks/pip.txt"] = _pip_list(parts.runtime, locks)
    tree = {**_copied_files(), **{name: text.encode() for name, text in texts.items()}}

    flags = "\n".join(target.cmake_args).encode()
    wheel = "llama-" + files.tree_digest({"flags": flags, **{name: tree[name] for name in WHEEL_INPUTS}})[:16]
    values = {
        "target": target,
        "parts": parts,
        "description": _description(target),
        "labels": _labels(target),
        "stage_label": labels.STAGE,
        "wheel": wheel,
        "prefix": PREFIX,
        "backend_dir": BACKEND_DIR,
        "site_packages": f"{PREFIX}/lib/python{target.python}/site-packages",
        "pip_flags": "--no-deps --require-hashes " if locks.find(parts.runtime) else "",
        "box": box_name(target),
        "distrobox_settings": gpu.distrobox_settings if gpu else (),
    }
    for name in TEMPLATES:
        tree[name] = _templates().get_template(f"{Path(name).name}.j2").render(values).encode()
    return Context(tree, wheel)


def check_destination(folder: Path) -> None:
    """Rendering replaces the whole folder, so it must be one that an earlier render made."""
    if folder.exists() and not (folder / "config" / "target.json").is_file():
        raise InputError(f"{folder} exists, and gpubox did not render it.", "Move it, or name another --out.")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RECIPES / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["shell"] = shlex.quote
    return environment


@cache
def _copied_files() -> files.Tree:
    folders = {"scripts": RECIPES / "scripts", "bin": PROBES}
    return {
        f"{name}/{path}": content
        for name, folder in folders.items()
        for path, content in files.read_tree(folder).items()
    }


def _conda_list(environment: Environment, locks: Locks) -> str:
    lock = locks.find(environment)
    return _lines(lock.conda if lock else conda_request(environment))


def _pip_list(environment: Environment, locks: Locks) -> str:
    lock = locks.find(environment)
    index = [f"--extra-index-url {environment.extra_index}"] if environment.extra_index else []
    return _lines(index + (lock.pip if lock else [*environment.pip, *environment.pip_sources]))


def _lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _description(target: Target) -> str:
    software = f"Python {target.python}, torch {target.parts.torch}, llama-cpp-python {target.llama_cpp}"
    return f"{software} for {', '.join(target.archs) or 'the CPU'}"


def _labels(target: Target) -> dict[str, str]:
    found = {
        "org.opencontainers.image.title": f"gpubox {target.name}",
        "org.opencontainers.image.description": _description(target),
        "org.opencontainers.image.ref.name": target.name,
        labels.TARGET: target.name,
        labels.RUNTIME: target.parts.runtime.name,
        "io.gpubox.backend": target.backend,
        "io.gpubox.toolkit": target.parts.toolkit,
        "io.gpubox.archs": ",".join(target.archs),
        "io.gpubox.python": target.python,
        "io.gpubox.torch": target.parts.torch,
        "io.gpubox.torchvision": target.parts.torchvision,
        "io.gpubox.llama-cpp-python": target.llama_cpp,
    }
    return {name: value for name, value in found.items() if value}
