"""What the applications of recipes add to a build context."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpubox.model.recipe import Source
from gpubox.model.target import Target
from gpubox.util import files as file_trees


@dataclass(frozen=True, kw_only=True)
class ApplicationSteps:
    files: file_trees.Tree = field(default_factory=dict)


def application_steps(target: Target, sources: Mapping[str, Source]) -> ApplicationSteps:
    """`sources` has each source with a `to` under its folder in the context."""
    return ApplicationSteps()


def labels(target: Target) -> dict[str, str]:
    return {}


def definitions(target: Target) -> dict[str, object]:
    """Values for the templates of the box definitions."""
    return {}
