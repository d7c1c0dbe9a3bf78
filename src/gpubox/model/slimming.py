"""The record that a build leaves in an image whose libraries it has slimmed. render/slimming/slim.py writes it."""

from pydantic import BaseModel, ValidationError

RECORD = "/opt/gpubox/slimming.json"


class SlimmedLibrary(BaseModel):
    path: str
    original_bytes: int
    original_sha256: str
    size_bytes: int
    sha256: str
    # The processors whose code was taken out.
    removed: list[str] = []
    # None if the library was slimmed and proved.
    why_whole: str | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def change(self) -> str:
        if self.why_whole:
            return f"stays whole: {self.why_whole}"
        sizes = f"{self.original_bytes / 1e6:,.1f} to {self.size_bytes / 1e6:,.1f} MB"
        return f"went from {sizes}, without the code for {', '.join(self.removed)}"


class Slimming(BaseModel):
    # The target's cards, and the generic targets that cover them.
    kept: list[str]
    libraries: list[SlimmedLibrary]


def parse(text: str | None) -> Slimming | None:
    """None also for a damaged record, which fails the check `slimming`."""
    try:
        return Slimming.model_validate_json(text or "")
    except ValidationError:
        return None
