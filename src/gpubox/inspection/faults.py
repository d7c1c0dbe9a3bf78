"""Faults that have nothing to do with the card's architecture."""

import posixpath
import re

from gpubox.backends import GPU_BACKENDS
from gpubox.inspection import torch_build
from gpubox.inspection.programs import IN_PACKAGE, LLAMA, TORCH, Program, Survey
from gpubox.model import facts
from gpubox.model.findings import Finding

NO_EXECUTABLE_STACK_FROM = 41
# What llama.cpp takes for granted where it is neither native nor built in variants.
AVX2_FEATURES = frozenset({"sse3", "ssse3", "avx", "avx2", "fma", "f16c", "bmi2"})
ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)=[\"']?([^\s\"']*)", re.MULTILINE)


def _loader_path(survey: Survey) -> set[str]:
    return {folder for binary in [None, *survey.in_use()] for folder in survey.loader.search_path(binary)}


def driver_libraries(survey: Survey) -> list[Finding]:
    folders, findings = _loader_path(survey), []
    for backend in GPU_BACKENDS.values():
        found = survey.loader.named(backend.driver_libraries, folders) if backend.driver_libraries else {}
        for path, binary in {binary.path: (path, binary) for path, binary in sorted(found.items())}.values():
            kind = next((word for word in ("stub", "compat") if f"/{word}" in binary.path), "driver")
            message = f"{path} is a {kind} library on the loader's path, and can hide the host's driver."
            findings.append(Finding("driver-library", "warning", message, "Remove it from the image."))
    return findings


def runtimes(survey: Survey) -> dict[str, list[str]]:
    """For each library of a GPU runtime, the copies that a process can get."""
    in_reach = [*survey.in_use(), *survey.loader.named("", _loader_path(survey)).values()]
    names = [name for backend in GPU_BACKENDS.values() for name in backend.runtime_libraries]
    copies = {name: sorted({b.path for b in in_reach if b.name.startswith(f"{name}.so")}) for name in names}
    return {name: paths for name, paths in copies.items() if paths}


def second_runtime(survey: Survey) -> list[Finding]:
    remedy = "Keep one, as the order of imports and LD_LIBRARY_PATH decide which is used."
    return [
        Finding("second-runtime", "warning", f"There are {len(paths)} copies of {name}: {', '.join(paths)}.", remedy)
        for name, paths in runtimes(survey).items()
        if len(paths) > 1
    ]


def glibc_minor(survey: Survey) -> int | None:
    libc = survey.loader.named(r"libc\.so\.6$", survey.loader.search_path())
    return max((binary.glibc_minor for binary in libc.values() if binary.glibc_minor), default=None)


def executable_stacks(survey: Survey) -> list[Finding]:
    minor = glibc_minor(survey)
    if not minor or minor < NO_EXECUTABLE_STACK_FROM:
        return []
    in_use = {binary.path for binary in survey.in_use()}
    return [
        Finding(
            "executable-stack",
            "error" if binary.path in in_use else "warning",
            f"{binary.path} asks for an executable stack, which this image's glibc 2.{minor} refuses.",
            "Run `patchelf --clear-execstack` on it, or take an older base.",
        )
        for binary in survey.binaries
        if binary.executable_stack and (binary.path in in_use or IN_PACKAGE.match(binary.path))
    ]


def cpu_variants(program: Program) -> list[str]:
    return [found[1] for binary in program.members if (found := re.match(r"libggml-cpu-(\w+)\.so", binary.name))]


def native_cpu_code(program: Program, allowed: frozenset[str] = AVX2_FEATURES) -> list[Finding]:
    remedy = "Compile llama.cpp with -DGGML_NATIVE=OFF, or with all of its CPU variants."
    messages = [
        f"{binary.path} is compiled to use {', '.join(extra)}, and stops with `Illegal instruction` on other CPUs."
        for binary in program.members
        if (extra := sorted(set(binary.cpu_features or ()) - allowed))
    ]
    if (variants := cpu_variants(program)) and "x64" not in variants:
        messages.append(f"llama.cpp has CPU code for {', '.join(variants)}, and lacks libggml-cpu-x64.so for others.")
    return [Finding("native-cpu-code", "warning", message, remedy) for message in messages]


def baked_in_variables(survey: Survey) -> list[Finding]:
    settings = {"the image's ENV": list(survey.contents.env.items())}
    settings |= {path: ASSIGNMENT.findall(text) for path, text in survey.contents.texts.items() if "ld.so" not in path}
    patterns = [backend.host_variables for backend in GPU_BACKENDS.values() if backend.host_variables]
    remedy = "It suits one host only; set it when you start the container."
    return [
        Finding("baked-in-variable", "warning", f"{name}={value} is set in {place}.", remedy)
        for place, pairs in settings.items()
        for name, value in pairs
        if any(re.match(pattern, f"{name}={value}") for pattern in patterns)
    ]


def nvml_clash(survey: Survey, torch: Program) -> list[Finding]:
    clash, build = facts.amd().nvml_clash, torch_build.read(survey.contents, torch.folder)
    nvml, amdsmi = (f"{posixpath.dirname(torch.folder)}/{name}" for name in ("pynvml", "amdsmi"))
    if (
        not build.rocm
        or build.torch != clash.torch
        or nvml not in survey.contents.noted
        or amdsmi in survey.contents.noted
    ):
        return []
    remedy = f"Run `pip uninstall {' '.join(clash.packages)}`, or take a later torch."
    return [Finding("nvml-clash", "error", f"The module {nvml} {clash.effect}.", remedy)]


def all_faults(survey: Survey) -> list[Finding]:
    native = [found for program in survey.programs if program.name == LLAMA for found in native_cpu_code(program)]
    clashes = [found for program in survey.programs if program.name == TORCH for found in nvml_clash(survey, program)]
    checks = (executable_stacks, driver_libraries, second_runtime, baked_in_variables)
    return [*(finding for check in checks for finding in check(survey)), *native, *clashes]
