"""Print what is installed, or the error that importing it gives. The arguments are modules, in import order."""

import importlib
import json
import platform
import re
import sys
from pathlib import Path


def torch(module):
    return {
        "toolkits": {"cuda": module.version.cuda, "hip": module.version.hip},
        "sum": float((module.ones(64, 64) @ module.ones(64, 64)).sum()),
    }


def torchvision(module):
    import torch

    # A torchvision made for another torch imports, and lacks its compiled operators.
    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2.1], [5, 5, 6, 6]])
    return {"kept_boxes": module.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist()}


def llama_cpp(module):
    module.llama_backend_init()
    return {}


found = {"python": platform.python_version()}
for name in sys.argv[1:]:
    try:
        module = importlib.import_module(name)
        found[name] = {"version": module.__version__, "folder": str(Path(module.__file__).parent)}
        found[name].update(globals()[name](module))
    except Exception as error:
        found[name] = {"error": f"{type(error).__name__}: {error}"}
found["loaded"] = sorted(set(re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text())))
print(json.dumps(found))
