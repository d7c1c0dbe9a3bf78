"""How fast an image's probes run on this host's device."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

from gpubox.backends import GPU_BACKENDS
from gpubox.build.images import Found
from gpubox.model.target import Target
from gpubox.util import files
from gpubox.util.errors import FailedError, MissingError
from gpubox.verify import verifier
from gpubox.verify.verifier import Device, Inputs

Probe = Callable[..., dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Figure:
    name: str
    unit: str
    median: float
    least: float
    most: float


@dataclass(frozen=True, kw_only=True)
class Speeds:
    target: str
    image: str
    # The cards, as the probes named them. Empty means the CPU.
    gpus: tuple[str, ...] = ()
    figures: tuple[Figure, ...] = ()
    error: str | None = None


def measure(found: Found, inputs: Inputs, device: Device, runs: int) -> Speeds:
    engine, target = found.engine, found.target
    backend = GPU_BACKENDS.get(target.backend)
    plan = verifier.gpu_plan(target, device) if backend else None
    if plan and not plan.runs and device != "cpu":
        raise MissingError(
            f"{target.tag} has no GPU to run on: {plan.fault or plan.skip}.", "For the CPU, pass --device cpu."
        )
    gpus: dict[str, None] = {}
    with files.scratch() as scratch:
        sources = {name: path for name, path in (("model", inputs.model), ("cifar10", inputs.cifar10)) if path}
        flags = verifier.container_flags(target, sources, scratch)
        on_gpu = verifier.gpu_flags(found, plan)
        with engine.container(found.image, [*flags, *on_gpu], verifier.LIFETIME_SECONDS) as container:

            def probe(name: str, *arguments: str) -> dict[str, Any]:
                where = "gpu" if on_gpu or device == "gpu" else "cpu"
                # The probe's own document says why it failed.
                line = ["sh", "-c", '"$@" || true', "sh", name, "--json", "--device", where, *arguments]
                output = engine.command("exec", container, *line)
                report: dict[str, Any] = json.loads(output or "{}")
                if not report.get("ok"):
                    cause = report.get("error") or "it gave no result"
                    raise FailedError(f"{name} failed in {target.tag}: {cause}", "Run `build`, and then `verify`.")
                gpus.update(dict.fromkeys(report["gpus"]))
                return report

            values: dict[tuple[str, str], list[float]] = {}
            for _ in range(runs):
                for name, unit, value in _one_run(probe, target, inputs):
                    values.setdefault((name, unit), []).append(value)
    figures = (
        Figure(name=name, unit=unit, median=median(seen), least=min(seen), most=max(seen))
        for (name, unit), seen in values.items()
    )
    return Speeds(target=target.name, image=found.reference, gpus=tuple(gpus), figures=tuple(figures))


def _one_run(probe: Probe, target: Target, inputs: Inputs) -> Iterator[tuple[str, str, float]]:
    if target.has_llama:
        llama = probe("debug-llama", "--model", f"{verifier.MOUNTS}/model")
        yield "llama.cpp prompt", "tokens/s", llama["prompt_tokens_per_second"]
        yield "llama.cpp generation", "tokens/s", llama["tokens_per_second"]
    if not target.parts.torch:
        return
    for dtype, product in probe("bench-matmul")["dtypes"].items():
        yield f"matmul {dtype}", "GFLOP/s", product["gflops"]
    training = probe(
        "train-cifar10", *(["--data", f"{verifier.MOUNTS}/cifar10"] if inputs.cifar10 else ["--generated"])
    )
    data = "CIFAR-10" if inputs.cifar10 else "generated patterns"
    yield f"training on {data}", "images/s", training["images_per_second"]
