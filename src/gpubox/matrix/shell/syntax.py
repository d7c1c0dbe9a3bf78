"""The structure of a text for bash: its commands, and how they are joined. Words are not expanded.

tree-sitter-bash and bashlex misread here-documents and longer pipes, and `pipes` edits a text at these positions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["simple", "test", "group", "subshell", "branch", "loop", "function"]

MAX_DEPTH = 50
BLANKS = re.compile(r"(?:[ \t]|\\\n)*")
COMMENT = re.compile(r"#[^\n]*")
WORD_END = r"(?=[ \t\n|&;()<>]|\\\n|\Z)"
BLOCK_END = re.compile(rf"\Z|\)|;;|;&|(?:then|elif|else|fi|do|done|esac|\}}){WORD_END}")
REDIRECTION = re.compile(r"(?:\d+|\{\w+\})?(<<<|<<-|<<|<&|>&|<>|>>|>\||[<>](?!\())|&>>?")
PLAIN = re.compile(r"[\w./-]+|[^ \t\n|&;()<>]")
# Parentheses that are part of a word: a pattern's, as in @(a|b), and an array's.
PATTERN, ARRAY = re.compile(r"[?*+@!]\("), re.compile(r"=\(")
FUNCTION = re.compile(r"function[ \t]+[\w.:-]+(?:[ \t]*\([ \t]*\))?|[\w.:-]+[ \t]*\([ \t]*\)")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(\[.*?\])?\+?=")


class Unreadable(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


@dataclass
class Word:
    text: str
    # The commands inside $(...) and `...`.
    substitutions: list["Block"] = field(default_factory=list)
    # The commands inside <(...) and >(...).
    processes: list["Block"] = field(default_factory=list)


@dataclass
class Command:
    kind: Kind
    start: int
    end: int = 0
    # Of a simple command, a test, the head of a `for` or `case`, or a function's name.
    words: list[Word] = field(default_factory=list)
    redirections: list[Word] = field(default_factory=list)
    conditions: list["Block"] = field(default_factory=list)
    bodies: list["Block"] = field(default_factory=list)

    @property
    def call(self) -> list[str]:
        """The program and its arguments as they are written, after any assignments."""
        texts = [word.text for word in self.words] if self.kind == "simple" else []
        return texts[next((n for n, text in enumerate(texts) if not ASSIGNMENT.match(text)), len(texts)) :]

    @property
    def name(self) -> str:
        return next(iter(self.call), "")


@dataclass
class ShellPipeline:
    negated: bool
    commands: list[Command]
    # Each | or |& with its position.
    pipes: list[tuple[str, int]] = field(default_factory=list)


@dataclass
class Statement:
    start: int
    end: int
    pipelines: list[ShellPipeline]
    # The && or || after each pipeline but the last.
    operators: list[str]
    background: bool = False


Block = list[Statement]


def parse(text: str) -> Block:
    """Raises Unreadable."""
    try:
        return _Parser(text).whole()
    except RecursionError:
        raise Unreadable(0) from None


def pipelines(block: Block) -> Iterator[ShellPipeline]:
    """Every pipeline, however deeply nested, in the order of the text."""
    for pipeline in (pipeline for statement in block for pipeline in statement.pipelines):
        yield pipeline
        for command in pipeline.commands:
            in_words = (b for word in command.words + command.redirections for b in word.substitutions + word.processes)
            for inner in (*in_words, *command.conditions, *command.bodies):
                yield from pipelines(inner)


@dataclass
class _Parser:
    text: str
    at: int = 0
    depth: int = 0
    # The here-documents that start after this line, each as the pattern of its last line.
    documents: list[str] = field(default_factory=list)

    def take(self, pattern: str | re.Pattern[str]) -> str:
        found = re.compile(pattern).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def token(self, pattern: str | re.Pattern[str]) -> str:
        self.take(BLANKS)
        self.take(COMMENT)
        return self.take(pattern)

    def keyword(self, pattern: str) -> str:
        return self.token(f"(?:{pattern}){WORD_END}")

    def expect(self, found: object) -> None:
        if not found:
            raise Unreadable(self.at)

    def newlines(self) -> bool:
        seen = False
        while self.token("\n"):
            seen = True
            while self.documents:
                self.take(rf"(?ms).*?(?:^{self.documents.pop(0)}$\n?|\Z)")
        return seen

    def whole(self) -> Block:
        block = self.block()
        self.expect(self.at == len(self.text))
        return block

    def block(self) -> Block:
        block: Block = []
        self.newlines()
        while not BLOCK_END.match(self.text, self.at):
            block.append(self.statement())
            separator = self.token(r";(?![;&])|&")
            block[-1].background = separator == "&"
            if not self.newlines() and not separator:
                break
        return block

    def block_until(self, keyword: str) -> Block:
        block = self.block()
        self.expect(block and self.keyword(keyword))
        return block

    def block_in_parentheses(self) -> Block:
        block = self.block()
        self.expect(self.token(r"\)"))
        return block

    def statement(self) -> Statement:
        start, found, operators = self.at, [self.pipeline()], []
        while operator := self.token(r"&&|\|\|"):
            self.newlines()
            operators.append(operator)
            found.append(self.pipeline())
        return Statement(start, found[-1].commands[-1].end, found, operators)

    def pipeline(self) -> ShellPipeline:
        negated = False
        while lead := self.keyword("!|time(?: +-p)?"):
            negated ^= lead == "!"
        pipeline = ShellPipeline(negated, [self.command()])
        while pipe := self.token(r"\|&|\|(?!\|)"):
            pipeline.pipes.append((pipe, self.at - len(pipe)))
            self.newlines()
            pipeline.commands.append(self.command())
        return pipeline

    def command(self) -> Command:
        self.take(BLANKS)
        self.expect(not BLOCK_END.match(self.text, self.at))
        command = Command("simple", self.at)
        self.depth += 1
        self.expect(self.depth <= MAX_DEPTH)
        self.compound(command)
        command.end = self.at
        while self.redirection(command) or (command.kind == "simple" and self.word_into(command.words)):
            command.end = self.at
        self.expect(command.end > command.start)
        self.depth -= 1
        return command

    def compound(self, command: Command) -> None:
        """Reads the command, unless it is a simple one."""
        if self.take(r"\(\("):
            command.kind = "test"
            self.arithmetic(Word(""))
        elif self.take(r"\("):
            command.kind, command.bodies = "subshell", [self.block_in_parentheses()]
        elif self.keyword(r"\{"):
            command.kind, command.bodies = "group", [self.block_until(r"\}")]
        elif self.keyword(r"\[\["):
            command.kind = "test"
            while not self.keyword(r"\]\]"):
                self.expect(self.take(r"[\n|&()<>]") or self.word_into(command.words))
        elif self.keyword("if"):
            self.if_command(command)
        elif self.keyword("case"):
            self.case_command(command)
        elif self.keyword("while|until"):
            command.kind, command.conditions = "loop", [self.block_until("do")]
            command.bodies = [self.block_until("done")]
        elif self.keyword("for|select"):
            self.for_command(command)
        elif head := self.take(FUNCTION):
            command.words = [Word(head.partition("(")[0].split()[-1])]
            self.newlines()
            body = self.command()
            command.kind, command.bodies = (
                "function",
                [[Statement(body.start, body.end, [ShellPipeline(False, [body])], [])]],
            )

    def if_command(self, command: Command) -> None:
        command.kind = "branch"
        while not command.conditions or self.keyword("elif"):
            command.conditions.append(self.block_until("then"))
            command.bodies.append(self.block())
        if self.keyword("else"):
            command.bodies.append(self.block())
        self.expect(self.keyword("fi"))

    def case_command(self, command: Command) -> None:
        command.kind = "branch"
        self.expect(self.word_into(command.words))
        self.newlines()
        self.expect(self.keyword("in"))
        self.newlines()
        while not self.keyword("esac"):
            self.token(r"\(")
            while not self.token(r"\)"):
                self.expect(self.take(r"\|") or self.word_into([]))
            command.bodies.append(self.block())
            self.token(";;&|;;|;&")
            self.newlines()

    def for_command(self, command: Command) -> None:
        command.kind = "loop"
        if self.token(r"\(\("):
            self.arithmetic(Word(""))
        else:
            self.expect(self.word_into([]))
            self.newlines()
            listed = bool(self.keyword("in"))
            while listed and self.word_into(command.words):
                pass
        self.token(";")
        self.newlines()
        self.expect(self.keyword("do"))
        command.bodies = [self.block_until("done")]

    def redirection(self, command: Command) -> bool:
        if not (operator := self.token(REDIRECTION)):
            return False
        self.expect(self.word_into(command.redirections))
        if re.search(r"(?<!<)<<-?$", operator):
            last_line = re.escape(re.sub(r"""['"\\]""", "", command.redirections[-1].text))
            self.documents.append((r"\t*" if operator.endswith("-") else "") + last_line)
        return True

    def word_into(self, words: list[Word]) -> bool:
        self.token("")
        start, word = self.at, Word("")
        while True:
            if self.take(r"[<>]\("):
                word.processes.append(self.block_in_parentheses())
            elif self.take(PATTERN):
                self.enclosed(word, ")", "(")
            elif self.take(ARRAY):
                elements: list[Word] = []
                while not self.token(r"\)"):
                    self.expect(self.newlines() or self.word_into(elements))
                word.substitutions += (block for element in elements for block in element.substitutions)
            elif not (self.quotation(word) or self.expansion(word) or self.take(PLAIN)):
                break
        word.text = self.text[start : self.at].replace("\\\n", "")
        words += [word] if word.text else []
        return bool(word.text)

    def quotation(self, word: Word) -> bool:
        if self.take('"'):
            while not self.take('"'):
                self.expect(self.expansion(word) or self.take("(?s)."))
            return True
        if self.take(r"(?s)'[^']*'|\$'(?:[^'\\]|\\.)*'"):
            return True
        self.expect(not self.text.startswith("'", self.at))
        return False

    def expansion(self, word: Word) -> bool:
        """What keeps its meaning between double quotes."""
        if self.take(r"\$\(\("):
            self.arithmetic(word)
        elif self.take(r"\$\("):
            outer, self.documents = self.documents, []
            word.substitutions.append(self.block_in_parentheses())
            self.documents = outer + self.documents
        elif self.take(r"\$\{"):
            self.enclosed(word, "}", None)
        elif self.text.startswith("`", self.at):
            start = self.at + 1
            self.expect(quoted := self.take(r"(?s)`(?:[^`\\]|\\.)*`"))
            # Backslashes have rules of their own here, so such a text is left unread.
            if "\\" not in quoted:
                word.substitutions.append(_Parser(self.text[: self.at - 1], start, self.depth).whole())
        else:
            return bool(self.take(r"(?s)\\.|\$[$?*@!]"))
        return True

    def arithmetic(self, word: Word) -> None:
        self.enclosed(word, ")", "(")
        self.expect(self.take(r"\)"))

    def enclosed(self, word: Word, closer: str, opener: str | None) -> None:
        while not self.take(re.escape(closer)):
            if opener and self.take(re.escape(opener)):
                self.enclosed(word, closer, opener)
            else:
                self.expect(self.quotation(word) or self.expansion(word) or self.take("(?s)."))
