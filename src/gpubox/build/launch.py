"""What `run` decides: which image, which engine, whether the container gets the GPU, and what starts in it."""

import os
from collections.abc import Sequence
from pathlib import Path

from gpubox.backends import GPU_BACKENDS
from gpubox.backends.cards import with_own_mask
from gpubox.build import images, model_files
from gpubox.doctor.choice import cards_for, choose, environment
from gpubox.engines import Engines
from gpubox.engines.running import WORKSPACE, RunRequest, published
from gpubox.host import wanted_engine
from gpubox.host.model import EngineInfo, Host
from gpubox.matrix.model import Matrix
from gpubox.model import starting
from gpubox.model.target import Target, unofficial
from gpubox.util import console, paths
from gpubox.util.errors import InputError, MissingError


def target_to_run(available: Engines, matrix: Matrix, host: Host) -> Target:
    """For a user who named none: doctor's choice if it is built, or else the one built image that fits."""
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


def engine_for(available: Engines, target: Target, host: Host, named: str, only_print: bool) -> EngineInfo:
    """The one that has the image. A line that is only printed needs no image, and no engine either."""
    try:
        name = images.of_target(available, target).engine.name
    except MissingError:
        if not only_print:
            raise
        name = host.engine.name if host.engine else wanted_engine(named) or "podman"
    rootless = name == "podman" and os.getuid() != 0
    usual = EngineInfo(name=name, version="", rootless=rootless, runtime="crun", cgroup_driver="")
    return next((one for one in host.engines or () if one.name == name), usual)


def request(
    target: Target,
    host: Host,
    engine: EngineInfo,
    *,
    device: str,
    only_print: bool,
    ports: Sequence[str],
    network: str,
    command: str,
    shell: bool = False,
) -> RunRequest:
    """With no `command` and no `shell`, it starts the target's application, if that has one."""
    # An engine refuses the GPU flags on a host with no such card. A printed line may be for another host.
    lacks_card = target.backend in GPU_BACKENDS and device == "auto" and not cards_for(host, target)
    if lacks_card:
        outcome = "The line has the GPU flags all the same" if only_print else "It gets no GPU"
        console.note(f"No card here fits {target.tag}; `{paths.COMMAND} doctor` says why. {outcome}.", "yellow")
    if notice := unofficial(target):
        console.note(notice)
    application, starts = starting.application_of(target), not (command or shell)
    # On these two networks an engine publishes nothing, and some refuse to be asked.
    if starts and not ports and network not in ("host", "none"):
        ports = [published(str(port)) for port in application.ports]
    if starts and application.command:
        command = application.command
        where = f", at {', '.join(port.rpartition(':')[0] for port in ports)}" if ports else ""
        console.note(f"This starts the application of {target.tag}{where}. For a shell, add --shell.")
    is_application = starts and bool(application.command)
    return RunRequest(
        target=target,
        engine=engine,
        with_gpu=device != "cpu" and (only_print or not lacks_card),
        env=with_own_mask(environment(host, target), target),
        ports=ports,
        network=network,
        command=command,
        folder=(is_application and starting.folder_of(starting.starter(target))) or WORKSPACE,
        user=application.user,
        model_files=_model_files(target, only_print, for_shell=not command),
    )


def _model_files(target: Target, only_print: bool, for_shell: bool) -> dict[str, Path]:
    """A line that is only printed downloads nothing, and a shell opens even where the hub cannot be reached."""
    models = starting.models_of(target)
    lacking = [model for model in models if not model_files.cached(model)]
    if only_print and lacking:
        names = ", ".join(dict.fromkeys(model.repository for model in lacking))
        console.note(f"The line does not mount {names}, as that is not in the cache. Run once without --dry.", "yellow")
    elif lacking:
        try:
            model_files.fetched(lacking)
        except MissingError as error:
            if not for_shell:
                raise
            console.note(f"{error.message} The shell opens without it.", "yellow")
    at_hand = [model for model in models if model_files.cached(model)]
    return {file.place: file.path for file in model_files.fetched(at_hand)}
