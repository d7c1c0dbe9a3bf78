"""In the stand-in builder, write an index whose torch has the layout of the ROCm wheel, and none of torch's code.

The libraries and the Tensile files are real, and Debian's. torch's and torchvision's own have one small kernel.
libMIOpen.so is empty, and the other kernel data is placeholders under the real names of kernel_files.txt.
Usage: make_index.py FOLDER
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import quote

ROCM = Path("/opt/rocm/lib")
TORCH_TARGETS = ("gfx900", "gfx906", "gfx908", "gfx90a", "gfx1030", "gfx1100")
TENSILE_TARGETS = ("gfx906", "gfx1030", "gfx1100")
# torch's packaging drops the version number from these.
RENAMED = re.compile(r"lib(amd|hip|hsa|roc|gomp|numa|drm|elf)")
FROM_THE_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")
# How each kind of file starts, and for MIOpen's JSON also how it ends.
CONTENTS = {".dat": b"\x80", ".aks2": b"AKS2", ".zip": b"PK", ".model": b"{}"}
TORCH_HIP = """
int hipGetDeviceCount(int *), hipblasCreate(void *), omp_get_max_threads(void);
void *used[] = {hipGetDeviceCount, hipblasCreate, omp_get_max_threads};
"""
KERNEL = "#include <hip/hip_runtime.h>\n__global__ void twice(float *x) { x[0] *= 2; }\n"
TORCH_INIT = '''"""A stand-in. Like torch, it loads ROCm's libraries under the wheel's names."""
import ctypes, os
__version__ = "2.4.1+rocm6.0"
ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libtorch_hip.so"))
'''


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def in_wheel(soname):
    return soname.split(".so")[0] + ".so" if RENAMED.match(soname) else soname


def bundle_libraries(lib, vision):
    own, kernel = lib / "libtorch_hip.so", lib.parents[1] / "kernel.o"
    archs = (f"--offload-arch={gfx}" for gfx in TORCH_TARGETS)
    (source := kernel.with_suffix(".hip")).write_text(KERNEL)
    output("clang++-17", "-fPIC", "-c", *archs, source, "-o", kernel)
    links = (f"-L{ROCM}", "-lamdhip64", "-lhipblas", "-lgomp")
    output("gcc", "-shared", "-fPIC", kernel, "-xc", "-", "-o", own, *links, input=TORCH_HIP)
    # As torchvision's does, it counts on torch to have loaded what it needs.
    output("gcc", "-shared", kernel, "-o", vision / "_C.so", f"-L{lib}", "-Wl,--no-as-needed", "-ltorch_hip")
    for soname, path in re.findall(r"(\S+) => (/\S+)", output("ldd", own)):
        if not FROM_THE_SYSTEM.match(soname):
            shutil.copyfile(path, lib / in_wheel(soname))
    output("gcc", "-shared", "-fPIC", "-xc", "-", "-o", lib / "libMIOpen.so", input="")
    output("patchelf", "--add-needed", "libMIOpen.so", own)
    for library in lib.iterdir():
        needed = filter(RENAMED.match, output("patchelf", "--print-needed", library).split())
        if renames := [word for name in needed for word in ("--replace-needed", name, in_wheel(name))]:
            output("patchelf", *renames, library)
        output("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", library)


def placeholder(path):
    """A code object is the smallest of Debian's for its card, or for gfx1100."""
    if path.suffix not in (".co", ".hsaco"):
        return CONTENTS.get(path.suffix, b"")
    named = [gfx for gfx in TENSILE_TARGETS if gfx in path.name] or ["gfx1100"]
    return min((ROCM / "rocblas/library").glob(f"*{named[0]}*co"), key=lambda file: file.stat().st_size).read_bytes()


def add_kernel_data(torch):
    (torch / "lib/rocblas/library").mkdir(parents=True)
    for file in (ROCM / "rocblas/library").iterdir():
        if "gfx" not in file.name or any(gfx in file.name for gfx in TENSILE_TARGETS):
            (torch / "lib/rocblas/library" / file.name).symlink_to(file)
    lines = Path(__file__).with_name("kernel_files.txt").read_text().splitlines()
    for path in (torch / line.split()[0] for line in lines if line and not line.startswith("#")):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(placeholder(path))


def publish(index, name, version, package, requires=(), with_hash=True):
    stem, tag = f"{name.replace('-', '_')}-{version}", "cp312-cp312-linux_x86_64"
    (index / name).mkdir()
    path = index / name / f"{stem}-{tag}.whl"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: A stand-in for a rehearsal\n"
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as wheel:
        for file in filter(Path.is_file, sorted(package.rglob("*"))):
            wheel.write(file, file.relative_to(package.parent))
        wheel.writestr(f"{stem}.dist-info/METADATA", metadata + "".join(f"Requires-Dist: {r}\n" for r in requires))
        wheel.writestr(f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    with path.open("rb") as file:
        fragment = f"#sha256={hashlib.file_digest(file, 'sha256').hexdigest()}" if with_hash else ""
    (index / name / "index.html").write_text(f'<a href="{quote(path.name)}{fragment}">{path.name}</a>\n')


def main(index, work):
    for package, code in {"torch": TORCH_INIT, "torchvision": "", "triton": ""}.items():
        (work / package).mkdir()
        (work / package / "__init__.py").write_text(code)
    (work / "torch/version.py").write_text("__version__ = '2.4.1+rocm6.0'\nhip = '6.0.32830'\n")
    (work / "torch/lib").mkdir()
    bundle_libraries(work / "torch/lib", work / "torchvision")
    add_kernel_data(work / "torch")
    publish(index, "torch", "2.4.1+rocm6.0", work / "torch", ["filelock", "pytorch-triton-rocm==3.0.0"])
    publish(index, "torchvision", "0.19.1+rocm6.0", work / "torchvision", ["numpy", "torch==2.4.1"])
    # Parts of PyTorch's index give no hashes.
    publish(index, "pytorch-triton-rocm", "3.0.0", work / "triton", with_hash=False)


with tempfile.TemporaryDirectory() as scratch:
    main(Path(sys.argv[1]), Path(scratch))
