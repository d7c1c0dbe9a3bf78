"""The report that lets an image leave this machine."""

from gpubox.build.images import Found
from gpubox.model.levels import Level
from gpubox.model.mislabelling import refuse_mislabelled
from gpubox.util.errors import FailedError
from gpubox.verify.report import Report, stored


def passing_report(found: Found, required: Level, verb: str) -> Report:
    """`verb` is what will not be done to the image without one, as in "pushed"."""
    refusal, verify = f"{found.reference} is not {verb}", f"verify --target {found.target.tag}"
    refuse_mislabelled(found.target, found.image.labels, refusal)
    report = stored(found.target.name, found.engine.image_id(found.image))
    if report is None:
        raise FailedError(f"{refusal}: this very image has no report from today's suites.", f"Run `{verify}` first.")
    if shortfall := report.shortfall(required):
        remedy = f"Run `{verify} --require {required}` until it passes."
        raise FailedError(f"{refusal}, as its report does not pass: {shortfall}", remedy)
    return report
