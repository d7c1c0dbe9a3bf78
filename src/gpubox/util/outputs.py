"""Telling gpubox's own output from the user's files, wherever a flag has put it."""

import re
from pathlib import Path

from gpubox.util import paths, yaml_tree
from gpubox.util.errors import InputError

HEAD_BYTES = 1000
# How each kind of file starts. A name proves nothing, as the user chooses it.
STARTS = {
    "bake file": rb'\{\s*"//": "Written by gpubox',
    "lock": rb"# Written by gpubox\. Delete this file to lock again",
    "report": rb'\[?\s*\{\s*"version": 1,\s*"target": "[^"]*",[^{]*"image_id": [^{]*"suites": ',
    "JUnit report": rb'<testsuites>\s*<testsuite [^>]* name="([^"]*)">\s*<testcase classname="\1" name="[a-z0-9_.-]+" ',
    "page of images": rb"<!doctype html>.*<title>gpubox images</title>",
    "summary of images": rb"\s*## gpubox images in ",
    "summary of the pipeline": rb"\s*\| target \| result \| level \| image \| why \|",
    "figures": rb'(<svg [^>]*>\s*)?<!-- Written by `bench`|\{\s*"version": 1,\s*"parts": \{\s*"\w+": \{\s*"date": ',
}
START = re.compile(b"|".join(STARTS.values()), re.DOTALL)
# `export` and `pull` write these with the image's report beside them.
WITH_A_REPORT = re.compile(r"(.+)\.(?:sif|spdx\.json)")
JOB_LOG = re.compile(r"gpubox-\d+\.out")
# Other projects have a recipes/ too, with other keys.
RECIPE_KEYS = {"pip", "requirements", "sources", "apt", "env", "files", "checks", "choices", "needs", "compilers"}


def is_own_file(path: Path) -> bool:
    if image := WITH_A_REPORT.fullmatch(path.name):
        path = path.with_name(f"{image[1]}.report.json")
    return bool(JOB_LOG.fullmatch(path.name) or START.match(head(path)))


def is_own_folder(path: Path) -> bool:
    is_saved_host = re.match(rb'\{\s*"version": 1,\s*"platform": [^{]*"user": ', head(path / "doctor.json"))
    return bool(is_saved_host) or is_rendered(path) or path.match("recipes/locks") or _is_private(path)


def is_matrix_or_recipe(path: Path) -> bool:
    if path.suffix not in (".yaml", ".yml"):
        return False
    if not (path.parent.name == "recipes" or path.name == "matrix.yaml" or path.with_name("recipes").is_dir()):
        return False
    try:
        keys = yaml_tree.read(path)[0].value
    except InputError:
        return False
    if not (isinstance(keys, dict) and "version" in keys and keys["version"].value == "1"):
        return False
    return bool(keys.keys() & RECIPE_KEYS) if path.parent.name == "recipes" else "stacks" in keys


def is_rendered(folder: Path) -> bool:
    return (folder / "config" / "target.json").is_file() and b"\n# Written by gpubox" in head(folder / "Dockerfile")


def _is_private(folder: Path) -> bool:
    """A CI job often moves the XDG folders into its checkout."""
    own = (paths.cache_dir, paths.data_dir, paths.state_dir)
    return folder.name == "gpubox" and any(folder.resolve() == place().resolve() for place in own)


def head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)
