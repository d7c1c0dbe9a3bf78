"""Publishing an image that has the evidence for it."""

from dataclasses import dataclass

from rich.spinner import Spinner
from rich.text import Text

from gpubox import console, labels
from gpubox.errors import FailedError
from gpubox.images import Found
from gpubox.levels import Level
from gpubox.verify.report import Report, stored


@dataclass(frozen=True, kw_only=True)
class Pushed:
    target: str
    image: str
    image_id: str | None = None
    level: Level | None = None
    digest: str | None = None
    error: str | None = None


def repository(registry: str) -> str:
    return f"{registry}/gpubox"


def evidence(found: Found, required: Level) -> Report:
    if labels.REHEARSAL in found.image.labels:
        raise FailedError(f"{found.reference} is not pushed: it is a rehearsal, built from stand-ins.")
    name = found.target.tag
    report = stored(found.target.name, found.engine.image_id(found.image))
    if report is None:
        raise FailedError(
            f"{found.reference} is not pushed: this very image has no report from today's suites.",
            f"Run `verify --target {name}` first.",
        )
    if shortfall := report.shortfall(required):
        raise FailedError(
            f"{found.reference} is not pushed, as its report does not pass: {shortfall}",
            f"Run `verify --target {name} --require {required}` until it passes.",
        )
    return report


def push(found: Found, registry: str, required: Level) -> Pushed:
    report = evidence(found, required)
    name, spinner = found.target.tag, Spinner("dots")
    console.note(f"{name}: pushing to {repository(registry)}", "bold")
    with console.live(spinner):
        digest = found.engine.push(found.image, repository(registry), name, lambda s: spinner.update(text=Text(s)))
    return Pushed(
        target=found.target.name,
        image=f"{repository(registry)}:{name}",
        image_id=report.image_id,
        level=report.level,
        digest=digest,
    )
