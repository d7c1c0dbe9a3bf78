"""What the .gitignore files of a project name. No rule of this host counts, so that every checkout agrees."""

import os
import shutil
import subprocess
from pathlib import Path

from gpubox.util import files

LIST = ("ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-per-directory=.gitignore")


def in_checkout(folder: Path) -> set[str] | None:
    """Names below `folder`, with a / after a folder's. A committed file is not among them.

    It is None where git tracks no file, as in a project that was unpacked from an archive.
    """
    return _names(_git(folder, *LIST)) if _git(folder, "ls-files", "-z") else None


def by_patterns(folder: Path) -> set[str]:
    """The same, for a folder of which nothing tells what its makers committed."""
    with files.scratch() as empty:
        _git(empty, "init", "--quiet")
        return _names(_git(folder, f"--git-dir={empty / '.git'}", "--work-tree=.", *LIST))


def _names(output: bytes) -> set[str]:
    return {os.fsdecode(name) for name in output.split(b"\0") if name}


def _git(folder: Path, *arguments: str) -> bytes:
    if not shutil.which("git"):
        return b""
    # A git hook that runs gpubox has variables that name its own repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True).stdout
