"""The whole of an inspection: from the user's question and an image or a path to the verdict."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from gpubox.engines import Engines
from gpubox.inspection import scan
from gpubox.inspection.fit import GpuKind, required_card
from gpubox.inspection.programs import Survey
from gpubox.inspection.verdict import Verdict, decide
from gpubox.util import console, paths
from gpubox.util.errors import InputError


@dataclass(frozen=True)
class Question:
    # None asks only what the files hold.
    gpu: GpuKind | None
    driver: int | None


def question(arch: str, driver: str) -> Question:
    """Read the user's --arch and --driver. Each may be empty."""
    if driver and not re.fullmatch(r"[1-9][0-9]{2,3}(\.[0-9]+)*", driver):
        raise InputError(f"{driver!r} is no version of NVIDIA's driver.", "nvidia-smi shows it, as in 550.54.14.")
    branch = int(driver.partition(".")[0]) if driver else None
    return Question(replace(required_card(arch), driver=branch) if arch else None, branch)


def of_path(path: Path, asked: Question) -> Verdict:
    return decide(Survey(scan.scan_path(paths.expanded(path))), asked.gpu, asked.driver)


def of_image(engines: Engines, reference: str, asked: Question) -> Verdict:
    engine, image = engines.find(reference, "gpubox does not pull it; pull or build it first.")
    console.note(f"Reading {reference} in {engine.name} ({console.gigabytes(image.size_bytes)})")
    return decide(Survey(scan.scan_image(engine, image)), asked.gpu, asked.driver)
