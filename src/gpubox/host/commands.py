"""Asking the host's programs, all at once, so that one which hangs holds up nothing."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Literal

from pydantic import BaseModel

SECONDS = 10
MAX_OUTPUT = 1 << 20


class Answer(BaseModel):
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


def ask(commands: Mapping[str, Sequence[str]]) -> dict[str, Answer]:
    answers = dict.fromkeys(commands, Answer(status="missing"))
    with ExitStack() as stack:
        started = {}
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
        for name, (process, out, err) in started.items():
            # Popen.wait looks less and less often, and would answer up to 50 ms late.
            while (code := process.poll()) is None and time.monotonic() < deadline:
                time.sleep(0.002)
            if code is None:
                answers[name] = Answer(status="silent")
                continue
            output = b"".join(os.pread(file.fileno(), MAX_OUTPUT, 0) for file in ([out, err] if code else [out]))
            answers[name] = Answer(status="failed" if code else "ok", text=output.decode(errors="replace"))
    return answers


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
