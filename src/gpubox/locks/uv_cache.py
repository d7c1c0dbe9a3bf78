"""Keeping uv's cache to one copy of each source."""

import fcntl
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from uv import find_uv_bin

from gpubox.util.paths import cache_dir

# uv files a local project under its path. gpubox gives it a copy in a scratch folder, whose path never comes again.
OF_SCRATCH_FOLDERS = ("sdists-v*/path", "sdists-v*/editable", "wheels-v*/path", "wheels-v*/editable", "builds-v*")


def folder() -> Path:
    return cache_dir() / "solver" / "uv"


def tidy() -> None:
    """If an index does not let a source be cached, uv unpacks it anew on each run, and keeps all the earlier copies.

    While another gpubox uses the cache, this does nothing, and that one tidies up after itself.
    """
    with suppress(OSError):
        # Each running uv holds a shared lock on this file.
        with (folder() / ".lock").open("rb+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for entry in (found for pattern in OF_SCRATCH_FOLDERS for found in folder().glob(pattern)):
                shutil.rmtree(entry, ignore_errors=True)
        command = [find_uv_bin(), "cache", "prune", "--no-config", f"--cache-dir={folder()}"]
        subprocess.run(command, capture_output=True, env={**os.environ, "UV_LOCK_TIMEOUT": "0"})
