"""Building one target: its sources, locks, disk, base image, the llama-cpp-python wheel, then the image."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from gpubox.backends import BACKENDS, parse_arch
from gpubox.build import sources
from gpubox.build.base_image import ensure_base
from gpubox.build.fetched import add_checkouts
from gpubox.build.log import BuildLog, build_log
from gpubox.build.shared import SharedCache
from gpubox.engines import BuildRequest, Engine, Image
from gpubox.host import COPYING_DRIVER, COPYING_FACTOR
from gpubox.locks import locking
from gpubox.locks.index import check_wheels
from gpubox.locks.store import Locks
from gpubox.model import labels
from gpubox.model.target import CACHE_REPOSITORY, REHEARSAL_REPOSITORY, REPOSITORY, Target, unofficial
from gpubox.render.context import render
from gpubox.util import console, files, network, paths
from gpubox.util.errors import MissingError
from gpubox.util.network import Network

# What the layers above torch's take.
UPPER_LAYERS_GB = 2


@dataclass(frozen=True, kw_only=True)
class Built:
    target: str
    image: str
    image_id: str | None = None
    size_bytes: int | None = None
    cached: bool = False
    rehearsal: bool = False
    notices: tuple[str, ...] = ()
    error: str | None = None


def build(engine: Engine, target: Target, known_locks: Locks, shared: SharedCache | None = None) -> Built:
    with files.exclusive(target.name):
        return _up_to_date(engine, target, known_locks, shared)


def _up_to_date(engine: Engine, target: Target, known_locks: Locks, shared: SharedCache | None) -> Built:
    reference = f"{REPOSITORY}:{target.name}"
    for notice in target.notices:
        console.note(f"{target.name}: {notice}", "yellow")
    image = engine.image(reference)
    context = render(target, known_locks) if locking.is_locked(target, known_locks) and image else None
    cached = bool(context and image and image.labels.get(labels.INPUTS) == context.digest)
    if not cached:
        with build_log(target.name) as log, network.host_network() as net:
            reference = _build(engine, target, known_locks, net, log, shared)
        image, replaced = engine.image(reference), image
        if image and replaced and labels.REHEARSAL not in image.labels:
            move_aliases(engine, target, replaced, image)
    elif shared and context and context.wheel:
        _share_wheel(engine, target, context.wheel, shared)
    if image is None:
        raise MissingError(
            f"The build ended well, but {engine.name} has no image {reference}.",
            "If a buildx builder is selected, go back to the engine's own: `docker buildx use default`.",
        )
    rehearsal = labels.REHEARSAL in image.labels
    if target.alias and not rehearsal:
        engine.tag(image, reference := target.image)
        console.note(f"{target.tag}: {unofficial(target)}")
    return Built(
        target=target.name,
        image=reference,
        image_id=engine.image_id(image),
        size_bytes=image.size_bytes,
        cached=cached,
        rehearsal=rehearsal,
        notices=target.notices,
    )


def _build(
    engine: Engine, target: Target, known_locks: Locks, net: Network, log: BuildLog, shared: SharedCache | None
) -> str:
    """Returns the image's name. What can fail in seconds comes first."""
    parts = target.parts
    if target.index:
        check_wheels(target, net)
    builder_image = parts.builder_image if BACKENDS[target.backend].needs_builder(target) else None
    if builder_image:
        if not engine.image(builder_image):
            console.note(f"{target.name}: this downloads several GB, first {builder_image} and then torch.")
        sources.ensure_image(engine, builder_image, "builder_image", log)
    locking.ensure_locked(target, known_locks, net, log.stage)

    context = render(target, known_locks)
    wheel = f"{CACHE_REPOSITORY}:{context.wheel}"
    at_hand = _archive(context.wheel).exists() or engine.image(wheel) or (shared and shared.has(context.wheel))
    _check_disk(engine, target, compiling=target.has_llama and not at_hand)
    base = ensure_base(engine, parts.base, net, log, shared)
    repository, image_labels = REPOSITORY, {labels.INPUTS: context.digest}
    starts = [engine.image(name) for name in (base, builder_image) if name]
    if any(start and labels.REHEARSAL in start.labels for start in starts):
        log.stage("this is a rehearsal: it is built from stand-ins, and proves nothing about the vendor's parts")
        repository, image_labels = REHEARSAL_REPOSITORY, {**image_labels, labels.REHEARSAL: "true"}
        shared = None

    with files.scratch() as scratch:
        files.write_tree(scratch / "context", context.files)
        add_checkouts(target, known_locks, scratch / "context")
        request = BuildRequest(context=scratch / "context", args={"BASE_IMAGE": base}, labels={}, secrets=net.secrets)
        if target.has_llama:
            _ensure_wheel(engine, replace(request, tag=wheel, stage="llama-wheel"), context.wheel, log, shared)
        log.stage(f"building the image with {engine.name}")
        tag, args = (
            f"{repository}:{target.name}",
            {**request.args, **({"LLAMA_WHEEL_IMAGE": wheel} if target.has_llama else {})},
        )
        cache = shared.layers(target) if shared else None
        if not engine.build(replace(request, tag=tag, args=args, labels=image_labels, cache=cache), log.line):
            raise log.failure(f"The build of {target.name}")
    return tag


def move_aliases(engine: Engine, target: Target, old: Image, new: Image) -> None:
    """Other tags of the old image are the user's, and stay."""
    for tag in old.tags:
        cards = filter(None, map(parse_arch, tag.split("-")))
        if any(tag == f"{REPOSITORY}:{target.name_for(card)}" for card in cards):
            engine.tag(new, tag)


def _archive(wheel: str) -> Path:
    """It outlives the engine's store, and serves the other engine too."""
    return paths.cache_dir() / "wheels" / f"{wheel}.tar"


def _ensure_wheel(engine: Engine, request: BuildRequest, wheel: str, log: BuildLog, shared: SharedCache | None) -> None:
    assert request.tag
    archive = _archive(wheel)
    with files.exclusive(wheel):
        if not engine.image(request.tag):
            if archive.exists():
                log.stage("taking llama-cpp-python from the cache")
                engine.load(archive)
            elif not (shared and shared.fetch(engine, wheel, request.tag, log)):
                log.stage("compiling llama-cpp-python, once for all Pythons; on few cores this is slow")
                if not engine.build(request, log.line):
                    raise log.failure("The compile of llama-cpp-python")
        if not archive.exists():
            engine.save(request.tag, archive)
        # The wheel is shared at once, so that a job which is killed later has not compiled in vain.
        if shared:
            shared.offer(engine, wheel, request.tag, log)


def _share_wheel(engine: Engine, target: Target, wheel: str, shared: SharedCache) -> None:
    """Share the wheel of an image that was built earlier, without a shared cache."""
    name = f"{CACHE_REPOSITORY}:{wheel}"
    if engine.image(name) and not shared.has(wheel):
        with files.exclusive(wheel), build_log(target.name) as log:
            shared.offer(engine, wheel, name, log)


def _check_disk(engine: Engine, target: Target, compiling: bool) -> None:
    same_stack = {labels.RUNTIME: target.parts.runtime.name}.items()
    has_torch = target.parts.torch and any(same_stack <= image.labels.items() for image in engine.images(labels.TARGET))
    parts, remedy = target.parts, "Free some space; `clean` removes gpubox's own images and caches."
    needed = (UPPER_LAYERS_GB if has_torch else parts.install_gb) + compiling * parts.compile_gb + target.recipes_gb
    if engine.storage_driver == COPYING_DRIVER:
        needed *= COPYING_FACTOR
        remedy = f"{engine.name} stores images with vfs, which copies each layer whole. `doctor` has the remedy."
        console.note(remedy, "yellow")
    downloads = [] if has_torch else [f"torch {parts.torch}" if parts.torch else "Debian's GPU libraries"]
    if compiling:
        downloads = [*downloads, "the tools that compile llama.cpp"]
    if downloads:
        console.note(f"{target.name}: this downloads {' and '.join(downloads)}, and needs about {needed} GB of disk.")
    # A daemon on another machine has folders that are not here.
    for folder in filter(Path.exists, engine.storage_dirs()):
        if (free := shutil.disk_usage(folder).free) < needed * 1e9:
            message = (
                f"Building {target.name} needs about {needed} GB of disk, and {folder} has {free / 1e9:.1f} GB free."
            )
            raise MissingError(message, remedy)
