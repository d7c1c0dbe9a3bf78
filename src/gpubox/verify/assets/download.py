"""One large file over HTTP: with progress, resumed where it stopped, and checked against its hash."""

import math
import time
from pathlib import Path

import filelock
import requests
import urllib3
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from gpubox.model.facts import Download
from gpubox.util import console, files
from gpubox.util.errors import FailedError, MissingError

SILENCE_SECONDS = 10.0


def download(source: Download, destination: Path, silence: float = SILENCE_SECONDS, limit: float = math.inf) -> Path:
    """Raises MissingError if the server cannot be reached, sends nothing for `silence` seconds, or has not sent all
    after `limit` seconds. What has arrived is kept for the next call."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(destination.name + ".part")
    deadline = time.monotonic() + limit
    try:
        turn = filelock.FileLock(destination.with_name(".lock")).acquire(limit if limit < math.inf else -1)
    except filelock.Timeout:
        raise MissingError(f"Another gpubox is still downloading {source.url} after {limit:g} s.") from None
    with turn:
        if destination.exists():
            return destination
        try:
            ended = _receive(source, partial, min(silence, limit), deadline)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise MissingError(f"{source.url} cannot be downloaded: {_cause(error, min(silence, limit))}.") from None
        if not ended:
            share = partial.stat().st_size * 100 // source.size_bytes
            raise MissingError(f"{source.url} was not downloaded within {limit:g} s. The first {share}% is kept.")
        if files.file_digest(partial) != source.sha256:
            partial.unlink()
            raise FailedError(
                f"What came from {source.url} does not have the expected SHA-256, and was deleted.",
                "Try again. A proxy may have answered in the server's place.",
            )
        return partial.replace(destination)


def _receive(source: Download, partial: Path, silence: float, deadline: float) -> bool:
    """Whether it came to the end before the deadline."""
    have = partial.stat().st_size if partial.exists() else 0
    if have >= source.size_bytes:
        return True
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    progress = Progress(*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with requests.get(source.url, headers=headers, stream=True, timeout=silence) as response:
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        task = progress.add_task(partial.stem, total=source.size_bytes, completed=have if resumed else 0)
        with partial.open("ab" if resumed else "wb") as file, console.live(progress):
            # Whatever has arrived: a server that trickles could take hours to fill a block.
            while block := response.raw.read1(1 << 16, decode_content=True):
                progress.advance(task, file.write(block))
                if file.tell() > source.size_bytes:
                    break
                if file.tell() < source.size_bytes and time.monotonic() > deadline:
                    return False
    return True


def _cause(error: BaseException, silence: float) -> str:
    while error.__context__:
        error = error.__context__
    if isinstance(error, TimeoutError):
        return f"no byte arrived in {silence:g} s"
    return getattr(error, "strerror", None) or str(error)
