"""Run the `run` steps of one recipe, and fail if they have replaced the stack.

Usage: run_steps.py STEPS.json [ROOT]. ROOT, by default /, is searched for a second torch.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

# The stack's packages, and what torch brings for a GPU.
KEPT = ("torch", "torchvision", "llama_cpp", "triton", "nvidia")
RECORDS = ("torch-*-info", "torchvision-*-info", "llama_cpp_python-*-info")
SITE = Path(sysconfig.get_path("purelib"))


def stack_files() -> dict[Path, tuple[int, int]]:
    """Empty files are left out, as several of NVIDIA's wheels bring the same one."""
    tops = [*(SITE / name for name in KEPT), *(path for glob in RECORDS for path in SITE.glob(glob))]
    paths = (path for top in tops for path in top.rglob("*") if path.suffix != ".pyc" and path.is_file())
    return {path: (found.st_size, found.st_mtime_ns) for path in paths if (found := path.stat()).st_size}


def torches(top: str) -> set[Path]:
    """One in the application's folder or in its virtual environment would be used in place of the stack's."""
    search = ["find", top, "-xdev", "-path", "*/torch/torch_version.py"]
    return {Path(line).parent for line in subprocess.run(search, capture_output=True, text=True).stdout.splitlines()}


def run(steps: dict[str, Any], top: Path) -> None:
    for name in ("out", "err", "starts"):
        (top / name).touch()
    certificates = os.environ.get("SSL_CERT_FILE")
    env = {
        **os.environ,
        **dict.fromkeys(
            ["GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"] if certificates else [], certificates
        ),
        "GIT_TERMINAL_PROMPT": "0",
        **steps["env"],
        "__gpubox_top": str(top),
        "__gpubox_python": sys.executable,
        "__gpubox_relay": str(Path(sys.argv[1]).absolute().with_name("relay.py")),
    }
    code = subprocess.run(steps["bash"], cwd=steps["folder"], env=env, stdin=subprocess.DEVNULL).returncode
    number = len((top / "starts").read_text().splitlines()) or 1
    step = f"error: step {number} of the recipe {steps['recipe']} ({steps['titles'][number - 1]})"
    if code:
        sys.exit(f"{step} failed with exit code {code}")
    if number < len(steps["titles"]):
        sys.exit(f"{step} ended the shell, so the later steps did not run; remove its `exit` or `exec`")


def main(path: str, root: str = "/") -> None:
    steps = json.loads(Path(path).read_text())
    files_before, torches_before = stack_files(), torches(root)
    with tempfile.TemporaryDirectory() as folder:
        run(steps, Path(folder))
    culprit, remedy = f"error: a step of the recipe {steps['recipe']}", "the recipe's `needs` chooses another version"
    if changed := sorted(files_before.items() - stack_files().items()):
        sys.exit(f"{culprit} replaced or removed the stack's {changed[0][0].relative_to(SITE)}; {remedy}")
    if torches_before and (added := sorted(torches(root) - torches_before)):
        sys.exit(f"{culprit} installed a second torch, in {added[0]}; {remedy}")


main(*sys.argv[1:])
