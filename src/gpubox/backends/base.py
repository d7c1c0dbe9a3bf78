"""What a backend module provides. Every backend builds, and one for GPUs also runs and judges."""

from gpubox.backends.building import Building
from gpubox.backends.judging import Judging
from gpubox.backends.running import Running


class Backend(Building):
    pass


class GpuBackend(Backend, Running, Judging):
    pass
