"""The cause of a failed calculation, where torch's exception leaves it out."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Callable

# Triton's compiler and MIOpen write the cause to standard error, and torch raises only these words.
WITHOUT_CAUSE = re.compile(r"returned non-zero exit status|miopenStatus\w+")
COMPLAINT = re.compile(r"\berror:|\bcannot (find|execute)\b|\bundefined reference\b|^MIOpen\S* Error")
MOST_CHARACTERS = 600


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
    """`attempt` may run once more, with standard error caught.

    Catching that from the start would lose the last words of a process that aborts.
    """
    text = str(failure)
    said = _standard_error_of(attempt) if WITHOUT_CAUSE.search(text) else ""
    complaints = dict.fromkeys(filter(COMPLAINT.search, [*said.splitlines(), *text.splitlines()[1:]]))
    # They come first, as a compiler's command line alone can fill the space.
    return " ".join(" ".join([*complaints, text]).split())[:MOST_CHARACTERS]
