"""One large file over HTTP: with progress, resumed where it stopped, and checked against its hash."""

import threading
from concurrent.futures import Future
from concurrent.futures import TimeoutError as NoAnswer
from pathlib import Path

import filelock
import requests
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from gpubox import console, files
from gpubox.errors import FailedError, MissingError
from gpubox.facts import Download

SILENCE_SECONDS = 10.0


def download(source: Download, destination: Path, silence: float = SILENCE_SECONDS) -> Path:
    """Raises MissingError if the server cannot be reached, or sends nothing for `silence` seconds."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(destination.name + ".part")
    with filelock.FileLock(destination.with_name(".lock")):
        if destination.exists():
            return destination
        try:
            _receive(source, partial, silence)
        except (requests.RequestException, NoAnswer) as error:
            raise MissingError(f"{source.url} cannot be downloaded: {_cause(error, silence)}.") from None
        if files.file_digest(partial) != source.sha256:
            partial.unlink()
            raise FailedError(
                f"What came from {source.url} does not have the expected SHA-256, and was deleted.",
                "Try again. A proxy may have answered in the server's place.",
            )
        return partial.replace(destination)


def _receive(source: Download, partial: Path, silence: float) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    if have >= source.size_bytes:
        return
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    progress = Progress(*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with _open(source.url, headers, silence) as response:
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        task = progress.add_task(partial.stem, total=source.size_bytes, completed=have if resumed else 0)
        with partial.open("ab" if resumed else "wb") as file, console.live(progress):
            for block in response.iter_content(1 << 14):
                progress.advance(task, file.write(block))
                if file.tell() > source.size_bytes:
                    return


def _open(url: str, headers: dict[str, str], silence: float) -> requests.Response:
    """In a thread, because requests' timeout covers neither the name look-up nor the sum of its attempts."""
    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            answer.set_result(requests.get(url, headers=headers, stream=True, timeout=silence))
        except requests.RequestException as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(silence)


def _cause(error: BaseException, silence: float) -> str:
    while error.__context__:
        error = error.__context__
    if isinstance(error, NoAnswer | TimeoutError):
        return f"no byte arrived in {silence:g} s"
    return getattr(error, "strerror", None) or str(error)
