"""Print whether pip can add a package, and which of the named ones it would replace. Needs no network."""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path


def write_wheel(folder, name, version):
    stem = f"{name.replace('-', '_')}-{version}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")


def install(folder, *arguments):
    command = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", f"--find-links={folder}"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


with tempfile.TemporaryDirectory() as scratch:
    wheels = Path(scratch)
    for name in ["gpubox-example", *sys.argv[1:]]:
        write_wheel(wheels, name, "99")
    added = install(wheels, "gpubox-example")
    replaced = [name for name in sys.argv[1:] if install(wheels, "--dry-run", f"{name}==99").returncode == 0]
print(json.dumps({"error": added.stderr.strip() if added.returncode else None, "replaced": replaced}))
