"""Load a library as a program would, and print what the loader made of it. Usage: loading LIBRARY

All addresses are counted from the library's start, as they are in its headers.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

from gpubox.render.slimming.elf_file import SharedObject
from gpubox.render.slimming.files import opened
from gpubox.render.slimming.pointers import wrapper_pointers


def main() -> None:
    path = Path(sys.argv[1]).resolve()
    with opened(path) as file:
        places = wrapper_pointers(SharedObject(file))
    # glibc's handle is a link_map, which begins with the library's address.
    base = ctypes.c_uint64.from_address(ctypes.CDLL(str(path), os.RTLD_NOW)._handle).value
    mappings = []
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, rights, offset, _, _, *name = line.split(maxsplit=5)
        if name == [str(path)] and rights.startswith("r"):
            mappings.append([*(int(address, 16) - base for address in span.split("-")), int(offset, 16), rights])
    bundles = [ctypes.c_uint64.from_address(base + place).value - base for place in places]
    print("\n" + json.dumps({"bundles": bundles, "mappings": mappings}), flush=True)
    # With no GPU, the runtime need not shut down cleanly.
    os._exit(0)


if __name__ == "__main__":
    main()
