"""Finding out in seconds that a vendor's index has the wheels that a long build needs."""

from urllib.parse import unquote, urlsplit

import requests

from gpubox.model.target import Target
from gpubox.util import network
from gpubox.util.errors import MissingError
from gpubox.util.network import Network

INDEX_SECONDS = 10


def check_wheels(target: Target, net: Network) -> None:
    """Each wheel with a local version, such as +rocm6.0, must be on the stack's index for the target's Python."""
    pinned = [line.split("==") for line in target.parts.runtime.pip if "+" in line]
    python = f"cp{target.python.replace('.', '')}"
    index = with_login(str(target.index), net).rstrip("/")
    for name, version in pinned:
        try:
            page = requests.get(f"{index}/{name}/", timeout=INDEX_SECONDS, verify=str(net.ca_file))
        except requests.RequestException as error:
            cause = network.UNREACHABLE.search(str(error))
            raise MissingError(
                f"{target.index}, the index of torch's wheels, cannot be reached: "
                + (cause[0].lower() if cause else type(error).__name__),
                f"{network.REMEDY} To use another, set `index:` for this stack in the matrix.",
            ) from None
        if f"{name}-{version}-{python}-" not in unquote(page.text):
            answer = "" if page.ok else f" (it answers {page.status_code})"
            raise MissingError(
                f"{target.index} has no wheel of {name} {version} for Python {target.python}{answer}.",
                "Change `index:` or `torch:` for this stack in the matrix, or take another Python.",
            )


def with_login(index: str, net: Network) -> str:
    """Where pip's own settings name this index, they may have the token for it."""
    known = net.variables.get("PIP_EXTRA_INDEX_URL", "").split()
    return next((url for url in known if without_login(url) == index.rstrip("/")), index)


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
