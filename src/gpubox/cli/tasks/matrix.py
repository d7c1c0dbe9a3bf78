"""Tasks that need only the matrix."""

from invoke import Context

from gpubox.cli.tasks.common import task
from gpubox.model.target import DEFAULT_PYTHON, NO_LLAMA, Target
from gpubox.util import console


@task()
def targets(c: Context, target: list[str] | None = None, matrix: str = "", json: bool = False) -> None:
    """List what can be built."""
    from gpubox.matrix.load import load
    from gpubox.matrix.select import everything, select

    loaded = load(matrix)
    chosen = select(loaded, target) if target else everything(loaded)
    if json:
        console.print_json([_describe(one) for one in chosen])
    elif target:
        rows = [
            (_title(t), ", ".join(t.archs), t.python, t.parts.torch or "none", t.installed_llama or "none")
            for t in chosen
        ]
        console.table(["target", "architectures", "Python", "torch", "llama-cpp-python"], rows)
        for one in chosen:
            for notice in one.notices:
                console.result(f"{one.tag}: {notice}", "yellow")
    else:
        stacks: dict[tuple[str, str, str], dict[str, None]] = {}
        for one in chosen:
            stacks.setdefault((one.stack, one.parts.torch or "none", one.llama_cpp), {})[one.python] = None
        console.table(
            ["stack", "architectures", "Pythons", "torch", "llama-cpp-python"],
            [
                (
                    stack,
                    " ".join(filter(None, loaded.offers[stack].arch_names)),
                    " ".join(pythons),
                    torch,
                    llama,
                )
                for (stack, torch, llama), pythons in stacks.items()
            ],
        )
        console.result(
            f"\n{len(chosen)} targets, named <stack>[-<arch>][-py<X.Y>][-<recipe>...], "
            f"with Python {DEFAULT_PYTHON} by default. --target '*' lists each.\n"
            f"Recipes: {', '.join(loaded.cookbook.names)}. {NO_LLAMA} is written like one, and leaves llama.cpp out."
        )


def _title(target: Target) -> str:
    return f"{target.tag}, an unofficial alias of {target.name}" if target.alias else target.name


def _describe(target: Target) -> dict[str, object]:
    return {
        "name": target.name,
        "backend": target.backend,
        "archs": target.archs,
        "python": target.python,
        "torch": target.parts.torch,
        "torchvision": target.parts.torchvision,
        "llama_cpp": target.installed_llama,
        "alias": target.alias and target.tag,
        "env": dict(target.run_env),
        "recipes": [recipe.name for recipe in target.recipes],
        "notices": target.notices,
    }
