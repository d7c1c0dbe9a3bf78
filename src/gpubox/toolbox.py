"""Creating a Toolbx box from a built image."""

import re
import shutil

from gpubox import console, images, paths, processes
from gpubox.engines import Engines
from gpubox.errors import FailedError, InputError, MissingError
from gpubox.target import Target


def create(engines: Engines, target: Target, name: str) -> None:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_.-]{0,62}", name):
        raise InputError(f"{name[:80]!r} is not a box's name.", "Use up to 63 letters, digits, '_', '.' and '-'.")
    if not shutil.which("toolbox"):
        raise MissingError(
            "Toolbx is not installed.",
            "Run `sudo dnf install toolbox`, or `sudo apt install podman-toolbox`.",
        )
    _hand_to_podman(engines, target)
    with processes.child(["toolbox", "create", "--image", target.image, name]) as process:
        output = process.communicate()[0].strip()
    if process.returncode:
        exists = "already exists" in output
        remedy = f"To make it anew, run `toolbox rm --force {name}`; or choose another --name." if exists else ""
        raise FailedError(f"Toolbx did not create the box: {output}", remedy)


def _hand_to_podman(engines: Engines, target: Target) -> None:
    """Toolbx uses Podman alone."""
    podman = engines.named("podman")
    found = images.of_target(engines, target)
    present = podman.image(target.image)
    if not present or podman.image_id(present) != found.engine.image_id(found.image):
        console.note(f"Copying {target.image} from {found.engine.name} to podman")
        found.engine.copy_image(target.image, podman, paths.cache_dir())
