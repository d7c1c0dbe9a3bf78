"""Pulling the images that a build starts from."""

from gpubox.build.log import BuildLog
from gpubox.engines import Engine
from gpubox.util.errors import FailedError, MissingError


def try_pull(engine: Engine, reference: str, log: BuildLog) -> str | None:
    """Why it failed, if it did."""
    log.stage(f"pulling {reference}")
    try:
        engine.pull(reference, log.line)
    except FailedError as error:
        return error.message.rsplit(": ", 1)[-1]
    return None


def ensure_image(engine: Engine, reference: str, key: str, log: BuildLog) -> None:
    if not engine.image(reference) and (reason := try_pull(engine, reference, log)):
        raise MissingError(
            f"The {key.replace('_', ' ')} {reference} cannot be pulled: {reason}",
            f"To use another, set `{key}:` for this stack in the matrix.",
        )
