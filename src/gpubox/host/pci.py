"""The graphics cards on the PCI bus, whether or not they have a driver."""

from collections.abc import Sequence

from gpubox.host.machine import Machine
from gpubox.host.model import PciCard

PCI_DEVICES = "sys/bus/pci/devices"
# Display controllers, and processing accelerators such as the MI300.
GPU_CLASSES = ("0x03", "0x12")


def cards(machine: Machine) -> tuple[PciCard, ...] | None:
    """Returns None if there is no PCI bus to look at, or if it lists no device at all."""
    devices = machine.names(PCI_DEVICES, r"[0-9a-f]+:[0-9a-f]+:[0-9a-f]+\.[0-9a-f]")
    cards = (
        PciCard(
            address=device.rpartition("/")[2],
            vendor=machine.read(f"{device}/vendor", r"0x\w{4}") or "",
            device=machine.read(f"{device}/device", r"0x\w{4}") or "unknown",
            driver=machine.driver(device),
        )
        for device in devices
        if (machine.read(f"{device}/class") or "").startswith(GPU_CLASSES)
    )
    return tuple(cards) if devices else None


def addresses(machine: Machine, vendors: Sequence[str]) -> list[str]:
    return [card.address for card in cards(machine) or () if card.vendor in vendors]
