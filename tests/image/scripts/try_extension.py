"""Compile the torch extension in extension/, and run it on each device that is named. Prints its library too."""

import base64
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch


def fault_on(device):
    try:
        values = torch.arange(1000, dtype=torch.float32)
        result = importlib.import_module("doubling").doubled(values.to(device)).cpu()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None if torch.equal(result, values * 2) else "its result is wrong"


with tempfile.TemporaryDirectory() as folder:
    for file in filter(Path.is_file, Path(__file__).with_name("extension").iterdir()):
        shutil.copyfile(file, Path(folder, file.name))
    build = [sys.executable, "setup.py", "build_ext", "--inplace"]
    done = subprocess.run(build, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode:
        lines = done.stdout.splitlines()
        causes = (line for line in lines if "error:" in line.lower() or "not found" in line)
        sys.exit(f"a torch extension does not compile: {next(causes, lines[-1]).strip()}")
    [library] = Path(folder).glob("doubling*.so")
    sys.path.insert(0, folder)
    faults = {device: fault_on(device) for device in sys.argv[1:]}
    gpu = torch.cuda.get_device_name() if "cuda" in faults and not faults["cuda"] else None
    print(json.dumps({"library": base64.b64encode(library.read_bytes()).decode(), "faults": faults, "gpu": gpu}))
