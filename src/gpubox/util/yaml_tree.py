"""YAML as people write it, read into a tree that knows its lines.

Every scalar stays text, so 3.10 is never the number 3.1. Aliases are expanded within a budget.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from gpubox.util.errors import InputError

MAX_BYTES = 1_000_000
MAX_NODES = 200_000
MAX_DEPTH = 20
NULLS = ("", "~", "null", "Null", "NULL")

Location = Sequence[str | int]


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str


class Trimmed(str):
    """A quoted text without the spaces around it, which are mostly a slip. A key for which they count takes `whole`."""

    whole: str


@dataclass
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    # For a mapping's value, the line of its key.
    line: int
    # For each line of a text, its line in the file. Only a `|` block keeps its lines apart.
    text_lines: tuple[int, ...] = ()

    def plain(self) -> object:
        if isinstance(self.value, dict):
            return {key: child.plain() for key, child in self.value.items()}
        if isinstance(self.value, list):
            return [child.plain() for child in self.value]
        return self.value

    def trail(self, location: Location) -> "list[Node]":
        """The nodes from this one to `location`, as far as they exist."""
        nodes = [self]
        for step in location:
            parent = nodes[-1].value
            if isinstance(parent, dict) and str(step) in parent:
                nodes.append(parent[str(step)])
            elif isinstance(parent, list) and isinstance(step, int):
                nodes += parent[step : step + 1]
            else:
                break
        return nodes

    def line_of(self, *location: str | int) -> int:
        return self.trail(location)[-1].line

    def without(self, unwanted: set[int]) -> "Node":
        """A copy that lacks the nodes with these ids."""
        if isinstance(self.value, dict):
            kept = {key: n.without(unwanted) for key, n in self.value.items() if id(n) not in unwanted}
            return Node(kept, self.line)
        if isinstance(self.value, list):
            return Node([n.without(unwanted) for n in self.value if id(n) not in unwanted], self.line)
        return self


class _Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.problem = Problem(line, message)


@dataclass
class _Builder:
    events: Iterator[yaml.Event]
    problems: list[Problem] = field(default_factory=list)
    # Each with its count of nodes and its depth.
    anchors: dict[str, tuple[Node, int, int]] = field(default_factory=dict)
    nodes: int = 0
    deepest: int = 0

    def node(self, event: yaml.Event, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _Unreadable(line, f"*{event.anchor} names no earlier anchor; quote a glob that starts with *")
            node, size, height = self.anchors[event.anchor]
            self.spend(line, size, depth + height)
            return replace(node, line=line)

        nodes_before, deepest_before, self.deepest = self.nodes, self.deepest, 0
        self.spend(line, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(_scalar(event), line)
            node.text_lines = _text_lines(event, line)
            if event.tag and event.tag.startswith("!"):
                self.problems.append(Problem(line, "YAML drops a ! at the start of a value; put the value in quotes"))
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(list(self.children(depth)), line)
        else:
            node = Node(self.mapping(depth), line)
        if isinstance(event, yaml.NodeEvent) and event.anchor:
            self.anchors[event.anchor] = (node, self.nodes - nodes_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return node

    def spend(self, line: int, nodes: int, depth: int) -> None:
        self.nodes += nodes
        self.deepest = max(self.deepest, depth)
        if self.nodes > MAX_NODES:
            raise _Unreadable(line, f"with its aliases expanded, the file has over {MAX_NODES:,} values")
        if depth > MAX_DEPTH:
            raise _Unreadable(line, f"this is nested over {MAX_DEPTH} deep")

    def children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1)

    def mapping(self, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        children = self.children(depth)
        for key, child in zip(children, children, strict=True):
            if not isinstance(key.value, str):
                self.problems.append(Problem(key.line, "a key must be a name"))
            elif key.value == "<<":
                for source in child.value if isinstance(child.value, list) else [child]:
                    if isinstance(source.value, dict):
                        merged = {**source.value, **merged}
                    else:
                        self.problems.append(Problem(key.line, "<< takes a mapping, or a list of them"))
            elif key.value in own:
                message = f"duplicate key {key.value!r}, first given on line {own[key.value].line}"
                self.problems.append(Problem(key.line, message))
            else:
                own[key.value] = replace(child, line=key.line)
        return {**merged, **own}

    def document(self) -> Node:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        documents = [self.node(next(self.events), 0) for _ in starts]
        filled = [document for document in documents if document.value is not None]
        if len(filled) > 1:
            raise _Unreadable(filled[1].line, "a second document starts here; remove the --- above it")
        return filled[0] if filled else Node(None, 1)


def _scalar(event: yaml.ScalarEvent) -> str | None:
    text: str = event.value.strip()
    if not event.style:
        return None if event.value in NULLS else text
    if event.style in ("|", ">") or text == event.value:
        return text
    trimmed = Trimmed(text)
    trimmed.whole = event.value.strip("\r\n") or event.value
    return trimmed


def _text_lines(event: yaml.ScalarEvent, line: int) -> tuple[int, ...]:
    blank = event.value[: len(event.value) - len(event.value.lstrip())].count("\n")
    first = line + 1 + blank if event.style in ("|", ">") else line
    count = event.value.strip().count("\n") + 1
    return tuple(range(first, first + count)) if event.style == "|" else (first,) * count


def read(path: Path) -> tuple[Node, list[Problem]]:
    """The tree, and the mistakes that did not stop the reading."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, which is the limit.")

    builder = _Builder(yaml.parse(content, yaml.CSafeLoader))
    try:
        return builder.document(), builder.problems
    except _Unreadable as error:
        fatal = error.problem
    except yaml.MarkedYAMLError as error:
        fatal = _syntax_problem(error, content)
    except yaml.reader.ReaderError as error:
        fatal = Problem(content.count(b"\n", 0, error.position) + 1, f"{error.reason}; save the file as UTF-8")
    raise refusal(path, [*builder.problems, fatal])


def refusal(path: Path, problems: Sequence[Problem]) -> InputError:
    unique = sorted(set(problems))
    count = "1 mistake" if len(unique) == 1 else f"{len(unique)} mistakes"
    return InputError("\n".join([f"{path} has {count}:", *(f"{path}:{p.line}: {p.message}" for p in unique)]))


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes) -> Problem:
    line = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(content.splitlines()[line : line + 1])
    message = f"not valid YAML: {error.problem}"
    if odd_space := re.search(rb"(?m)^[^#\n]*\xc2\xa0", content):
        return Problem(content.count(b"\n", 0, odd_space.end()) + 1, "a no-break space; retype this line's spaces")
    if text.startswith(b"```"):
        message += "; remove the Markdown fence"
    elif b"\t" in text:
        message += "; indent with spaces, not tabs"
    elif "alias" in (error.context or ""):
        message += "; quote a glob that starts with *"
    elif error.context and error.context_mark:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    return Problem(line + 1, message)
