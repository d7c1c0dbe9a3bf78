"""Checkouts made on the host, with the user's own git and its logins."""

import hashlib
import os
import shutil
import subprocess
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from gpubox.model.recipe import Source
from gpubox.util import files, network, paths, processes
from gpubox.util.errors import InputError, MissingError
from gpubox.util.text import masked


def checkout(source: Source, revision: str | None, folder: Path) -> str:
    """Check out `revision`, or else the source's ref, and return the commit."""
    if not shutil.which("git"):
        raise MissingError(f"git is not installed, and a recipe takes {source.git}.", "Install git.")
    _git(source, "clone", "--quiet", "--", str(source.git), str(folder))
    if wanted := revision or source.ref:
        _git(source, "-C", str(folder), "checkout", "--quiet", wanted, "--")
    _git(source, "-C", str(folder), "submodule", "update", "--quiet", "--init", "--recursive")
    return _git(source, "-C", str(folder), "rev-parse", "HEAD")


@dataclass
class Checkouts:
    """Each repository is checked out once, at the commit in `kept` if that has one."""

    scratch: Path
    kept: dict[str, str]
    commits: dict[str, str] = field(default_factory=dict)

    def __call__(self, source: Source) -> Path:
        if source.address not in self.commits:
            folder = self.scratch / f"checkout-{len(self.commits)}"
            self.commits[source.address] = checkout(source, self.kept.get(source.address), folder)
        return self.scratch / f"checkout-{list(self.commits).index(source.address)}"


def archive(source: Source, commit: str) -> Path:
    """Kept, so that each build gets the same bytes. It has the history, from which many projects take their version."""
    path = paths.cache_dir() / "sources" / f"{hashlib.sha256(f'{source.git} {commit}'.encode()).hexdigest()[:32]}.tar"
    if not path.exists():
        with files.scratch(path.parent) as scratch, files.replacing(path) as draft:
            checkout(source, commit, scratch / "tree")
            with tarfile.open(draft, "w") as tar:
                tar.add(scratch / "tree", "tree")
    return path


def _git(source: Source, *arguments: str) -> str:
    with processes.child(["git", *arguments], {**os.environ, "GIT_TERMINAL_PROMPT": "0"}, subprocess.PIPE) as process:
        output, errors = process.communicate()
    if not process.returncode:
        return output.strip()
    message = f"{source.git} cannot be fetched at {source.ref or 'HEAD'}: {masked(' '.join(errors.split()))[-400:]}"
    if network.UNREACHABLE.search(errors) or "Failed to connect" in errors:
        raise MissingError(message, "Check the network, and git's proxy settings.")
    raise InputError(message, "Check the address and the ref, and that `git clone` works here with no prompt.")
