"""The tasks, and the `gpubox` command."""

from invoke import Collection, Program

from gpubox import __version__
from gpubox.tasks import build, doctor, inspect, manage, matrix, push, run, verify

namespace = Collection(
    doctor.doctor,
    doctor.explain,
    matrix.targets,
    matrix.render,
    build.build,
    verify.verify,
    verify.fetch,
    inspect.inspect,
    push.push,
    run.run,
    manage.toolbox,
    manage.clean,
)


def main() -> None:
    Program(name="gpubox", binary="gpubox", namespace=namespace, version=__version__).run()
