"""The whole answer of `inspect`."""

from dataclasses import dataclass, replace

from gpubox.inspection import faults, fit
from gpubox.inspection.contents import Binary
from gpubox.inspection.fit import GpuKind
from gpubox.inspection.kernel_data import DataFolder
from gpubox.inspection.programs import Survey
from gpubox.model.findings import STYLES, Finding, errors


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


def decide(survey: Survey, gpu: GpuKind | None, driver: int | None) -> Verdict:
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
    # An archive's code is listed as its library's.
    listed = [b for b in survey.binaries if b.damage or (b.modules and b.path not in survey.claimed)]
    return Verdict(
        top=survey.contents.top.rstrip("/"),
        files=survey.binaries if survey.contents.is_one_file else listed,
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
    """Missing libraries. In a whole image, those are errors of the card's verdict instead."""
    routes = (route for program in survey.programs for route in program.routes)
    names = sorted({name for route in routes for name in route.absent})
    message = f"These are needed too, and are not here, so they are not judged: {', '.join(names)}."
    return [Finding("not-judged", "note", message)] if names and not survey.contents.is_system else []
