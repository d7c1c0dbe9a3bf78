"""The whole answer of `inspect`, and its printed forms."""

import posixpath
from dataclasses import asdict, dataclass, replace
from typing import Any

from gpubox import console
from gpubox.findings import STYLES, Finding, errors, printable
from gpubox.inspection import faults, fit
from gpubox.inspection.contents import Binary
from gpubox.inspection.fit import Gpu
from gpubox.inspection.kernel_data import DataFolder
from gpubox.inspection.programs import Survey


@dataclass(frozen=True, kw_only=True)
class Verdict:
    top: str
    files: list[Binary]
    needed: set[str]
    data: list[DataFolder]
    runs_on: list[str]
    arch: str | None
    served: bool | None
    findings: list[Finding]


def decide(survey: Survey, gpu: Gpu | None, driver: int | None) -> Verdict:
    needed = fit.needed(survey)
    if gpu:
        findings = fit.judge(survey, gpu)
        served = not errors(findings)
        findings += fit.helpers_without(survey, gpu) if served else []
    else:
        # With no card in question, a build for the CPU may be just what was meant.
        bare = [p for p in survey.programs if not p.routes and not any(binary.damage for binary in p.members)]
        served, findings = None, [replace(fit.cpu_build(program), severity="warning") for program in bare]
    findings += [fit.damaged(binary, binary.path in needed) for binary in survey.binaries if binary.damage]
    findings += [*_damaged_data(survey), *_absent(survey), *faults.all_faults(survey)]
    return Verdict(
        top=survey.contents.top.rstrip("/"),
        files=[b for b in survey.binaries if b.modules or b.damage or survey.contents.is_one_file],
        needed=needed,
        data=survey.data,
        runs_on=fit.runs_on(survey, driver),
        arch=gpu.arch if gpu else None,
        served=served,
        findings=sorted(dict.fromkeys(findings), key=lambda finding: list(STYLES).index(finding.severity)),
    )


def _damaged_data(survey: Survey) -> list[Finding]:
    findings = []
    for folder in survey.data:
        if broken := [file for file in folder.files if file.damage]:
            more = f", nor can {len(broken) - 1} more there" if broken[1:] else ""
            message = f"{folder.path}/{broken[0].name} cannot be read ({broken[0].damage}){more}."
            findings.append(Finding("damaged", "warning", message, "Download or install it again."))
    return findings


def _absent(survey: Survey) -> list[Finding]:
    """Those of a whole system are errors of the card's verdict."""
    routes = (route for program in survey.programs for route in program.routes)
    names = sorted({name for route in routes for name in route.absent})
    message = f"These are needed too, and are not here, so they are not judged: {', '.join(names)}."
    return [Finding("not-judged", "note", message)] if names and not survey.contents.is_system else []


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
