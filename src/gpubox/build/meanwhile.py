"""Building an image's layers up to torch while llama.cpp compiles, as downloading leaves the cores idle."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gpubox.backends import BACKENDS
from gpubox.build.log import BuildLog
from gpubox.engines import BuildRequest, Engine
from gpubox.model.target import Target

STAGE = "runtime"


@contextmanager
def lower_layers(engine: Engine, target: Target, request: BuildRequest, log: BuildLog) -> Iterator[None]:
    """This only fills the engine's cache. If it fails, the compile goes on, and the image's build meets the cause."""
    untagged = replace(request, tag=None, labels={})
    # Both builds start from this stage, and would each make their own.
    common = BACKENDS[target.backend].steps(target).compiler_stage
    if not engine.build(replace(untagged, stage=common, cache=None), log.line):
        raise log.failure(f"The build of {target.name}")
    what = f"torch {target.parts.torch}" if target.parts.torch else "the GPU's libraries"
    log.stage(f"fetching {what} during the compile")
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        with engine.started_build(replace(untagged, stage=STAGE), output.fileno()) as process:
            yield
            if process.poll() is None:
                log.stage(f"still fetching {what}")
                process.wait()
        output.seek(0)
        log.keep(f"the output of fetching {what}", output.read())
