"""What recipes add to a build context. The user's text goes into files, and only checked names into the Dockerfile."""

import json
import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from gpubox.backends import BACKENDS
from gpubox.locks import recipe_lock, trees
from gpubox.locks.store import Locks
from gpubox.model.recipe import Recipe, RecipeCheck, Source
from gpubox.model.target import Target
from gpubox.util import files


@dataclass(frozen=True)
class SourceStage:
    name: str
    source: Source
    # Named by a hash of the inputs, as some engines do not notice that a mounted stage has changed.
    wheels: str


@dataclass(frozen=True, kw_only=True)
class Additions:
    files: files.Tree
    stages: list[SourceStage]
    # Paths in the context, each with its place in the image.
    copies: list[tuple[str, str]]
    apt: list[str]
    env: dict[str, str]
    locked: bool
    nvidia_wheels: bool


def source_folder(number: int) -> str:
    return f"source-{number}"


def additions(target: Target, known: Locks, stack_inputs: files.Tree) -> Additions:
    locked = recipe_lock.find(target, known)
    lines = locked.pip if locked else [line for recipe in target.recipes for line in recipe.pip]
    tree = {
        "locks/recipes.txt": "".join(f"{line}\n" for line in lines).encode(),
        "config/recipes.json": record(target).encode(),
    }
    stages = []
    for number, source in enumerate(recipe_lock.pinned_sources(target, locked), 1):
        own = _source_files(source, target, source_folder(number))
        digest = files.tree_digest({**stack_inputs, **own, "apt": " ".join(source.apt).encode()})
        stages.append(SourceStage(source_folder(number), source, f"/wheels-{digest[:16]}"))
        tree |= own
    places = dict(pair for recipe in target.recipes for pair in recipe.files)
    copies = [(f"files/{number}", place) for number, place in enumerate(places, 1)]
    for name, place in copies:
        path = Path(places[place])
        # A file that goes into a folder keeps its name.
        tree |= trees.read(path, f"{name}/{path.name}" if place.endswith("/") and path.is_file() else name)
    return Additions(
        files=tree,
        stages=stages,
        copies=copies,
        apt=sorted({name for recipe in target.recipes for name in recipe.apt}),
        env=dict(pair for recipe in target.recipes for pair in recipe.env),
        locked=locked is not None,
        nvidia_wheels=BACKENDS[target.backend].takes_nvidia_wheels,
    )


def check_files(check: RecipeCheck) -> dict[str, bytes]:
    return {name: content for path in map(Path, check.files) for name, content in trees.read(path, path.name).items()}


def record(target: Target) -> str:
    return json.dumps({"version": 1, "recipes": list(map(_record, target.recipes))}) + "\n"


def _record(recipe: Recipe) -> dict[str, object]:
    """The record has a hash of the checks, so that an edit to one gives a new image, which needs a new report."""
    checks = [(asdict(replace(check, files=())), files.tree_digest(check_files(check))) for check in recipe.checks]
    digest = files.tree_digest({"checks": json.dumps(checks).encode()})
    # Absent when empty, so that an image without them keeps its hash.
    optional = {"excuse": dict(recipe.excuses), "leave_out": sorted(set(recipe.leave_out))}
    return {
        "name": recipe.name,
        "device_code": recipe.device_code,
        "without": dict(recipe.lacks),
        "checks": digest[:16],
        **{key: value for key, value in optional.items() if value},
    }


def _source_files(source: Source, target: Target, folder: str) -> dict[str, bytes]:
    settings = {
        "git": source.git or "",
        "ref": source.ref or "HEAD",
        "subdirectory": source.subdirectory or ".",
        "requirements": " ".join(source.requirements),
        "extras": ",".join(source.extras),
        "export ARCHS": ";".join(target.archs) if source.build else "",
    }
    return {
        f"{folder}/settings": "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items()).encode(),
        f"{folder}/steps": "".join(f"{line}\n" for line in source.build).encode(),
        **(trees.read(Path(source.folder), f"{folder}/tree") if source.folder else {}),
    }
