"""What a look at an image, a host or a log found."""

import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from gpubox.util import console

Severity = Literal["error", "warning", "note"]
STYLES = {"error": "red", "warning": "yellow", "note": None}
# Text from an image or a host must not steer the terminal, and may not be valid UTF-8.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    message: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".rstrip()


def printable(text: str) -> str:
    return UNPRINTABLE.sub("?", text)


def with_remedy(finding: Finding) -> tuple[str, str]:
    return f"{finding.severity} [{finding.id}]: {printable(finding.message)}", textwrap.indent(finding.remedy, "    ")


def show_with_remedy(finding: Finding, show: Callable[[str, str | None], None] = console.result) -> None:
    heading, remedy = with_remedy(finding)
    show(heading, STYLES[finding.severity])
    show(remedy, None)


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]
