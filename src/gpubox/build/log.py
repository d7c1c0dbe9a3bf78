"""A build's output: all of it in a file, its progress on the screen, and on failure what matters."""

import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rich.spinner import Spinner
from rich.text import Text

from gpubox.build.progress import Progress
from gpubox.host import troubles
from gpubox.util import console, network, paths
from gpubox.util.errors import FailedError, GpuboxError, MissingError, is_disk_full
from gpubox.util.text import masked

# Podman's and BuildKit's step lines.
STEP = re.compile(r"(?:\[\d+/\d+\] )?STEP \d+/\d+: (.*)|#\d+ \[[^]]*\d+/\d+\] (.*)")
BUILDKIT_PREFIX = re.compile(r"#\d+ (\d+\.\d+ )?")
NINJA = re.compile(r"\s*\[(\d+)/(\d+)\] (Building|Linking)")
SILENT_SECONDS = 300
# What the slimming of a library has to tell the user.
SLIMMING = "slim: "
TROUBLE = re.compile(r"\b(error|fatal|killed)\b|\bFAILED\b|^E: |^Err:|undefined reference", re.IGNORECASE)
# Files and flags that merely have such a word in their name.
HARMLESS = re.compile(r"-Werror|libgpg-error|liberror-perl|error\.(c|h|py)|Performing Test|Looking for|--error-on")
# CMake gives the place of an error first, and the message below it.
CMAKE_MESSAGE_LINES = 4
KEPT_LINES, SHOWN_LINES, SHOWN_WIDTH = 400, 15, 300


class BuildLog:
    def __init__(self, name: str, path: Path, file: TextIO, spinner: Spinner) -> None:
        self.path = path
        self._name, self._file, self._spinner = name, file, spinner
        self._recent: deque[str] = deque(maxlen=KEPT_LINES)
        self._progress, self._tenths, self._told_at = Progress(), 0, 0.0

    def stage(self, text: str) -> None:
        self._recent.clear()
        self._progress = Progress()
        self._file.write(f"== {masked(text)}\n")
        console.note(f"{self._name}: {text}", "bold")

    def line(self, text: str) -> None:
        text = masked(text)
        self._file.write(text + "\n")
        step = STEP.fullmatch(text)
        text = BUILDKIT_PREFIX.sub("", text, count=1)
        if step:
            instruction = " ".join(re.sub(r"--mount=\S+|/opt/gpubox/build/", "", step[1] or step[2]).split())
            if instruction.startswith("RUN"):
                console.note(f"  {instruction[:100]}", "dim")
        elif text.strip():
            self._recent.append(text.strip())
            self._spinner.update(text=Text(text.strip()[: console.err.width - 4]))
        if text.startswith(SLIMMING):
            console.note(f"    {text.removeprefix(SLIMMING)}", "yellow" if "stays whole" in text else "dim")
        if self._progress.read(text, time.monotonic()) and NINJA.match(text):
            self._show_progress()

    def keep(self, title: str, text: str) -> None:
        """Put the output of other work into the file alone."""
        self._file.write(f"== {title}\n{masked(text)}")

    def _show_progress(self) -> None:
        progress, now = self._progress, time.monotonic()
        self._spinner.update(text=Text(str(progress)))
        # A pipe has no spinner, and a compile is long.
        tenths = 10 * progress.done // progress.total
        if not console.err.is_terminal and (tenths != self._tenths or 0 < self._told_at < now - SILENT_SECONDS):
            self._tenths, self._told_at = tenths, now
            console.note(f"    {progress}")

    def failure(self, what: str) -> GpuboxError:
        recent = list(self._recent)
        trouble = []
        for at, line in enumerate(recent):
            if is_disk_full(line) or TROUBLE.search(HARMLESS.sub("", line)):
                trouble += recent[at : at + 1 + CMAKE_MESSAGE_LINES * line.startswith("CMake Error")]
        unreachable = [line for line in recent[-40:] if network.UNREACHABLE.search(line)]
        # The first errors name the cause; the last lines name the step.
        shown = dict.fromkeys([*unreachable[:2], *trouble[: SHOWN_LINES - 5], *recent[-3:]])
        message = "\n".join([f"{what} failed:", *(f"  {line[:SHOWN_WIDTH]}" for line in shown)])
        where = f"The full log is {self.path}"
        if any(map(is_disk_full, recent)):
            return MissingError(message, f"The disk is full. Free some space; `clean` may help. {where}")
        if unreachable:
            return MissingError(message, f"{network.REMEDY} {where}")
        return FailedError(message, where + troubles.explanation("\n".join(recent)))


@contextmanager
def build_log(name: str) -> Iterator[BuildLog]:
    path = paths.state_dir() / "logs" / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    spinner = Spinner("dots")
    with path.open("a", encoding="utf-8", buffering=1) as file, console.live(spinner):
        yield BuildLog(name, path, file, spinner)
