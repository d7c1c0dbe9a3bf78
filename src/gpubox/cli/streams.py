"""Standard output that never ends in a traceback, also where Invoke prints before any task runs."""

import atexit
import io
import os
import sys
from types import TracebackType


def prepare() -> None:
    # A file's name need not be in the terminal's encoding.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    usual = sys.excepthook

    def unless_reader_left(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, BrokenPipeError):
            sys.exit(0)
        usual(kind, error, trace)

    sys.excepthook = unless_reader_left
    atexit.register(_flush)


def _flush() -> None:
    """After `| head` has ended, Python would complain at exit of what it still has to write."""
    try:
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
