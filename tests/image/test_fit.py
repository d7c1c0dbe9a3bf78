"""The image's files fit the target's cards and any host, judged as `inspect` judges them."""

import pytest

from gpubox.inspection import faults, fit, kernel_data
from gpubox.inspection.programs import LLAMA, PACKAGES, TORCH
from gpubox.model import llama, slimming

DATA = "kernel-data"


def none_of(findings):
    assert not findings, " ".join(map(str, list(dict.fromkeys(findings))[:5]))


@pytest.fixture(scope="module")
def programs(survey, installed):
    """Of several installations, those that the image's Python imports."""

    def named(name):
        found = [program for program in survey.programs if program.name == name]
        assert found, f"the image has no library of {name}"
        folder = survey.contents.resolve(installed[PACKAGES[name]].get("folder", "/"))
        return [program for program in found if program.folder == folder] or found

    return named


@pytest.fixture(scope="module")
def judged(programs, target, gpu_backend):
    def judge(name):
        gpus = [fit.GpuKind(gpu_backend, arch) for arch in target.archs]
        return [finding for program in programs(name) for gpu in gpus for finding in fit.judge_program(program, gpu)]

    return judge


def check_code(name, programs, judged, backend):
    """The libraries that hold the code, with what they hold."""
    held = []
    for program in programs(name):
        none_of([fit.damaged(binary) for binary in program.members if binary.damage])
        none_of([] if program.routes else [fit.cpu_build(program)])
        own = [route.own for route in program.routes if route.backend is backend]
        others = ", ".join(sorted({route.backend.name for route in program.routes}))
        assert own, f"{name} is built for {others}, and the target needs {backend.name}"
        held += own
    # A vendor's library may lean on PTX. In one's own, it asks for a driver as new as the compiler.
    paths = tuple(binary.path for binary in held)
    findings = [finding for finding in judged(name) if finding.id != DATA]
    none_of([finding for finding in findings if finding.severity == "error" or finding.message.startswith(paths)])
    return "; ".join(f"{binary.name} with {' '.join(binary.code) or backend.name}" for binary in held)


@pytest.mark.torch
@pytest.mark.gpu_image
def test_torch_code(survey, programs, judged, gpu_backend, saw):
    none_of([finding for program in programs(TORCH) for finding in faults.nvml_clash(survey, program)])
    saw(check_code(TORCH, programs, judged, gpu_backend))


@pytest.mark.llama_cpp
@pytest.mark.gpu_image
def test_llama_backend(programs, judged, gpu_backend, saw):
    saw(check_code(LLAMA, programs, judged, gpu_backend))


@pytest.mark.gpu_image(where=lambda target, _: target.parts.kernel_data)
def test_kernel_data(survey, programs, judged, target, saw):
    names = [*([LLAMA] if target.has_llama else []), *([TORCH] if target.parts.torch else [])]
    none_of([finding for name in names for finding in judged(name) if finding.id in (DATA, "damaged")])
    folders = [folder for folder in survey.data if folder.library == kernel_data.ROCBLAS]
    assert folders, "the image has no kernel data of rocBLAS"
    for folder in folders:
        for arch in target.archs:
            assert not (lack := folder.lacks(arch)), f"rocBLAS has {lack}"
        foreign = folder.foreign(target.archs)
        assert not foreign, f"rocBLAS has the kernel data of other targets too: {', '.join(foreign)}"
    counts = {arch: sum(len(folder.named_for(arch)) for folder in folders) for arch in target.archs}
    detail = ", ".join(f"{count} rocBLAS files for {arch}" for arch, count in counts.items()) + ", and none for others"
    models = [program.models for name in names for program in programs(name) if program.models]
    needed = dict.fromkeys(name for found in models for arch in target.archs for name in found.needed_by(arch))
    saw(detail + (f"; MIOpen's {', '.join(needed)}" if needed else ""))


@pytest.mark.layout
@pytest.mark.gpu_image(where=lambda target, _: target.parts.slim)
def test_slimming(box, survey, saw):
    """The build's proof holds for the files that it left, and the report and the SBOM speak of those."""
    if not (text := survey.contents.texts.get(slimming.RECORD)):
        pytest.skip("the image was built without slimming, so its libraries are whole")
    record = slimming.parse(text)
    assert record, f"{slimming.RECORD} is damaged; build the image again"
    for library in record.libraries:
        found = box.run("sha256sum", library.path).out.partition(" ")[0]
        advice = "if a recipe replaces it, set `slim: false` on the stack"
        assert found == library.sha256, f"{library.path} is not the file that the build left; {advice}"
    proved = [library for library in record.libraries if not library.why_whole]
    saved = sum(library.original_bytes - library.size_bytes for library in proved)
    detail = f"{len(proved)} of {len(record.libraries)} libraries keep only the code for {', '.join(record.kept)}"
    whole = [f"{library.name} {library.change}" for library in record.libraries if library.why_whole]
    saw("; ".join([f"{detail}, which saves {saved / 1e6:,.0f} MB", *whole]))


def test_one_runtime(box, survey, target, gpu_backend, saw):
    none_of(faults.second_runtime(survey))
    detail = f"one copy of {', '.join(found)}" if (found := faults.runtimes(survey)) else "no CUDA or ROCm runtime"
    # torch has these under other names than llama.cpp asks for, so only a real import shows which get loaded.
    if (target.parts.shared_runtime or target.parts.card_wheels) and target.has_llama:
        name = gpu_backend.runtime_libraries[0]
        for order in (("torch", "llama_cpp"), ("llama_cpp", "torch")):
            copies = [path for path in box.script("installed.py", *order)["loaded"] if f"/{name}" in path]
            assert len(copies) == 1, f"importing {' and then '.join(order)} loads {len(copies)} of {name}: {copies}"
        detail += ", in either import order"
    saw(detail)


def test_no_driver_library(survey, saw):
    none_of(faults.driver_libraries(survey))
    saw("no driver, stub or compat library on the loader's path")


def test_no_executable_stack(survey, saw):
    minor = faults.glibc_minor(survey)
    assert minor, "the image has no glibc whose version can be read"
    none_of(faults.executable_stacks(survey))
    saw(f"glibc 2.{minor} " + ("allows them" if minor < faults.NO_EXECUTABLE_STACK_FROM else "is asked for none"))


@pytest.mark.llama_cpp
def test_portable_cpu_code(programs, target, saw):
    in_variants = llama.has_dynamic_backends(target.llama_cpp)
    for program in programs(LLAMA):
        none_of(faults.native_cpu_code(program, frozenset() if in_variants else faults.AVX2_FEATURES))
        read = [binary for binary in program.members if binary.cpu_features is not None]
        assert read, "no library of llama.cpp says what its CPU code needs"
    variants = faults.cpu_variants(program)
    features = ", ".join(read[0].cpu_features) or "nothing beyond x86-64"
    saw(f"{len(variants)} variants, from plain x86-64 up" if variants else f"llama.cpp needs {features}")


def test_no_baked_in_variable(survey, saw):
    none_of(faults.baked_in_variables(survey))
    saw("no override and no device mask")
