"""CIFAR-10: a copy that the user names, or the official archive in the cache."""

import math
import os
from pathlib import Path

from gpubox.model import facts
from gpubox.util import console, paths
from gpubox.util.errors import InputError, MissingError
from gpubox.verify.assets.download import download

# Its server can take an hour, and training can do without it.
LIMIT_SECONDS = 120.0


def cifar10(named: str | None = None, *, however_long: bool = False) -> Path:
    """Raises MissingError if it has to be downloaded, and cannot be, or not in time."""
    if named := named or os.environ.get("GPUBOX_CIFAR10"):
        path = paths.expanded(named)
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
        return download(source, archive, limit=math.inf if however_long else LIMIT_SECONDS)
    except MissingError as error:
        again = "Try again" if however_long else "Run `invoke fetch`, which has no time limit"
        raise MissingError(error.message, f"{again}, or name a copy with --cifar10 PATH or GPUBOX_CIFAR10.") from None
