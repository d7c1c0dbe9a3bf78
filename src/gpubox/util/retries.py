"""Trying again after an error that may pass, such as a 503 or a dropped connection."""

import time
from collections.abc import Callable
from typing import TypeVar

from gpubox.util import console
from gpubox.util.errors import MissingError

# Before each further try, where the server names no time.
WAIT_SECONDS = (0.5, 1.0, 2.0, 4.0)
LONGEST_WAIT_SECONDS = 120

Result = TypeVar("Result")


class PassingError(MissingError):
    """`wait` is what the server asked for. `doubtful` marks what is more often a wrong name or setting."""

    def __init__(self, message: str, remedy: str = "", wait: float | None = None, doubtful: bool = False) -> None:
        super().__init__(message, remedy)
        self.wait, self.doubtful = wait, doubtful


def patiently(attempt: Callable[[], Result]) -> Result:
    """An error that lasts ends as a plain MissingError, so that an outer call does not go through it all again."""
    tries = 0
    while True:
        try:
            return attempt()
        except PassingError as error:
            if tries >= (1 if error.doubtful else len(WAIT_SECONDS)):
                raise MissingError(f"{error.message} (tried {tries + 1} times)", error.remedy) from None
            wait = WAIT_SECONDS[tries] if error.wait is None else error.wait
            if wait > LONGEST_WAIT_SECONDS:
                too_long = f"It asks for a wait of over {LONGEST_WAIT_SECONDS} s. {error.remedy}"
                raise MissingError(error.message, too_long) from None
            console.note(f"{error.message}; trying again in {wait:.3g} s.", "yellow")
            time.sleep(wait)
            tries += 1
