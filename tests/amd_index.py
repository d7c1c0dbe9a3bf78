"""A stand-in for AMD's index of ROCm 10.2: the names, versions, extras and requirements, around any files.

Nothing here is AMD's, and nothing is taken from gpubox. Sources: ROCm/TheRock build_tools/packaging/python/templates,
external-builds/pytorch/build_prod_wheels.py, and the wheel splitter of ROCm/rocm-systems.
"""

import gzip
import hashlib
import io
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import quote

ROCM = "10.2.0"
TORCH, VISION, TRITON = f"2.15.0+rocm{ROCM}", f"0.29.2+rocm{ROCM}", f"3.9.0+gitfc8d31a5.rocm{ROCM}"
ANY_PYTHON, ONE_PYTHON = "py3-none-linux_x86_64", "cp312-cp312-linux_x86_64"
FAMILIES = {"gfx1100": "gfx110x", "gfx1103": "gfx110x", "gfx1151": "gfx115x"}
SDK_MODULE = Path(__file__).parent / "integration" / "wheels_rehearsal" / "rocm_sdk"
SETUP = """from setuptools import setup
setup(name="rocm", version={version!r}, package_dir={{"": "src"}}, packages=["rocm_sdk"],
      entry_points={{"console_scripts": ["rocm-sdk = rocm_sdk.__main__:main"]}},
      install_requires={requires!r}, extras_require={extras!r})
"""
PYPROJECT = '[build-system]\nrequires = ["setuptools>=70.2.0"]\nbuild-backend = "setuptools.build_meta"\n'


def _place(index, name, file):
    (index / name).mkdir(parents=True, exist_ok=True)
    return index / name / file


def write_pages(index, with_hashes=False):
    """AMD's index lists no hashes, and PyPI does."""
    for folder in filter(Path.is_dir, index.iterdir()):
        links = []
        for path in sorted([*folder.glob("*.whl"), *folder.glob("*.tar.gz")]):
            fragment = f"#sha256={hashlib.sha256(path.read_bytes()).hexdigest()}" if with_hashes else ""
            links.append(f'<a href="{quote(path.name)}{fragment}">{path.name}</a>\n')
        (folder / "index.html").write_text("".join(links))


def wheel(index, name, version, tree=None, requires=(), extras=None, tag=ANY_PYTHON, scripts=""):
    """`tree` is a folder with what goes into site-packages."""
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Summary: A stand-in for a rehearsal"]
    lines += [f"Requires-Dist: {line}" for line in requires]
    for extra, needs in (extras or {}).items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {line}; extra == "{extra}"' for line in needs)]
    path = _place(index, name, f"{stem}-{tag}.whl")
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for file in filter(Path.is_file, sorted(tree.rglob("*")) if tree else ()):
            # The same files give the same hash, so that a second rehearsal finds llama.cpp compiled.
            os.utime(file, (0, 0))
            archive.write(file, file.relative_to(tree))
        texts = {
            "METADATA": "\n".join([*lines, ""]),
            "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
            "entry_points.txt": f"[console_scripts]\n{scripts}\n",
        }
        for file, text in texts.items():
            archive.writestr(zipfile.ZipInfo(f"{stem}.dist-info/{file}"), text)
        record = "".join(f"{file},,\n" for file in [*archive.namelist(), f"{stem}.dist-info/RECORD"])
        archive.writestr(zipfile.ZipInfo(f"{stem}.dist-info/RECORD"), record)
    return path


def source_package(index, name, version, texts):
    with tarfile.open(path := _place(index, name, f"{name}-{version}.tar.gz"), "w") as archive:
        for file, text in texts.items():
            member = tarfile.TarInfo(f"{name}-{version}/{file}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    # With no time stamp, the same texts give the same hash.
    path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    return path


def publish(index, cards, trees=None):
    """`trees` has a folder for each package that is to hold files, under the package's name."""

    def add(name, version, **options):
        wheel(index, name, version, trees / name if trees else None, **options)

    devices = {f"device-{card}": [f"rocm-sdk-device-{card}=={ROCM}"] for card in cards}
    extras = {part: [f"rocm-sdk-{part}=={ROCM}"] for part in ("libraries", "devel")} | devices
    setup = SETUP.format(version=ROCM, requires=[f"rocm-sdk-core=={ROCM}"], extras=extras)
    modules = {f"src/rocm_sdk/{path.name}": path.read_text() for path in sorted(SDK_MODULE.glob("*.py"))}
    source_package(index, "rocm", ROCM, {"setup.py": setup, "pyproject.toml": PYPROJECT, **modules})
    add("rocm-sdk-core", ROCM, scripts="hipcc = rocm_sdk_core._cli:hipcc")
    add("rocm-sdk-libraries", ROCM)
    add("rocm-sdk-devel", ROCM)
    add("rocm-bootstrap", "0.3.0", tag="py3-none-any")
    add("triton", TRITON, tag=ONE_PYTHON)
    for card in cards:
        add(f"rocm-sdk-device-{card}", ROCM, requires=[f"rocm-sdk-libraries=={ROCM}"])

    needs = {
        "torch": [f"rocm[libraries]=={ROCM}", f"triton=={TRITON}", "setuptools"],
        "torchvision": [f"torch=={TORCH}"],
    }
    for name, version in (("torch", TORCH), ("torchvision", VISION)):
        extras = {}
        for card in cards:
            own = [card, *([FAMILIES[card]] if name == "torch" and card in FAMILIES else [])]
            extras[f"device-{card}"] = [f"amd-{name}-device-{key} == {version}" for key in own]
            for key in own:
                requires = [f"{name} == {version}", *([f"rocm-sdk-device-{card} == {ROCM}"] if key == card else [])]
                add(f"amd-{name}-device-{key}", version, requires=requires, tag=ONE_PYTHON)
        add(name, version, requires=[*needs[name], "rocm-bootstrap"], extras=extras, tag=ONE_PYTHON)
    write_pages(index)


def copy_setuptools(index):
    """AMD's index has copies of what its packages need from PyPI. This one is the real package."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "setuptools"]
    subprocess.run([*command, "--dest", index / "setuptools"], check=True, capture_output=True)
    write_pages(index)


def publish_placeholders(index, vendors, versions=("99.0",)):
    """An empty wheel in each of these versions, for each name of the index `vendors`."""
    for name in {folder.name for folder in vendors.iterdir()} - {"setuptools"}:
        for version in versions:
            wheel(index, name, version, tag="py3-none-any")
    write_pages(index, with_hashes=True)
