"""What the checks of a target's recipes run on, and how each is judged. tests/image/scripts/run_check.py runs them."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from gpubox.matrix.shell.pipes import guarded
from gpubox.model.recipe import RecipeCheck
from gpubox.model.target import Target
from gpubox.render.additions import check_files
from gpubox.util import files
from gpubox.verify.assets.model import hub_model

CHECK_FILES, HUB_MODEL = "checks", "hub-model"
SKIPPED = 77
DETAIL_LENGTH = 400


class CheckRun(BaseModel):
    # Why it has no exit code.
    fault: str | None
    code: int | None = None
    # The last entry that started, counted from 1, and the end of what it or the server printed.
    entry: int | None = None
    out: str = ""
    err: str
    # The end of what all entries printed, and its last line with the check's `expect`.
    all_out: str = ""
    expected: str | None = None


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


def request(check: RecipeCheck, files_inside: str | None, env: dict[str, str]) -> str:
    """The runner's argument."""
    texts = {"run": list(map(guarded, check.entries)), "server": check.server and guarded(check.server)}
    limits = {"port": check.port, "seconds": check.seconds, "expect": check.expect}
    return json.dumps({**texts, **limits, "files": files_inside, "env": env})


def verdict(check: RecipeCheck, printed: str) -> tuple[Literal["passed", "failed", "skipped"], str]:
    """A check's status and its detail. `printed` is the runner's output."""
    found = CheckRun.model_validate_json(printed.splitlines()[-1])
    place = ""
    if found.entry and len(check.entries) > 1:
        first, *more = check.entries[found.entry - 1].splitlines()
        place = f"entry {found.entry} (`{first[:80]}{' ...' if more or first[80:] else ''}`): "
    code = f"exit code {found.code}"
    if found.fault:
        return "failed", place + ": ".join(filter(None, [found.fault, _last_line(found.err)]))
    if found.code == SKIPPED:
        return "skipped", _last_line(found.all_out) or code
    if found.code != 0:
        return "failed", place + (_last_line(found.err) or _last_line(found.out) or code)
    if found.entry != len(check.entries):
        return "failed", f"{place}it ended the shell, so the later entries did not run; remove its `exit` or `exec`"
    said = _last_line(found.expected or found.all_out) or code
    if check.expect and not found.expected:
        return "failed", f"it did not print {check.expect!r}: {said}"
    return "passed", said


def _last_line(text: str) -> str:
    return "".join(text.strip().splitlines()[-1:])[:DETAIL_LENGTH]
