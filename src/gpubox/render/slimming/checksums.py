"""Keeping the lists of dpkg and of the wheels true for a file that has changed."""

import base64
import csv
import io
import re
from pathlib import Path

from gpubox.render.slimming.files import file_digest

DPKG = "var/lib/dpkg/info"


def update(root: Path, library: Path) -> None:
    """`root` is the top of the system, or the folder site-packages."""
    name = str(library.relative_to(root))
    line = re.compile(rb"^[0-9a-f]{32}(?=  %s$)" % re.escape(name.encode()), re.MULTILINE)
    for sums in root.glob(f"{DPKG}/*.md5sums"):
        if line.search(content := sums.read_bytes()):
            sums.write_bytes(line.sub(file_digest(library, "md5").encode(), content))
    for record in root.glob("*.dist-info/RECORD"):
        rows = list(csv.reader(io.StringIO(record.read_text(encoding="utf-8"))))
        if any(row[:1] == [name] for row in rows):
            sha256 = base64.urlsafe_b64encode(bytes.fromhex(file_digest(library))).rstrip(b"=").decode()
            fresh = [name, f"sha256={sha256}", str(library.stat().st_size)]
            with record.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(fresh if row[:1] == [name] else row for row in rows)
