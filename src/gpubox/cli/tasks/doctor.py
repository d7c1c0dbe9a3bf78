"""The tasks that say what is wrong: `doctor` for a host, and `explain` for a log."""

import sys
from dataclasses import asdict

from invoke import Context, Exit

from gpubox.cli.tasks.common import is_dry, report_dry, task
from gpubox.model.findings import errors, show_with_remedy
from gpubox.util import console, files, paths
from gpubox.util.errors import FailedError, InputError

MAX_LOG = 32 * 2**20


@task(
    root="Judge the host whose sys/, proc/, dev/ and etc/ are in this folder.",
    save="Also write what was read to this folder, with no names or serial numbers, for a bug report.",
)
def doctor(c: Context, root: str = "", save: str = "", engine: str = "", matrix: str = "", json: bool = False) -> None:
    """Say which image suits this host, and what is in the way."""
    from gpubox.host import commands, containers

    only_says = bool(save) and is_dry(c)
    # `podman info` takes longer than all the rest, so it runs while the rest is imported.
    with commands.asking({} if root or only_says else containers.questions(engine)) as asked:
        from gpubox.cli.printing import advice
        from gpubox.doctor.advice import advise
        from gpubox.host.machine import Machine, check_destination, check_root
        from gpubox.host.read import read_host
        from gpubox.matrix.load import load

        loaded, machine = load(matrix), Machine(paths.expanded(root) if root else None)
        if machine.root:
            check_root(machine.root)
        if save:
            check_destination(folder := paths.expanded(save).resolve())
        if only_says:
            report_dry("write", [str(folder)], json)
            return
        result = advise(read_host(machine, engine, asked), loaded)
    if save:
        machine.save(folder)
        console.note(f"Wrote {folder}")
    if json:
        console.print_json(advice.as_json(result))
    else:
        advice.show(result)
    if errors(result.findings):
        raise Exit(code=FailedError.exit_code)


@task(log="The file to read. By default standard input.")
def explain(c: Context, log: str = "", json: bool = False) -> None:
    """Name the known failures in a log, with cause and remedy."""
    from gpubox.host import troubles

    piped = log in ("", "-")
    if piped and sys.stdin.isatty():
        console.note("Paste the log, and end it with Ctrl-D.")
    with sys.stdin.buffer if piped else paths.expanded(log).open("rb") as file:
        content = file.read(MAX_LOG + 1)
    if len(content) > MAX_LOG:
        raise InputError("The log is over 32 MB.", "Give its end: tail -c 30M FILE")
    if not content.strip():
        raise InputError("The log is empty.", "Errors often go to standard error; put 2>&1 before the pipe.")

    found = [(one, one.finding()) for one in troubles.search(files.decoded(content))]
    if json:
        listed = [asdict(finding) | {"line": one.line, "text": one.text} for one, finding in found]
        console.print_json({"known": bool(found), "findings": listed})
        return
    for at, (one, finding) in enumerate(found):
        console.result(("\n" if at else "") + f"Line {one.line}: {one.text}", "dim")
        show_with_remedy(finding)
    if not found:
        console.result("Unknown: no failure that gpubox knows is in this log. `doctor` may find the cause on the host.")
