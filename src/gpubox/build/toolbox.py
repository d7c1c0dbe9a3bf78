"""Creating a Toolbx box from a built image."""

import re
import shutil

from gpubox.engines import Engines
from gpubox.model.target import Target, unofficial
from gpubox.util import console, files, paths, processes
from gpubox.util.errors import FailedError, InputError, MissingError
from gpubox.util.text import excerpt

OVERRIDE_FILE = "/etc/profile.d/gpubox-override.sh"


def create(engines: Engines, target: Target, name: str) -> None:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_.-]{0,62}", name):
        raise InputError(f"{excerpt(name)!r} is not a box's name.", "Use up to 63 letters, digits, '_', '.' and '-'.")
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
    if target.alias:
        # Toolbx cannot set a variable, so the box's login shells do, as in toolbox.sh.
        with files.scratch() as folder:
            profile = folder / "profile"
            profile.write_text("".join(f"export {variable}={value}\n" for variable, value in target.run_env))
            profile.chmod(0o644)
            engines.named("podman").command("cp", str(profile), f"{name}:{OVERRIDE_FILE}")
        console.note(str(unofficial(target)))


def _hand_to_podman(engines: Engines, target: Target) -> None:
    """Toolbx uses Podman alone. Where both engines have the image, the later build counts."""
    podman = engines.named("podman")
    holders = [(engine, image) for engine in engines if (image := engine.image(target.image))]
    if not holders:
        raise MissingError(f"There is no image {target.image}.", f"Run `build --target {target.tag}` first.")
    source, image = max(holders, key=lambda holder: holder[0].built_at(holder[1]))
    present = podman.image(target.image)
    if not present or podman.image_id(present) != source.image_id(image):
        console.note(f"Copying {target.image} from {source.name} to podman")
        source.copy_image(target.image, podman, paths.cache_dir())
