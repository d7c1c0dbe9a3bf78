"""A Toolbx or distrobox box for the length of a verify."""

import os
import pwd
import shutil
import subprocess
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from gpubox.backends import GPU_BACKENDS
from gpubox.build.images import AnyImage
from gpubox.util import processes
from gpubox.util.errors import FailedError, InputError, MissingError

Tool = Literal["toolbox", "distrobox"]
# Where both tools mount the host's root.
HOST_ROOT = "/run/host"
START_SECONDS = 300


def tool_environment() -> dict[str, str]:
    """A job of cron or CI may lack these. Toolbx then fails, and the start of distrobox 1.4 never ends."""
    return {"SHELL": "/bin/bash", "USER": pwd.getpwuid(os.getuid()).pw_name, **os.environ}


def check_tool(tool: Tool, found: AnyImage) -> None:
    if not found.target:
        raise InputError(f"--via needs an image of a target, and {found.reference} names none.", "Leave out --via.")
    if not shutil.which(tool):
        package = "podman-toolbox" if tool == "toolbox" else tool
        raise MissingError(
            f"{tool} is not installed.", f"Run `sudo dnf install {tool}`, or `sudo apt install {package}`."
        )
    if tool == "toolbox" and found.engine.name != "podman":
        remedy = "Run `toolbox --target T` first, which copies it there, and then pass --engine podman."
        raise MissingError(f"Toolbx uses Podman alone, and {found.reference} is in {found.engine.name}.", remedy)


@contextmanager
def box(tool: Tool, found: AnyImage, with_gpu: bool) -> Iterator[list[str]]:
    """The words that go before a command to run it in the box. Raises FailedError if the box does not start."""
    name, image = f"gpubox-verify-{uuid.uuid4().hex[:12]}", found.image.id.removeprefix("sha256:")
    if tool == "toolbox":
        create, enter = [tool, "create", "--image", image, name], [tool, "run", "--container", name]
    else:
        distrobox = ["env", f"DBX_CONTAINER_MANAGER={found.engine.name}", tool]
        settings = GPU_BACKENDS[found.target.backend].distrobox_settings if with_gpu and found.target else ()
        flags = [f"--{setting.removesuffix('=true')}" for setting in settings]
        create = [*distrobox, "create", "--yes", "--no-entry", *flags, "--image", image, "--name", name]
        enter = [*distrobox, "enter", "--no-tty", "--name", name, "--"]
    try:
        with processes.uninterrupted():
            _call(tool, create)
        _call(tool, [*enter, "true"])
        yield enter
    finally:
        with processes.uninterrupted():
            found.engine.remove_container(name)


def _call(tool: Tool, command: Sequence[str]) -> None:
    with processes.child(command, tool_environment()) as process:
        try:
            output = process.communicate(timeout=START_SECONDS)[0]
        except subprocess.TimeoutExpired:
            raise FailedError(f"{tool} did not start the box in {START_SECONDS} s") from None
    if process.returncode:
        raise FailedError(f"{tool} did not start the box: {' '.join(output.split())[-400:]}")
