"""The flags that the tasks on a registry share."""

from typing import TYPE_CHECKING, get_args

from gpubox.cli.tasks.common import choice
from gpubox.model.levels import Level, RequiredLevel, reaches
from gpubox.util.errors import InputError

if TYPE_CHECKING:
    from gpubox.matrix.model import Matrix
    from gpubox.registry.repository import Repository

REQUIRE = "A higher level than the matrix requires: cpu or gpu."


def chosen_registry(flag: str, matrix: "Matrix") -> str:
    from gpubox.matrix.schema import check_registry

    try:
        registry = check_registry(flag) if flag else matrix.registry
    except ValueError as error:
        raise InputError(f"--registry: {error}") from None
    if not registry:
        raise InputError("There is no registry to work with.", f"Pass --registry, or set `registry:` in {matrix.path}.")
    return registry


def chosen_repository(flag: str, matrix: "Matrix") -> "Repository":
    from gpubox.publish.push import repository
    from gpubox.registry.repository import Repository

    return Repository(repository(chosen_registry(flag, matrix)))


def required_level(flag: str, matrix: "Matrix") -> Level:
    level: Level = choice("--require", flag, get_args(RequiredLevel)) if flag else matrix.require
    if not reaches(level, matrix.require):
        raise InputError(
            f"--require {level} is below the level {matrix.require} that {matrix.path} requires.",
            "The flag can only raise it. To lower it, change `require:` there.",
        )
    return level
