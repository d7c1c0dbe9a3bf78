"""Whether what was read runs on a card."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from gpubox.backends import GPU_BACKENDS, Judging
from gpubox.inspection.contents import Binary, Module
from gpubox.inspection.programs import LLAMA, PACKAGES, TORCH, Program, Route, Survey, backend_of
from gpubox.model.findings import Finding, errors
from gpubox.util.errors import InputError
from gpubox.util.text import excerpt

CPU_BUILD_REMEDIES = {
    TORCH: "Install the wheel for the card's vendor.",
    LLAMA: "Compile it with the CMake flag that its release knows, and let no later pip install replace it.",
}
# In torch and llama.cpp nearly every module is built for every card. A card that gets less than this share of
# what the best-served card gets has only some special kernels.
LEAST_SHARE = 0.5


@dataclass(frozen=True)
class GpuKind:
    backend: Judging
    arch: str
    # The branch of the host's driver, such as 550. None is taken to be new enough.
    driver: int | None = None


def known_gpus(driver: int | None = None) -> list[GpuKind]:
    return [GpuKind(backend, arch, driver) for backend in GPU_BACKENDS.values() for arch in backend.known_cards()]


def runs_on(survey: Survey, driver: int | None = None) -> list[str]:
    return [gpu.arch for gpu in known_gpus(driver) if not errors(judge(survey, gpu))]


def judge(survey: Survey, gpu: GpuKind) -> list[Finding]:
    """What is wrong for this card. It is served if no finding is an error."""
    if survey.programs:
        return list(dict.fromkeys(found for program in survey.programs for found in judge_program(program, gpu)))
    if not survey.data:
        return [Finding("no-code", "error", f"Nothing here has code for {gpu.arch}, or for any GPU.")]
    lacking = ((folder, folder.lacks(gpu.arch)) for folder in survey.data)
    return [Finding("kernel-data", "error", f"{folder.library} has {lack}.") for folder, lack in lacking if lack]


def damaged(binary: Binary, needed: bool = True) -> Finding:
    message = f"{binary.path} cannot be read: {binary.damage}."
    return Finding("damaged", "error" if needed else "warning", message, "Download or install it again.")


def cpu_build(program: Program) -> Finding:
    if not program.members:
        return Finding("missing-library", "error", f"{program.name} is missing.", "Build the image again.")
    message = f"{program.name} in {program.folder} is built for the CPU only: none of its libraries has GPU code."
    return Finding("cpu-build", "error", message, CPU_BUILD_REMEDIES.get(program.name, ""))


def judge_program(program: Program, gpu: GpuKind) -> list[Finding]:
    return [*_judge_models(program, gpu), *_judge_code(program, gpu)]


def _judge_models(program: Program, gpu: GpuKind) -> Iterator[Finding]:
    if program.models and gpu.backend.reads_kernel_data and (lack := program.models.lacks(gpu.arch)):
        remedy = "Keep all of MIOpen's *.model files, whichever card they name, or build the image again."
        yield Finding("kernel-data", "error", f"MIOpen has {lack}.", remedy)


def _judge_code(program: Program, gpu: GpuKind) -> list[Finding]:
    if broken := [damaged(binary) for binary in program.members if binary.damage]:
        return broken
    if not program.routes:
        return [cpu_build(program)]
    # The vendor's own route comes first, so that its faults are the ones that are named.
    routes = sorted(program.routes, key=lambda route: route.backend is not gpu.backend)
    verdicts = [list(_judge_route(program, route, gpu)) for route in routes]
    return next((findings for findings in verdicts if not errors(findings)), verdicts[0])


def _judge_route(program: Program, route: Route, gpu: GpuKind) -> Iterator[Finding]:
    if not route.own.modules:
        message = f"{route.own.path} uses {route.backend.name}, whose kernels the card's driver compiles."
        yield Finding("portable", "note", message, "Only a run on the card shows that they work.")
        return
    yield from _judge_library(route.own, gpu, by_share=program.name in PACKAGES)
    if route.backend is not gpu.backend:
        return
    if gpu.driver and gpu.driver < (least := gpu.backend.oldest_driver(route.own.needs)):
        message = f"{route.own.path} is built with a toolkit that needs driver {least}, not {gpu.driver}."
        yield Finding("old-driver", "error", message, "Update the driver, or take a build with an older toolkit.")
    for name in route.absent if route.in_system else ():
        yield Finding("missing-library", "error", f"{route.own.path} needs {name}, which is missing.", "Install it.")
    for binary in route.vendors:
        if binary.damage or binary.modules:
            yield from _judge_library(binary, gpu, by_share=False)
    for library, folder in route.data.items():
        required = gpu.backend.requires_kernel_data(library, gpu.arch, by_torch=program.name == TORCH)
        if (required or folder.named_for(gpu.arch)) and (lack := folder.lacks(gpu.arch)):
            yield Finding("kernel-data", "error", f"{library} has {lack}.", "Copy all of its files for this target.")


@cache
def _serves(module: Module, gpu: GpuKind, with_ptx: bool) -> bool:
    if any(gpu.backend.code_runs_on(code, gpu.arch) for code in module.code):
        return True
    return with_ptx and any(gpu.backend.ptx_runs_on(ptx, gpu.arch) for ptx in module.ptx)


def _count(binary: Binary, gpu: GpuKind, with_ptx: bool) -> int:
    return sum(count for module, count in binary.modules if _serves(module, gpu, with_ptx))


@cache
def _best_count(binary: Binary) -> int:
    emptied = sum(count for module, count in binary.modules if module.is_emptied)
    return emptied + max(_count(binary, gpu, with_ptx=True) for gpu in known_gpus())


def _judge_library(binary: Binary, gpu: GpuKind, by_share: bool) -> Iterator[Finding]:
    if binary.damage:
        yield damaged(binary)
        return
    enough = max(1, LEAST_SHARE * _best_count(binary) if by_share else 0)
    if _count(binary, gpu, with_ptx=False) >= enough:
        return
    remedy = f"Take a build for {gpu.arch}."
    if (served := _count(binary, gpu, with_ptx=True)) < enough:
        lack = f"code for {gpu.arch} in only {served} of its {sum(n for _, n in binary.modules)} modules"
        held = ", ".join([*binary.code, *(f"PTX {arch}" for arch in binary.ptx)]) or "none"
        message = f"{binary.path} has {lack if served else f'no code for {gpu.arch}'} (it has {held})."
        if binary.moved:
            message += f" Its code is kept in {' or '.join(binary.moved.search_paths)}."
            message += "".join(f" {fault}." for fault in binary.moved.unread)
            remedy = f"Install AMD's wheels for the card, as `torch[device-{gpu.arch.partition(':')[0]}]` does."
        yield Finding("no-code", "error", message, remedy)
        return
    version = max(module.ptx_version for module, _ in binary.modules if _serves(module, gpu, True))
    least = gpu.backend.driver_for_ptx(version)
    message = f"{binary.path} has only PTX for {gpu.arch}, which driver {least} or later compiles on first use."
    if gpu.driver and gpu.driver < least:
        yield Finding("old-driver", "error", f"{message} This driver is {gpu.driver}.", remedy)
    else:
        yield Finding("ptx-only", "warning", message)


def needed(survey: Survey) -> set[str]:
    """The paths of the libraries that the verdict rests on."""
    routes = [route for program in survey.programs for route in program.routes]
    members = [binary for program in survey.programs for binary in program.members]
    return {binary.path for binary in [*members, *(binary for route in routes for binary in route.vendors)]}


def helpers_without(survey: Survey, gpu: GpuKind) -> list[Finding]:
    decisive = needed(survey) | survey.claimed
    names = [
        binary.name
        for binary in survey.binaries
        if binary.modules and binary.path not in decisive and backend_of(binary) is gpu.backend
        if not _count(binary, gpu, with_ptx=True) and not binary.name.startswith(gpu.backend.opaque_libraries)
    ]
    for folder in survey.data if gpu.backend.reads_kernel_data else ():
        if not gpu.backend.requires_kernel_data(folder.library, gpu.arch, by_torch=False) and folder.lacks(gpu.arch):
            names.append(folder.library)
    message = f"These helpers have no code for {gpu.arch}, so what uses them may fail: {', '.join(sorted(set(names)))}."
    return [Finding("helpers", "note", message)] if names else []


def card_named(text: str) -> GpuKind | None:
    return next((GpuKind(one, card) for one in GPU_BACKENDS.values() if (card := one.parse_card(text))), None)


def required_card(arch: str) -> GpuKind:
    if card := card_named(arch):
        return card
    raise InputError(
        f"{excerpt(arch)!r} is no GPU's architecture.", "Write it as in sm86, 8.6, gfx1100 or gfx90a:xnack+."
    )
