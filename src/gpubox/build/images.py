"""Finding the built images that a command is about."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gpubox.engines import Engine, Engines, Image
from gpubox.matrix.model import Matrix
from gpubox.matrix.select import held_to, select
from gpubox.model import labels
from gpubox.model.target import REPOSITORY, Target
from gpubox.util import console
from gpubox.util.errors import InputError, MissingError

NOT_PULLED = "gpubox does not pull it; pull or build it first."


@dataclass(frozen=True)
class AnyImage:
    engine: Engine
    image: Image
    reference: str
    # None takes the image as it is.
    target: Target | None


@dataclass(frozen=True)
class Found(AnyImage):
    target: Target


def of_target(engines: Engines, target: Target) -> Found:
    engine, image = engines.find(target.image, f"Run `build --target {target.tag}` first.")
    return Found(engine, image, target.image, target)


def in_engine(engine: Engine, target: Target) -> Found:
    if not (image := engine.image(target.image)):
        raise MissingError(f"There is no image {target.image} in {engine.name}.", f"Run `build --target {target.tag}`.")
    return Found(engine, image, target.image, target)


def named(matrix: Matrix, names: Iterable[str]) -> list[Target]:
    """The targets that have exactly these names. Other names are passed over."""
    found = []
    for name in names:
        with suppress(InputError):
            found += [target for target in select(matrix, [name]) if target.tag == name]
    return found


def by_reference(engines: Engines, matrix: Matrix, reference: str, targets: Sequence[Target]) -> Found:
    """Any image, held to the one target that is given, or else to the one in its label."""
    engine, image = engines.find(reference, NOT_PULLED)
    return Found(engine, image, reference, held_to(matrix, targets, reference, image.labels.get(labels.TARGET)))


def any_by_reference(engines: Engines, matrix: Matrix, reference: str, targets: Sequence[Target]) -> AnyImage:
    """The same, or held to none where there is neither."""
    engine, image = engines.find(reference, NOT_PULLED)
    if targets or image.labels.get(labels.TARGET):
        return by_reference(engines, matrix, reference, targets)
    return AnyImage(engine, image, reference, None)


def all_built(engines: Engines, matrix: Matrix) -> list[Found]:
    tags = {tag for engine in engines for image in engine.images(labels.TARGET) for tag in image.tags}
    found = []
    for name in sorted(tag.split(":")[1] for tag in tags if tag.startswith(f"{REPOSITORY}:")):
        targets = named(matrix, [name])
        if not targets:
            console.note(f"Leaving out {REPOSITORY}:{name}, which is no target of {matrix.path}.")
        found += [of_target(engines, target) for target in targets]
    if not found:
        raise MissingError("No gpubox image is built.", "Run `build` first.")
    return found


def selected(engines: Engines, matrix: Matrix, targets: Sequence[Target]) -> list[Found]:
    """The images of `targets`, or with none, all that are built."""
    return [of_target(engines, target) for target in targets] or all_built(engines, matrix)
