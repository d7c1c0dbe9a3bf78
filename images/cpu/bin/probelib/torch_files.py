"""Reading what a probe saved with torch.save."""

import inspect
from pathlib import Path
from typing import Any

import torch


def load(path: Path, device: str = "cpu") -> Any:
    # Releases before 1.13 do not know the option, and some later ones warn without it.
    options = {"weights_only": True} if "weights_only" in inspect.signature(torch.load).parameters else {}
    return torch.load(path, map_location=device, **options)
