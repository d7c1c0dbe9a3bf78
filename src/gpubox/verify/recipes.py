"""What the checks of a target's recipes run on."""

from pathlib import Path

from gpubox import files
from gpubox.assets.model import hub_model
from gpubox.recipes.context import check_files
from gpubox.target import Target

CHECK_FILES, HUB_MODEL = "checks", "hub-model"


def recipe_inputs(target: Target | None, with_workloads: bool, scratch: Path) -> dict[str, Path]:
    """Files and folders of the host by name, for Settings.inputs."""
    checks = [check for recipe in (target.recipes if target else ()) for check in recipe.checks]
    found = {}
    if tree := {f"{check.id}/{name}": content for check in checks for name, content in check_files(check).items()}:
        found[CHECK_FILES] = scratch / "check-files"
        files.write_tree(found[CHECK_FILES], tree)
    if with_workloads and any("HF_MODEL" in f"{check.run} {check.server}" for check in checks if not check.skip):
        found[HUB_MODEL] = hub_model()
    return found
