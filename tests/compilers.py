"""Small libraries with real device code, from conda-forge's nvcc and clang, and what the vendors' tools see in them."""

import re

from elftools.elf.elffile import ELFFile

from gpubox.util import files
from services import conda_tools
from support import run

PACKAGES = (
    "cuda-version=13.0",
    "cuda-nvcc=13.0",
    "cuda-cuobjdump",
    "gxx_linux-64=13",
    "clang=21",
    "clang-tools=21",
    "lld=21",
)
# The string is there to mislead.
KERNEL = """
extern "C" __attribute__((global)) void twice{number}(float *x) {{ x[0] *= 2; }}
extern "C" const char decoy{number}[] = "sm_61 compute_61 hipv4-amdgcn-amd-amdhsa--gfx803 __CLANG_OFFLOAD_BUNDLE__";
"""
HIP_PRELUDE = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""
HIP_RUNTIME = (
    "__hipRegisterFatBinary __hipRegisterFunction __hipUnregisterFatBinary __hipPopCallConfiguration hipLaunchKernel"
)


def tools():
    return conda_tools(PACKAGES)


def _compile(output, text, *command, env=None):
    output.parent.mkdir(parents=True, exist_ok=True)
    with files.scratch() as scratch:
        (scratch / "source").write_text(text)
        run(*command, scratch / "source", "-o", output, env=env)
    return output


def nvcc(output, *codes, flags=("-c",), number=0):
    """Codes are as in sm_86 and compute_90a."""
    targets = [f"-gencode=arch=compute_{code.partition('_')[2]},code={code}" for code in codes]
    command = [tools() / "nvcc", "-ccbin", tools() / "x86_64-conda-linux-gnu-g++", "-Xcompiler=-fPIC", *targets]
    return _compile(output, KERNEL.format(number=number), *command, *flags, "-x", "cu")


def hipcc(output, *targets, flags=("-c",), number=0, env=None):
    command = [tools() / "clang", "-nogpuinc", "-nogpulib", "-no-hip-rt", "-fhip-new-launch-api", "-fPIC", *flags]
    command += [f"--offload-arch={target}" for target in targets]
    return _compile(output, HIP_PRELUDE + KERNEL.format(number=number), *command, "-x", "hip", env=env)


def code_object(output, target):
    return hipcc(output, target, flags=("--cuda-device-only", "--no-gpu-bundle-output", "-c"))


def link(output, *inputs, defines=""):
    """A shared library. It needs every library among the inputs, and the functions that it defines do nothing."""
    text = "".join(f"void *{name}(void) {{ return 0; }}\n" for name in defines.split())
    flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", f"-Wl,-soname,{output.name}"]
    return _compile(output, text, "gcc", *flags, *inputs, "-x", "c")


CUDA_RUNTIME = (
    "__cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaRegisterFunction __cudaUnregisterFatBinary "
    "__cudaPopCallConfiguration __cudaInitModule __cudaGetKernel __cudaLaunchKernel cudaLaunchKernel "
    "__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort __gxx_personality_v0"
)


def by_cuobjdump(path):
    listed = run(tools() / "cuobjdump", "--list-elf", "--list-ptx", path, check=False).stdout
    return tuple({f"sm{sm}" for sm in re.findall(rf"\.sm_(\w+)\.{end}$", listed, re.M)} for end in ("cubin", "ptx"))


def _without_padding(bundle):
    """The tool takes what follows a compressed bundle for part of it."""
    if not bundle.startswith(b"CCOB"):
        return bundle
    return bundle[: int.from_bytes(bundle[8 : 12 if bundle[4] == 2 else 16], "little")]


def by_offload_bundler(path):
    """The tool reads one bundle, and the linker puts each on a page of its own."""
    with path.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".hip_fatbin")
        content = section.data() if section else b""
    starts = [at for at in range(0, len(content), 4096) if content.startswith((b"CCOB", b"__CLANG_OFFLOAD"), at)]
    found = set()
    with files.scratch() as scratch:
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            (scratch / "bundle").write_bytes(_without_padding(content[start:end]))
            listed = run(tools() / "clang-offload-bundler", "--list", "--type=o", f"--input={scratch}/bundle").stdout
            found |= set(re.findall(r"amdhsa-+(gfx\S+)", listed))
    return found, set()
