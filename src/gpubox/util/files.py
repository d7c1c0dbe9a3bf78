"""Reading trees of files, and writing so that a failure leaves nothing half-written."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from gpubox.util import console, paths

# File contents by relative path.
Tree = Mapping[str, bytes]


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A private folder for the length of the block."""
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".gpubox-") as folder:
        yield Path(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write a file or folder to. It takes the place of `path` if the block succeeds."""
    with scratch(path.parent) as folder:
        draft = folder / "new"
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(folder / "old")
        draft.replace(path)


def exclusive(what: str) -> AbstractContextManager[None]:
    """One gpubox process at a time works on `what`. The lock ends with its process, however that ends."""
    return _locked(paths.state_dir() / "running" / f"{hashlib.sha256(what.encode()).hexdigest()[:16]}.lock", what)


@contextmanager
def _locked(path: Path, what: str) -> Iterator[None]:
    # Slow to import, and every task imports this module.
    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=1)
    except filelock.Timeout:
        console.note(f"Waiting for another gpubox, which is working on {what}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def sole_scratch(parent: Path) -> Iterator[Path]:
    """A folder for large files. One process at a time has it, and clears what a killed one left."""
    with _locked(parent / ".lock", str(parent)):
        for left in parent.glob(".gpubox-*"):
            shutil.rmtree(left, ignore_errors=True)
        with scratch(parent) as folder:
            yield folder


def append_text(path: Path, text: str) -> None:
    """For the files through which a CI service takes a step's results."""
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def read_tree(folder: Path) -> dict[str, bytes]:
    """The source files below `folder`, without what tools leave there."""
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes()
        for path in found
        if not any(part == "__pycache__" or part.startswith(".") for part in path.parts)
    }


def write_tree(folder: Path, tree: Tree) -> None:
    """Modes come from the contents, not the umask, because they end up in images."""
    with replacing(folder) as draft:
        for name, content in tree.items():
            path = draft / name
            path.parent.mkdir(parents=True, exist_ok=True)
            for parent in Path(name).parents:
                (draft / parent).chmod(0o755)
            path.write_bytes(content)
            path.chmod(0o755 if content.startswith((b"#!", b"\x7fELF")) else 0o644)


def tree_digest(tree: Tree) -> str:
    digest = hashlib.sha256()
    for name in sorted(tree):
        digest.update(name.encode() + b"\0" + hashlib.sha256(tree[name]).digest())
    return digest.hexdigest()


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
