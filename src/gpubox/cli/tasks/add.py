"""The `add` task."""

import shlex
from pathlib import Path

from invoke import Context, Exit

from gpubox.cli.tasks.common import is_dry, task
from gpubox.util import console, paths
from gpubox.util.errors import InputError


@task(
    project="The project's folder, or its git address.",
    name="The recipe's name. By default the project's.",
    target="What to lock it for, such as cpu or cuda12.8-sm89. May be repeated. By default doctor's choice.",
    ref="The branch, tag or commit. By default the repository's main branch.",
    subdirectory="The project's folder within the repository.",
    requirements="A dependency file of the project, in place of the one that gpubox would take. May be repeated.",
    extra="One of the project's extras. May be repeated.",
    group="One of the project's dependency groups. May be repeated.",
    matrix="The matrix file, beside which the recipe goes. By default ./matrix.yaml, which is made if there is none.",
)
def add(
    c: Context,
    project: str,
    name: str = "",
    target: list[str] | None = None,
    ref: str = "",
    subdirectory: str = "",
    requirements: list[str] | None = None,
    extra: list[str] | None = None,
    group: list[str] | None = None,
    matrix: str = "",
    json: bool = False,
) -> None:
    """Write a recipe for a project, and lock it. Nothing is overwritten."""
    from gpubox.adding import adding, places
    from gpubox.doctor.advice import default_target
    from gpubox.host.machine import Machine
    from gpubox.host.read import read_host
    from gpubox.matrix.load import load
    from gpubox.matrix.select import select

    source = places.with_parts(
        places.source_of(project, ref, subdirectory), requirements or (), extra or (), group or ()
    )
    name, loaded = places.recipe_name(source, name), load(matrix)
    # People also name the target that they expect, with the recipe in it.
    bases = select(loaded, [text.removesuffix(f"-{name}") for text in target]) if target else []
    bases = bases or [default_target(read_host(Machine(), ""), loaded)]
    if name in loaded.arch_sets:
        raise InputError(f"{loaded.path} has a set of architectures named {name}.", "Give another --name.")
    added = adding.add(source, name, bases, loaded.path if matrix else Path("matrix.yaml"), is_dry(c))

    # Away from a checkout, `invoke` finds no tasks.
    command = paths.COMMAND if Path("tasks.py").exists() else "gpubox"
    flags = "".join(f" --target {one.tag}" for one in added.targets) + (
        f" --matrix {shlex.quote(matrix)}" if matrix else ""
    )
    following = f"{command} build{flags} && {command} verify{flags}" if added.targets else None
    say = console.note if json else console.result
    for line in (
        *added.decisions,
        "",
        *(f"{'Would write' if is_dry(c) else 'Wrote'} {path}" for path in added.written),
    ):
        say(line)
    if following:
        say(f"\nNext: {following}")
    if added.error:
        again = f"After an edit to {added.recipe}, run `{command} lock --target {bases[0].tag}-{name}`."
        console.note(f"\nThe recipe is not locked. {added.error}\n{again}", "red")
    if json:
        failure = {"error": str(added.error), "exit_code": added.error.exit_code} if added.error else {}
        written, targets = list(map(str, added.written)), [one.tag for one in added.targets]
        summary = {"name": name, "recipe": str(added.recipe), "written": written, "targets": targets}
        console.print_json({**summary, "decisions": added.decisions, "next": following, **failure})
    if added.error:
        raise Exit(code=added.error.exit_code)
