"""llama.cpp's devices, and loading a model so that its log can be read."""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probelib import command, opencl

DEFAULT_MODEL = "models/SmolLM2-135M-Instruct-Q8_0.gguf"
# The same weights, for releases that predate the model's tokenizer.
OLDER_MODEL, OLDER_BEFORE = "models/SmolLM2-135M-Instruct-Q8_0-refact.gguf", (0, 2, 83)
# The names of GPU backends. Device types are of no use here: their numbers change between releases.
GPU_BACKENDS = ("CUDA", "ROCm", "HIP", "Vulkan", "Metal", "MTL", "OpenCL", "SYCL")
# Vulkan drivers that compute on the CPU. Once selected, they are GPUs to ggml.
SOFTWARE = re.compile(r"llvmpipe|lavapipe|swiftshader|basic render", re.IGNORECASE)
# In enum ggml_type.
F32 = 0


class _InitParams(ctypes.Structure):
    _fields_ = (("mem_size", ctypes.c_size_t), ("mem_buffer", ctypes.c_void_p), ("no_alloc", ctypes.c_bool))


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    backend: str
    gpu: bool
    # It runs a GPU backend's code on the CPU.
    software: bool
    memory_bytes: int


@dataclass(frozen=True)
class Model:
    llama: Any
    offloaded: int
    layers: int
    # Empty on the CPU.
    devices: list[Device]

    def summary(self) -> dict[str, Any]:
        return {
            "layers_offloaded": self.offloaded,
            "layers_total": self.layers,
            "gpus": [device.name for device in self.devices if device.gpu],
            "software_devices": [device.name for device in self.devices if device.software],
        }

    @property
    def place(self) -> str:
        names = (device.name + (" (a software device, not a GPU)" * device.software) for device in self.devices)
        return ", ".join(names) or "the CPU"


def add_model_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, default=os.environ.get("GPUBOX_MODEL") or None, help="a GGUF file")


def fetched_model() -> Path | None:
    import llama_cpp

    release = tuple(map(int, re.findall(r"\d+", llama_cpp.__version__)))
    path = command.cache_dir() / (OLDER_MODEL if release < OLDER_BEFORE else DEFAULT_MODEL)
    return path if path.is_file() else None


def library_dir() -> Path:
    import llama_cpp

    return Path(llama_cpp.__file__).parent / "lib"


def devices(wanted: str) -> list[Device]:
    """Those that llama.cpp will use, under this --device. Empty where the release cannot tell."""
    import llama_cpp

    # Symbols are also found in the libraries that libllama depends on.
    library = llama_cpp.llama_cpp._lib
    if hasattr(library, "CLBlastSgemm"):
        return [_opencl_device(library, want_gpu=wanted in ("auto", "gpu"))]
    with contextlib.redirect_stderr(io.StringIO()):
        llama_cpp.llama_backend_init()
    return _registered(library) if hasattr(library, "ggml_backend_dev_count") else []


def _opencl_device(library: Any, want_gpu: bool) -> Device:
    found = opencl.select(opencl.devices(library), want_gpu)
    if not found:
        raise command.ProbeError(
            "OpenCL lists no device. Check GGML_OPENCL_PLATFORM, GGML_OPENCL_DEVICE and the driver."
        )
    return Device("OpenCL", found.device[1], "OpenCL", found.gpu, not found.gpu, found.memory_bytes)


def _registered(library: Any) -> list[Device]:
    """Through ctypes, as llama-cpp-python has no binding for the list."""

    def call(name: str, result: Any, *arguments: Any) -> Any:
        function = library[f"ggml_backend_{name}"]
        function.restype = result
        return function(*arguments)

    found = []
    for index in range(call("dev_count", ctypes.c_size_t)):
        device = ctypes.c_void_p(call("dev_get", ctypes.c_void_p, ctypes.c_size_t(index)))
        registry = ctypes.c_void_p(call("dev_backend_reg", ctypes.c_void_p, device))
        backend = call("reg_name", ctypes.c_char_p, registry).decode()
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        call("dev_memory", None, device, ctypes.byref(free), ctypes.byref(total))
        name = call("dev_description", ctypes.c_char_p, device).decode().strip()
        software = backend in GPU_BACKENDS and bool(SOFTWARE.search(name))
        found.append(
            Device(
                id=call("dev_name", ctypes.c_char_p, device).decode(),
                name=name,
                backend=backend,
                gpu=backend in GPU_BACKENDS and not software,
                software=software,
                memory_bytes=total.value,
            )
        )
    return found


def chosen(wanted: str, listed: list[Device]) -> list[Device]:
    """The devices that get the layers, under this --device."""
    import llama_cpp

    if wanted == "software":
        if software := [device for device in listed if device.software]:
            return software
        raise command.Missing("There is no software device. Only the vulkan and opencl images have one.")
    gpus = [device for device in listed if device.gpu]
    if not listed and llama_cpp.llama_supports_gpu_offload():
        gpus = [Device("GPU", "a GPU that this release cannot name", "unknown", True, False, 0)]
    return gpus if command.use_gpu(wanted, bool(gpus), f"llama-cpp-python {llama_cpp.__version__}") else []


def multiplier(device: Device) -> Callable[[Any, Any], Any] | None:
    """What computes a @ b.T of square lists of rows on that device. None where the release has no way to name one."""
    import llama_cpp
    import numpy as np

    library = llama_cpp.llama_cpp._lib
    if not hasattr(library, "ggml_backend_init_by_name"):
        return None

    def made(name: str, *arguments: Any) -> ctypes.c_void_p:
        function = library[f"ggml_{name}"]
        function.restype = ctypes.c_void_p
        if not (pointer := function(*arguments)):
            raise RuntimeError(f"ggml_{name} failed")
        return ctypes.c_void_p(pointer)

    def multiply(a: Any, b: Any) -> Any:
        a, b = np.array([a, b], np.float32)
        backend = made("backend_init_by_name", device.id.encode(), None)
        context = made("init", _InitParams(2**20, None, True))
        left, right = (made("new_tensor_2d", context, F32, *map(ctypes.c_int64, a.shape)) for _ in range(2))
        product, graph = made("mul_mat", context, right, left), made("new_graph", context)
        library.ggml_build_forward_expand(graph, product)
        made("backend_alloc_ctx_tensors", context, backend)
        whole, result = (ctypes.c_size_t(0), ctypes.c_size_t(a.nbytes)), a * 0
        library.ggml_backend_tensor_set(left, a.ctypes, *whole)
        library.ggml_backend_tensor_set(right, b.ctypes, *whole)
        if status := library.ggml_backend_graph_compute(backend, graph):
            raise RuntimeError(f"ggml's computation ended with status {status}")
        library.ggml_backend_tensor_get(product, result.ctypes, *whole)
        return result.tolist()

    return multiply


def threads() -> dict[str, int]:
    """llama-cpp-python counts all of a node's CPUs, and crawls in a job that may use only a few."""
    total = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else total
    return {"n_threads": min(allowed, max(total // 2, 1)), "n_threads_batch": allowed}


def offloaded_layers(log: str) -> int:
    """llama.cpp logs the count that was asked for even with no GPU, so weights must be on one too."""
    count = re.search(r"offloaded (\d+)/\d+ layers", log)
    on_gpu = re.search(rf"({'|'.join(GPU_BACKENDS)})\d*(_Mapped)? +(model )?buffer size", log)
    return int(count[1]) if count and on_gpu else 0


def load(path: Path, onto: list[Device], context: int, layers: int = -1) -> Model:
    import llama_cpp

    if not path.is_file():
        raise command.BadInput(f"There is no file {path}.")
    log = io.StringIO()
    try:
        with contextlib.redirect_stderr(log):
            llama = llama_cpp.Llama(
                str(path), n_gpu_layers=layers if onto else 0, n_ctx=context, seed=0, verbose=True, **threads()
            )
    except ValueError as error:
        raise command.ProbeError(_load_failure(path, log.getvalue()) or str(error)) from None
    llama.verbose = False
    llama_cpp._logger.set_verbose(False)

    # The output layer counts as one.
    total = int(llama.metadata[f"{llama.metadata['general.architecture']}.block_count"]) + 1
    model = Model(llama, offloaded_layers(log.getvalue()), total, onto)
    if onto and model.offloaded < (total if layers < 0 else min(layers, total)):
        raise command.ProbeError(f"Only {model.offloaded} of {total} layers were offloaded to {model.place}.")
    return model


def _load_failure(path: Path, log: str) -> str | None:
    errors = [line.split(": ", 1)[-1] for line in log.splitlines() if re.search(r"error|failed|invalid", line)]
    if not errors:
        return None
    if re.search(r"not within the file bounds|failed to read|unexpectedly reached end", log):
        return f"The model {path} is truncated or damaged; download it again. llama.cpp says: {errors[0]}"
    if "unknown model architecture" in log or "unknown pre-tokenizer" in log:
        return f"The model {path} is newer than this llama-cpp-python. llama.cpp says: {errors[0]}"
    return f"llama.cpp cannot load {path}: {errors[0]}"
