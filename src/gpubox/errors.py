"""Every error that ends a command, with its exit code."""

INTERRUPTED = 130


class GpuboxError(Exception):
    """Says what happened and, where there is something to try, what."""

    exit_code = 1

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy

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
