"""Building a rendered context as it is, for the rehearsals."""

from gpubox import engines
from gpubox.engines import BuildRequest
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model.target import REHEARSAL_REPOSITORY
from gpubox.render.context import render
from gpubox.util import files
from gpubox.util.network import host_network
from support import ROOT

# The `builder` stage of hip5.7, which has Debian's ROCm.
HIP = f"{REHEARSAL_REPOSITORY}:stand-in-hip"


def plain_build(tree, tag, args, stage=None):
    """Whether the engine built a context as it is, and its output."""
    lines = []
    with engines.connect("podman") as available, host_network() as net, files.scratch() as scratch:
        files.write_tree(scratch / "context", tree)
        request = BuildRequest(
            context=scratch / "context", tag=tag, stage=stage, args=args, labels={}, secrets=net.secrets
        )
        return available.first().build(request, lines.append), "\n".join(lines)


def must_build(*arguments):
    built, output = plain_build(*arguments)
    assert built, output[-6000:]


def rendered(name, locks=None):
    matrix = load(ROOT / "matrix.yaml")
    return render(select(matrix, [name])[0], locks or matrix.locks).files


def inside(podman, image, script):
    return podman.cli("run", "--rm", "--network=none", image, "sh", "-c", script).stdout
