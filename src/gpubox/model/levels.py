"""The levels of evidence, from least to most."""

from typing import Literal, get_args

Level = Literal["none", "inspected", "cpu", "gpu"]
RequiredLevel = Literal["inspected", "cpu", "gpu"]

MEANINGS = {
    "none": "a check failed",
    "inspected": "the contents are right, and no workload ran",
    "cpu": "the workloads ran on the CPU",
    "gpu": "the workloads ran on {gpus}, and agree with the CPU",
}


def reaches(level: Level, required: Level) -> bool:
    return get_args(Level).index(level) >= get_args(Level).index(required)
