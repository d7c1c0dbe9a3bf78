"""The graphics cards on the PCI bus, whether or not they have a driver."""

from collections.abc import Sequence
from pathlib import Path

PCI_DEVICES = Path("/sys/bus/pci/devices")


# Display controllers, and processing accelerators such as the MI300.
GPU_CLASSES = ("0x03", "0x12")


def pci_cards(vendors: Sequence[str], devices: Path = PCI_DEVICES) -> list[str]:
    """The addresses of the vendors' display devices, whether or not they have a driver."""
    return sorted(
        device.name
        for device in devices.glob("*")
        if (device / "vendor").read_text().strip() in vendors and (device / "class").read_text().startswith(GPU_CLASSES)
    )
