"""bitsandbytes has the library for this torch, and it loads. With none, it would fall back to the CPU's."""

import ctypes
import importlib.util
import re
import sys
from pathlib import Path

import torch

spec = importlib.util.find_spec("bitsandbytes")
if not spec or not spec.origin:
    sys.exit("bitsandbytes is not installed")
kind, version = ("rocm", torch.version.hip) if torch.version.hip else ("cuda", torch.version.cuda)
suffix = kind + "".join(re.findall(r"\d+", version)[:2]) if version else "cpu"
library = Path(spec.origin).with_name(f"libbitsandbytes_{suffix}.so")
try:
    ctypes.CDLL(str(library))
except OSError as error:
    sys.exit(f"bitsandbytes has no working library for this stack: {error}")
print(f"{library.name} loads")
