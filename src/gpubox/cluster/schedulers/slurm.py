"""Slurm."""

import re
import shutil

from gpubox.cluster.job import Job
from gpubox.cluster.schedulers.base import LOG, Scheduler, SchedulerOption, State, Status

# Source: squeue(1), JOB STATE CODES. Any other is a step on the way to one of these.
STATES: dict[State, str] = {
    "pending": "PENDING REQUEUED REQUEUE_HOLD REQUEUE_FED RESV_DEL_HOLD SPECIAL_EXIT",
    "suspended": "SUSPENDED STOPPED",
    "done": "COMPLETED",
    "failed": "FAILED TIMEOUT OUT_OF_MEMORY NODE_FAIL BOOT_FAIL DEADLINE PREEMPTED",
    "cancelled": "CANCELLED REVOKED",
}
# The first is what scontrol prints, and the second what sacct does.
FORMATS = (
    re.compile(r" JobState=(?P<state>\w+) Reason=(?P<reason>\S*) .*? ExitCode=(?P<code>\d{1,3}):(?P<signal>\d{1,3})"),
    re.compile(r"^(?P<state>[A-Z_]+)(?P<reason>)[^|\n]*\|(?P<code>\d{1,3}):(?P<signal>\d{1,3})", re.MULTILINE),
)


def parse_status(text: str) -> Status:
    if not (found := next(filter(None, (pattern.search(text) for pattern in FORMATS)), None)):
        return Status(state="unknown")
    state = next((ours for ours, theirs in STATES.items() if found["state"] in theirs.split()), None)
    reason = "" if found["reason"] in ("", "None", "NonZeroExitCode") else f" ({found['reason']})"
    status = Status(state=state or "running", detail=found["state"] + reason)
    code = 128 + int(found["signal"]) % 128 if int(found["signal"]) else int(found["code"])
    status.exit_code = code if status.ended and (code or state == "done") else None
    return status


class Slurm(Scheduler):
    name = "slurm"
    title = "Slurm"
    directive = "#SBATCH"
    submitter = "sbatch"
    canceller = "scancel"
    id_variable = "SLURM_JOB_ID"
    id_pattern = "%j"
    own_options = r"-[oeDMWadQ].*|--(output|error|chdir|clusters?|wait|wrap|array|dependency|quiet|test-only)(=.*)?"
    refusal = r"srun: (error: Unable to allocate resources|unrecognized option|invalid option|fatal)"
    no_answer = r"unable to contact|configuration source|configuration file|socket timed out|munge"
    # 22.05 starts such a job at once.
    checks_parents = False

    def resources(self, job: Job) -> list[SchedulerOption]:
        wanted = {
            f"--job-name={job.name}": True,
            "--nodes=1": True,
            "--ntasks=1": True,
            # Unlike --gpus, every selection plugin takes it.
            f"--gres=gpu:{job.gpus}": job.gpus,
            "--exclusive": job.exclusive,
            f"--cpus-per-task={job.cpus}": job.cpus,
            f"--mem={job.memory_mb}M": job.memory_mb,
            f"--time={job.minutes // 60:02}:{job.minutes % 60:02}:00": job.minutes,
            f"--partition={job.queue}": job.queue,
            f"--account={job.account}": job.account,
        }
        return [(option,) for option, given in wanted.items() if given]

    def batch_options(self, job: Job) -> list[SchedulerOption]:
        after = [(f"--dependency=afterok:{':'.join(job.after)}",), ("--kill-on-invalid-dep=yes",)]
        return [(f"--output={job.file(self.id_pattern, LOG)}",), *(after if job.after else [])]

    def submit(self, job: Job, script: str) -> str:
        # The options once more, since a variable such as SBATCH_ACCOUNT would outweigh the script's.
        done = self.call(self.submitter, "--parsable", *self.words(job), text=script)
        if done.returncode or not (found := re.search(r"^(\d+)(;\S+)?$", done.stdout, re.MULTILINE)):
            raise self.rejection(done.stdout + done.stderr)
        return found[1]

    def launcher(self, terminal: bool) -> list[str]:
        return ["srun", *(["--pty"] if terminal else [])]

    def status(self, job_id: str) -> Status:
        done = self.call("scontrol", "--oneliner", "show", "job", job_id)
        if done.returncode and "Invalid job id" not in done.stdout + done.stderr:
            raise self.silent(done.stdout + done.stderr)
        return parse_status(done.stdout)

    def history(self, job_id: str) -> Status:
        """The controller forgets a job minutes after its end, and not every cluster keeps accounts."""
        command = ["sacct", f"--jobs={job_id}", "--allocations", "--noheader", "--parsable2", "--format=State,ExitCode"]
        return parse_status(self.call(*command).stdout if shutil.which("sacct") else "")
