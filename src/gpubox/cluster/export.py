"""A verified image as a SIF file, with its report beside it."""

from dataclasses import dataclass
from pathlib import Path

from rich.spinner import Spinner

from gpubox.build.images import Found
from gpubox.engines import apptainer, sif
from gpubox.model.levels import Level
from gpubox.util import console, files
from gpubox.verify.clearance import passing_report
from gpubox.verify.report import Report


@dataclass(frozen=True, kw_only=True)
class Exported:
    target: str
    path: str
    report: str | None = None
    image_id: str | None = None
    level: Level | None = None
    size_bytes: int | None = None
    error: str | None = None


def destination(found: Found, out: str) -> Path:
    return sif.locate(out if out.endswith(".sif") else Path(out, f"{found.target.tag}.sif"))


def evidence(found: Found) -> Report:
    """A report of any level will do, as the cluster may be where the image first meets a GPU."""
    return passing_report(found, "inspected", "exported")


def export(found: Found, path: Path, fast: bool) -> Exported:
    report, beside = evidence(found), path.with_suffix(".report.json")
    origin = sif.Origin(target=found.target.tag, image_id=found.engine.image_id(found.image))
    console.note(f"{found.target.tag}: writing {path}", "bold")
    with (
        console.live(Spinner("dots", "packing the image's files")),
        files.replacing(path) as draft,
        # /tmp is avoided, because it may be held in memory.
        files.scratch(apptainer.scratch_parent(path.parent)) as scratch,
    ):
        # The image is saved by its id, in case the tag moves meanwhile.
        found.engine.save(found.image.id.removeprefix("sha256:"), scratch / "image.tar")
        apptainer.convert(scratch / "image.tar", origin, draft, fast)
        report.write(beside)
    return Exported(
        target=found.target.name,
        path=str(path),
        report=str(beside),
        image_id=origin.image_id,
        level=report.level,
        size_bytes=path.stat().st_size,
    )
