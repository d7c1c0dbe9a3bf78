"""Wheels and source archives that the host carries into a build: its own files, and those whose address has a query.

A query often holds a token. So the lock has only such a file's name and hash, and the engine never sees its address.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

import requests

from gpubox.locks import requirements
from gpubox.model.recipe import Wants
from gpubox.util import files, network, paths
from gpubox.util.errors import InputError, MissingError
from gpubox.util.network import Network

SECONDS = 30
MAX_DOWNLOAD_BYTES = 5_000_000_000


def carried_url(line: str) -> str | None:
    url = requirements.url_of(line.partition(" --hash=")[0]) or ""
    return url if url.startswith("file:") or (url.startswith("http") and urlsplit(url).query) else None


def name_of(url: str) -> str:
    return requirements.file_name(url.removeprefix("file:"))


def on_host(url: str) -> Path | None:
    return Path(unquote(urlsplit(url).path)) if url.startswith("file:/") else None


def described(line: str) -> str:
    """The requirement with neither a path of the host nor a query, for a lock's request."""
    if not (url := carried_url(line)):
        return line
    path = on_host(url)
    digest = files.file_digest(path)[:16] if path else ""
    return line.replace(url, f"file:{quote(path.name)}#{digest}" if path else url.partition("?")[0])


def in_folder(line: str, folder: str) -> str:
    url = carried_url(line)
    return line.replace(url, f"file://{folder}/{quote(name_of(url))}") if url else line


def lock_line(package: str, path: Path) -> str:
    return f"{package} @ file:{quote(path.name)} --hash=sha256:{files.file_digest(path)}"


def local_links(wants: Wants) -> list[Path]:
    folders = (Path(link) for link in wants.find_links if link.startswith("/"))
    return [
        path
        for folder in folders
        for path in sorted(folder.iterdir())
        if path.name.endswith(requirements.ARCHIVES) and path.is_file()
    ]


def addresses(wants: Wants, name: str) -> Iterator[str]:
    """The places that may have the file of that name."""
    urls = [*filter(None, map(carried_url, wants.packages)), *(path.as_uri() for path in local_links(wants))]
    return (url for url in urls if name_of(url) == name)


def cached(line: str) -> Path:
    """Where the file of a lock's line is kept."""
    return _kept(line.rpartition("sha256:")[2], name_of(str(carried_url(line))))


def _kept(digest: str, name: str) -> Path:
    return paths.cache_dir() / "sources" / digest[:32] / name


def take(url: str, net: Network) -> Path:
    """A copy in the cache."""
    name = name_of(url)
    if not (re.fullmatch(r"\w[\w.+!-]{0,200}", name, re.ASCII) and name.endswith(requirements.ARCHIVES)):
        raise InputError(
            f"{url} does not end with the plain name of a wheel or an archive.",
            "Save it beside the recipe under such a name, and name that file.",
        )
    with files.scratch(paths.cache_dir() / "sources") as folder:
        if path := on_host(url):
            shutil.copyfile(path, folder / name)
        else:
            _download(url, folder / name, net)
        digest = files.file_digest(folder / name)
        if parse_qs(urlsplit(url).fragment).get("sha256", [digest]) != [digest]:
            raise InputError(f"{name} has the SHA-256 {digest}, and its address gives another.", "Check the address.")
        (kept := _kept(digest, name)).parent.mkdir(exist_ok=True)
        return (folder / name).replace(kept)


def _download(url: str, path: Path, net: Network) -> None:
    shown = url.partition("?")[0]
    if unset := [name for name in requirements.VARIABLE.findall(url) if name not in os.environ]:
        raise InputError(f"The address of {shown} uses the variable {unset[0]}, which is not set.", "Set it.")
    filled = requirements.VARIABLE.sub(lambda found: os.environ[found[1]], url)
    try:
        with (
            requests.get(filled, stream=True, timeout=SECONDS, verify=str(net.ca_file)) as answer,
            path.open("wb") as file,
        ):
            if not answer.ok:
                raise InputError(
                    f"{shown} cannot be fetched: it answers {answer.status_code}.",
                    "Check the address, and any token in it.",
                )
            for block in answer.iter_content(1 << 20):
                if file.tell() + file.write(block) > MAX_DOWNLOAD_BYTES:
                    raise InputError(f"{shown} is larger than 5 GB, which is the limit.")
    except requests.RequestException as error:
        cause = network.UNREACHABLE.search(str(error))
        raise MissingError(
            f"{shown} cannot be fetched: {cause[0].lower() if cause else type(error).__name__}.", network.REMEDY
        ) from None
