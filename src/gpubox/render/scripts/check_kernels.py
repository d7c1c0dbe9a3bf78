"""Fail if the project in the current folder has GPU kernels, and its wheels have no GPU code.

Usage: check_kernels.py WHEEL_FOLDER [--with-compiler]
Many a setup.py builds for the CPU with no error when it finds no GPU or no compiler, and a build has no GPU.
"""

import io
import re
import sys
import zipfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

KERNEL_SOURCES = (".cu", ".hip")
CODE_FILES = (".cubin", ".fatbin", ".ptx", ".hsaco", ".co")
CODE_SECTIONS = {".nv_fatbin", "__nv_relfatbin", ".hip_fatbin"}
# HIP's kernels may also lie in .cpp files.
CMAKE_LANGUAGE = re.compile(rb"(?i:project|enable_language)\s*\([^)]*\b(CUDA|HIP)\b")
WAY_OUT = "If it is meant to have none, add the line `export KERNELS=optional` to its `build`."


def has_gpu_code(wheel: zipfile.ZipFile, name: str) -> bool:
    if name.endswith(CODE_FILES):
        return True
    with wheel.open(name) as file:
        if file.read(4) != b"\x7fELF":
            return False
    return any(section.name in CODE_SECTIONS for section in ELFFile(io.BytesIO(wheel.read(name))).iter_sections())


def content(name: str) -> bytes:
    return Path(name).read_bytes() if Path(name).is_file() else b""


def fault(names: list[str], with_compiler: bool) -> str | None:
    """Why wheels with these files and no GPU code are wrong, if they are."""
    kernels = sorted(str(path) for path in Path().rglob("*") if path.suffix in KERNEL_SOURCES)
    extension = b"CUDAExtension" in content("setup.py")
    if with_compiler and (kernels or extension or CMAKE_LANGUAGE.search(content("CMakeLists.txt"))):
        return (
            "its build skipped the kernels. No GPU is present in a build, so look in its setup.py for the variable "
            "that forces them, and export that in `build`."
        )
    # A package that ships its kernels as source compiles them at run time.
    if extension and kernels and not any(name.endswith(KERNEL_SOURCES) for name in names):
        return f"{kernels[0]} was not compiled. List it under `sources`, with `gpu_compiler: true`."
    return None


def main() -> None:
    paths = sorted(Path(sys.argv[1]).glob("*.whl"))
    members = [(wheel, name) for wheel in map(zipfile.ZipFile, paths) for name in wheel.namelist()]
    if any(has_gpu_code(wheel, name) for wheel, name in members):
        return
    if found := fault([name for _, name in members], "--with-compiler" in sys.argv):
        sys.exit(f"error: {paths[0].name} has no GPU code: {found}\nerror: {WAY_OUT}")


if __name__ == "__main__":
    main()
