"""Podman's list of working containers, while another build removes some."""

import pytest

from gpubox.engines.podman import Podman
from gpubox.util.errors import GpuboxError

LISTING = '[{"Id": "a", "ImageID": "b", "State": "storage"}]'


def failing(tmp_path, times, message):
    program = tmp_path / "podman"
    program.write_text(
        f"#!/bin/sh\n[ $1 = ps ] || exec echo {{}}\necho >> {tmp_path}/calls\n"
        f"[ $(wc -l < {tmp_path}/calls) -gt {times} ] || {{ echo 'Error: {message}' >&2; exit 125; }}\n"
        f"echo '{LISTING}'\n"
    )
    program.chmod(0o755)
    return Podman(str(program))


def test_a_container_that_has_just_gone_fails_no_build(tmp_path):
    assert failing(tmp_path, 3, "container not known")._working_containers() == {"a": "b"}


@pytest.mark.parametrize(("times", "message"), [(1, "database is locked"), (1000, "container not known")])
def test_another_error_or_a_lasting_one_is_shown(tmp_path, times, message):
    with pytest.raises(GpuboxError, match=message):
        failing(tmp_path, times, message)._working_containers()
