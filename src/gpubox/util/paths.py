"""Where gpubox's own files and the user's caches and reports are."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent.parent
# A wheel carries in bundled/ what a checkout has at its top.
INSTALLED = (PACKAGE / "bundled").is_dir()
BUNDLE = PACKAGE / "bundled" if INSTALLED else PACKAGE.parent.parent

# What a user types before a task's name.
COMMAND = "gpubox" if INSTALLED else "invoke"

DEFAULT_MATRIX = BUNDLE / "matrix.yaml"
RECIPES = BUNDLE / "recipes"
# What runs inside a build. Some also run on the host, to solve a lock or to fetch a tool.
BUILD_SCRIPTS = PACKAGE / "render" / "scripts"
PROBES = BUNDLE / "bin"
SUITES = BUNDLE / "tests" / "image"


def cache_dir() -> Path:
    """What can be fetched or compiled again."""
    return platformdirs.user_cache_path("gpubox")


def data_dir() -> Path:
    """Locks made for the packaged matrix."""
    return platformdirs.user_data_path("gpubox")


def state_dir() -> Path:
    """Reports and logs."""
    return platformdirs.user_state_path("gpubox")


def expanded(name: str | Path) -> Path:
    """As in a shell, ~name stays as it is if there is no such user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def absolute(name: str | Path) -> Path:
    return expanded(name).absolute()
