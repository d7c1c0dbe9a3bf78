"""Print what the loader cannot find for the libraries of torch, torchvision and llama.cpp."""

import contextlib
import importlib.util
import json
import re
import subprocess
from pathlib import Path

# Beside these and what they link to, torch's wheels have optional extensions, and libraries that nothing uses.
OF_TORCH_ITSELF = re.compile(r"lib(torch|c10|caffe2|shm)|_C\.")

# torch opens some libraries by path before others ask for them by name, which ldd cannot know.
with contextlib.suppress(Exception):
    import torch  # noqa: F401
loaded = {Path(path).name for path in re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text())}


def libraries(package, *patterns):
    spec = importlib.util.find_spec(package)
    return (
        [path for pattern in patterns for path in Path(spec.origin).parent.glob(pattern)]
        if spec and spec.origin
        else []
    )


def problems(library, in_torch):
    # llama.cpp is linked against other files than it runs with, so its symbols are checked too.
    done = subprocess.run(["ldd", *([] if in_torch else ["-r"]), library.resolve()], capture_output=True, text=True)
    text = done.stdout + done.stderr
    missing = set(re.findall(r"(\S+) => not found", text))
    if in_torch:
        missing = {name for name in missing if not any(file.startswith(name) for file in loaded)}
    return {
        "libraries": sorted(missing | set(re.findall(r"version `(\S+)' not found", text))),
        "symbols": sorted(set(re.findall(r"undefined symbol: (\w+)", text))),
        "spare": library in in_torchs_folder and not (OF_TORCH_ITSELF.match(library.name) or library.name in loaded),
    }


in_torchs_folder = libraries("torch", "*.so", "lib/*.so*")
of_torch = in_torchs_folder + libraries("torchvision", "*.so")
of_llama = libraries("llama_cpp", "*.so", "lib/*.so*")
print(json.dumps({path.name: problems(path, path in of_torch) for path in of_torch + of_llama}))
