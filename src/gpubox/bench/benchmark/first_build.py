"""The first CUDA image of a machine, without llama.cpp and with it."""

import shutil

from gpubox.bench.benchmark import goals
from gpubox.bench.benchmark.cpu import step_times, timed
from gpubox.bench.benchmark.gpu_images import conditions
from gpubox.bench.benchmark.results import Measured, Row, sample
from gpubox.bench.benchmark.sandbox import cold_podman, sandbox
from gpubox.build import images
from gpubox.build.base_image import ensure_base
from gpubox.build.log import build_log
from gpubox.matrix.model import Matrix
from gpubox.matrix.select import select
from gpubox.util import files, network, paths


def measure(matrix: Matrix) -> Measured:
    runs, users_wheels = {}, paths.cache_dir() / "wheels"
    for name in (goals.CUDA_NO_LLAMA, goals.CUDA):
        [target] = select(matrix, [name])
        with sandbox() as copy, cold_podman(copy.folder) as engine:
            with build_log(name) as log, network.host_network() as net:
                ensure_base(engine, target.parts.base, net, log)
            runs[name] = timed(copy, f"a cold build of {name}", "build", name)
            seen = conditions(engine, images.in_engine(engine, target).image)
            # The compile took most of an hour, and later builds can use its wheel.
            for archive in (paths.cache_dir() / "wheels").glob("*.tar"):
                with files.replacing(users_wheels / archive.name) as kept:
                    shutil.copy(archive, kept)
    without, whole = (sample(run.seconds) for run in runs.values())
    return Measured(
        conditions=seen,
        rows=[Row(id="first-nollama", ours=without, reference=whole)],
        profiles=[step_times(f"The cold build of `{name}`", run) for name, run in runs.items()],
    )
