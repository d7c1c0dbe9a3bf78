"""Keeping text from images, logs and registries as text."""

import re
from collections.abc import Iterable, Sequence

# What engines put before an instruction in an image's history, and gpubox's own paths.
NOISE = re.compile(
    r"^(RUN )?(\|\d+ .*?)?/bin/sh -c (#\(nop\) )?|--mount=\S+|/opt/gpubox/(build|env/bin)/(online |(?=\w))|# buildkit$"
    r"|\b(dir|file|multi):[0-9a-f]{64} in"
)


def one_line(text: str) -> str:
    """The text on one line, with no control character that a terminal would obey."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def instruction(text: str) -> str:
    """A step in an image's history, as people read it."""
    return one_line(NOISE.sub("", text))


def markdown_code(text: str) -> str:
    """A code span, the one place where GitHub makes nothing of addresses, mentions, emoji and tags."""
    if not (text := one_line(text)):
        return ""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    # In a table, a bar ends the cell even there, and a backslash before it would undo its escape.
    return fence + padding + re.sub(r"(\\?)\|", lambda bar: f"{bar[1]}{' ' * len(bar[1])}\\|", text) + padding + fence


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Only the rows may hold foreign text."""
    lines = [columns, ["---"] * len(columns), *(list(map(markdown_code, row)) for row in rows)]
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
