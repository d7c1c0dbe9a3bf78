"""What the user asks of an image that they name with --image."""

from collections.abc import Sequence

from pydantic import BaseModel

from gpubox.inspection.fit import GpuKind, card_named, required_card
from gpubox.util.errors import InputError


class Asked(BaseModel, frozen=True):
    by_reference: bool = False
    # --target was given too, so the image is checked against that target, whatever its label says.
    held: bool = False
    arch: str | None = None
    # Names of modules or packages, each with the reason.
    excuses: dict[str, str] = {}

    @property
    def gpu(self) -> GpuKind | None:
        return card_named(self.arch) if self.arch else None


def asked_for(has_image: bool, has_target: bool, arch: str, excuses: Sequence[str]) -> Asked:
    if (arch or excuses) and not has_image:
        raise InputError("--arch and --excuse go with --image.", "A target names its card, and a recipe its excuses.")
    card = required_card(arch) if arch else None
    reasons = {name.strip(): reason.strip() for name, _, reason in (text.partition("=") for text in excuses)}
    if not all(name and reason for name, reason in reasons.items()):
        raise InputError("--excuse needs a name and a reason.", "Write it as in --excuse 'cv2=never imported'.")
    return Asked(
        by_reference=has_image, held=has_image and has_target, arch=card.arch if card else None, excuses=reasons
    )
