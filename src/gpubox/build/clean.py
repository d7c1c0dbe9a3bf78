"""Removing gpubox's own images and caches. Reports, locks, boxes and everything else stay."""

import re
import shutil

from gpubox.build.base_image import local_name
from gpubox.engines import BuildRequest, Engine, Image
from gpubox.model import labels
from gpubox.model.target import BASES, CACHE_REPOSITORY, REHEARSAL_REPOSITORY, REPOSITORY
from gpubox.util import console, files, paths
from gpubox.util.errors import FailedError

# How Podman names a step that it took from a registry.
CACHED_STEP = re.compile(r"/gpubox-cache:[0-9a-f]{64}$")
EMPTY_CACHE_MOUNT = """\
ARG BASE_IMAGE
FROM ${{BASE_IMAGE}}
LABEL {label}=clean
RUN --mount=type=cache,id=gpubox,target=/var/cache/gpubox find /var/cache/gpubox -mindepth 1 -delete # {nonce}
"""


def own_images(engine: Engine) -> list[str]:
    """Tags, and the ids of untagged images."""
    marked = {image.id: image for label in (labels.STAGE, labels.LOCAL_BASE) for image in engine.images(label)}
    prefixes = (f"{REPOSITORY}:", f"{CACHE_REPOSITORY}:", f"{REHEARSAL_REPOSITORY}:")
    return [
        reference
        for image in marked.values()
        for reference in ([image.id] if _is_leftover(engine, image) else image.tags)
        if reference == image.id or reference.startswith(prefixes) or CACHED_STEP.search(reference)
    ]


def _is_leftover(engine: Engine, image: Image) -> bool:
    """A user's image that starts FROM one of ours inherits its labels, and has a last step of its own."""
    if image.tags or labels.STAGE not in image.labels:
        return False
    last = engine.last_instruction(image) if labels.TARGET in image.labels else None
    return last is None or ("LABEL" in last and "io.gpubox." in last)


def clean_engine(engine: Engine) -> None:
    _empty_cache_mount(engine)
    before = [reference for reference in own_images(engine) if not reference.startswith("sha256:")]
    in_use: dict[str, str] = {}
    # An image goes only after those built from it, so go round until nothing more does.
    tried: set[str] = set()
    while (left := set(own_images(engine))) != tried:
        tried, in_use = left, {}
        for reference in left:
            try:
                engine.remove_image(reference)
            except FailedError as error:
                in_use[reference] = error.message
    engine.prune_build_cache()
    for tag in before:
        console.result(
            f"Kept {tag}, which is in use: {in_use[tag]}" if tag in in_use else f"Removed {tag} from {engine.name}"
        )


def _empty_cache_mount(engine: Engine) -> None:
    """Neither engine has a command for one cache mount, so a build does it."""
    names = [name for base in BASES.values() for name in (base.image, local_name(base))]
    # A base that was pulled by its digest has none of those names.
    names += [tag for image in engine.images(labels.RUNTIME) for tag in image.tags if tag.startswith(f"{REPOSITORY}:")]
    base = next(filter(engine.image, names), None)
    if base is None:
        return
    with files.scratch() as folder:
        (folder / "Dockerfile").write_text(EMPTY_CACHE_MOUNT.format(label=labels.STAGE, nonce=folder.name))
        tag = f"{CACHE_REPOSITORY}:clean"
        request = BuildRequest(context=folder, tag=tag, args={"BASE_IMAGE": base}, labels={}, secrets={})
        lines: list[str] = []
        if engine.build(request, lines.append):
            engine.remove_image(tag)
        else:
            console.note(f"The download and compiler caches in {engine.name} stay: {lines[-1]}")


def clean_cache() -> None:
    if paths.cache_dir().exists():
        shutil.rmtree(paths.cache_dir().resolve())
        console.result(f"Removed {paths.cache_dir()}")
