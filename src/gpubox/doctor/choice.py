"""Which card to use, which target serves it, and the variables that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpubox.backends import GPU_BACKENDS, VENDOR_BACKENDS
from gpubox.backends.cards import AS_THEY_ARE, served_cards
from gpubox.host.model import Gpu, Host
from gpubox.matrix.model import Matrix
from gpubox.matrix.offer import Offer
from gpubox.model.target import Target

PASSED_THROUGH = "vfio-pci"


@dataclass(frozen=True, kw_only=True)
class Choice:
    gpu: Gpu | None
    target: Target | None
    fallback: Target | None = None
    # The first target for the card, where the driver rules it out.
    with_newer_driver: Target | None = None


def choose(host: Host, matrix: Matrix) -> Choice:
    if not host.gpus:
        on_cpu = [o for o in matrix.offers.values() if o.backend.name not in GPU_BACKENDS]
        drivers = {driver for backend in GPU_BACKENDS.values() for driver in backend.other_drivers}
        has_card = any(card.driver in drivers for card in host.pci or ())
        # WSL has a GPU even when none can be identified, so the CPU is not recommended there.
        target = on_cpu[0].target(None, on_cpu[0].default_python) if on_cpu and not host.wsl else None
        return Choice(gpu=None, target=target, fallback=next(iter(_for_any_card(matrix)), None) if has_card else None)
    return min((for_gpu(host, matrix, gpu) for gpu in host.gpus), key=_rank)


def _rank(choice: Choice) -> tuple[object, ...]:
    """A card goes before an integrated GPU even while its driver is broken."""
    gpu, target = choice.gpu, choice.target
    assert gpu
    return (
        gpu.driver == PASSED_THROUGH,
        {False: 0, None: 1, True: 2}[gpu.integrated],
        not target,
        not (target and target.parts.torch),
        list(VENDOR_BACKENDS).index(gpu.vendor),
        not gpu.arch,
        # Memory is rounded to GiB, as two cards of one model can differ by a few MiB.
        -round((gpu.memory_mib or 0) / 1024),
    )


def for_gpu(host: Host, matrix: Matrix, gpu: Gpu) -> Choice:
    backend = VENDOR_BACKENDS[gpu.vendor]
    if not gpu.bound or backend.driver_rejects(host, gpu):
        return Choice(gpu=gpu, target=None)
    branch = backend.driver_branch(host)
    peers = [other for other in host.gpus if (other.vendor, other.integrated) == (gpu.vendor, gpu.integrated)]
    offers = (offer for offer in matrix.offers.values() if offer.backend is backend)
    for_card = [(offer, target) for offer in offers if (target := _best_of(offer, gpu, peers))]

    def shortfall(offer: Offer) -> int:
        """How far the driver is behind the one that came with the stack's toolkit."""
        return max(0, backend.drivers(offer.stack).paired - branch) if branch else 0

    working = [pair for pair in for_card if not branch or branch >= backend.drivers(pair[0].stack).oldest]
    # A toolkit that is older than the card comes last: its code for an earlier card runs, but it cannot compile more.
    working.sort(
        key=lambda pair: (not pair[1].alias and gpu.arch not in backend.archs(pair[0].stack), shortfall(pair[0]))
    )
    own = [target for _, target in working]
    target, *others = [*own, *_for_any_card(matrix), None]
    return Choice(
        gpu=gpu,
        target=target,
        fallback=next((other for other in others if other and not other.parts.torch), None),
        with_newer_driver=for_card[0][1] if for_card and (shortfall(for_card[0][0]) or not own) else None,
    )


def _best_of(offer: Offer, gpu: Gpu, peers: Sequence[Gpu]) -> Target | None:
    """Of the targets that serve the card, the one that serves most of the host's other cards, and then the nearest."""
    backend = VENDOR_BACKENDS[gpu.vendor]

    def served(name: str | None, card: Gpu) -> bool:
        return bool(card.arch and any(backend.serves(arch, card.arch) for arch in offer.archs_of(name)))

    names = [name for name in reversed(offer.arch_names) if served(name, gpu)]
    if names:
        best = max(names, key=lambda n: (sum(served(n, peer) for peer in peers), n == gpu.arch, n in offer.archs))
        return offer.target(best, offer.default_python)
    return offer.target(gpu.arch, offer.default_python) if offer.has_alias(gpu.arch) else None


def _for_any_card(matrix: Matrix) -> list[Target]:
    offers = (offer for offer in matrix.offers.values() if offer.backend.name in GPU_BACKENDS and not offer.archs)
    return [offer.target(None, offer.default_python) for offer in offers]


def cards_for(host: Host, target: Target) -> list[Gpu]:
    """The GPUs that an image is to use: those that it serves as they are, or else under one override."""
    backend = GPU_BACKENDS.get(target.backend)
    if not backend or not target.archs:
        return [gpu for gpu in host.gpus if backend and gpu.bound]
    own = [gpu for gpu in host.gpus if VENDOR_BACKENDS[gpu.vendor] is backend]
    discrete = [gpu for gpu in own if not gpu.integrated]
    groups = served_cards(backend, target.archs, discrete) or served_cards(backend, target.archs, own)
    asked_for = (cards for cards in groups.values() if target.alias and target.alias.card in {c.arch for c in cards})
    return next(asked_for, None) or groups.get(AS_THEY_ARE) or next(iter(groups.values()), [])


def environment(host: Host, target: Target) -> dict[str, str]:
    backend, cards = GPU_BACKENDS.get(target.backend), cards_for(host, target)
    if not backend or not cards or not target.archs:
        return dict(target.run_env)
    env = dict(backend.settings_for(target.archs, str(cards[0].arch)) or ())
    if any(gpu.vendor == cards[0].vendor and gpu.index is not None and gpu not in cards for gpu in host.gpus):
        env |= backend.mask([str(gpu.index) for gpu in cards])
    return env
