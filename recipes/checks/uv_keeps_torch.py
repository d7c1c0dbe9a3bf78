"""uv adds a package that needs torch, and replaces torch neither by another release nor by another build."""

import re
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

STACK = ("torch", "torchvision")


def write_wheel(name: str, release: str, requires: str = "") -> None:
    stem = f"{name}-{release}"
    with zipfile.ZipFile(f"{stem}-py3-none-any.whl", "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {release}\n{requires}"
        wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")


def plan(*arguments: str) -> tuple[set[str], str]:
    """The packages that uv would install, and all that it said."""
    offline = ["--no-index", f"--find-links={Path.cwd()}", "--no-cache"]
    command = ["uv", "pip", "install", "--dry-run", f"--python={sys.executable}", *offline, *arguments]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    return set(re.findall(r"^ \+ (\w+)", said, re.MULTILINE)), " ".join(said.split())


write_wheel("example", "1", "Requires-Dist: torch\n")
for name in STACK:
    write_wheel(name, "99")
    write_wheel(name, version(name).partition("+")[0])

added, said = plan("example")
if "example" not in added:
    sys.exit(f"uv cannot add a package that needs torch: {said[:300]}")
for flags in ([], ["--upgrade"], ["--reinstall"]):
    for wanted in ("example", *STACK, *(f"{name}==99" for name in STACK)):
        if replaced := plan(*flags, wanted)[0].intersection(STACK):
            sys.exit(f"`uv pip install {' '.join([*flags, wanted])}` would replace {', '.join(sorted(replaced))}")
print("uv adds packages, and keeps torch also with --upgrade and --reinstall")
