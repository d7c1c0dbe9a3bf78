"""Fail unless llama.cpp, which was compiled elsewhere, loads in this image. Usage: check_links.py [LIBRARY]

With the name of a library, also fail unless torch and llama_cpp share one copy of it, whichever is imported first.
"""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

# What ldd says of a missing soname, of a glibc or libstdc++ that is too old, and of a symbol that no library has.
FAULT = re.compile(r"\S+ => not found|version `\S+' not found|undefined symbol: \S+")
# Dynamic backends are opened by llama_backend_init.
LOAD = {"torch": "import torch", "llama_cpp": "import llama_cpp; llama_cpp.llama_backend_init()"}


def link_faults(library: Path) -> list[str]:
    done = subprocess.run(["ldd", "-r", library], capture_output=True, text=True)
    return [f"{library.name}: {fault}" for fault in dict.fromkeys(FAULT.findall(done.stdout + done.stderr))][:5]


def copies_faults(name: str, order: list[str]) -> list[str]:
    code = "; ".join([*map(LOAD.__getitem__, order), "print(open('/proc/self/maps').read())"])
    done = subprocess.run([sys.executable, "-Bc", code], capture_output=True, text=True)
    imports = f"importing {' and then '.join(order)}"
    if done.returncode:
        return [f"{imports} fails: {done.stderr.strip()[-400:]}"]
    copies = sorted(set(re.findall(rf"/\S*/{name}\S*", done.stdout)))
    return [] if len(copies) == 1 else [f"{imports} loads {len(copies)} copies of {name}: {', '.join(copies)}"]


def main() -> None:
    spec = importlib.util.find_spec("llama_cpp")
    assert spec and spec.origin
    faults = [fault for library in sorted(Path(spec.origin).parent.rglob("*.so")) for fault in link_faults(library)]
    for name in sys.argv[1:]:
        faults = faults or copies_faults(name, ["torch", "llama_cpp"]) + copies_faults(name, ["llama_cpp", "torch"])
    if faults:
        advice = "error: the builder image must have the stack's ROCm, and no newer glibc or libstdc++ than the base"
        sys.exit("\n".join([*(f"error: {fault}" for fault in faults), advice]))


if __name__ == "__main__":
    main()
