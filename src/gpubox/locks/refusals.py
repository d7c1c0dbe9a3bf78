"""Solutions that are not taken, as the image would not work."""

import re
from collections.abc import Sequence

from packaging.utils import canonicalize_name

from gpubox.backends import BACKENDS
from gpubox.locks import bound, misfits, requirements
from gpubox.locks.gathering import STACKS_OWN
from gpubox.locks.misfits import REMEDY
from gpubox.locks.solver import Pin, Solver
from gpubox.model.builds import builds
from gpubox.model.recipe import Wants
from gpubox.model.target import Target
from gpubox.util.errors import InputError

NVIDIA_WHEELS = re.compile(r"nvidia-")


def check(solver: Solver, pins: Sequence[Pin]) -> None:
    _check_stack(solver.target, pins)
    _check_builds(solver, pins)
    _check_nvidia(solver.target, pins)
    _check_one_cuda(solver.target, pins)
    _check_origins(solver.wants, pins)


def _check_stack(target: Target, pins: Sequence[Pin]) -> None:
    for pin in pins:
        if pin.name in STACKS_OWN and pin.url:
            raise InputError(f"A recipe of {target.name} would replace {pin.name}, which is the stack's own.", REMEDY)
        if pin.name == "torch" and not target.parts.torch:
            raise InputError(f"{pin.asked_by} needs torch, and {target.stack} has none.", "Take a stack with torch.")
        if pin.name == "llama-cpp-python" and not target.has_llama:
            raise InputError(
                f"{pin.asked_by} needs llama-cpp-python, and {target.name} has none.",
                "Take the target without `nollama`.",
            )
        if harm := dict(target.parts.harmful_packages).get(pin.name):
            raise InputError(
                f"The recipes of {target.name} would add {pin.name}, for {pin.asked_by}, and that {harm}.",
                f"Take a stack with a later torch. If the recipe works without, add `leave_out: [{pin.name}]` to it.",
            )


def _check_builds(solver: Solver, pins: Sequence[Pin]) -> None:
    target = solver.target
    for pin in (pin for pin in pins if pin.url):
        # Some builders name the old C++ ABI for a torch that has only the new one. `verify` finds a real mismatch.
        if other := bound.built_for_another(re.sub(r"(?i)abi(true|false)", "", pin.release or ""), target):
            raise InputError(
                f"{pin.name} {pin.release}, which {pin.asked_by} names by its address, is built for {other}, "
                f"and this is {bound.described(target)}.",
                f"Name the wheel for this target, or take a target with {other}. If the project works without, "
                f"add `leave_out: [{pin.name}]` to the recipe.",
            )
    if lacking := [pin for pin in pins if solver.lacks_a_build(pin)]:
        causes = (f"{pin.name}, which {pin.asked_by} needs ({builds().packages[pin.name].why})" for pin in lacking)
        message = f"For {bound.described(target)}, there is no build of {'; nor of '.join(causes)}."
        raise misfits.Search(solver).refusal(message, [pin.name for pin in lacking])


def _check_one_cuda(target: Target, pins: Sequence[Pin]) -> None:
    """nvidia-cudnn-cu12 and nvidia-cudnn-cu13 install the same paths."""
    own, names = f"-cu{str(target.parts.toolkit).partition('.')[0]}", {pin.name for pin in pins}
    for pin in pins:
        if requirements.is_among(pin.name, builds().stack_packages) and (
            twin := re.sub(r"-cu\d\d$", own, pin.name)
        ) in names - {pin.name}:
            raise InputError(
                f"{pin.asked_by} needs {pin.name}, which would overwrite the {twin} of {target.name}.",
                f"Take a stack with CUDA {pin.name[-2:]}. If the recipe works without, add `leave_out: "
                f"[{pin.name}]` to it.",
            )


def _check_nvidia(target: Target, pins: Sequence[Pin]) -> None:
    foreign = [
        pin
        for pin in pins
        if NVIDIA_WHEELS.match(pin.name) and not requirements.is_among(pin.name, builds().plain_nvidia)
    ]
    if foreign and not BACKENDS[target.backend].takes_nvidia_wheels:
        listed = "; ".join(f"{pin.name}, for {pin.asked_by}" for pin in foreign)
        raise InputError(
            f"{target.name} takes no wheel of NVIDIA's, and its recipes would add {listed}.",
            f"Take a CUDA target. If the recipe works without, add `leave_out: "
            f"[{', '.join(pin.name for pin in foreign)}]` to it.",
        )


def _check_origins(wants: Wants, pins: Sequence[Pin]) -> None:
    origins = {canonicalize_name(name) for name, _ in wants.origins} - {*STACKS_OWN}
    if strays := [pin for pin in pins if pin.name in origins and pin.version]:
        raise InputError(
            f"{strays[0].asked_by} needs {strays[0].name}, which a project takes from elsewhere than the index.",
            f"Add {strays[0].name} under `pip:` in the recipe, and it comes from there.",
        )
