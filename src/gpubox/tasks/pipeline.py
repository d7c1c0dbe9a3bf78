"""The tasks that publish images."""

from gpubox.tasks.push import push

TASKS = [push]
