"""Bring back what strip-kernel-data took of some gfx targets, from wheels or folders laid out like the root."""

import argparse
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

GENERIC = re.compile(r"gfx(\d+)(?:-(\d))?-generic")
NAMED = re.compile(r"gfx([0-9a-fx]+)")


def serves(path: str, gfx: str) -> bool:
    """Whether a path names the target. AOTriton writes a family as gfx110x, and MIOpen appends a count of units."""
    digits = gfx.removeprefix("gfx")
    if generic := GENERIC.search(path):
        return digits.startswith("".join(generic.groups("")))
    return any(
        len(name) >= len(digits) and all(ours == theirs or theirs == "x" for ours, theirs in zip(digits, name))  # noqa: B905
        for name in NAMED.findall(path)
    )


Entry = Path | zipfile.Path


def files_below(folder: Entry) -> Iterator[tuple[str, Entry]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from ((f"{entry.name}/{name}", file) for name, file in files_below(entry))
        else:
            yield entry.name, entry


def add(root: Path, folder: Path, sources: Sequence[Entry], targets: Sequence[str]) -> int:
    """From the first source that has the folder, since data fits only the library that it came with."""
    candidates = (source / f"{folder.relative_to(root)}/" for source in sources)
    origin = next((candidate for candidate in candidates if candidate.exists()), None)
    added = 0
    for name, file in files_below(origin) if origin else ():
        # A file that stayed would be stored twice if it were written again.
        if any(serves(name, gfx) for gfx in targets) and not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with file.open("rb") as content, (folder / name).open("wb") as copy:
                shutil.copyfileobj(content, copy)
            added += 1
    return added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--gfx", nargs="+", required=True)
    parser.add_argument("--sources", type=Path, nargs="+", required=True)
    parser.add_argument("--folders", nargs="+", required=True, help="globs below the root")
    args = parser.parse_args()
    sources: list[Entry] = [path if path.is_dir() else zipfile.Path(path) for path in args.sources]
    for pattern in args.folders:
        for folder in args.root.glob(pattern):
            print(f"{folder}: {add(args.root, folder, sources, args.gfx)} files for {' and '.join(args.gfx)}")


if __name__ == "__main__":
    main()
