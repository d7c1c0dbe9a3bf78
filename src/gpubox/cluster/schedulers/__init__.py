"""The schedulers, and which of them this machine has."""

import shutil

from gpubox.cluster.schedulers.base import Scheduler
from gpubox.cluster.schedulers.lsf import Lsf
from gpubox.cluster.schedulers.slurm import Slurm
from gpubox.util.errors import InputError, MissingError

SCHEDULERS: dict[str, Scheduler] = {scheduler.name: scheduler for scheduler in (Slurm(), Lsf())}


def detect() -> Scheduler:
    found = [scheduler for scheduler in SCHEDULERS.values() if shutil.which(scheduler.submitter)]
    if len(found) > 1:
        raise InputError("Both sbatch and bsub are on PATH.", "Choose with --scheduler slurm or --scheduler lsf.")
    if not found:
        raise MissingError(
            "There is no scheduler here: neither Slurm's sbatch nor LSF's bsub is on PATH.",
            "Run this on the cluster's login node. `submit --dry` prints a job's script anywhere.",
        )
    return found[0]
