"""Asking the host's programs, all at once, so that one which hangs holds up nothing."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Literal

SECONDS = 10
MAX_OUTPUT = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Answer:
    status: Literal["ok", "failed", "missing", "silent"]
    # Standard output, and after a failure the errors too.
    text: str = ""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def complaint(self) -> str:
        words = {"missing": "is not installed", "silent": f"gave no answer in {SECONDS} s"}
        return words.get(self.status) or f"says: {' '.join(self.text.split())[:400]}"


Questions = Mapping[str, Sequence[str]]
# Waits for the answers to questions that are already asked.
Pending = Callable[[], dict[str, Answer]]
Started = tuple["subprocess.Popen[bytes]", IO[bytes], IO[bytes]]


def ask(commands: Questions) -> dict[str, Answer]:
    with asking(commands) as answers:
        return answers()


@contextmanager
def asking(commands: Questions) -> Iterator[Pending]:
    """The block may do other work while the programs run."""
    with ExitStack() as stack:
        started: dict[str, Started] = {}
        for name, command in commands.items():
            # Files, not pipes, and no wait after the kill: a process that is stuck in a driver cannot be ended.
            out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            with suppress(OSError):
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
                )
                stack.callback(_kill, process)
                started[name] = process, out, err
        deadline = time.monotonic() + SECONDS
        yield lambda: {name: _answer(started.get(name), deadline) for name in commands}


def _answer(started: Started | None, deadline: float) -> Answer:
    if not started:
        return Answer(status="missing")
    process, out, err = started
    # Popen.wait looks less and less often, and would answer up to 50 ms late.
    while (code := process.poll()) is None and time.monotonic() < deadline:
        time.sleep(0.002)
    if code is None:
        return Answer(status="silent")
    output = b"".join(os.pread(file.fileno(), MAX_OUTPUT, 0) for file in ([out, err] if code else [out]))
    return Answer(status="failed" if code else "ok", text=output.decode(errors="replace"))


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
