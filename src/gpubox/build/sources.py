"""Finding out in seconds that what a long build needs from a vendor is there."""

from urllib.parse import unquote, urlsplit

import requests

from gpubox import network
from gpubox.build.log import BuildLog
from gpubox.engines import Engine
from gpubox.errors import FailedError, MissingError
from gpubox.network import Network
from gpubox.target import Target

INDEX_SECONDS = 10


def _remedy(key: str) -> str:
    return f"To use another, set `{key}:` for this stack in the matrix."


def check_wheels(target: Target, net: Network) -> None:
    """Each wheel with a local version, such as +rocm6.0, must be on the stack's index for the target's Python."""
    pinned = [line.split("==") for line in target.parts.runtime.pip if "+" in line]
    python = f"cp{target.python.replace('.', '')}"
    # Where pip's own settings name this index, they may have the token for it.
    known = net.variables.get("PIP_EXTRA_INDEX_URL", "").split()
    index = next((url for url in known if _without_login(url) == target.index), str(target.index)).rstrip("/")
    for name, version in pinned:
        try:
            page = requests.get(f"{index}/{name}/", timeout=INDEX_SECONDS, verify=str(net.ca_file))
        except requests.RequestException as error:
            cause = network.UNREACHABLE.search(str(error))
            raise MissingError(
                f"{target.index}, the index of torch's wheels, cannot be reached: "
                + (cause[0].lower() if cause else type(error).__name__),
                f"{network.REMEDY} {_remedy('index')}",
            ) from None
        if f"{name}-{version}-{python}-" not in unquote(page.text):
            answer = "" if page.ok else f" (it answers {page.status_code})"
            raise MissingError(
                f"{target.index} has no wheel of {name} {version} for Python {target.python}{answer}.",
                "Change `index:` or `torch:` for this stack in the matrix, or take another Python.",
            )


def _without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")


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
        raise MissingError(f"The {key.replace('_', ' ')} {reference} cannot be pulled: {reason}", _remedy(key))
