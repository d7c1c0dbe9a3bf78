"""The `init` task."""

from pathlib import Path

from invoke import Context

from gpubox import console, files, paths
from gpubox.tasks.common import is_dry, task


@task()
def init(c: Context) -> None:
    """Write a small matrix and an example recipe into the current folder. Nothing is overwritten."""
    tree = files.read_tree(paths.PACKAGE / "data" / "init")
    for name, content in tree.items():
        path = Path(name)
        if path.exists() or path.is_symlink():
            console.result(f"Kept {name}, which exists")
            continue
        if not is_dry(c):
            files.write_text(path, content.decode())
        console.result(f"{'Would write' if is_dry(c) else 'Wrote'} {name}")
    console.result(f"\nNext: {paths.COMMAND} build --target cpu-example && {paths.COMMAND} verify --target cpu-example")
