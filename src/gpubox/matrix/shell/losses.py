"""The places where a command can fail and `bash -e -o pipefail` still ends with exit code 0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpubox.matrix.shell import syntax
from gpubox.matrix.shell.syntax import Block, Command, ShellPipeline, Statement

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
PRINTERS = ("echo", "printf")
JUMPS = ("exit", "return", "break", "continue")
TESTS = ("[", "test")
# Nobody runs these to learn whether they work.
HARMLESS = (
    *PRINTERS,
    *DECLARATIONS,
    "",
    ":",
    "true",
    "set",
    "sleep",
    "pwd",
    "date",
    "seq",
    "dirname",
    "basename",
    "yes",
)
READS_STATUS = re.compile(r"\$\{?(\?|PIPESTATUS)|\A(exit|return)\Z")
READS_JOB = re.compile(r"\$\{?!(?!\w)")

ADVICE = {
    "and": "a failure before `&&` is lost, as more follows; give each command a line of its own, or add `|| exit 1`",
    "not": "a command after `!` stops nothing, as more follows; add `|| exit 1`",
    "or": "a failure before `||` is only printed; end that branch with `exit 1`",
    "job": "a failure in the background is lost; follow it with `wait $!`, or start a server with `server`",
    "wait": "`wait` gives the exit code of its last job only; wait for each by itself",
    "declared": "a failure in `$(...)` is lost in a declaration; assign on one line, and declare on another",
    "used": "a failure in `$(...)` is lost here; assign its output to a variable first",
    "process": "a failure in `<(...)` or `>(...)` is lost; use a pipe or a file",
    "unstopped": "bash goes on after a failure in `$(...)` and before `&&` or `||`; join the commands with `&&`",
    "trap": "its `exit 0` replaces the exit code of a failure; remove that",
    "errexit": "failures are lost from here on; remove it, and put `|| true` after a command that may fail",
    "pipefail": "a failure on the left of a pipe is lost from here on; remove it, as `| head` works without that",
    "unreadable": "this cannot be read as bash, so a lost failure would go unnoticed; check its quotes and brackets",
}


@dataclass(frozen=True, order=True)
class Loss:
    # Counted from 0 in the text.
    line: int
    code: str
    advice: str

    def __str__(self) -> str:
        return f"`{self.code}`: {self.advice}" if self.code else self.advice


@dataclass(frozen=True)
class _Place:
    # Whether the exit code of the block's last statement is looked at.
    counts: bool = True
    # Whether -e holds.
    stops: bool = True
    # Whether what it prints is looked at, so that `|| echo no` is an answer.
    heard: bool = False


def losses(text: str, later: str = "", heard: bool = False) -> list[Loss]:
    """`later` is what the same shell runs afterwards. `heard` says that the output is held to an `expect`."""
    try:
        block = syntax.parse(text)
    except syntax.Unreadable as error:
        found = [(min(error.position, len(text.rstrip())), len(text), "unreadable")]
    else:
        found = list(_Search(text, later, set(_tested(block))).block(block, _Place(heard=heard)))
    return sorted(
        {Loss(text.count("\n", 0, start), _shortened(text[start:end]), ADVICE[why]) for start, end, why in found}
    )


def _shortened(code: str) -> str:
    line = code.partition("\n")[0]
    return line if line == code and len(line) <= 60 else f"{line[:56].rstrip()} ..."


def _only(pipeline: ShellPipeline) -> Command | None:
    return pipeline.commands[0] if len(pipeline.commands) == 1 and not pipeline.negated else None


def _names(block: Block) -> list[str]:
    return [c.name for pipeline in syntax.pipelines(block) for c in pipeline.commands if c.kind in ("simple", "test")]


def _alone(pipeline: ShellPipeline) -> Block:
    return [Statement(0, 0, [pipeline], [])]


def _can_fail(block: Block) -> bool:
    """`a || b` answers for a failure of `a`."""
    for statement in block:
        start = max((n + 1 for n, operator in enumerate(statement.operators) if operator == "||"), default=0)
        for pipeline in statement.pipelines[start:]:
            for command in pipeline.commands:
                inner = [*command.bodies, *(one for word in command.words for one in word.substitutions)]
                own = command.kind == "test" or command.name not in HARMLESS
                if command.kind != "function" and (pipeline.negated or own or any(map(_can_fail, inner))):
                    return True
    return False


def _tested(block: Block) -> Iterator[str]:
    for statement in block:
        yield from (command.name for pipeline in statement.pipelines[:-1] for command in pipeline.commands)
        for command in (command for pipeline in statement.pipelines for command in pipeline.commands):
            yield from (name for body in command.bodies for name in _tested(body))


def _turns_off(call: list[str]) -> Iterator[str]:
    options = " ".join(call[1:]).partition("--")[0] if call[:1] == ["set"] else ""
    if re.search(r"(^| )\+[a-z]*(e|o errexit)", options):
        yield "errexit"
    if re.search(r"(^| )\+[a-z]*o pipefail", options):
        yield "pipefail"


# Where it starts and ends, and a key of ADVICE.
_Found = Iterator[tuple[int, int, str]]


@dataclass(frozen=True)
class _Search:
    text: str
    later: str
    # The commands that are called before && or ||.
    tested: set[str]

    def after(self, position: int) -> str:
        return f"{self.text[position:]}\n{self.later}"

    def block(self, block: Block, place: _Place) -> _Found:
        for statement, following in zip(block, [*block[1:], None], strict=False):
            code = self.text[following.start : following.end] if following else ""
            # `$(a; true)` says that `a` may fail.
            excused = code in ("true", ":") and not place.stops
            counts = excused or bool(READS_STATUS.search(code)) if following else place.counts
            yield from self.statement(statement, replace(place, counts=counts))

    def statement(self, statement: Statement, place: _Place) -> _Found:
        if why := self.fault_of(statement, place):
            yield statement.start, statement.end, why
        for number, pipeline in enumerate(statement.pipelines):
            last = number == len(statement.operators)
            # What runs after a failure is a report of it.
            if number and statement.operators[number - 1] == "||" and "exit" in _names(_alone(pipeline)):
                continue
            inner = place if last else replace(place, counts=True, stops=False)
            for command in pipeline.commands:
                yield from self.command(command, replace(inner, counts=True) if pipeline.pipes or why else inner)

    def fault_of(self, statement: Statement, place: _Place) -> str | None:
        *before, last = statement.pipelines
        operator = statement.operators[-1] if before else None
        if statement.background:
            return "job" if _can_fail([statement]) and not self.is_followed_up(statement) else None
        if operator == "||" and not place.heard and {*PRINTERS} >= {*_names(_alone(last))}:
            return "or"
        if place.counts:
            return None
        if last.negated:
            return "not"
        if operator == "&&":
            left = replace(statement, pipelines=before, operators=statement.operators[:-1])
            return "and" if _can_fail([left]) and not self.is_condition(statement) else None
        is_plain = not any(command.bodies or command.name in JUMPS for command in last.commands)
        return "unstopped" if not place.stops and is_plain and _can_fail(_alone(last)) else None

    def is_condition(self, statement: Statement) -> bool:
        """`a && break` and `[ a ] && b=1` are short for an `if`."""
        *before, last = statement.pipelines
        tests = all((one := _only(pipeline)) and (one.kind == "test" or one.name in TESTS) for pipeline in before)
        names = set(_names(_alone(last)))
        if last.commands[0].call in (["exit"], ["exit", "0"]):
            return tests or bool(re.search(r"\b(exit +[1-9]|false\b)", self.after(statement.end)))
        return bool(names & set(JUMPS)) or (tests and names <= {"", "set", "unset", *DECLARATIONS})

    def is_followed_up(self, job: Statement) -> bool:
        """A bare `wait` ends with 0 whatever its jobs did."""
        after = self.after(job.end)
        by_number = re.search(r"\b(wait|kill)\b[^\n]*(%|-n\b|\bjobs\b)", after)
        until_the_next_job = re.split(r"(?<![&|<>])&(?![&>])", after.partition("&")[2])[0]
        by_id = READS_JOB.search(until_the_next_job) and re.search(r"""\b(kill|wait +["$])""", after)
        return bool(by_number or by_id)

    def command(self, command: Command, place: _Place) -> _Found:
        yield from ((command.start, command.end, why) for why in self.faults_of(command, place))
        for word in command.words:
            for inner in word.substitutions:
                yield from self.block(inner, _Place(stops=False, heard=True))
        inside = {
            "subshell": replace(place, counts=place.counts or place.stops),
            "function": _Place(
                stops=command.kind != "function" or command.words[0].text not in self.tested, heard=place.heard
            ),
            "loop": replace(place, counts=False),
        }
        for body in command.bodies:
            yield from self.block(body, inside.get(command.kind, place))

    def faults_of(self, command: Command, place: _Place) -> Iterator[str]:
        if any(_can_fail(inner) for word in command.words for inner in word.substitutions):
            if command.name in DECLARATIONS:
                yield "declared"
            elif command.kind == "loop" or (command.name in PRINTERS and not place.heard):
                yield "used"
        if any(_can_fail(inner) for word in command.words + command.redirections for inner in word.processes):
            yield "process"
        if command.name == "wait" and len(command.call) > 2 and not command.call[1].startswith("-"):
            yield "wait"
        if command.name == "trap" and re.search(r"\bexit 0\b.* (EXIT|ERR|0)\b", " ".join(command.call)):
            yield "trap"
        if not re.search(r"\$\{?(\?|PIPESTATUS)", self.after(command.end)):
            yield from _turns_off(command.call)
