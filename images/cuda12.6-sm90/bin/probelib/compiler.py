"""What torch.compile needs of an image."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path


def lacks(gpu: bool) -> str | None:
    """Inductor builds its CPU kernels with a C++ compiler, and Triton builds its launcher with a C compiler."""
    variable, usual = ("CC", ["gcc", "clang"]) if gpu else ("CXX", ["clang++" if sys.platform == "darwin" else "g++"])
    if gpu and not find_spec("triton"):
        return "Triton"
    # A variable that names a missing compiler is a fault, which the attempt will show.
    if not os.environ.get(variable) and not any(map(shutil.which, usual)):
        return f"a {'C' if gpu else 'C++'} compiler ({usual[0]})"
    headers = (sysconfig.get_path("include"), sysconfig.get_config_var("INCLUDEPY") or "")
    return None if any(Path(folder, "Python.h").is_file() for folder in headers) else "Python's headers (Python.h)"
