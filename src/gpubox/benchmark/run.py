"""Measuring one part of the benchmark."""

from gpubox import engines, paths
from gpubox.benchmark import commands, cpu, sizes
from gpubox.benchmark.goals import Part
from gpubox.benchmark.results import Measured
from gpubox.errors import MissingError
from gpubox.host import wanted_engine
from gpubox.matrix.load import load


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
        return (sizes.cuda if part == "cuda" else sizes.hip)(available.first(), matrix)
