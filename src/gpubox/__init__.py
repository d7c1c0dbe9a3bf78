"""Container images with PyTorch and llama-cpp-python for a GPU, with proof that they work.

The names in `__all__` are the API, which docs/api.md describes. Every module below this one is internal.
"""

import importlib
from typing import TYPE_CHECKING

from gpubox import deprecated
from gpubox.util.errors import FailedError, GpuboxError, InputError, MissingError
from gpubox.util.version import VERSION

if TYPE_CHECKING:
    from gpubox.api import (
        Diagnosis,
        build_image,
        diagnose_host,
        inspect_image,
        inspect_path,
        render_target,
        select_targets,
        verify_image,
    )
    from gpubox.build.builder import Built
    from gpubox.inspection.verdict import Verdict
    from gpubox.model.findings import Finding
    from gpubox.model.target import Target
    from gpubox.verify.report import Report

__version__ = VERSION
__all__ = [
    "Built",
    "Diagnosis",
    "FailedError",
    "Finding",
    "GpuboxError",
    "InputError",
    "MissingError",
    "Report",
    "Target",
    "Verdict",
    "build_image",
    "diagnose_host",
    "inspect_image",
    "inspect_path",
    "render_target",
    "select_targets",
    "verify_image",
]

deprecated.install()

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The API is imported at its first use, because it takes longer than a whole short command."""
        if name in __all__:
            return getattr(importlib.import_module("gpubox.api"), name)
        return deprecated.old_attribute(__name__, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
