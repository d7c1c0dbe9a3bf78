"""The tasks for clusters."""

from typing import Any

from invoke import Task

TASKS: list["Task[Any]"] = []
