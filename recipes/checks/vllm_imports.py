"""vLLM's server imports with these versions, and its kernels link with this torch. It needs no GPU."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import torch
import vllm

importlib.import_module("vllm.entrypoints.openai.api_server")
libraries = sorted(Path(vllm.__file__).parent.glob("_C*.so"))
if not libraries:
    sys.exit("vLLM has no library of kernels")
for library in libraries:
    env = {"LD_LIBRARY_PATH": str(Path(torch.__file__).with_name("lib"))}
    linked = subprocess.run(["/usr/bin/ldd", "-r", library], env=env, capture_output=True, text=True)
    absent = re.findall(r"(\S+) => not found|undefined symbol: (\w+)", linked.stdout + linked.stderr)
    # Python and the host's driver bring these.
    if names := [name for name in map("".join, absent) if not re.match(r"_?Py|cu[A-Z]|libcuda\.so", name)]:
        sys.exit(f"{library.name} needs {names[0]}, which is missing")
print(f"vLLM {vllm.__version__} imports, and its kernels link with torch {torch.__version__}")
