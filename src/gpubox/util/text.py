"""Keeping text from images, logs and registries as text, and keeping secrets out of it."""

import re
from collections.abc import Iterable, Sequence

# What engines put before an instruction in an image's history, and gpubox's own paths.
NOISE = re.compile(
    r"^(RUN )?(\|\d+ .*?)?/bin/sh -c (#\(nop\) )?|--mount=\S+|/opt/gpubox/(build|env/bin)/(online |(?=\w))|# buildkit$"
    r"|\b(dir|file|multi):[0-9a-f]{64} in"
)

MASK = "****"
HOST_AHEAD = r"(?=@(?!sha\d+:)(?:[\w.-]{1,250}(?:\.[A-Za-z]{2}|:\d)|localhost|\d+\.\d+\.\d+\.\d|\[))"
NO_PORT = r"(?!\d{1,5}\b)"
# An address that was taken for a path has lost one of its slashes.
AFTER_SCHEME = r"(?:(?<=://)|(?<=http:/)|(?<=https:/))"
LOGIN_FORMS = (
    # The user's name counts too, since many servers take the token there.
    rf"{AFTER_SCHEME}[^\s/]{{1,4000}}{HOST_AHEAD}",
    # People leave a slash in a password unescaped.
    rf"{AFTER_SCHEME}[^\s/:@\[]{{0,200}}:{NO_PORT}\S{{1,4000}}?{HOST_AHEAD}",
    rf"{AFTER_SCHEME}[^\s/]{{1,4000}}(?=@)",
    # A registry or a proxy is written with no scheme.
    rf"(?<![\w:/@.%+$-])[\w.%+$-]{{1,200}}:(?!/)[^\s'\"]{{1,4000}}?{HOST_AHEAD}",
)
LOGIN = re.compile("|".join(LOGIN_FORMS))
# A quotation that was cut off before its @ has a port that is no number, or a host with no dot.
CUT_LOGIN = re.compile(
    rf"(?:(?<=http://)|(?<=https://))(?:[\w.%+-]{{0,200}}:{NO_PORT}[^\s/'\"]+|(?!localhost)[\w%+=-]+)(?=['\"])"
)
# Any key may hold the token. Some libraries name the path alone, with no host.
QUERY = re.compile(r"((?::/|(?<![^\s'\"`(=])/)[^\s?]{0,2000}\?)([^\s#'\"`<>]*[^\s#'\"`<>).,:;])")
CONDA_TOKEN = re.compile(r"(?<=/t/)[\w-]{20,}")
# These name a login without giving it away.
NO_SECRET = re.compile(r"git|([\w.-]+:)?\$\{\w+\}(:\$\{\w+\})?")


def masked(text: str) -> str:
    """The text with no login, and no value of a query, in any address. A variable such as ${TOKEN} stays."""
    return re.sub(r"\S+", _masked_word, text) if re.search(r":/|[@?]", text) else text


def _masked_word(found: re.Match[str]) -> str:
    word = found[0]
    if "@" in word:
        word = LOGIN.sub(lambda login: _mask(login[0]), word)
    if "?" in word:
        word = QUERY.sub(lambda query: query[1] + "&".join(map(_masked_field, query[2].split("&"))), word)
    return CONDA_TOKEN.sub(MASK, CUT_LOGIN.sub(MASK, word)) if "://" in word else word


def _mask(secret: str) -> str:
    return secret if NO_SECRET.fullmatch(secret) else MASK


def _masked_field(field: str) -> str:
    key, _, value = field.partition("=")
    return f"{key}={_mask(value)}" if value.strip("=") else _mask(field)


def excerpt(text: str, length: int = 80) -> str:
    """The start of a text, for a message. It is masked first, as a cut can make a secret look like anything else."""
    return masked(text[: length + 10_000])[:length]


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
