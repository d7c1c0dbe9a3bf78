"""Reading one file: a library, a program, or bare device code."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gpubox.inspection import bundles, elf, fatbin, kpack, limits
from gpubox.inspection.contents import Binary, Form, Module, MovedCode
from gpubox.inspection.elf import Elf
from gpubox.inspection.window import DamagedError, Window, check_limit
from gpubox.model import facts

LIBRARY_NAME = re.compile(r"\.so(\.\d[\w.]*)?$")
MAGICS = (elf.OUR_KIND, fatbin.MAGIC, bundles.MAGIC, bundles.COMPRESSED_MAGIC, kpack.MAGIC)
READERS = {".nv_fatbin": fatbin.with_forms, ".hip_fatbin": bundles.with_forms}

# The libraries that may hold the CPU code which every host runs.
GGML_CPU = re.compile(r"lib(ggml-cpu(-x64)?|ggml|llama)\.so")
# ggml_cpu_has_avx2() and its like are constants. This is `return 1`, after an optional endbr64 and frame.
RETURNS_ONE = re.compile(rb"(\xf3\x0f\x1e\xfa)?(\x55\x48\x89\xe5)?\xb8\x01\0\0\0")
X86_FEATURE = re.compile(r"(ss?se|avx|amx|bmi|fma|f16c)\w*")

# Two bits of an AMD code object's flags each. 0 and 1 mean that either setting will do.
AMD_FEATURES = {"sramecc": 10, "xnack": 8}
AMD_SIGNS = {2: "-", 3: "+"}
AMD_FEATURES_FROM_ABI = 2


def read(path: str, file: Window) -> Binary:
    try:
        check_limit(file.size, limits.FILE_BYTES, "bytes")
        start = file.head(len(bundles.MAGIC))
        if start.startswith(elf.OUR_KIND):
            return _read_elf(path, Elf(file))
        if start.startswith(kpack.MAGIC) or (start and path.endswith(kpack.SUFFIX)):
            return _read_archive(path, file)
        if not start.startswith(MAGICS):
            raise DamagedError("it is no 64-bit ELF file, fat binary or offload bundle" if start else "it is empty")
        reader = fatbin.modules if start.startswith(fatbin.MAGIC) else bundles.modules
        return Binary(path=path, modules=_counted(reader(file)))
    except DamagedError as error:
        return Binary(path=path, damage=str(error))


def forms(file: Window) -> Iterator[list[Form]]:
    """The forms of GPU code that each module of a library or a program has. Raises DamagedError."""
    if file.head(len(kpack.MAGIC)) == kpack.MAGIC:
        yield from (found for _, found in kpack.entries(file))
    elif file.head(len(elf.OUR_KIND)) == elf.OUR_KIND and not _moved_code(library := Elf(file)):
        for name, section in library.sections(*READERS):
            yield from (found for _, found in READERS[name](section))


def _moved_code(file: Elf) -> MovedCode | None:
    """What is left of .hip_fatbin in such a library is never read."""
    return next((kpack.moved_code(section) for _, section in file.sections(kpack.SECTION)), None)


def _read_archive(path: str, file: Window) -> Binary:
    packed = tuple((name, Module(tuple(sorted(one.arch for one in found)))) for name, found in kpack.entries(file))
    return Binary(path=path, modules=_counted(module for _, module in packed), packed=packed)


def _counted(modules: Iterable[Module]) -> tuple[tuple[Module, int], ...]:
    counts: Counter[Module] = Counter()
    names = 0
    for number, module in enumerate(modules, 1):
        check_limit(number, limits.ENTRIES, "entries")
        if module.code or module.ptx or module.is_emptied:
            names += 0 if module in counts else len(module.code + module.ptx)
            check_limit(names, limits.HEADERS, "architectures in its kinds of module")
            counts[module] += 1
    return tuple(counts.items())


def _read_elf(path: str, file: Elf) -> Binary:
    if file.header["e_machine"] == "EM_AMDGPU":
        return Binary(path=path, modules=((Module((_amd_target(file),)), 1),))
    moved = _moved_code(file)
    sections = () if moved else file.sections(*READERS)
    modules = _counted(module for name, section in sections for module, _ in READERS[name](section))
    name = posixpath.basename(path)
    if not modules and not moved and not LIBRARY_NAME.search(name):
        return Binary(path=path)

    def folders(tag: str) -> tuple[str, ...]:
        return tuple(folder for value in file.dynamic(tag)[:1] for folder in value.split(":") if folder)

    binary = Binary(
        path=path,
        modules=modules,
        moved=moved,
        needs=file.dynamic("DT_NEEDED"),
        rpath=folders("DT_RPATH"),
        runpath=folders("DT_RUNPATH"),
        executable_stack=file.executable_stack,
    )
    if name == "libc.so.6":
        minors = re.findall(rb"\0GLIBC_2\.(\d{1,3})(?=\0)", file.dynamic_strings())
        return replace(binary, glibc_minor=max(map(int, minors), default=None))
    if GGML_CPU.match(name) and (tests := file.exported("ggml_cpu_has_")):
        on = (n for n, at in tests.items() if X86_FEATURE.fullmatch(n) and RETURNS_ONE.match(file.at(at).head(16)))
        return replace(binary, cpu_features=tuple(sorted(on)))
    return binary


def _amd_target(file: Elf) -> str:
    flags = file.header["e_flags"]
    target = facts.amd().elf_machines.get(flags & 0xFF)
    if not target:
        raise DamagedError(f"it is for the unknown AMD processor {flags & 0xFF:#x}")
    if file.header["e_ident"]["EI_ABIVERSION"] < AMD_FEATURES_FROM_ABI:
        return target
    signs = {name: AMD_SIGNS.get(flags >> shift & 3) for name, shift in AMD_FEATURES.items()}
    return ":".join([target, *(name + sign for name, sign in signs.items() if sign)])
