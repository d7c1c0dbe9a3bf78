"""A job as a script that needs only Bash and Apptainer, and gpubox if it verifies."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from gpubox.backends import GPU_BACKENDS, VENDOR_BACKENDS
from gpubox.backends.cards import MASKS
from gpubox.cluster.job import Job
from gpubox.cluster.schedulers.base import REPORT, Scheduler
from gpubox.util import paths, templating

# The script's last line, which outlasts the scheduler's memory of the job.
ENDED = "gpubox: the job ended with exit code"
SAMPLE_SECONDS = 2
# Below this mean percentage a GPU is called mostly idle.
MOSTLY_IDLE = 10


def quote(text: object, always: bool = False) -> str:
    """One word on one line, so that no part of it can pass for a directive. It has nothing for shellcheck to doubt."""
    text = str(text)
    if re.fullmatch(r"[\w%@+:./-]+", text, re.ASCII) and not always:
        return text
    if re.fullmatch(r"[ -~]*", text) and not re.search(r"['$`\\]|^~", text):
        return f"'{text}'"
    named = {"\n": r"\n", "\t": r"\t", "'": r"\'", "\\": r"\\"}

    def escaped(char: str) -> str:
        plain = " " <= char <= "~" or char.isalnum()
        return named.get(char) or (char if plain else "".join(f"\\x{byte:02x}" for byte in os.fsencode(char)))

    return f"$'{''.join(map(escaped, text))}'"


def render(job: Job, scheduler: Scheduler, backend: str | None, verify: Sequence[str] = ()) -> str:
    """`backend` is the image's, if that is known. `verify` is the command of a job that verifies."""
    own = GPU_BACKENDS.get(backend or "")
    environment = templating.environment(Path(__file__).with_name("templates"))
    environment.filters["shell"] = quote
    return environment.get_template("job.sh.j2").render(
        job=job,
        scheduler=scheduler,
        vendors=[own] if own and own.apptainer_flag else list(VENDOR_BACKENDS.values()),
        masks=MASKS,
        verify=verify,
        report_stem=job.folder / job.file("", ""),
        report_suffix=REPORT,
        cache=paths.cache_dir().parent,
        ended=ENDED,
        sample_seconds=SAMPLE_SECONDS,
        mostly_idle=MOSTLY_IDLE,
    )
