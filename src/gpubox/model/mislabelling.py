"""Whether an image's labels name another target than the one that it is taken for."""

from collections.abc import Mapping

from gpubox.model import labels
from gpubox.model.target import Target
from gpubox.util.errors import FailedError


def mislabelling(target: Target, image_labels: Mapping[str, str]) -> str | None:
    """Only what a target's name stands for counts. Versions do not: an earlier release may have an older torch."""
    if (said := image_labels.get(labels.TARGET)) and said != target.name:
        return f"its label {labels.TARGET} says that it is {said[:200]!r}, not {target.name}"
    named = {
        "io.gpubox.backend": [target.backend],
        "io.gpubox.archs": target.archs,
        "io.gpubox.python": [target.python],
        "io.gpubox.recipes": [recipe.name for recipe in target.recipes],
    }
    for label, expected in named.items():
        if (said := image_labels.get(label, "")) and set(said.split(",")) != set(expected):
            return f"its label {label} says {said[:200]!r}, and {target.name} has {','.join(expected) or 'none'}"
    return None


def why_not_labelled_as(target: Target, image_labels: Mapping[str, str]) -> str | None:
    """The same, and an image with no label is not the target's either."""
    return mislabelling(target, image_labels) if image_labels.get(labels.TARGET) else f"it has no label {labels.TARGET}"


def refuse_mislabelled(target: Target, image_labels: Mapping[str, str], refusal: str) -> None:
    """`refusal` is what will not be done, as in "cpu is not released"."""
    if reason := mislabelling(target, image_labels):
        raise FailedError(
            f"{refusal}: {reason}.",
            f"No report makes up for that. Make the image with `build --target {target.tag}`, or FROM that one.",
        )
