"""What a torch says of itself in its version.py, which is read and never run."""

import re
from dataclasses import dataclass

from gpubox.inspection.contents import Contents

VERSION_FILE = "/torch/version.py"


@dataclass(frozen=True)
class Build:
    """Each version as major and minor, or None."""

    torch: tuple[int, int] | None
    rocm: tuple[int, int] | None


def read(contents: Contents, package: str) -> Build:
    text = contents.texts.get(contents.resolve(f"{package}/version.py"), "")

    def version(name: str) -> tuple[int, int] | None:
        found = re.search(rf"""^{name}\b[^=\n]*= *['"](\d{{1,4}})\.(\d{{1,4}})""", text, re.MULTILINE)
        return (int(found[1]), int(found[2])) if found else None

    return Build(torch=version("__version__"), rocm=version("hip"))
