"""Remove the libraries that have GPU code, in the step that installs them, so that they enter no shared layer."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from gpubox.inspection.window import DamagedError
from gpubox.render.slimming.elf_file import BUNDLES, SharedObject
from gpubox.render.slimming.files import opened

LIBRARY_NAME = re.compile(r"\.so(\.\d[\w.]*)?$")


def has_bundles(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not LIBRARY_NAME.search(path.name):
        return False
    try:
        with opened(path) as file:
            return BUNDLES in SharedObject(file).names
    except DamagedError:
        return False


def hold(folders: Iterable[Path], held: Path) -> None:
    libraries = sorted({path for folder in folders for path in folder.rglob("*.so*") if has_bundles(path)})
    with held.open("a") as names:
        for library in libraries:
            print(library, file=names)
            library.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held", type=Path, help="the list that their paths are added to")
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    hold(args.folders, args.held)


if __name__ == "__main__":
    main()
