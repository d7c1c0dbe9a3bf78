"""Whether a run uses a GPU, must fail for want of one, or may skip it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gpubox.backends import GPU_BACKENDS, Running
from gpubox.backends.cards import AS_THEY_ARE, served_cards
from gpubox.host import Card, pci
from gpubox.host.machine import Machine
from gpubox.model.target import Target
from gpubox.util.errors import MissingError

Device = Literal["auto", "cpu", "gpu"]


@dataclass(frozen=True, kw_only=True)
class GpuPlan:
    """The GPU checks run unless there is a reason to skip them or to fail them."""

    skip: str | None = None
    fault: str | None = None
    # The cards to use, where the host also has others.
    only: tuple[str, ...] = ()

    @property
    def runs(self) -> bool:
        return not (self.skip or self.fault)


@dataclass(frozen=True, kw_only=True)
class Seen:
    """One vendor's cards, by the bus and by the driver. WSL has only the second."""

    on_bus: Sequence[str]
    cards: Sequence[Card]
    driver_error: str | None = None


def look(backend: Running) -> Seen:
    on_bus = pci.addresses(Machine(), backend.pci_vendors)
    try:
        return Seen(on_bus=on_bus, cards=backend.cards())
    except MissingError as error:
        return Seen(on_bus=on_bus, cards=[], driver_error=error.message)


def plan(backend: Running, archs: Sequence[str], seen: Seen) -> GpuPlan:
    """`archs` is empty where any of the vendor's cards will do."""
    fitting = served_cards(backend, archs, seen.cards).get(AS_THEY_ARE, []) if archs else seen.cards
    if fitting:
        return GpuPlan(only=tuple(card.id for card in fitting) if len(fitting) < len(seen.cards) else ())
    if seen.on_bus and not seen.cards:
        cause = seen.driver_error or "the driver lists no card"
        where = ", ".join(seen.on_bus)
        return GpuPlan(fault=f"the {backend.vendor} card on the PCI bus ({where}) cannot be identified: {cause}")
    if unknown := [card.name for card in seen.cards if not card.arch]:
        return GpuPlan(fault=f"the driver does not give the architecture of {', '.join(unknown)}")
    if seen.cards:
        cards = ", ".join(f"{card.name} ({card.arch})" for card in seen.cards)
        return GpuPlan(skip=f"this host has {cards}, and the image is for {', '.join(archs)}")
    return GpuPlan(skip=f"this host has no {backend.vendor} card")


def gpu_plan(target: Target | None, device: Device) -> GpuPlan:
    if device == "cpu":
        return GpuPlan(skip="--device cpu was given")
    if target:
        backends, archs = [GPU_BACKENDS[target.backend]], (target.alias.card,) if target.alias else target.archs
    else:
        backends, archs = [backend for backend in GPU_BACKENDS.values() if backend.torch_version_key], ()
    plans = [plan(backend, archs, look(backend)) for backend in backends]
    best = min(plans, key=lambda one: (not one.runs, not one.fault))
    return GpuPlan() if device == "gpu" and not best.runs else best
