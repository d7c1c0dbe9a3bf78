"""The levels of evidence, from least to most."""

from typing import Literal, get_args

Level = Literal["none", "inspected", "cpu", "gpu"]
RequiredLevel = Literal["inspected", "cpu", "gpu"]


def reaches(level: Level, required: Level) -> bool:
    return get_args(Level).index(level) >= get_args(Level).index(required)
