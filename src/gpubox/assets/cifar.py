"""CIFAR-10: a copy that the user names, or the official archive in the cache."""

import os
from pathlib import Path

from gpubox import console, facts, paths
from gpubox.assets.download import download
from gpubox.errors import InputError, MissingError


def cifar10(named: str | None = None) -> Path:
    """Raises MissingError if it has to be downloaded and cannot be."""
    if named := named or os.environ.get("GPUBOX_CIFAR10"):
        path = Path(named).expanduser()
        if not path.exists():
            raise InputError(f"There is no CIFAR-10 at {path}.", "Check --cifar10 and GPUBOX_CIFAR10.")
        return path.resolve()
    source = facts.assets().cifar10
    # The probes look here too.
    archive = paths.cache_dir() / "cifar-10" / source.url.rsplit("/", 1)[1]
    if archive.exists():
        return archive
    console.note(f"Downloading CIFAR-10 ({source.size_bytes // 10**6} MB)")
    try:
        return download(source, archive)
    except MissingError as error:
        raise MissingError(error.message, "Name a copy with --cifar10 PATH or GPUBOX_CIFAR10.") from None
