"""Every error that ends a command, with its exit code."""

import re

from gpubox.util.text import masked

INTERRUPTED = 130


class GpuboxError(Exception):
    """Says what happened and, where there is something to try, what. It holds no secret of an address."""

    exit_code = 1

    def __init__(self, message: str, remedy: str = "") -> None:
        self.message = masked(message)
        self.remedy = masked(remedy)
        super().__init__(self.message)

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}".rstrip()


class FailedError(GpuboxError):
    """A build, a check or a push failed."""


class InputError(GpuboxError):
    """The matrix, a flag or a file that the user named is wrong."""

    exit_code = 2


class MissingError(GpuboxError):
    """Something that the command needs is not there: an engine, the network, disk space, an image."""

    exit_code = 3


def is_disk_full(text: str) -> bool:
    """Whether another program's output says so."""
    return bool(re.search(r"no space left on device|disk quota exceeded|enough free space", text, re.IGNORECASE))


def explained(error: GpuboxError | OSError | MemoryError) -> GpuboxError:
    if isinstance(error, GpuboxError):
        return error
    if isinstance(error, MemoryError):
        return MissingError("gpubox ran out of memory.", "Give it more, or name fewer or smaller files.")
    if is_disk_full(str(error)):
        return MissingError(f"The disk is full: {error}", "Free some space; `clean` removes gpubox's caches.")
    return InputError(f"A file cannot be used: {error}", "Check that path and its permissions.")
