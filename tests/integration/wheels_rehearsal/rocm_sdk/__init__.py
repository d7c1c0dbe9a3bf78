"""A stand-in for the module of AMD's package `rocm`, with the behaviour that ROCm/TheRock's template has."""

import ctypes
import importlib
from pathlib import Path

PACKAGES = {"amd_comgr": "_rocm_sdk_core", "amdhip64": "_rocm_sdk_core", "hipblas": "_rocm_sdk_libraries"}


def initialize_process(preload_shortnames):
    for name in preload_shortnames:
        folder = Path(importlib.import_module(PACKAGES[name]).__file__).parent / "lib"
        ctypes.CDLL(str(min(folder.glob(f"lib{name}.so*"))), mode=ctypes.RTLD_GLOBAL)
