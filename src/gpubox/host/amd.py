"""AMD's GPUs, from the kernel's compute topology. It needs no ROCm."""

from collections.abc import Sequence

from gpubox.host import AMD
from gpubox.host.machine import Machine
from gpubox.host.model import DRIVERS, Gpu, PciCard
from gpubox.model import facts

KFD_NODES = "sys/class/kfd/kfd/topology/nodes"
KEYS = "cpu_cores_count|simd_count|gfx_target_version|device_id|location_id|domain|drm_render_minor|cwsr_size"
# The heap types of a GPU's own memory.
FRAME_BUFFERS = (1, 2)
MIB, GIB = 2**20, 2**30


def gfx_name(version: int) -> str | None:
    """90010 is gfx90a: the last two pairs of digits each become one hexadecimal digit."""
    return f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}" if version else None


def _properties(machine: Machine, folder: str, keys: str) -> dict[str, int]:
    lines = machine.read(f"{folder}/properties", rf"^({keys}) [0-9]{{1,20}}\b") or ""
    return {key: int(value) for key, value in map(str.split, lines.splitlines())}


def gpus(machine: Machine, pci: Sequence[PciCard] = ()) -> list[Gpu]:
    """The cards in the order in which the runtime numbers them, and then those that it does not list."""
    listed: list[Gpu] = []
    addresses = set()
    for folder in machine.names(KFD_NODES, "[0-9]+"):
        found = _properties(machine, folder, KEYS)
        # A CPU's node has neither. Old kernels do not give the version.
        if found.get("simd_count") or found.get("gfx_target_version"):
            listed.append(_gpu(machine, folder, found, len(listed)))
            # Partitions differ in the function.
            place = found.get("location_id", 0)
            addresses.add(f"{found.get('domain', 0):04x}:{place >> 8:02x}:{place >> 3 & 31:02x}")
    cards = [card for card in pci if card.vendor == AMD]
    others = [card for card in cards if card.address.partition(".")[0] not in addresses]
    # Where a topology gives no addresses, each of its GPUs is one of the cards.
    unplaced = len(listed) if len(others) == len(cards) else 0
    others = sorted(others, key=lambda card: card.driver != DRIVERS["amd"])[unplaced:]
    return listed + [Gpu(vendor="amd", name=f"AMD device {card.device}", driver=card.driver) for card in others]


def _gpu(machine: Machine, folder: str, found: dict[str, int], index: int) -> Gpu:
    arch, render = gfx_name(found.get("gfx_target_version", 0)), f"renderD{found.get('drm_render_minor', 0)}"
    device = f"sys/class/drm/{render}/device"
    vram, gtt = (machine.number(f"{device}/mem_info_{kind}_total") for kind in ("vram", "gtt"))
    banks = (
        _properties(machine, bank, "heap_type|size_in_bytes") for bank in machine.names(f"{folder}/mem_banks", r"\d+")
    )
    bank = sum(one.get("size_in_bytes", 0) for one in banks if one.get("heap_type") in FRAME_BUFFERS)

    # No key says whether it is integrated, and its memory can look larger than a card's.
    known = facts.amd()
    if arch in known.integrated or found.get("cpu_cores_count"):
        integrated = True
    elif arch in known.families or any(machine.exists(f"{device}/{n}") for n in ("mem_info_vram_vendor", "board_info")):
        integrated = False
    else:
        integrated = bool(vram and gtt and vram <= 4 * GIB and gtt >= max(8 * GIB, 4 * vram))
    # A partition's bank is its share of the card.
    memory = (max(vram or 0, gtt) if gtt else bank) if integrated else bank or vram
    family = known.families.get(arch or "") or known.integrated.get(arch or "")
    product = (machine.read(f"{device}/product_name", r"\A[ -~]{1,80}") or "").strip()
    return Gpu(
        vendor="amd",
        name=product or (f"AMD {family}" if family else f"AMD device {found.get('device_id', 0):#06x}"),
        driver=DRIVERS["amd"],
        arch=arch,
        integrated=integrated,
        index=index,
        memory_mib=memory // MIB if memory else None,
        nodes=("dev/kfd", *([f"dev/dri/{render}"] if found.get("drm_render_minor") else [])),
        vram_mib=vram and vram // MIB,
        gtt_mib=gtt and gtt // MIB,
        mes_firmware=machine.number(f"{device}/fw_version/mes_fw_version"),
        has_cwsr_size="cwsr_size" in found,
    )
