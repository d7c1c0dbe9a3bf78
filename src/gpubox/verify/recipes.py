"""What the checks of a target's recipes run on."""

from pathlib import Path

from gpubox.target import Target


def recipe_inputs(target: Target | None, with_workloads: bool, scratch: Path) -> dict[str, Path]:
    """Files and folders of the host by name, for Settings.inputs."""
    return {}
