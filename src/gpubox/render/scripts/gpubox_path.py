"""Keep the image's own torch and llama_cpp ahead of any in PYTHONPATH, which a box gets from the host."""

# Python imports this at every start, and pathlib would double the time that this takes.
# ruff: noqa: PTH100, PTH112, PTH118, PTH119
import os
import sys


def _is_another_stack(folder: str) -> bool:
    has_stack = any(os.path.isdir(os.path.join(folder, name)) for name in ("torch", "torchvision", "llama_cpp"))
    return has_stack or os.path.basename(folder) in ("site-packages", "dist-packages")


_named = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry}
# The sort is stable, and sys.path so far ends with the image's site-packages.
sys.path.sort(key=lambda folder: folder in _named and _is_another_stack(folder))
