"""The `podman run` or `docker run` line that gives a user the image, the GPU and their own files."""

import os
import re
import subprocess
import sys
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpubox.backends import GPU_BACKENDS
from gpubox.host.model import EngineInfo
from gpubox.model.target import Target
from gpubox.util import paths, processes
from gpubox.util.errors import InputError
from gpubox.util.text import excerpt

WORKSPACE, HUB_CACHE, OWN_CACHE = "/workspace", "/cache/huggingface", "/cache/gpubox"
SHARED_MEMORY = "8g"
# These are passed by name only, so that a printed line holds no token.
PASSED_ON = ("HF_TOKEN", "HF_ENDPOINT", "HF_HUB_OFFLINE")
PORT = re.compile(r"(?:(?:(\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-fA-F:]{2,39}\]):)?(\d{1,5}):)?(\d{1,5})", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    target: Target
    engine: EngineInfo
    with_gpu: bool
    env: Mapping[str, str]
    ports: Sequence[str]
    # Empty leaves it to the engine.
    network: str
    # A line for the shell. Empty opens one.
    command: str
    folder: str = WORKSPACE
    # In place of the host's user.
    user: str | None = None
    # Paths in the container, each with the host's file that is mounted there, read-only.
    model_files: Mapping[str, Path] = field(default_factory=dict)


def published(text: str) -> str:
    """On loopback, unless it names an address."""
    found = PORT.fullmatch(text)
    if not found or not all(0 < int(port) < 2**16 for port in filter(None, found.groups()[1:])):
        raise InputError(
            f"--port cannot be {excerpt(text)!r}.", "Write 8000, or 9000:8000, or for all hosts 0.0.0.0:8000:8000."
        )
    return f"{found[1] or '127.0.0.1'}:{found[2] or found[3]}:{found[3]}"


def hub_cache() -> Path:
    """Where huggingface_hub keeps its cache, on macOS too."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return paths.expanded(os.environ.get("HF_HOME") or default).absolute()


def _mount(source: Path, inside: str, read_only: bool = False) -> list[str]:
    """Each of the two forms has one character that it cannot take."""
    if ":" not in str(source):
        return ["--volume", f"{source}:{inside}" + (":ro" if read_only else "")]
    if re.search('[,"\n]', str(source)):
        raise InputError(f"{source} cannot be mounted, as its path has a colon and a comma or quote.", "Rename it.")
    return ["--mount", f"type=bind,source={source},target={inside}" + (",readonly" if read_only else "")]


def _user(engine: EngineInfo, named: str | None) -> list[str]:
    if not engine.rootless:
        return ["--user", named or f"{os.getuid()}:{os.getgid()}"]
    # Rootless Docker has no other way: its root is the user.
    mapping = ["--userns", "keep-id"] if engine.name == "podman" else []
    return [*mapping, *(["--user", named] if named else [])]


def _hub(user: str | None) -> tuple[list[str], dict[str, str]]:
    """The mounts and the variables for the host's cache. Another user could not write there, or would spoil it."""
    if user and user.partition(":")[0] != str(os.getuid()):
        return [], {}
    mounts, env = _mount(hub_cache(), HUB_CACHE), {"HF_HOME": HUB_CACHE}
    if (hub := paths.expanded(os.environ.get("HF_HUB_CACHE") or hub_cache() / "hub")) != hub_cache() / "hub":
        mounts += _mount(hub.absolute(), f"{HUB_CACHE}-hub")
        env["HF_HUB_CACHE"] = f"{HUB_CACHE}-hub"
    return mounts, env


def command_line(request: RunRequest) -> list[str]:
    engine, backend = request.engine, GPU_BACKENDS.get(request.target.backend)
    hub_mounts, hub_env = _hub(request.user)
    mounts = [*_mount(Path.cwd(), WORKSPACE), *hub_mounts]
    name = (request.user or "").partition(":")[0]
    # The image may have no account with this id, and torch asks for a name and a home.
    env = {"HOME": "/tmp", "USER": name if re.match("[a-z_]", name) else "user", **hub_env}
    if paths.cache_dir().is_dir():
        mounts += _mount(paths.cache_dir(), OWN_CACHE, read_only=True)
        env["GPUBOX_CACHE"] = OWN_CACHE
    mounts += [word for place, path in request.model_files.items() for word in _mount(path, place, read_only=True)]
    settings = [*map("=".join, {**env, **request.env}.items()), *filter(os.environ.get, PASSED_ON)]
    return [
        *(engine.name, "run", "--rm", "--init", "-it" if sys.stdin.isatty() and sys.stdout.isatty() else "-i"),
        *("--pull", "never", "--security-opt", "label=disable", "--shm-size", SHARED_MEMORY),
        *([f"--network={request.network}"] if request.network else []),
        *_user(engine, request.user),
        *(backend.run_flags(engine.name, engine.group_passing) if backend and request.with_gpu else []),
        *(word for setting in settings for word in ("--env", setting)),
        *(word for port in request.ports for word in ("--publish", port)),
        *mounts,
        *("--workdir", request.folder, request.target.image, "bash", "--login"),
        *(["-c", request.command] if request.command else []),
    ]


def run(line: Sequence[str]) -> int:
    """The command's exit code. It has the terminal, and the container ends with it."""
    hub_cache().mkdir(parents=True, exist_ok=True)
    engine, verb, *rest = line
    name = f"gpubox-run-{uuid.uuid4().hex[:12]}"
    with subprocess.Popen([engine, verb, "--name", name, *rest]) as process:
        try:
            code = process.wait()
        except KeyboardInterrupt:
            with processes.uninterrupted():
                process.terminate()
                # Once more after the client has gone, in case it was only just making the container.
                for _ in range(2):
                    subprocess.run([engine, "rm", "--force", name], capture_output=True, start_new_session=True)
                    process.wait()
            raise
    return code if code >= 0 else 128 - code
