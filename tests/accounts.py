"""A temporary account with no privileges, and gpubox installed outside the checkout."""

import os
import pwd
import shutil
import sys
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from gpubox.util import paths
from services import need
from support import ROOT, run

UV = find_uv_bin()
XDG = ("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


def build_wheel(folder):
    run(UV, "build", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def install(source, folder, python=sys.executable):
    run(UV, "venv", "--python", python, folder)
    constraints = ROOT / "scripts" / "constraints.txt"
    run(UV, "pip", "install", "--link-mode=copy", "--python", folder, "--constraint", constraints, source)
    return folder / "bin" / "gpubox"


@dataclass
class Account:
    name: str
    home: Path
    env: dict

    def become(self):
        """The words that go before a command."""
        run("chown", "--recursive", "--from=0", f"{self.name}:", self.home)
        return ["setpriv", f"--reuid={pwd.getpwnam(self.name).pw_uid}", f"--regid={self.name}", "--init-groups"]

    def __call__(self, *command, env=None, cwd=None, **options):
        return run(*self.become(), *command, env=self.env | (env or {}), cwd=cwd or self.home, **options)


@contextmanager
def account(*cached):
    """With those folders of gpubox's cache in its own."""
    need("root, to make an account", works=os.geteuid() == 0)
    name = f"gpubox-{uuid.uuid4().hex[:8]}"
    home = Path(tempfile.mkdtemp(prefix="gpubox-test-", dir="/var/tmp"))
    run("useradd", "--home-dir", home, name)
    try:
        for folder in cached:
            shutil.copytree(paths.cache_dir() / folder, home / ".cache" / "gpubox" / folder)
        yield Account(name, home, {"HOME": str(home), "PATH": "/usr/bin:/bin", **dict.fromkeys(XDG, "")})
    finally:
        run("userdel", "--force", name)
        shutil.rmtree(home, ignore_errors=True)
