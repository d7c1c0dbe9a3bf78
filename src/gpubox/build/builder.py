"""Building one target: locks, disk, base image, the llama-cpp-python wheel, then the image."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from gpubox import console, files, labels, locks, network, paths, solve
from gpubox.build.base_image import ensure_base
from gpubox.build.log import BuildLog, build_log
from gpubox.engines import BuildRequest, Engine
from gpubox.errors import MissingError
from gpubox.locks import Locks
from gpubox.render import render
from gpubox.target import CACHE_REPOSITORY, Target

# What the layers above torch's take.
UPPER_LAYERS_GB = 2


@dataclass(frozen=True, kw_only=True)
class Built:
    target: str
    image: str
    image_id: str | None = None
    size_bytes: int | None = None
    cached: bool = False
    error: str | None = None


def build(engine: Engine, target: Target, known_locks: Locks) -> Built:
    _lock(target, known_locks)
    context = render(target, known_locks)
    inputs = files.tree_digest(context.files)
    image = engine.image(target.image)
    cached = image is not None and image.labels.get(labels.INPUTS) == inputs
    if not cached:
        wheel = f"{CACHE_REPOSITORY}:{context.wheel}"
        archive = paths.cache_dir() / "wheels" / f"{context.wheel}.tar"
        _check_disk(engine, target, compiling=not archive.exists() and not engine.image(wheel))
        with (
            build_log(target.name) as log,
            network.host_network() as net,
            files.scratch() as scratch,
        ):
            files.write_tree(scratch / "context", context.files)
            args = {"BASE_IMAGE": ensure_base(engine, target.parts.base, net, log)}
            request = BuildRequest(context=scratch / "context", args=args, labels={}, secrets=net.secrets)
            _ensure_wheel(engine, replace(request, tag=wheel, stage="llama-wheel"), archive, log)
            log.stage(f"building the image with {engine.name}")
            args = {**args, "LLAMA_WHEEL_IMAGE": wheel}
            request = replace(request, tag=target.image, args=args, labels={labels.INPUTS: inputs})
            if not engine.build(request, log.line):
                raise log.failure(f"The build of {target.name}")
        image = engine.image(target.image)
    if image is None:
        raise MissingError(
            f"The build ended well, but {engine.name} has no image {target.image}.",
            "If a buildx builder is selected, go back to the engine's own: `docker buildx use default`.",
        )
    return Built(
        target=target.name,
        image=target.image,
        image_id=engine.image_id(image),
        size_bytes=image.size_bytes,
        cached=cached,
    )


def _lock(target: Target, known_locks: Locks) -> None:
    for environment in locks.environments(target):
        if not known_locks.find(environment):
            console.note(f"{target.name}: locking {environment.name}", "bold")
            with network.host_network() as net:
                console.note(f"  wrote {known_locks.save(solve.solve(environment, net))}")


def _ensure_wheel(engine: Engine, request: BuildRequest, archive: Path, log: BuildLog) -> None:
    """The archive outlives the engine's store, and serves the other engine too."""
    assert request.tag
    if not engine.image(request.tag):
        if archive.exists():
            log.stage("taking llama-cpp-python from the cache")
            engine.load(archive)
        else:
            log.stage("compiling llama-cpp-python, once for all Pythons; on few cores this is slow")
            if not engine.build(request, log.line):
                raise log.failure("The compile of llama-cpp-python")
    if not archive.exists():
        engine.save(request.tag, archive)


def _check_disk(engine: Engine, target: Target, compiling: bool) -> None:
    same_stack = {labels.RUNTIME: target.parts.runtime.name}.items()
    has_torch = any(same_stack <= image.labels.items() for image in engine.images(labels.TARGET))
    needed = (UPPER_LAYERS_GB if has_torch else target.parts.install_gb) + compiling * target.parts.compile_gb
    # A daemon on another machine has folders that are not here.
    for folder in filter(Path.exists, engine.storage_dirs()):
        if (free := shutil.disk_usage(folder).free) < needed * 1e9:
            raise MissingError(
                f"Building {target.name} needs about {needed} GB of disk, and {folder} has {free / 1e9:.1f} GB free.",
                "Free some space; `clean` removes gpubox's own images and caches.",
            )
