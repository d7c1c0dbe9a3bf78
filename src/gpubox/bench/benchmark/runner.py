"""Measuring one part of the benchmark."""

from gpubox import engines
from gpubox.bench.benchmark import commands, cpu, gpu_images
from gpubox.bench.benchmark.goals import Part
from gpubox.bench.benchmark.results import Measured
from gpubox.host import wanted_engine
from gpubox.matrix.load import load
from gpubox.util import paths
from gpubox.util.errors import MissingError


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
