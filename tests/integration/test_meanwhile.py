"""The build of the lower layers beside a compile, with a Dockerfile of a few quick steps."""

import re
import uuid
from dataclasses import replace

import pytest

from gpubox import engines
from gpubox.build.log import build_log
from gpubox.build.meanwhile import lower_layers
from gpubox.engines import BuildRequest
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import labels
from gpubox.util import paths
from services import is_running, wait_until

[TARGET] = select(load(paths.DEFAULT_MATRIX), ["cpu"])
DOCKERFILE = """\
ARG BASE_IMAGE
FROM $BASE_IMAGE AS installer
LABEL {label}=installer
FROM installer AS runtime
RUN {step}
FROM runtime AS stack
RUN cat /mark
"""


@pytest.fixture
def building(engine, base_archive, tmp_path, monkeypatch, cleanup):
    engine.cli("load", "--input", base_archive[0])
    for name, value in engine.env.items():
        monkeypatch.setenv(name, value)
    connected = cleanup.enter_context(engines.connect(engine.name)).first()
    log = cleanup.enter_context(build_log("cpu"))

    def prepare(step):
        (tmp_path / "context").mkdir()
        (tmp_path / "context" / "Dockerfile").write_text(DOCKERFILE.format(label=labels.STAGE, step=step))
        args = {"BASE_IMAGE": base_archive[1]}
        return connected, BuildRequest(context=tmp_path / "context", args=args, labels={}, secrets={}), log

    return prepare


def test_the_image_takes_the_layers_that_were_built_meanwhile(building):
    connected, request, log = building(f": {uuid.uuid4()}; tee /mark < /proc/sys/kernel/random/uuid | sed s/^/made=/")
    with lower_layers(connected, TARGET, request, log):
        pass
    [mark] = re.findall(r"made=([0-9a-f-]{36})", log.path.read_text())
    lines = []
    assert connected.build(replace(request, stage="stack"), lines.append)
    assert any(line.endswith(mark) and "made=" not in line for line in lines)


def test_a_failed_compile_stops_it_and_leaves_no_container(building, engine):
    name = uuid.uuid4().hex
    connected, request, log = building(f"sleep 600; : {name}")
    before = engine.containers(), engine.tags()
    with pytest.raises(KeyboardInterrupt), lower_layers(connected, TARGET, request, log):
        wait_until(lambda: is_running(name))
        raise KeyboardInterrupt
    wait_until(lambda: not is_running(name), 30)
    assert (engine.containers(), engine.tags()) == before


def test_its_failure_does_not_stop_the_compile(building):
    connected, request, log = building("echo no $((6 * 7)) here; false")
    with lower_layers(connected, TARGET, request, log):
        pass
    assert "no 42 here" in log.path.read_text()
