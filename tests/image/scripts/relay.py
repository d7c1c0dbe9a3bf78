"""Pass a pipe's output on to its reader, and take the rest when the reader has gone, so that the writer can finish.

A writer that seems endless is cut off. The file that the argument names is then made, to say so.
"""

import os
import select
import sys
import time

MOST_BYTES = 64 * 2**20
PATIENCE_SECONDS = 5
# Python writes what it has buffered as it ends, also after an error.
LAST_WORDS_SECONDS = 2


def read():
    return os.read(0, 2**16)


def passes_all_on():
    try:
        while data := read():
            while data:
                data = data[os.write(1, data) :]
    except BrokenPipeError:
        return False
    return True


def ends_by_itself():
    """A writer that is silent is waited for."""
    left, impatient, deadline = MOST_BYTES, time.monotonic() + PATIENCE_SECONDS, None
    while left > 0 and select.select([0], [], [], deadline and max(0, deadline - time.monotonic()))[0]:
        if not (data := read()):
            return True
        left, now = left - len(data), time.monotonic()
        if deadline and now > deadline:
            break
        if not deadline and now > impatient:
            deadline = now + LAST_WORDS_SECONDS
    return False


if not passes_all_on() and not ends_by_itself():
    os.close(os.open(sys.argv[1], os.O_CREAT))
