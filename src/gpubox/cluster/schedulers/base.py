"""What Slurm and LSF have in common."""

import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Literal, cast

from pydantic import BaseModel

from gpubox.cluster.job import Job
from gpubox.util.errors import GpuboxError, InputError, MissingError

# While its daemon is down, a scheduler's client may try for ever.
ANSWER_SECONDS = 120
LOG, REPORT = ".out", ".report.json"

State = Literal["pending", "running", "suspended", "done", "failed", "cancelled", "unknown"]
SchedulerOption = tuple[str, ...]


class Status(BaseModel):
    state: State
    # The scheduler's own words.
    detail: str = ""
    # 128 and the signal's number, after one. None until the job has ended, and if it never ran.
    exit_code: int | None = None

    @property
    def ended(self) -> bool:
        return self.state in ("done", "failed", "cancelled")

    @property
    def result(self) -> int:
        """The exit code of one who waited. A job that ran out of time may have ended with 0."""
        return 0 if self.state == "done" else self.exit_code or 1


class Scheduler(ABC):
    name: str
    title: str
    directive: str
    submitter: str
    canceller: str
    # How a job's id is named in its script, and in its log's name.
    id_variable: str
    id_pattern: str
    # Regular expressions: the options that would make gpubox lose track of a job, the client's words when it turns
    # one down, and its words when it gets no answer.
    own_options: str
    refusal: str
    no_answer: str
    # Whether it rejects a job that is to wait for one which it does not know.
    checks_parents: bool

    @abstractmethod
    def resources(self, job: Job) -> list[SchedulerOption]: ...

    @abstractmethod
    def batch_options(self, job: Job) -> list[SchedulerOption]:
        """The log, and the jobs to wait for."""

    @abstractmethod
    def submit(self, job: Job, script: str) -> str:
        """The job's id."""

    @abstractmethod
    def launcher(self, terminal: bool) -> list[str]:
        """The start of the command that runs an interactive job."""

    @abstractmethod
    def status(self, job_id: str) -> Status:
        """Raises MissingError if the scheduler does not answer."""

    def history(self, job_id: str) -> Status:
        """The status of a job that `status` has forgotten."""
        return Status(state="unknown")

    def options(self, job: Job) -> list[SchedulerOption]:
        for word in (word for option in job.extra for word in option):
            if re.fullmatch(self.own_options, word):
                remedy = "See --logs, --after, --wait and --interactive, or edit the script that --dry prints."
                raise InputError(f"--scheduler-arg cannot have {word}, as gpubox would lose track of the job.", remedy)
        if not (job.logs or job.interactive) and (found := re.search(r"[%\\]", str(job.folder))):
            message = f"The log cannot be here, as {self.title} would act on the {found[0]} in this folder's path."
            raise InputError(message, "Name another with --logs.")
        return [*self.resources(job), *([] if job.interactive else self.batch_options(job)), *job.extra]

    def words(self, job: Job) -> list[str]:
        return [word for option in self.options(job) for word in option]

    def directives(self, job: Job) -> list[str]:
        def quoted(word: str) -> str:
            return word if re.fullmatch(r"(--[\w-]+=)?[\w%@+:,./-]+", word) else f'"{word}"'

        return [" ".join([self.directive, *map(quoted, option)]) for option in self.options(job)]

    def need(self, program: str) -> None:
        if not shutil.which(program):
            raise MissingError(
                f"{self.title} is not here: there is no {program} on PATH.",
                "Run this on the cluster's login node. `submit --dry` prints a job's script anywhere.",
            )

    def call(self, *command: str, text: str = "") -> "subprocess.CompletedProcess[str]":
        self.need(command[0])
        try:
            return subprocess.run(
                command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=ANSWER_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise self.silent(f"{command[0]} said nothing in {ANSWER_SECONDS} s") from None

    def silent(self, said: str) -> MissingError:
        return MissingError(f"{self.title} does not answer: {' '.join(said.split())[-600:]}", "Try again later.")

    def rejection(self, said: str) -> GpuboxError:
        if re.search(self.no_answer, said, re.IGNORECASE):
            return self.silent(said)
        remedy = "Check the queue, the account, the resources and --after. --dry shows what is asked for."
        return InputError(f"{self.title} rejected the job: {' '.join(said.split())[-600:]}", remedy)

    def interactive_command(self, job: Job, script: Path, terminal: bool) -> list[str]:
        return [*self.launcher(terminal), *self.words(job), "bash", str(script)]

    def attend(self, command: Sequence[str]) -> int:
        """An interactive job's exit code. Only the client's words tell a rejection from a job that failed."""
        self.need(command[0])
        said = b""
        with subprocess.Popen(command, stderr=subprocess.PIPE, bufsize=0) as process:
            try:
                while block := cast(IO[bytes], process.stderr).read(4096):
                    said = (said + block)[-4096:]
                    sys.stderr.buffer.write(block)
                    sys.stderr.flush()
            except BaseException:
                process.terminate()
                process.wait()
                raise
        text = said.decode(errors="replace")
        if process.returncode and re.search(self.refusal, text):
            raise self.rejection(text)
        return process.returncode if process.returncode >= 0 else 128 - process.returncode
