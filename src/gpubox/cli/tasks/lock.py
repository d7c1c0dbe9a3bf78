"""The `lock` task."""

from dataclasses import asdict, replace

from invoke import Context

from gpubox.cli.tasks.common import RELEASE_GROUP, Batch, is_dry, report_dry, task
from gpubox.util import console


@task(
    target=RELEASE_GROUP,
    update="Also make the existing ones again, with the newest that fits.",
)
def lock(
    c: Context, target: list[str] | None = None, update: bool = False, matrix: str = "", json: bool = False
) -> None:
    """Lock packages, git sources and base images, and print what changed."""
    from gpubox.locks.relock import Relocker
    from gpubox.locks.store import Locks
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select
    from gpubox.util import files, network

    loaded = load(matrix)
    with files.scratch() as empty:
        # An old lock can hold a target at a torch that it would now leave.
        chosen = select(replace(loaded, locks=Locks(empty)) if update else loaded, target or ["release"])
    if is_dry(c):
        report_dry("update the locks of" if update else "make any missing lock of", [one.name for one in chosen], json)
        return
    batch = Batch()
    with network.host_network() as net:
        relocker = Relocker(loaded.locks, net, update)
        batch.each(chosen, relocker.lock, lambda one, error: None)
    if json:
        console.print_json([asdict(change) for change in relocker.changes])
    elif relocker.changes:
        rows = [
            (one.lock, one.name, one.old or "", "other files" if one.new == one.old else one.new or "removed")
            for one in relocker.changes
        ]
        console.table(["lock", "what", "was", "is"], rows)
        console.result(f"\nThe locks are in {loaded.locks.folder}.")
    else:
        console.result("No lock has changed.")
    batch.finish()
