"""Dividing the work among the jobs of a CI service."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from gpubox.publish.plan import WORK, Step

# GitHub's limit for one matrix.
MOST_JOBS = 256


@dataclass(frozen=True)
class CiJob:
    name: str
    # The targets, written as --target takes them.
    targets: str


def divide(steps: Sequence[Step], most_jobs: int = MOST_JOBS, most_compiles: int = 0) -> list[CiJob]:
    """Targets that share torch's layer or a compile share a job. `most_compiles` cuts a job between compiles."""
    work = [step for step in steps if step.action in WORK]
    groups = [part for group in _sharing(work) for part in _cut(group, most_compiles)]
    while len(groups) > most_jobs:
        groups.sort(key=len, reverse=True)
        groups[-2:] = [groups[-2] + groups[-1]]
    order = {step.target.tag: place for place, step in enumerate(work)}
    named = [sorted((step.target.tag for step in group), key=order.__getitem__) for group in groups]
    return [
        CiJob(names[0] + (f" and {len(names) - 1} more" if names[1:] else ""), ",".join(names))
        for names in sorted(named, key=lambda names: order[names[0]])
    ]


def _sharing(steps: Sequence[Step]) -> list[list[Step]]:
    groups: list[tuple[set[Hashable], list[Step]]] = []
    for step in steps:
        parts = step.target.parts
        keys: set[Hashable] = {*filter(None, [step.wheel]), (parts.base.image, parts.packages, parts.runtime.name)}
        joined = [group for group in groups if group[0] & keys]
        groups = [group for group in groups if not group[0] & keys]
        members = [*(member for _, others in joined for member in others), step]
        groups.append((keys.union(*(known for known, _ in joined)), members))
    return [members for _, members in groups]


def _cut(group: list[Step], most_compiles: int) -> list[list[Step]]:
    wheels = list(dict.fromkeys(step.wheel for step in group if step.wheel))
    if not (wheels and most_compiles):
        return [group]
    shares = [wheels[at : at + most_compiles] for at in range(0, len(wheels), most_compiles)]
    # A target without llama.cpp has no wheel, and so costs no compile.
    shares[0].append("")
    return [[step for step in group if step.wheel in share] for share in shares]
