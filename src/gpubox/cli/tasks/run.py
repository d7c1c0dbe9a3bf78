"""The `run` task."""

import os
import shlex
from typing import TYPE_CHECKING

from invoke import Context, Exit

from gpubox.backends.cards import with_own_mask
from gpubox.cli.tasks.common import ENGINE_WITH_IMAGE, choice, is_dry, task
from gpubox.model.target import Target
from gpubox.util import console, paths
from gpubox.util.errors import InputError, MissingError

if TYPE_CHECKING:
    from gpubox.engines import Engines
    from gpubox.host.model import Host
    from gpubox.matrix.model import Matrix


@task(
    target="One target. By default the one built image, or else doctor's choice.",
    command="A line for the image's shell. By default a shell opens.",
    port="Publish a port: 8000, 9000:8000 or 0.0.0.0:8000:8000. On loopback by default. May be repeated.",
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
) -> None:
    """Open a shell or run a command in an image, with the GPU and the current folder."""
    from gpubox import engines
    from gpubox.backends import GPU_BACKENDS
    from gpubox.build import images
    from gpubox.doctor.choice import cards_for, environment
    from gpubox.engines import running
    from gpubox.host import wanted_engine
    from gpubox.host.machine import Machine
    from gpubox.host.model import EngineInfo
    from gpubox.host.read import read_host
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select
    from gpubox.model.target import unofficial

    choice("--device", device, ("auto", "cpu", "gpu"))
    loaded, ports = load(matrix), [running.published(text) for text in port or []]
    named = select(loaded, target or [])
    if len(named) > 1:
        raise InputError(f"run takes one target, and {len(named)} are selected.")
    host = read_host(Machine(), engine)
    with engines.connect(engine) as available:
        chosen = named[0] if named else _default(available, loaded, host)
        try:
            name = images.of_target(available, chosen).engine.name
        except MissingError:
            if not is_dry(c):
                raise
            name = host.engine.name if host.engine else wanted_engine(engine) or "podman"
    usual = EngineInfo(
        name=name, version="", rootless=name == "podman" and os.getuid() != 0, runtime="crun", cgroup_driver=""
    )

    # An engine refuses the GPU flags on a host with no such card. A printed line may be for another host.
    lacks_card = chosen.backend in GPU_BACKENDS and device == "auto" and not cards_for(host, chosen)
    if lacks_card:
        outcome = "The line has the GPU flags all the same" if is_dry(c) else "It gets no GPU"
        console.note(f"No card here fits {chosen.tag}; `{paths.COMMAND} doctor` says why. {outcome}.", "yellow")
    if chosen.alias:
        console.note(str(unofficial(chosen)))
    request = running.RunRequest(
        target=chosen,
        engine=next((one for one in host.engines or () if one.name == name), usual),
        with_gpu=device != "cpu" and (is_dry(c) or not lacks_card),
        env=with_own_mask(environment(host, chosen), chosen),
        ports=ports,
        network=network,
        command=command,
    )
    line = running.command_line(request)
    if is_dry(c):
        if not running.hub_cache().is_dir():
            console.note(f"Before you use the line, make the folder {running.hub_cache()}.")
        print(shlex.join(line))
    elif code := running.run(line):
        raise Exit(code=code)


def _default(available: "Engines", matrix: "Matrix", host: "Host") -> Target:
    from gpubox.build import images
    from gpubox.doctor.choice import cards_for, choose

    preferred = choose(host, matrix).target
    try:
        built = [found.target for found in images.all_built(available, matrix)]
    except MissingError:
        if not preferred:
            raise
        return preferred
    fitting = [one for one in built if one == preferred] or [one for one in built if cards_for(host, one)] or built
    # An alias and its target are one image.
    if len({one.name for one in fitting}) > 1:
        raise InputError(
            f"Several images are built: {', '.join(one.tag for one in fitting)}.", "Name one with --target."
        )
    console.note(f"No --target was given, so taking {fitting[-1].tag}.")
    return fitting[-1]
