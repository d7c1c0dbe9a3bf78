"""The answer of `inspect` as a table and as JSON."""

import posixpath
from dataclasses import asdict
from typing import Any

from gpubox.inspection.verdict import Verdict
from gpubox.model.findings import STYLES, printable
from gpubox.util import console


def as_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "files": [
            {"path": verdict.top + file.path, "code": file.code, "ptx": file.ptx, "needed": file.path in verdict.needed}
            for file in verdict.files
        ],
        "kernel_data": [
            {"path": verdict.top + data.path, "library": data.library, "code": data.targets} for data in verdict.data
        ],
        "runs_on": verdict.runs_on,
        "arch": verdict.arch,
        "served": verdict.served,
        "findings": list(map(asdict, verdict.findings)),
    }


def show(verdict: Verdict) -> None:
    rows = [
        (file.path, "needed" if file.path in verdict.needed else "helper", " ".join(file.code), " ".join(file.ptx))
        for file in sorted(verdict.files, key=lambda file: file.path not in verdict.needed)
    ]
    rows += [(data.path, "data", " ".join(data.targets), "") for data in verdict.data]
    if rows:
        top = posixpath.commonpath([posixpath.dirname(row[0]) for row in rows])
        cells = [(posixpath.relpath(path, top), *rest) for path, *rest in rows]
        heading = f"below {printable((verdict.top + top).rstrip('/') or '/')}"
        console.table([heading, "role", "machine code", "PTX"], [list(map(printable, row)) for row in cells])
        console.result("")
    for finding in verdict.findings:
        console.result(printable(f"{finding.severity}: {finding}"), STYLES[finding.severity])
    console.result(f"Runs on: {' '.join(verdict.runs_on) or 'no GPU'}", "bold")
    if verdict.arch:
        console.result(f"{verdict.arch} is {'served' if verdict.served else 'NOT served'}.", "bold")
