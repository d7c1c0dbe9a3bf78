"""The `render` task."""

from pathlib import Path

from invoke import Context

from gpubox.cli.tasks.common import RELEASE_GROUP, is_dry, task
from gpubox.util import console, files


@task(
    target=RELEASE_GROUP,
    out="The folder that gets one folder for each target.",
    bake="Also write docker-bake.json there, for `docker buildx bake`.",
)
def render(
    c: Context, target: list[str] | None = None, out: str = "images", matrix: str = "", bake: bool = True
) -> None:
    """Write each target's Dockerfile with its context, and its toolbox definitions."""
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select
    from gpubox.render import bake as baking
    from gpubox.render import context as rendering

    loaded = load(matrix)
    folders = {Path(out).expanduser() / one.tag: one for one in select(loaded, target or ["release"])}
    for folder in folders:
        rendering.check_destination(folder)
    bake_path = Path(out).expanduser() / baking.FILE
    if bake:
        baking.check_destination(bake_path)
    verb = "Would write" if is_dry(c) else "Wrote"
    for folder, one in folders.items():
        context = rendering.render(one, loaded.locks)
        if not is_dry(c):
            files.write_tree(folder, context.files)
        console.result(f"{verb} {folder}")
    if bake:
        if not is_dry(c):
            files.write_text(bake_path, baking.bake_file(list(folders.values()), loaded.locks).decode())
        console.result(f"{verb} {bake_path}")
