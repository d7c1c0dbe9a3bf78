"""The devices that torch can use."""

from __future__ import annotations

import platform
import re
from dataclasses import dataclass
from pathlib import Path

import torch

from probelib import command

# Ampere is the first with bf16 in hardware; torch.cuda.is_bf16_supported() counts emulation too.
NVIDIA_BF16_FROM = 8
# Volta is the first that Triton compiles for.
NVIDIA_TRITON_FROM = 7
# Vega and older, RDNA1 and RDNA2. On ROCm, is_bf16_supported() is always true.
AMD_WITHOUT_BF16 = re.compile(r"gfx(8..|90[0-69c]|10..)")
# AMD does not support Triton on the same cards (ROCm/triton#904), so a failure there says nothing of the image.
AMD_WITHOUT_TRITON = AMD_WITHOUT_BF16
# Earlier releases of torch lack fp16 operators for the CPU, and may add up bf16 in 16 bits.
CPU_16_BITS_FROM = (2, 3)


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    gpu: bool
    arch: str | None = None
    memory_bytes: int | None = None
    # None where it is not known.
    native_bf16: bool | None = None
    can_compile: bool = True


def cpu() -> Device:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    memory = re.search(r"MemTotal:\s*(\d+)", Path("/proc/meminfo").read_text()) if text else None
    return Device(
        id="cpu",
        name=name[1] if name else platform.machine(),
        gpu=False,
        memory_bytes=int(memory[1]) * 1024 if memory else None,
        native_bf16="bf16" in text if text else None,
    )


def gpus() -> list[Device]:
    if hasattr(torch.backends, "mps") and torch.backends.mps.is_available():
        return [Device(id="mps", name="Apple GPU", gpu=True, can_compile=False)]
    return [_cuda_device(index) for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]


def chosen(device: str) -> list[Device]:
    """What --device means here."""
    found = gpus()
    return found if command.use_gpu(device, bool(found), f"torch {torch.__version__}") else [cpu()]


def why_not(device: Device, precision: str) -> str | None:
    """A reason to leave out fp16 or bf16."""
    if precision == "bf16" and device.gpu and device.native_bf16 is False:
        return "this GPU has no native bf16"
    release = tuple(map(int, re.findall(r"\d+", torch.__version__)[:2]))
    if precision != "fp32" and not device.gpu and release < CPU_16_BITS_FROM:
        return "this torch is too old for 16 bits on the CPU"
    return None


def _cuda_device(index: int) -> Device:
    card = torch.cuda.get_device_properties(index)
    nvidia = torch.version.hip is None
    # An old torch does not name AMD's architectures.
    arch = f"sm{card.major}{card.minor}" if nvidia else getattr(card, "gcnArchName", "").split(":")[0]
    return Device(
        id=f"cuda:{index}",
        name=card.name,
        gpu=True,
        arch=arch or None,
        memory_bytes=card.total_memory,
        native_bf16=card.major >= NVIDIA_BF16_FROM if nvidia else not AMD_WITHOUT_BF16.fullmatch(arch),
        can_compile=card.major >= NVIDIA_TRITON_FROM if nvidia else not AMD_WITHOUT_TRITON.fullmatch(arch),
    )
