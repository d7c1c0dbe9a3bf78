"""The `cpu` image from nothing: its builds, `verify`, and llama.cpp beside a native build."""

import json
import re
import time
from contextlib import ExitStack

from gpubox.bench.benchmark import baseline, goals
from gpubox.bench.benchmark.gpu_images import conditions
from gpubox.bench.benchmark.results import Measured, Profile, Row, profile, sample
from gpubox.bench.benchmark.sandbox import Sandbox, TimedRun, cold_podman, sandbox
from gpubox.build import images
from gpubox.build.base_image import ensure_base
from gpubox.build.images import Found
from gpubox.build.log import build_log
from gpubox.engines import Engine, Image
from gpubox.matrix.model import Matrix
from gpubox.matrix.select import select
from gpubox.model.target import Target
from gpubox.util import console, files, network, paths
from gpubox.verify import verifier
from gpubox.verify.verifier import Inputs

PROBE = "debug-llama"
# The probe generates few tokens, so its speed scatters more than the other figures.
TOKEN_RUNS = 7
SPEEDS = {"prompt": "prompt_tokens_per_second", "generation": "tokens_per_second"}
# A build's steps, by a word in the line that announces each.
STEPS = {
    "compile-llama|compiled|during the compile": "compiling llama-cpp-python, with torch fetched beside it",
    "apt-install": "Debian's packages",
    "libraries=|installer|conda|/online|still fetching": "Python and torch",
    "pip install": "installing the wheel",
    "ln -s": "the probes and the labels",
}


def measure(matrix: Matrix, runs: int, model: str, cifar10: str) -> Measured:
    [target] = select(matrix, [goals.CPU])
    inputs = verifier.gather_inputs(target, model, cifar10)
    data = [f"--{flag}={value}" for flag, value in (("model", model), ("cifar10", cifar10)) if value]
    with sandbox() as copy, cold_podman(copy.folder) as engine:
        with build_log(target.name) as log, network.host_network() as net:
            ensure_base(engine, target.parts.base, net, log)
        cold = timed(copy, "a cold build, which takes minutes", "build")
        other_python = timed(copy, "a build for another Python", "build", goals.OTHER_PYTHON)
        unchanged = [timed(copy, "a build with nothing changed", "build") for _ in range(runs)]
        edited = []
        for run in range(runs):
            files.append_text(copy.bundled(paths.PROBES / PROBE), f"# Edit {run}\n")
            edited.append(timed(copy, "a rebuild after an edit", "build"))
        verified = [timed(copy, "verify", "verify", goals.CPU, "--require=cpu", *data) for _ in range(runs)]
        theirs, their_cold, their_edits = _baseline(engine, target, matrix, runs)
        found = images.in_engine(engine, target)
        speeds, features = _speeds(found, theirs, inputs, runs * TOKEN_RUNS)
        seen = conditions(engine, found.image)
    first, rebuilt = sample(cold.seconds), sample(*(run.seconds for run in edited))
    return Measured(
        conditions=[*seen, f"training on {'CIFAR-10' if inputs.cifar10 else 'generated patterns'}", features],
        rows=[
            Row(id="cpu-size", ours=sample(found.image.size_bytes), reference=sample(theirs.size_bytes)),
            Row(id="cold-build", ours=first, reference=sample(their_cold)),
            Row(id="other-python", ours=sample(other_python.seconds), reference=first),
            Row(id="probe-edit", ours=rebuilt, reference=first),
            Row(id="probe-edit-baseline", ours=rebuilt, reference=sample(*their_edits)),
            Row(id="no-change", ours=sample(*(run.seconds for run in unchanged))),
            Row(id="verify", ours=sample(*(run.seconds for run in verified))),
            *speeds,
        ],
        profiles=[step_times("The cold build", cold), step_times("The build for another Python", other_python)],
    )


def timed(copy: Sandbox, what: str, task: str, target: str = goals.CPU, *flags: str) -> TimedRun:
    console.note(f"Timing {what}", "bold")
    run = copy.gpubox(task, f"--target={target}", *flags)
    console.note(f"  {run.seconds:.1f} s", "dim")
    return run


def step_times(title: str, run: TimedRun) -> Profile:
    def step(line: str) -> str:
        return next((name for words, name in STEPS.items() if re.search(words, line)), "gpubox and Podman")

    return profile(title, "s", ((step(line), seconds) for line, seconds in run.lines))


def _baseline(engine: Engine, target: Target, matrix: Matrix, runs: int) -> tuple[Image, float, list[float]]:
    """Its image, and the seconds of its cold build and of its rebuilds."""
    tree, seconds = dict(baseline.context(target, matrix.locks)), []
    for run in range(runs + 1):
        tree[f"bin/{PROBE}"] += f"# Edit {run}\n".encode()
        started = time.perf_counter()
        image = baseline.build(engine, target, tree)
        seconds.append(time.perf_counter() - started)
    return image, seconds[0], seconds[1:]


def _speeds(found: Found, native: Image, inputs: Inputs, runs: int) -> tuple[list[Row], str]:
    """The builds take turns, so that a busy moment slows both. Also says which CPU features each uses."""
    assert inputs.model
    console.note("Timing llama.cpp in both images", "bold")
    engine = found.engine
    sides = ((found.image, [PROBE]), (native, ["python", f"{baseline.PROBES}/{PROBE}"]))
    with files.scratch() as scratch, ExitStack() as stack:
        flags = verifier.container_flags(found.target, {"model": inputs.model}, scratch)
        commands = [
            [stack.enter_context(engine.container(image, flags, verifier.LIFETIME_SECONDS)), *probe]
            for image, probe in sides
        ]
        arguments = ("--json", "--device=cpu", f"--model={verifier.MOUNTS}/model")
        turns = [[json.loads(engine.command("exec", *line, *arguments)) for line in commands] for _ in range(runs)]
    ours, theirs = zip(*turns, strict=True)
    rows = [
        Row(id=name, ours=sample(*(run[key] for run in ours)), reference=sample(*(run[key] for run in theirs)))
        for name, key in SPEEDS.items()
    ]
    lacking = [name for name in theirs[0]["cpu_features"] if name not in ours[0]["cpu_features"]]
    return rows, f"of the native build's CPU features the image lacks {', '.join(lacking) or 'none'}"
