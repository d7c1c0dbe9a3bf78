"""A recipe as `add` writes it."""

import json
import re
from dataclasses import dataclass, field

from gpubox.locks.misfits import Amendment

Value = str | bool | list[str]


@dataclass(kw_only=True)
class Draft:
    source: dict[str, Value]
    # For a project with a requirements file for each kind of hardware: those for other backends than the usual one.
    by_backend: dict[str, str] = field(default_factory=dict)
    needs: dict[str, str] = field(default_factory=dict)
    pip: list[str] = field(default_factory=list)
    leave_out: list[str] = field(default_factory=list)
    # A guess at how it is started. It goes in as a comment, since a wrong one would fail `verify`.
    command: str | None = None
    decisions: list[str] = field(default_factory=list)

    def amend(self, amendment: Amendment) -> str | None:
        """What it has changed, or None if the recipe says otherwise already."""
        if unnamed := [name for name in amendment.bound if name not in self.pip]:
            self.pip += unnamed
            return (
                f"It needs {', '.join(unnamed)}. The recipe names that, "
                f"so that each target takes a torch with a build of it."
            )
        if not amendment or amendment.needs.keys() & self.needs.keys():
            return None
        self.needs |= amendment.needs
        self.leave_out += amendment.leave_out
        ignoring = (
            " That ignores its pin of an earlier patch release, which no stack has." if amendment.leave_out else ""
        )
        return f"To fit what it requires, the recipe has {amendment}.{ignoring}"

    def text(self) -> str:
        lines = [
            "# Written by `gpubox add`, for you to edit. gpubox's docs/reference/recipes.md has every key.",
            "version: 1",
        ]
        if self.needs:
            lines += ["needs:", *(f"  {key}: {json.dumps(value)}" for key, value in self.needs.items())]
        lines += [
            f"{key}: {_yaml(names)}" for key, names in (("pip", self.pip), ("leave_out", self.leave_out)) if names
        ]
        if self.by_backend:
            lines += ["choices:", "  requirements:"]
            for backend, name in self.by_backend.items():
                lines += [
                    f"    - when: {{backends: {backend}}}",
                    "      sources:",
                    *_entry(self.source | {"requirements": [name]}, 8),
                ]
            lines += ["    - sources:", *_entry(self.source, 8)]
        else:
            lines += ["sources:", *_entry(self.source, 2)]
        lines += [
            "# With these, `run` starts the project, and `verify` checks that it listens. It must listen on 0.0.0.0.",
            f"# command: {self.command or 'python -m app'}",
            "# ports: [8000]",
        ]
        return "".join(f"{line}\n" for line in lines)


def _entry(source: dict[str, Value], indent: int) -> list[str]:
    return [
        f"{' ' * indent}{'  ' if number else '- '}{key}: {_yaml(value)}"
        for number, (key, value) in enumerate(source.items())
    ]


def _yaml(value: Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    is_plain = isinstance(value, str) and re.fullmatch(
        r"(?!null$)[A-Za-z./][\w./@+-]*(:[\w./@+-]+)*", value, re.ASCII | re.IGNORECASE
    )
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
