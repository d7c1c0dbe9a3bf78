"""Requirements as pip takes them, in a recipe or in a file: packages, git addresses and folders."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs

from packaging.requirements import InvalidRequirement, Requirement

from gpubox.model.recipe import Source
from gpubox.model.target import PYTORCH_INDEX

MAX_BYTES, MAX_LINE, MAX_INCLUDES = 1_000_000, 1000, 20
GIT_URL = r"(https?|ssh|git|file)://[\w/][\w.@:/~+%-]*|\w[\w.-]*@\w[\w.-]*:[\w/~][\w./~-]*"
REF = r"\w[\w./+-]{0,200}"
INSIDE = r"(?!/|(.*/)?\.\.(/|$))[\w.][\w./+-]{0,200}"
EXTRAS = r"(?:\[(?P<extras>[\w., -]*)\])?"
GIT_LINE = re.compile(rf"(?:[\w.-]+{EXTRAS} *@ *)?git\+(?P<url>[^#\s]+)(?:#(?P<fragment>\S*))?", re.ASCII)
FOLDER_LINE = re.compile(rf"(?P<path>(?:\.|/|~/)[^\[\n]*){EXTRAS}", re.ASCII)
OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[ =]?\s*(.*)")
INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
NO_LOGIN = "a login in the address would end up in the lock; let git's credential helper or ssh give it"


def git_url(text: str) -> str:
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", text):
        raise ValueError(NO_LOGIN)
    if len(text) > MAX_LINE or not re.fullmatch(GIT_URL, text, re.ASCII):
        raise ValueError(f"{text[:80]!r} is not a git address, such as https://example.org/app.git or file:///srv/app")
    return text


def folder_at(base: Path, text: str) -> str:
    path = base / Path(text).expanduser()
    if not any((path / name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise ValueError(f"{str(path)[:200]!r} is no folder with a pyproject.toml or a setup.py")
    return str(path.resolve())


def parse(text: str, base: Path) -> str | Source:
    """A package comes back in its normal form. Folders are relative to `base`. Raises ValueError."""
    if len(text) > MAX_LINE or not text.isprintable():
        raise ValueError(f"{text[:80]!r} is not one line of up to {MAX_LINE} characters")
    if found := GIT_LINE.fullmatch(text):
        return _git_source(found)
    if found := FOLDER_LINE.fullmatch(text):
        return Source(folder=folder_at(base, found["path"].strip()), extras=_extras(found["extras"]))
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        comma = "; inside [ ], quote a requirement that has a comma" if text.startswith(("<", ">", "!")) else ""
        raise ValueError(f"{text[:80]!r} is not a package, a git+ address or a ./folder{comma}") from None
    if "@" in (requirement.url or ""):
        raise ValueError(NO_LOGIN)
    # pip would read these as an option, a variable or a comment.
    if re.search(r"\s-|[$`\\]|\s#", text) or not (requirement.url or "https://").startswith(("https://", "http://")):
        raise ValueError(f"{text[:80]!r} has an option, a variable or an address that a lock cannot hold")
    return str(requirement)


def _git_source(found: re.Match[str]) -> Source:
    scheme, _, rest = found["url"].partition("://")
    host, slash, path = rest.partition("/")
    path, _, ref = path.partition("@")
    fragment = {key: values[-1] for key, values in parse_qs(found["fragment"] or "").items()}
    url, subdirectory = git_url(f"{scheme}://{host}{slash}{path}"), fragment.get("subdirectory", "")
    for text, pattern, what in ((ref, REF, "a branch, tag or commit"), (subdirectory, INSIDE, "a subdirectory")):
        if text and not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text[:80]!r} is not {what}")
    extras = _extras(found["extras"] or fragment.get("egg", "").partition("[")[2])
    return Source(git=url, ref=ref or None, subdirectory=subdirectory, extras=extras)


def _extras(text: str | None) -> tuple[str, ...]:
    return tuple(re.findall(r"\w[\w.-]*", text or "", re.ASCII))


def read(path: Path) -> list[str | Source]:
    """A requirements file, with those that it includes. Raises ValueError, which names the line."""
    files, found = [path], []
    for file in files:
        for number, line in _lines(file):
            option = OPTION.fullmatch(line)
            try:
                if not option or option[1] in ("-e", "--editable"):
                    found.append(parse(option[2] if option else line, file.parent))
                elif option[1] in ("-r", "--requirement"):
                    files.append(file.parent / option[2])
                    if len(files) > MAX_INCLUDES:
                        raise ValueError(f"over {MAX_INCLUDES} files are included, or one includes itself")
                # torch is the stack's, so its index has nothing to add.
                elif not (option[1] in INDEX_OPTIONS and option[2].startswith(PYTORCH_INDEX)):
                    raise ValueError(f"the option {option[1]} is not taken; indexes come from pip's own settings")
            except ValueError as error:
                raise ValueError(f"{file.name}:{number}: {error}") from None
    return found


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{str(path)[:200]!r} is not a file of up to 1 MB")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8; save it as that") from None
    continued: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        words = re.sub(r"(^|\s)#.*", "", line).split()
        # The lock has hashes of its own.
        continued += [word for word in (w.removesuffix("\\") for w in words) if word and not word.startswith("--hash")]
        if continued and not (words and words[-1].endswith("\\")):
            yield number, " ".join(continued)
            continued = []
