"""OpenCL's devices, for the releases of llama.cpp that use CLBlast. Those take one device, and cannot list any."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass
from typing import Any

# From CL/cl.h.
ALL_TYPES, GPU_TYPE = 0xFFFFFFFF, 1 << 2
PLATFORM_NAME, DEVICE_TYPE, DEVICE_MEMORY, DEVICE_NAME = 0x0902, 0x1000, 0x101F, 0x102B
# As in ggml-opencl.cpp.
MOST = 16


@dataclass(frozen=True)
class Device:
    # The number and the name that each of llama.cpp's two variables takes.
    platform: tuple[str, str]
    device: tuple[str, str]
    gpu: bool
    memory_bytes: int


def _handles(function: Any, *arguments: Any) -> list[ctypes.c_void_p]:
    handles, count = (ctypes.c_void_p * MOST)(), ctypes.c_uint()
    failed = function(*arguments, MOST, handles, ctypes.byref(count))
    return [] if failed else [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def _info(function: Any, handle: ctypes.c_void_p, key: int, value: Any) -> Any:
    function(handle, key, ctypes.c_size_t(ctypes.sizeof(value)), ctypes.byref(value), None)
    return value.value


def devices(library: Any) -> list[Device]:
    """`library` is one that is linked against OpenCL."""
    found = []
    for platform_number, platform in enumerate(_handles(library.clGetPlatformIDs)):
        platform_name = _info(library.clGetPlatformInfo, platform, PLATFORM_NAME, ctypes.create_string_buffer(1024))
        for number, device in enumerate(_handles(library.clGetDeviceIDs, platform, ctypes.c_uint64(ALL_TYPES))):
            name = _info(library.clGetDeviceInfo, device, DEVICE_NAME, ctypes.create_string_buffer(1024))
            found.append(
                Device(
                    platform=(str(platform_number), platform_name.decode()),
                    device=(str(number), name.decode()),
                    gpu=bool(_info(library.clGetDeviceInfo, device, DEVICE_TYPE, ctypes.c_uint64()) & GPU_TYPE),
                    memory_bytes=_info(library.clGetDeviceInfo, device, DEVICE_MEMORY, ctypes.c_uint64()),
                )
            )
    return found


def select(listed: list[Device], want_gpu: bool) -> Device | None:
    """Have llama.cpp take the first device of that kind, or else any. Its own variables narrow the GPUs."""

    def allowed(variable: str, number: str, name: str) -> bool:
        wanted = os.environ.get(variable, "")
        return wanted == number if wanted.isdecimal() else wanted in name

    if want_gpu:
        listed = [
            one
            for one in listed
            if allowed("GGML_OPENCL_PLATFORM", *one.platform) and allowed("GGML_OPENCL_DEVICE", *one.device)
        ]
    chosen = min(listed, key=lambda one: one.gpu != want_gpu, default=None)
    if chosen:
        os.environ.update(GGML_OPENCL_PLATFORM=chosen.platform[0], GGML_OPENCL_DEVICE=chosen.device[0])
    return chosen
