"""Small stand-ins for torch's, llama.cpp's and the vendors' libraries. Their device code is real."""

import shutil
import tempfile
import zlib
from functools import cache
from pathlib import Path

import compilers
from compilers import link

# An empty MessagePack map.
INDEX = b"\x80"


class Parts:
    """Each compile is done once."""

    def __init__(self, folder):
        self.folder = folder
        self.cuda = cache(lambda *codes, **options: compilers.nvcc(self.new("a.o"), *codes, **options))
        self.hip = cache(lambda *targets, **options: compilers.hipcc(self.new("a.o"), *targets, **options))
        self.code_object = cache(lambda target: compilers.code_object(self.new("a.hsaco"), target))
        self.cudart = link(self.new("libcudart.so.13"), defines=compilers.CUDA_RUNTIME)
        self.amdhip = link(self.new("libamdhip64.so.6"), defines=compilers.HIP_RUNTIME)

    def new(self, name):
        return Path(tempfile.mkdtemp(dir=self.folder)) / name

    def library(self, name, *inputs, **options):
        return link(self.new(name), *inputs, **options)

    def cuda_library(self, name, *codes, needs=()):
        return self.library(name, self.cuda(*codes), self.cudart, *needs)

    def hip_library(self, name, *targets, needs=()):
        return self.library(name, self.hip(*targets), self.amdhip, *needs)

    def tensile(self, *targets, by_folder=False):
        """The files of rocBLAS or hipBLASLt below `library/`, in either layout."""
        tree = {}
        for gfx in targets:
            folder = f"{gfx}/" if by_folder else ""
            tree[f"{folder}Kernels.so-000-{gfx}.hsaco"] = self.code_object(gfx)
            tree[f"{folder}TensileLibrary_lazy_{gfx}.dat" + (".zlib" if by_folder else "")] = (
                zlib.compress(INDEX) if by_folder else INDEX
            )
        return tree


def miopen_model(gfx):
    """The two JSON files that MIOpen's ai_heuristics.cpp loads, with the first key of each and no weights."""
    return {f"{gfx}.tn.model": b'{"architecture":{}}', f"{gfx}_metadata.tn.model": b'{\n    "arch": []\n}\n'}


def torch_version(torch, rocm):
    """As torch's tools/generate_torch_version.py writes it."""
    lines = (
        f"__version__ = '{torch}+rocm{rocm}'",
        "cuda: Optional[str] = None",
        f"hip: Optional[str] = '{rocm}.32830'",
    )
    return "\n".join(lines).encode()


def kernel_files():
    """Real names of kernel data below `torch/`, each with the cards for which it is read."""
    lines = (Path(__file__).parent / "integration/rehearsal/kernel_files.txt").read_text().splitlines()
    return {line.split()[0]: line.split()[1:] for line in lines if line and not line.startswith("#")}


def below(folder, tree):
    """`tree` maps names to bytes or files, or is a list of files that keep their names."""
    named = tree if isinstance(tree, dict) else {path.name: path for path in tree}
    return {f"{folder}/{name}": content for name, content in named.items()}


def write(top, tree):
    for name, content in tree.items():
        path = top / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content) if isinstance(content, bytes) else shutil.copy(content, path)
    return top
