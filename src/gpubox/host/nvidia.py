"""NVIDIA's GPUs, driver and container toolkit."""

import csv
import re
import sys
from collections.abc import Sequence

from gpubox.host import NVIDIA, Card, commands
from gpubox.host.commands import Answer
from gpubox.host.machine import Machine
from gpubox.host.model import DRIVERS, CdiSpec, Gpu, Nvidia, PciCard
from gpubox.util.errors import MissingError

SMI, CUDA_INIT = "nvidia-smi", "cuInit"
FIELDS = ("index", "name", "memory.total", "driver_version", "compute_cap")
DRIVER_VERSION = r"\b[0-9]{3,4}\.[0-9]{2,3}(?:\.[0-9]{2})?\b"
LIBRARY_FOLDERS = (
    "usr/lib64",
    "usr/lib",
    "usr/lib/x86_64-linux-gnu",
    "usr/lib/x86_64-linux-gnu/nvidia/current",
    "run/opengl-driver/lib",
)
CDI_FOLDERS = ("etc/cdi", "run/cdi", "var/run/cdi")
# The parts of a spec, in YAML or JSON, that say what it is and what it needs. Its devices' names can be serial numbers.
CDI_PARTS = r"""["']?\b(cdiVersion|kind|hostPath|path)["']?: *["']?(?!/home/)[\w./+-]+"""
# The driver itself is the only one to know that nvidia_uvm is stuck.
CALL_CUDA_INIT = "import ctypes, sys; sys.excepthook = lambda *_: None; print(ctypes.CDLL('libcuda.so.1').cuInit(0))"


def _query(fields: Sequence[str]) -> list[str]:
    return [SMI, f"--query-gpu={','.join(fields)}", "--format=csv,noheader"]


def questions(machine: Machine, pci: Sequence[PciCard] | None, wsl: bool) -> dict[str, list[str]]:
    """A leftover nvidia-smi is no sign of a card, so it is asked only where the bus does not rule one out."""
    if pci is not None and not wsl and not _module_version(machine) and not any(card.vendor == NVIDIA for card in pci):
        return {}
    # Without the node, the call would load the module, and doctor changes nothing.
    init = machine.live and machine.exists("dev/nvidia-uvm")
    return {SMI: _query(FIELDS), **({CUDA_INIT: [sys.executable, "-ISc", CALL_CUDA_INIT]} if init else {})}


def ask_again(answers: dict[str, Answer]) -> dict[str, Answer]:
    """Driver 470 does not know compute_cap."""
    refused = SMI in answers and "not a valid field" in answers[SMI].text
    return commands.ask({SMI: _query(FIELDS[:-1])}) if refused else {}


def _rows(smi: Answer | None) -> list[dict[str, str]]:
    """A value in brackets, such as [N/A], is left out."""
    lines = re.findall(r"^[0-9]{1,4}, [ -~]{1,300}", smi.text, re.MULTILINE) if smi else []
    rows = (next(csv.reader([line], skipinitialspace=True)) for line in lines)
    return [{key: value for key, value in zip(FIELDS, row, strict=False) if value[:1] != "["} for row in rows]


def _arch(compute_capability: str) -> str | None:
    found = re.fullmatch(r"([1-9][0-9]?)\.([0-9])", compute_capability)
    return f"sm{found[1]}{found[2]}" if found else None


def cards() -> list[Card]:
    """Names cards by UUID, which holds in any container. `gpus` does not, as a saved host must stay anonymous."""
    answer = commands.ask({SMI: _query(("uuid", "name", "compute_cap"))})[SMI]
    if not answer.ok:
        raise MissingError(f"{SMI} {answer.complaint}")
    rows = csv.reader(answer.text.splitlines(), skipinitialspace=True)
    return [Card(id=row[0], name=row[1], arch=_arch(row[2])) for row in rows if len(row) == 3]


def _module_line(machine: Machine) -> str:
    """The text in parentheses is hidden, as it names the account and the machine that built the module."""
    return machine.read("proc/driver/nvidia/version", r"^NVRM.*", hide=r"\(.*?\)") or ""


def _module_version(machine: Machine) -> str | None:
    found = re.search(DRIVER_VERSION, f"{machine.read('sys/module/nvidia/version')} {_module_line(machine)}")
    return found[0] if found else None


def gpus(machine: Machine, pci: Sequence[PciCard]) -> list[Gpu]:
    nodes = tuple(machine.names("dev", r"nvidia([0-9]+|ctl|-uvm)"))
    listed = []
    for row in _rows(machine.record.commands.get(SMI)):
        memory = re.match(r"[0-9]{1,9}", row.get("memory.total", ""))
        listed.append(
            Gpu(
                vendor="nvidia",
                name=row.get("name", "NVIDIA GPU"),
                driver=DRIVERS["nvidia"],
                arch=_arch(row.get("compute_cap", "")),
                integrated=False,
                index=int(row["index"]),
                memory_mib=int(memory[0]) if memory else None,
                nodes=nodes,
            )
        )
    cards = sorted((card for card in pci if card.vendor == NVIDIA), key=lambda card: card.driver != DRIVERS["nvidia"])
    return listed + [
        Gpu(vendor="nvidia", name=f"NVIDIA device {card.device}", driver=card.driver, integrated=False, nodes=nodes)
        for card in cards[len(listed) :]
    ]


def software(machine: Machine) -> Nvidia:
    record, module = machine.record, _module_line(machine)
    by_smi = re.search(
        DRIVER_VERSION, " ".join(row.get("driver_version", "") for row in _rows(record.commands.get(SMI)))
    )
    driver = _module_version(machine) or (by_smi[0] if by_smi else None)
    libraries = (
        path for folder in LIBRARY_FOLDERS for path in machine.names(folder, rf"libcuda\.so\.{DRIVER_VERSION}")
    )
    specs = (path for folder in CDI_FOLDERS for path in machine.names(folder, r"[\w.-]+\.(yaml|json)"))
    # /var/run is a link to /run.
    distinct = {path.removeprefix("var/"): path for path in reversed(list(specs))}
    found = tuple(filter(None, (_cdi_spec(machine, path, driver) for path in sorted(distinct.values()))))
    return Nvidia(
        smi=record.commands.get(SMI),
        driver=driver,
        open_module="Open Kernel Module" in module if module else None,
        libraries=tuple(dict.fromkeys(path.partition(".so.")[2] for path in libraries)),
        has_uvm=machine.exists("dev/nvidia-uvm"),
        cuda_init=record.commands.get(CUDA_INIT),
        cdi_specs=found if found or (record.platform and not set(record.unreadable) & {*distinct.values()}) else None,
        has_toolkit=record.programs.get("nvidia-ctk"),
        has_docker_hook=record.programs.get("nvidia-container-runtime-hook"),
        no_cgroups=bool(machine.read("etc/nvidia-container-runtime/config.toml", r"^ *no-cgroups *= *true")),
        has_char_links=machine.exists("dev/char/195:255"),
    )


def _cdi_spec(machine: Machine, path: str, driver: str | None) -> CdiSpec | None:
    parts = re.findall(r"""(\w+)["']?: *["']?(\S+)""", machine.read(path, CDI_PARTS) or "")
    if ("kind", "nvidia.com/gpu") not in parts:
        return None

    def is_gone(named: str) -> bool:
        # A copy of a host may lack /usr, but the driver's files have its version in their names.
        of_driver = re.search(rf"\.so\.({DRIVER_VERSION})$", named)
        return machine.exists(named.lstrip("/")) is False or bool(driver and of_driver and of_driver[1] != driver)

    named = dict.fromkeys(value for key, value in parts if key in ("hostPath", "path") and value.startswith("/"))
    return CdiSpec(path=f"/{path}", version=dict(parts).get("cdiVersion"), gone=tuple(filter(is_gone, named)))
