"""Measuring the parts of the benchmark, and adding each to the stored figures."""

from collections.abc import Collection
from pathlib import Path
from typing import get_args

from gpubox import engines
from gpubox.bench.benchmark import commands, cpu, figures, gpu_images, results
from gpubox.bench.benchmark.goals import Part
from gpubox.bench.benchmark.results import Measured
from gpubox.host import wanted_engine
from gpubox.matrix.load import load
from gpubox.util import paths
from gpubox.util.errors import InputError, MissingError


def measure(part: Part, runs: int, engine: str, model: str, cifar10: str) -> Measured:
    """Always on gpubox's own matrix, so that figures can be compared."""
    matrix = load(paths.DEFAULT_MATRIX)
    if part == "commands":
        return commands.measure(matrix, runs)
    if part == "cpu":
        if wanted_engine(engine) == "docker":
            raise MissingError("The part cpu needs Podman, for a store that starts empty.", "Pass --engine podman.")
        return cpu.measure(matrix, runs, model, cifar10)
    with engines.connect(engine) as available:
        return (gpu_images.cuda if part == "cuda" else gpu_images.hip)(available.first(), matrix)


def quickest_first(parts: Collection[Part]) -> list[Part]:
    return [part for part in reversed(get_args(Part)) if part in parts]


def check_destination(folder: Path) -> None:
    """Before hours of measuring: its figures must be readable, and nothing of the user's may be overwritten."""
    results.read(folder)
    if path := figures.foreign_file(folder):
        raise InputError(f"{path} exists, and gpubox did not write it.", "Move it, or name another --out.")


def record(folder: Path, part: Part, fresh: Measured) -> None:
    """The folder is read only now, as another run may have measured another part meanwhile."""
    stored = results.read(folder)
    known = {**stored.parts, part: fresh}
    stored.parts = {name: known[name] for name in get_args(Part) if name in known}
    figures.write(folder, stored)
