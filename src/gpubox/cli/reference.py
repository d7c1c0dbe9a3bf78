"""docs/reference.md. Usage: python -m gpubox.cli.reference"""

from pathlib import Path
from typing import Any

from invoke import Argument, Task

from gpubox.cli import namespace
from gpubox.cli.tasks.common import HELP
from gpubox.util import templating


def page() -> str:
    tasks = {name: _described(task) for name, task in namespace.tasks.items()}
    shared = {f"--{name}": _markdown(text) for name, text in HELP.items()}
    return templating.render(Path(__file__).parent / "templates" / "reference.md.j2", tasks=tasks, shared=shared)


def _described(task: "Task[Any]") -> dict[str, object]:
    flags = task.get_arguments()
    shared = [flag for flag in flags if flag.help == HELP.get(flag.names[0])]
    return {
        "summary": task.__doc__,
        "own": {_spelling(flag): _meaning(flag) for flag in flags if flag not in shared},
        "shared": [f"`{_spelling(flag)}`" for flag in shared],
    }


def _spelling(flag: Argument) -> str:
    return f"--{'[no-]' if flag.default is True else ''}{flag.names[0]}"


def _meaning(flag: Argument) -> str:
    default = f" By default `{flag.default}`." if flag.default and flag.kind is str else ""
    return _markdown((flag.help or "").removeprefix(f"{HELP['target']} ")) + default


def _markdown(text: str) -> str:
    return text.replace("<", "&lt;")


if __name__ == "__main__":
    print(page(), end="")
