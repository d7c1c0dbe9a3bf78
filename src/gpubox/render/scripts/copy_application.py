"""Put an application's files where the image takes them from. Usage: copy_application.py FOLDER OUTPUT

FOLDER has settings.json, and the project as tree/ or tree.tar. With neither, git fetches it. A source from git
comes with masking.py, which hides the logins and tokens in addresses.
"""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

# The history, and the addresses from which it came.
OF_GIT = (".git", ".gitmodules")

folder, output = map(Path, sys.argv[1:])
settings = json.loads((folder / "settings.json").read_text())
tree = folder.resolve() / "tree"


def call(*command: str | Path) -> None:
    certificates = os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt")
    env = {**os.environ, "GIT_SSL_CAINFO": certificates, "GIT_TERMINAL_PROMPT": "0"}
    if code := subprocess.run(command, env=env).returncode:
        sys.exit(code)


def copy(source: Path, place: Path, top: Path, followed: tuple[Path, ...] = ()) -> None:
    """A link stays one, unless it leads to a part of the project that is not copied. That part then replaces it."""
    real = Path(os.path.realpath(source))
    if source.is_symlink():
        left_behind = real.is_relative_to(tree) and not real.is_relative_to(top) and real.exists()
        if left_behind and real not in followed and not top.is_relative_to(real):
            if not set(real.relative_to(tree).parts) & set(OF_GIT):
                copy(real, place, top, (*followed, real))
        elif real.is_relative_to(top):
            place.symlink_to(os.path.relpath(output / real.relative_to(top), place.parent))
        else:
            place.symlink_to(source.readlink())
    elif source.is_dir():
        place.mkdir()
        place.chmod(0o777)
        for child in sorted(source.iterdir()):
            if child.name not in OF_GIT:
                copy(child, place / child.name, top, followed)
    else:
        shutil.copyfile(source, place)
        # Whoever starts the image may change the application. Their user id is not known here.
        place.chmod(0o777 if source.stat().st_mode & 0o100 else 0o666)


def mask_package_lists() -> None:
    masked = runpy.run_path(str(folder / "masking.py"))["masked"]
    for path in output.rglob("*"):
        if any(map(path.match, settings["package_lists"])) and path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            text = content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8", "replace")
            clean = "".join(masked(line) if "://" in line else line for line in text.splitlines(keepends=True))
            if clean != text:
                path.write_text(clean, encoding="utf-8")


if (folder / "tree.tar").exists():
    call("tar", "--extract", "--no-same-owner", "--file", folder / "tree.tar", "--directory", folder)
elif settings["git"]:
    call("git", "clone", "--quiet", "--", settings["git"], tree)
    call("git", "-C", tree, "checkout", "--quiet", settings["ref"], "--")
    call("git", "-C", tree, "submodule", "update", "--init", "--recursive")

# A build context has only plain files, so the settings list the rest of a folder's layout.
for name in settings["programs"]:
    (tree / name).chmod(0o755)
for name, destination in settings["links"].items():
    (tree / name).parent.mkdir(parents=True, exist_ok=True)
    (tree / name).symlink_to(destination)

project = (tree / settings["subdirectory"]).resolve()
if not (project.is_dir() and project.is_relative_to(tree)):
    sys.exit(f"error: {settings['git']} has no folder {settings['subdirectory']}; check the source's `subdirectory`")
copy(project, output, project)
if settings["git"]:
    mask_package_lists()
shutil.rmtree(folder)
