"""The graphics cards of this machine."""

from dataclasses import dataclass
from pathlib import Path

PCI_DEVICES = Path("/sys/bus/pci/devices")
DISPLAY_CLASS = "0x03"


@dataclass(frozen=True, kw_only=True)
class Card:
    # What the vendor's device mask calls it.
    id: str
    name: str
    # None where the driver does not say.
    arch: str | None


def pci_cards(vendor: str, devices: Path = PCI_DEVICES) -> list[str]:
    """The addresses of the vendor's display devices, whether or not they have a driver."""
    return sorted(
        device.name
        for device in devices.glob("*")
        if (device / "vendor").read_text().strip() == vendor
        and (device / "class").read_text().startswith(DISPLAY_CLASS)
    )
