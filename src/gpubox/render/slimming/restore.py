"""Bring back the libraries that `hold` removed, from wheels or folders laid out like the root."""

import argparse
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from gpubox.inspection.limits import MB
from gpubox.render.slimming.files import listed


def _take(source: Path, name: str, library: Path) -> bool:
    """Whether the source has the file."""
    if source.is_dir():
        return (source / name).is_file() and bool(shutil.copy(source / name, library))
    with zipfile.ZipFile(source) as wheel:
        if name not in wheel.namelist():
            return False
        with wheel.open(name) as content, library.open("wb") as copy:
            shutil.copyfileobj(content, copy, MB)
        # pip takes no more of a file's mode than this.
        library.chmod(0o755 if wheel.getinfo(name).external_attr >> 16 & 0o111 else 0o644)
    return True


def restore(libraries: Sequence[Path], root: Path, sources: Sequence[Path]) -> None:
    """Each from the first source that has it."""
    for library in libraries:
        if not any(_take(source, str(library.relative_to(root)), library) for source in sources):
            sys.exit(f"error: {library} is in none of {', '.join(map(str, sources))}; set `slim: false` on the stack")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held", type=Path, help="the list that `hold` wrote")
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--sources", type=Path, nargs="+", required=True)
    args = parser.parse_args()
    restore(listed(args.held), args.root, args.sources)


if __name__ == "__main__":
    main()
