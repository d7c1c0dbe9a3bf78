"""NVIDIA's driver, and how an engine gets at it."""

import shlex
from collections.abc import Iterator

from gpubox.doctor import ways
from gpubox.doctor.case import Case, Rule, listed
from gpubox.doctor.choice import PASSED_THROUGH
from gpubox.host import troubles
from gpubox.host.model import EngineInfo, version
from gpubox.model import facts
from gpubox.model.findings import Finding, Severity

PODMAN_WITH_CDI, PODMAN_WITH_NEW_CDI, NEW_CDI = (4, 1), (5, 1), (0, 7)
PODMAN_THAT_MISSES_RUN = (5, 5)
# The PCI ids of Blackwell start here.
FIRST_BLACKWELL = "0x2900"
CUDA_ERRORS = {"999": "no-uvm", "802": "fabric-manager", "803": "driver-mismatch", "804": "driver-mismatch"}


def kernel_driver(case: Case) -> Iterator[Finding]:
    host = case.host
    cards = [gpu for gpu in host.gpus if gpu.vendor == "nvidia" and gpu.driver != PASSED_THROUGH]
    if unbound := [gpu for gpu in cards if not gpu.bound]:
        severity: Severity = "error" if case.choice.gpu in unbound else "warning"
        owner = unbound[0].driver or "no driver"
        yield case.finding("no-driver", severity, f"{listed(g.name for g in unbound)} is bound to {owner}, not nvidia.")
        if host.secure_boot and not host.nvidia.driver:
            yield case.finding("secure-boot", "warning", "Secure Boot is on, and NVIDIA's module is not loaded.")


def driver_answers(case: Case) -> Iterator[Finding]:
    host, nvidia = case.host, case.host.nvidia
    cards = [gpu for gpu in host.gpus if gpu.vendor == "nvidia" and gpu.bound]
    smi, severity = nvidia.smi, case.blocks("nvidia")
    if not cards or not smi:
        return
    if nvidia.driver and nvidia.libraries and nvidia.driver not in nvidia.libraries:
        message = f"The loaded module is {nvidia.driver}, and libcuda is {listed(nvidia.libraries)}. A reboot may do."
        yield case.finding("driver-mismatch", severity, message)
    elif smi.status == "failed":
        blackwell = any(card.driver == "nvidia" and card.device >= FIRST_BLACKWELL for card in host.pci or ())
        cause = next((found.id for found in troubles.search(smi.text)), "no-driver")
        cause = "closed-module" if blackwell and nvidia.open_module is False and cause == "no-driver" else cause
        yield case.finding(cause, severity, f"nvidia-smi {smi.complaint}")
    elif not smi.ok:
        message = f"nvidia-smi {smi.complaint}, so the card's architecture is unknown."
        yield case.finding("no-driver", severity, message)
    elif nvidia.has_uvm is False and not host.wsl:
        yield case.finding("no-uvm", "warning", "There is no /dev/nvidia-uvm.")
    elif (init := nvidia.cuda_init) and not init.ok:
        what = "libcuda.so.1 cannot be loaded." if init.status == "failed" else f"CUDA's driver {init.complaint}."
        yield case.finding("driver-mismatch" if init.status == "failed" else "no-uvm", severity, what)
    elif init and (code := init.text.strip()) in CUDA_ERRORS:
        yield case.finding(CUDA_ERRORS[code], severity, f"nvidia-smi works, and CUDA fails to start with error {code}.")


def driver_age(case: Case) -> Iterator[Finding]:
    driver, target, wanted = case.host.nvidia.driver, case.choice.target, case.choice.with_newer_driver
    if not case.uses("nvidia") or not target:
        return
    oldest = min(toolkit.oldest_driver for toolkit in facts.cuda().toolkits.values())
    if not driver:
        yield case.finding(
            "unknown", "note", "The version of NVIDIA's driver is unknown, and is taken to be new enough."
        )
    elif version(driver) < (oldest,) or (wanted and not target.parts.torch):
        needed = facts.cuda().toolkits[str(wanted.parts.toolkit)].oldest_driver if wanted else oldest
        what = wanted.tag if wanted else "CUDA 12"
        yield case.finding("old-driver", "error", f"Driver {driver} is too old: {what} needs {needed} or later.")
    elif wanted:
        paired = facts.cuda().toolkits[str(wanted.parts.toolkit)].driver
        taken = f"So the choice is {target.tag}."
        if wanted == target:
            taken = "It should run all the same."
        elif case.choice.if_not_built:
            taken = f"That has torch {wanted.parts.torch}."
        message = f"Driver {driver} is older than the {paired} that came with the CUDA of {wanted.tag}. {taken}"
        yield case.finding("old-driver", "note", message)


def passing(case: Case) -> Iterator[Finding]:
    host, engine = case.host, case.host.engine
    if not case.uses("nvidia") or not case.choice.target:
        return
    # Toolbx and distrobox bring the driver in by themselves; `verify` and `run` need the engine to.
    severity: Severity = "warning" if case.way and case.way.name != "run" else "error"
    if ways.toolbox_lacks_nvidia(host):
        found = ".".join(map(str, version(host.tools["toolbox"])))
        yield case.finding("old-toolbox", "note", f"Toolbx {found} does not pass the card in here.")
    if engine and engine.name == "docker":
        yield from _docker(case, engine, severity)
    else:
        yield from _podman(case, engine, severity)
    if host.nvidia.no_cgroups and not (engine and engine.rootless):
        message = "The toolkit has no-cgroups = true, which keeps a rootful Docker from the card."
        yield case.finding("no-cgroups", severity if engine and engine.name == "docker" else "warning", message)


def _docker(case: Case, engine: EngineInfo, severity: Severity) -> Iterator[Finding]:
    nvidia = case.host.nvidia
    if engine.edition == "desktop" and case.host.wsl:
        return
    if engine.edition:
        yield case.finding("confined-docker", severity, f"This Docker is the {engine.edition} edition.")
    elif nvidia.has_docker_hook is False:
        yield case.finding("no-toolkit", severity, "Docker has no hook for NVIDIA cards.")
    elif (engine.cgroup_driver, engine.runtime, nvidia.has_char_links) == ("systemd", "runc", False):
        yield case.finding(
            "no-cgroups", "note", "A `systemctl daemon-reload` can take the card from a running container."
        )


def _podman(case: Case, engine: EngineInfo | None, severity: Severity) -> Iterator[Finding]:
    """The CDI specs are judged even if the engine is unknown."""
    specs, podman = case.host.nvidia.cdi_specs, version(engine.version) if engine else None
    if podman and engine and podman < PODMAN_WITH_CDI:
        yield case.finding("old-podman", severity, f"Podman {engine.version} has no CDI.")
        return
    if podman and specs == ():
        if case.host.nvidia.has_toolkit:
            yield case.finding(
                "no-cdi-spec", severity, "No CDI spec names the card, so `verify` and `run` cannot use it."
            )
        else:
            message = "NVIDIA's Container Toolkit is not installed, so `verify` and `run` cannot use the card."
            yield case.finding("no-toolkit", severity, message, then=troubles.remedy("no-cdi-spec"))
    if stale := [spec for spec in specs or () if spec.gone]:
        message = f"{stale[0].path} names {stale[0].gone[0]}, which is gone."
        yield case.finding("stale-cdi-spec", severity, message, specs=shlex.join(spec.path for spec in stale))
    new = [spec.path for spec in specs or () if version(spec.version) >= NEW_CDI]
    if new and (not podman or podman < PODMAN_WITH_NEW_CDI):
        which = f"Podman {engine.version}" if engine else "Podman before 5.1"
        message = f"{which} rejects CDI 0.7, the version of {listed(new)}."
        yield case.finding("cdi-too-new", severity if podman else "note", message, specs=shlex.join(new))
    if podman and podman[:2] == PODMAN_THAT_MISSES_RUN and specs and not any("/etc/" in s.path for s in specs):
        yield case.finding("no-cdi-spec", "warning", f"Podman 5.5 can miss {specs[0].path}, and /etc/cdi has no spec.")


RULES: tuple[Rule, ...] = (kernel_driver, driver_answers, driver_age, passing)
