"""Verifying one image, or the current Python."""

import importlib.util
import os
import shutil
import stat
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import cache
from pathlib import Path
from typing import Literal

from gpubox import files, labels, llama, paths
from gpubox.assets.cifar import cifar10
from gpubox.assets.model import model, model_for_older_releases
from gpubox.backends import GPU_BACKENDS
from gpubox.cluster import apptainer
from gpubox.cluster.sif import Sif
from gpubox.errors import FailedError, MissingError
from gpubox.images import Found
from gpubox.render import unofficial
from gpubox.target import Target
from gpubox.verify import boxes, gpu
from gpubox.verify.gpu import GpuPlan
from gpubox.verify.recipes import recipe_inputs
from gpubox.verify.report import Check, Report, level_of, suites_version
from gpubox.verify.suites import Container, Settings, Via, run_suites, save_contents, save_unpacked_contents

Device = Literal["auto", "cpu", "gpu"]

LIFETIME_SECONDS = 2 * 3600
MOUNTS = "/gpubox-verify"
ISOLATION = (
    "--network=none",
    "--user=65534:65534",
    "--env=HOME=/tmp",
    "--env=USER=nobody",
    # ggml also loads backends from the current folder.
    "--workdir=/tmp",
    "--shm-size=1g",
    # Under SELinux, a confined container can open neither the mounts nor the GPU.
    "--security-opt=label=disable",
)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """What the workloads run on. Without a model, none runs."""

    model: Path | None = None
    cifar10: Path | None = None
    why_no_cifar10: str | None = None


@cache
def _find_cifar10(named: str | None) -> Inputs:
    """Once, however many images need it."""
    try:
        return Inputs(cifar10=cifar10(named))
    except MissingError as error:
        return Inputs(why_no_cifar10=f"{error.message} {error.remedy}")


def gather_inputs(target: Target | None, named_model: str | None, named_cifar10: str | None) -> Inputs:
    older = target and not named_model and not llama.reads_test_model(target.llama_cpp)
    path = model_for_older_releases() if older else model(named_model)
    return replace(_find_cifar10(named_cifar10) if _has_torch(target) else Inputs(), model=path)


def _has_torch(target: Target | None) -> bool:
    return not target or bool(target.parts.torch)


def _sources(target: Target, inputs: Inputs, scratch: Path) -> dict[str, Path]:
    """What the suites must see of the host, by name."""
    named = {"scripts": paths.SUITES / "scripts", "model": inputs.model, "cifar10": inputs.cifar10}
    of_recipes = recipe_inputs(target, inputs.model is not None, scratch)
    return {name: source for name, source in named.items() if source} | of_recipes


def _settings(
    container: Container, target: Target, plan: GpuPlan | None, inputs: Inputs, inside: dict[str, str]
) -> Settings:
    """`inside` says where the container has each of the sources."""
    rest = dict(inside)
    return Settings(
        container=container,
        target=target,
        gpu=plan,
        workloads=inputs.model is not None,
        scripts=rest.pop("scripts"),
        model=rest.pop("model", None),
        cifar10=rest.pop("cifar10", None),
        why_no_cifar10=inputs.why_no_cifar10,
        inputs=rest,
    )


def container_flags(target: Target, sources: dict[str, Path], scratch: Path) -> list[str]:
    """Each source appears below MOUNTS, under its name."""
    volumes = (f"--volume={_mountable(path, scratch / name)}:{MOUNTS}/{name}:ro" for name, path in sources.items())
    return [*ISOLATION, *(f"--env={name}={value}" for name, value in target.run_env), *volumes]


def gpu_flags(found: Found, plan: GpuPlan | None) -> list[str]:
    if not (plan and plan.runs):
        return []
    passing = GPU_BACKENDS[found.target.backend].run_flags(found.engine.name, found.engine.group_passing)
    return [*passing, *(f"--env={name}={value}" for name, value in _mask(found.target, plan).items())]


def _mask(target: Target, plan: GpuPlan | None) -> dict[str, str]:
    return {str(GPU_BACKENDS[target.backend].device_mask): ",".join(plan.only)} if plan and plan.only else {}


def verify_image(found: Found, inputs: Inputs, device: Device, tool: boxes.Tool | None = None) -> Report:
    engine, image, target = found.engine, found.image, found.target
    backend = GPU_BACKENDS.get(target.backend)
    plan = gpu_plan(target, device) if backend and inputs.model else None
    with files.scratch() as scratch, ExitStack() as stack:
        sources = _sources(target, inputs, scratch)
        flags = container_flags(target, {} if tool else sources, scratch)
        if tool:
            inside = {name: f"{boxes.HOST_ROOT}{source.resolve()}" for name, source in sources.items()}
        else:
            inside = {name: f"{MOUNTS}/{name}" for name in sources}

        container = via = None
        if backend and not tool and (with_gpu := gpu_flags(found, plan)):
            try:
                container = stack.enter_context(engine.container(image, [*flags, *with_gpu], LIFETIME_SECONDS))
            except FailedError as error:
                plan = GpuPlan(fault=f"the GPU cannot be passed in. {error.message} {backend.passing_remedy}")
        try:
            # The box first: at its first use, Toolbx stops all running containers.
            if tool:
                enter = stack.enter_context(boxes.box(tool, found, bool(plan and plan.runs)))
                via = Via(tool=tool, enter=enter, env=_mask(target, plan))
            container = container or stack.enter_context(engine.container(image, flags, LIFETIME_SECONDS))
        except FailedError as error:
            checks = [Check(id="start", status="failed", detail=error.message, kind="inspected")]
            return _report(target, plan, checks, found, tool)

        place = Container(
            engine=engine.name,
            name=container,
            labels=image.labels,
            entrypoint=image.entrypoint,
            contents=save_contents(engine, image, scratch),
        )
        settings = _settings(place, target, plan, inputs, inside)
        settings.via = via
        checks = run_suites(settings, scratch)
    return _report(target, plan, checks, found, tool)


def verify_sif(sif: Sif, target: Target, inputs: Inputs, device: Device) -> Report:
    """Through Apptainer, as this user. The report is that of the image which the file was exported from."""
    backend = GPU_BACKENDS.get(target.backend)
    plan = gpu_plan(target, device) if backend and inputs.model else None
    with files.scratch(apptainer.scratch_parent()) as scratch:
        (links := scratch / "links").mkdir()
        (home := scratch / "home").mkdir()
        for name, source in _sources(target, inputs, scratch).items():
            # A path with no characters that mean something in --bind.
            (links / name).symlink_to(source)
        inside = {link.name: f"{MOUNTS}/{link.name}" for link in links.iterdir()}
        flags = backend.apptainer_flags() if backend and plan and plan.runs else []
        try:
            root = apptainer.unpack(sif, scratch)
            enter = apptainer.way_in([sif.path, root], home, {inside[name]: links / name for name in inside}, flags)
            env = dict(apptainer.environment(enter).items() - set(target.run_env))
        except FailedError as error:
            checks = [Check(id="start", status="failed", detail=error.message, kind="inspected")]
        else:
            variables = map("=".join, (dict(target.run_env) | job_masks(target, plan)).items())
            place = Container(
                engine="apptainer",
                name=str(sif.path),
                labels=sif.labels,
                entrypoint=sif.entrypoint,
                contents=save_unpacked_contents(root, env, scratch),
                enter=[*enter, *(backend.apptainer_prefix if backend else ()), "env", *variables],
            )
            checks = run_suites(_settings(place, target, plan, inputs, inside), scratch)
    of_file = {
        "image": str(sif.path),
        "image_id": sif.origin.image_id if sif.origin else None,
        "rehearsal": labels.REHEARSAL in sif.labels,
    }
    return _report(target, plan, checks, None).model_copy(update=of_file)


def job_masks(target: Target, plan: GpuPlan | None) -> dict[str, str]:
    """A scheduler's choice of cards goes before gpubox's."""
    backend = GPU_BACKENDS.get(target.backend)
    given = {name: os.environ[name] for name in gpu.MASKS if name in os.environ}
    return given if backend and given.keys() & set(backend.user_masks) else given | _mask(target, plan)


def check_local_python(target: Target | None) -> None:
    needed = ("torch", "torchvision", "llama_cpp") if _has_torch(target) else ("llama_cpp",)
    if missing := [name for name in needed if not importlib.util.find_spec(name)]:
        raise MissingError(
            f"--local runs in {sys.executable}, which has no {', '.join(missing)}.",
            "Install gpubox into the environment that has PyTorch and llama-cpp-python, and run it from there.",
        )


def verify_local(target: Target | None, inputs: Inputs, device: Device) -> Report:
    settings = Settings(
        container=None,
        target=target,
        gpu=gpu_plan(target, device) if not target or target.backend in GPU_BACKENDS else None,
        workloads=True,
        scripts=str(paths.SUITES / "scripts"),
        model=str(inputs.model),
        cifar10=str(inputs.cifar10) if inputs.cifar10 else None,
        why_no_cifar10=inputs.why_no_cifar10,
    )
    with files.scratch() as scratch:
        settings.inputs = {name: str(path) for name, path in recipe_inputs(target, True, scratch).items()}
        return _report(target, settings.gpu, run_suites(settings, scratch), None)


def gpu_plan(target: Target | None, device: Device) -> GpuPlan:
    if device == "cpu":
        return GpuPlan(skip="--device cpu was given")
    if target:
        backends, archs = [GPU_BACKENDS[target.backend]], (target.alias.card,) if target.alias else target.archs
    else:
        backends, archs = [backend for backend in GPU_BACKENDS.values() if backend.torch_version_key], ()
    plans = [gpu.plan(backend, archs, gpu.look(backend)) for backend in backends]
    best = min(plans, key=lambda plan: (not plan.runs, not plan.fault))
    return GpuPlan() if device == "gpu" and not best.runs else best


def _report(
    target: Target | None, plan: GpuPlan | None, checks: list[Check], found: Found | None, via: str | None = None
) -> Report:
    level = level_of(checks)
    limits = {"inspected": "no workload ran", "cpu": plan.skip if plan else "the target has no GPU code"}
    return Report(
        target=target.name if target else "local",
        image=found.reference if found else None,
        image_id=found.engine.image_id(found.image) if found else None,
        suites=suites_version(),
        created=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        level=level,
        gpus=list(dict.fromkeys(name for check in checks for name in check.gpus)),
        tried_gpu=bool(plan and plan.runs),
        limit=limits.get(level),
        rehearsal=bool(found and labels.REHEARSAL in found.image.labels),
        override=unofficial(target) if target else None,
        via=via,
        notices=list(target.notices) if target else [],
        checks=checks,
    )


def _mountable(source: Path, alias: Path) -> Path:
    """A path with no characters that mean something in --volume, to files that any user can read."""
    tree = [source, *source.rglob("*")]
    if all(not path.is_symlink() and path.stat().st_mode & stat.S_IROTH for path in tree):
        alias.symlink_to(source)
        return alias
    if source.is_dir():
        shutil.copytree(source, alias)
    else:
        shutil.copyfile(source, alias)
    for path in (alias, *alias.rglob("*")):
        path.chmod(0o755)
    return alias
