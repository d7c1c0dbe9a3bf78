"""What torch.compile needs of an image, and what its compiler said when it failed."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

COMPLAINT = re.compile(r"\berror:|\bcannot (find|execute)\b|\bundefined reference\b")
MOST_CHARACTERS = 400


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


def _standard_error_of(attempt: Callable[[], object]) -> str:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        sys.stderr.flush()
        usual = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            with contextlib.suppress(Exception):
                attempt()
        finally:
            sys.stderr.flush()
            os.dup2(usual, 2)
            os.close(usual)
        log.seek(0)
        return log.read()


def detail(failure: Exception, attempt: Callable[[], object]) -> str:
    """The compiler's own words, where there are any.

    Triton lets them go to standard error, so `attempt` runs once more with that caught. Catching it from the start
    would lose the last words of a process that aborts.
    """
    said = _standard_error_of(attempt) if "returned non-zero exit status" in str(failure) else str(failure)
    complaints = dict.fromkeys(filter(COMPLAINT.search, said.splitlines()))
    text = f"the compiler says: {' '.join(complaints)}" if complaints else str(failure)
    return " ".join(text.split())[:MOST_CHARACTERS]
