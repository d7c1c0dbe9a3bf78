"""The `run` task."""

import shlex

from invoke import Context, Exit

from gpubox.cli.tasks.common import ENGINE_WITH_IMAGE, choice, is_dry, task
from gpubox.util import console
from gpubox.util.errors import InputError


@task(
    target="One target. By default the one built image, or else doctor's choice.",
    command="A line for the image's shell. By default the recipe's `command` starts, or else a shell opens.",
    shell="Open a shell, although the recipe has a `command`.",
    port="Publish a port, in place of the recipe's: 8000, 9000:8000 or 0.0.0.0:8000:8000. On loopback by default. "
    "May be repeated.",
    network="The engine's network, such as host or none.",
    device="cpu leaves out the GPU flags, and gpu passes them even if no card is found.",
    engine=ENGINE_WITH_IMAGE,
)
def run(
    c: Context,
    target: list[str] | None = None,
    command: str = "",
    port: list[str] | None = None,
    network: str = "",
    device: str = "auto",
    engine: str = "",
    matrix: str = "",
    shell: bool = False,
) -> None:
    """Start an image's application, a shell or a command, with the GPU and the current folder."""
    from gpubox import engines
    from gpubox.build import launch
    from gpubox.engines import running
    from gpubox.host.machine import Machine
    from gpubox.host.read import read_host
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select

    choice("--device", device, ("auto", "cpu", "gpu"))
    if shell and command:
        raise InputError("--shell does not go with --command.", "Leave out one of them.")
    loaded, ports = load(matrix), [running.published(text) for text in port or []]
    named = select(loaded, target or [])
    if len(named) > 1:
        raise InputError(f"run takes one target, and {len(named)} are selected.")
    host = read_host(Machine(), engine)
    with engines.connect(engine) as available:
        chosen = named[0] if named else launch.target_to_run(available, loaded, host)
        in_use = launch.engine_for(available, chosen, host, engine, is_dry(c))
    request = launch.request(
        chosen,
        host,
        in_use,
        device=device,
        only_print=is_dry(c),
        ports=ports,
        network=network,
        command=command,
        shell=shell,
    )
    line = running.command_line(request)
    if is_dry(c):
        if not running.hub_cache().is_dir():
            console.note(f"Before you use the line, make the folder {running.hub_cache()}.")
        print(shlex.join(line))
    elif code := running.run(line):
        raise Exit(code=code)
