"""How a vendor names its GPU architectures, and which code runs on which card. Running and judging both need it."""

from collections.abc import Sequence

from gpubox.model.target import Pairs


class Architectures:
    name: str
    vendor: str

    def parse_arch(self, text: str) -> str | None:
        """The canonical name, or None if `text` does not look like one of this vendor's."""
        return None

    def parse_card(self, text: str) -> str | None:
        """Like `parse_arch`, but it keeps any settings of the card that decide which code it takes."""
        return self.parse_arch(text)

    def known_cards(self) -> list[str]:
        return []

    def code_runs_on(self, code: str, card: str) -> bool:
        """Whether machine code for one architecture, which may be any vendor's, runs on a card of another."""
        return code == card

    def serves(self, built_for: str, card: str) -> bool:
        """Whether a whole image for one architecture runs on a card of another. It can be stricter than the code."""
        return self.code_runs_on(built_for, card)

    def settings_for(self, archs: Sequence[str], card: str) -> Pairs | None:
        """The variables under which an image for those architectures runs on a card. None if it does not."""
        return () if any(self.serves(arch, card) for arch in archs) else None
