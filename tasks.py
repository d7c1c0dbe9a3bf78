"""Hands gpubox's tasks to `invoke`. The installed `gpubox` command has the same ones."""

from gpubox.cli import namespace as ns
from gpubox.cli import streams

streams.prepare()

__all__ = ["ns"]
