"""The jobs that were submitted from this account, and what has become of them."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from gpubox.cluster.schedulers import SCHEDULERS
from gpubox.cluster.schedulers.base import Scheduler, Status
from gpubox.cluster.script import ENDED
from gpubox.util import console, files, paths
from gpubox.util.errors import InputError, MissingError

# LSF adds its own account of the job after the output.
LOG_END_BYTES = 1 << 16
LONGEST_PAUSE_SECONDS = 30
# A scheduler that restarts should not end a wait of hours.
SILENCES_IN_A_ROW = 10


class JobRecord(BaseModel):
    version: Literal[1] = 1
    scheduler: Literal["slurm", "lsf"]
    id: str
    name: str
    submitted: str
    image: str
    # None for a job that verifies, which alone has a report.
    command: str | None
    log: str
    report: str | None
    status: Status = Status(state="pending")

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude={"version", "status"}) | self.status.model_dump()


def _folder() -> Path:
    return paths.state_dir() / "jobs"


def store(record: JobRecord) -> None:
    files.write_text(_folder() / f"{record.scheduler}-{record.id}.json", record.model_dump_json(indent=2) + "\n")


def stored() -> list[JobRecord]:
    """Oldest first."""
    records = []
    for path in _folder().glob("*.json"):
        try:
            records.append(JobRecord.model_validate_json(path.read_bytes()))
        except ValidationError:
            console.note(f"Leaving out {path}, which is damaged or from a newer gpubox.", "yellow")
    return sorted(records, key=lambda record: (record.submitted, len(record.id), record.id))


def find(job_id: str) -> JobRecord:
    if found := [record for record in stored() if record.id == job_id]:
        return found[-1]
    raise InputError(f"gpubox has submitted no job {job_id[:80]!r}.", "`jobs` lists those that it has.")


def _from_log(log: Path) -> Status:
    if log.is_file():
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - LOG_END_BYTES))
            codes = re.findall(rb"%b (\d{1,3})$" % ENDED.encode(), file.read(), re.MULTILINE)
        if codes:
            return Status(state="failed" if int(codes[-1]) else "done", detail="by its log", exit_code=int(codes[-1]))
    return Status(state="unknown", detail="the scheduler has forgotten it, and its log shows no end")


def forgotten_status(scheduler: Scheduler, job_id: str) -> Status:
    """The status of a job that the scheduler's daemon no longer knows."""
    own = next((record for record in stored() if (record.scheduler, record.id) == (scheduler.name, job_id)), None)
    if own and own.status.ended:
        return own.status
    status = scheduler.history(job_id)
    return _from_log(Path(own.log)) if own and status.state == "unknown" else status


def status_of(scheduler: Scheduler, job_id: str) -> Status:
    status = scheduler.status(job_id)
    return forgotten_status(scheduler, job_id) if status.state == "unknown" else status


def refresh(record: JobRecord) -> JobRecord:
    """An end is stored, since the scheduler soon forgets it."""
    if record.status.ended:
        return record
    record = record.model_copy(update={"status": status_of(SCHEDULERS[record.scheduler], record.id)})
    if record.status.ended:
        # The next call can ask again.
        with suppress(OSError):
            store(record)
    return record


def await_end(ask: Callable[[], Status]) -> Status:
    pause, silences = 0.25, 0
    while True:
        try:
            status, silences = ask(), 0
        except MissingError:
            if (silences := silences + 1) == SILENCES_IN_A_ROW:
                raise
            pause *= 2
        else:
            if status.ended or status.state == "unknown":
                return status
        time.sleep(pause := min(pause * 1.2, LONGEST_PAUSE_SECONDS))
