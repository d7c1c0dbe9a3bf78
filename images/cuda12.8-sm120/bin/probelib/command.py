"""The flags, output and exit codes of every probe."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

# In an image, this says what it was built for.
TARGET_FILE = Path(__file__).resolve().parents[2] / "target.json"
FIND_GPU = TARGET_FILE.with_name("find-gpu")
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1", "GGML_VK_VISIBLE_DEVICES": ""}
# By --device. With a GPU in sight, llama.cpp would still send it large batches. It passes over lavapipe unless told.
VARIABLES = {"cpu": NO_GPU, "software": {**NO_GPU, "VK_LOADER_DRIVERS_SELECT": "lvp*", "GGML_VK_VISIBLE_DEVICES": "0"}}


class ProbeError(Exception):
    """A check failed."""

    exit_code = 1


class BadInput(ProbeError):
    exit_code = 2


class Missing(ProbeError):
    exit_code = 3


class Output:
    """Readable lines as the probe goes, or one JSON document at its end."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.data: dict[str, Any] = {}

    def say(self, text: str = "", end: str = "\n") -> None:
        if not self.as_json:
            print(text, end=end, flush=True)

    def row(self, label: str, text: object) -> None:
        self.say(f"{label:<18}{text}")


def parser(description: str | None, software: bool = False) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("--json", action="store_true", help="print one JSON document")
    result.add_argument(
        "--device",
        choices=["auto", "cpu", "gpu", *(["software"] if software else [])],
        type=lambda text: "gpu" if text == "cuda" else text,
        default="auto",
        help="auto means gpu in a GPU image, and elsewhere a GPU if there is one"
        + ("; software is Vulkan or OpenCL on the CPU" if software else ""),
    )
    return result


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def image_has(part: str) -> bool | None:
    """None outside of gpubox's images."""
    return json.loads(TARGET_FILE.read_text()).get(part) if in_own_image() else None


def in_own_image() -> bool:
    """gpubox's images promise what others may lack: torchvision, and all that torch.compile needs."""
    return TARGET_FILE.is_file()


def use_gpu(device: str, found: bool, library: str) -> bool:
    """Falling back to the CPU unasked is a failure."""
    if device == "cpu":
        return False
    if not found and (device == "gpu" or image_has("gpu")):
        raise ProbeError(f"{library} finds no GPU: {why_no_gpu()} To run on the CPU, pass --device cpu.")
    return found


def why_no_gpu() -> str:
    if image_has("gpu") is False:
        return "this image is for the CPU."
    if not FIND_GPU.is_file():
        return "check the driver, and that this build is one for the card. `gpubox doctor` can tell."
    looked = subprocess.run([FIND_GPU], capture_output=True, text=True)
    if looked.stderr:
        return re.sub("^gpubox: ", "", looked.stderr.strip())
    if unset := [name for name in re.findall(r"export (\w+)", looked.stdout) if name not in os.environ]:
        return f"the card needs {' and '.join(unset)}, which a login shell sets (bash --login)."
    return "its device nodes open, so the cause is not to be seen from here. Run `gpubox doctor` on the host."


def cache_dir() -> Path:
    """Where `gpubox fetch` puts things. A toolbox shares it with the host, and `gpubox run` names its mount."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gpubox")
    return Path(os.environ.get("GPUBOX_CACHE") or usual)


def run(arguments: argparse.ArgumentParser, probe: Callable[[argparse.Namespace, Output], None]) -> NoReturn:
    args = arguments.parse_args()
    os.environ.update(VARIABLES.get(args.device, {}))
    output = Output(args.json)
    code, error = 0, None
    try:
        probe(args, output)
    except ProbeError as failure:
        code, error = failure.exit_code, str(failure)
    except ImportError as failure:
        code, error = 1, f"An import failed: {failure}"
        if failure.name == "torch" and image_has("torch") is False:
            code, error = Missing.exit_code, "This image has no PyTorch, only llama.cpp. Try debug-llama or chat-gguf."
        if failure.name == "llama_cpp" and image_has("llama_cpp") is False:
            code, error = Missing.exit_code, "This image has no llama.cpp. Take the target without `nollama` for that."
    except KeyboardInterrupt:
        code, error = 130, "Interrupted."
    except Exception as failure:  # What torch or llama.cpp raises is the finding.
        traceback.print_exc()
        code, error = 1, f"{type(failure).__name__}: {failure}"
    if args.json:
        print(json.dumps({"ok": code == 0, "error": error, **output.data}))
    elif error:
        print(f"FAILED: {error}", file=sys.stderr)
    sys.exit(code)
