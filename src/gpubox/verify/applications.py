"""The check that a recipe's application starts. tests/image/scripts/run_check.py runs it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel

from gpubox.matrix.shell.entries import bash_line
from gpubox.model import starting
from gpubox.model.application import Application
from gpubox.model.recipe import Recipe
from gpubox.verify.recipes import last_line

# How torch and the vendors' libraries say that there is no card or no driver.
WANTS_A_GPU = re.compile(
    r"no NVIDIA driver|no (CUDA|HIP) GPUs|no (CUDA|ROCm)-capable device|CUDA driver version is insufficient"
    r"|libcuda\.so|NVML Shared Library Not Found|torch\.cuda\.is_available\(\) is False",
    re.IGNORECASE,
)


class StartRun(BaseModel):
    # None while it runs.
    code: int | None
    # Each port on which something listens, and whether that is on more than loopback.
    listeners: dict[int, bool]
    # Why `health` failed when it last ran.
    health: str | None
    log: str


def check_id(recipe: Recipe) -> str:
    return f"{recipe.name}-start"


def is_started(recipe: Recipe) -> bool:
    """A check of the recipe's own with the name `start` takes this one's place."""
    replaced = any(re.fullmatch(f"(gpu-|contents-)?{re.escape(check_id(recipe))}", one.id) for one in recipe.checks)
    return bool(recipe.application.command) and not replaced


def why_not_judged(application: Application) -> str | None:
    if application.ports or application.health_line:
        return None
    return "the recipe has neither `ports` nor `health`, so nothing would show that its `command` works"


def start_request(recipe: Recipe, env: dict[str, str], models: Sequence[Mapping[str, object]] = ()) -> str:
    """The runner's argument. The command gets the shell that `run` gives it."""
    application = recipe.application
    return json.dumps(
        {
            "command": ["bash", "--login", "-c", application.command],
            "folder": starting.folder_of(recipe),
            "ports": application.ports,
            "health": application.health_line and bash_line([application.health_line]),
            "seconds": application.start_seconds,
            "files": None,
            "env": env,
            "models": models,
        }
    )


def start_verdict(
    application: Application, printed: str, lacks_gpu: bool = False
) -> tuple[Literal["passed", "failed", "skipped"], str]:
    """`printed` is the runner's output. With `lacks_gpu`, the image is for a GPU and this run has none."""
    found = StartRun.model_validate_json(printed.splitlines()[-1])
    said = f": {last_line(found.log)}" if found.log.strip() else ""
    if found.code is not None:
        if lacks_gpu and (line := next(filter(WANTS_A_GPU.search, found.log.splitlines()[-5:]), None)):
            return "skipped", f"the command needs a GPU, and this run has none: {last_line(line)}"
        staying = "" if found.code else ", although it must stay in the foreground"
        return "failed", f"the command ended with exit code {found.code}{staying}{said}"
    after = f"after {application.start_seconds} s"
    if found.health:
        return "failed", f"`health` still fails {after} ({last_line(found.health)}){said and f'; the log ends{said}'}"
    if application.ports and application.ports[0] not in found.listeners:
        others = f", only on {', '.join(map(str, sorted(found.listeners)))}" if found.listeners else ""
        return "failed", f"nothing listens on port {application.ports[0]} {after}{others}{said}"
    if hidden := [port for port in application.ports if found.listeners.get(port) is False]:
        return "failed", f"port {hidden[0]} is open on loopback only, where `run` cannot reach it; listen on 0.0.0.0"
    ports = ", ".join(str(port) for port in application.ports if port in found.listeners)
    seen = [f"listens on {ports}" * bool(ports), "passes `health`" * bool(application.health_line)]
    return "passed", f"the command {' and '.join(filter(None, seen))}" + (
        f", as {application.user}" if application.user else ""
    )
