"""Good images with one fault each, all of which `verify` must name.

The good ones are `cpu`, and two that derive from it with small stand-ins for the GPU libraries.
"""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from gpubox import engines
from gpubox.build.base_image import ensure_base
from gpubox.build.log import build_log
from gpubox.model.target import DEBIAN_13, PREFIX, site_packages
from gpubox.util.network import host_network
from stand_ins import below, write
from support import details, run

SITE = site_packages("3.12")
LLAMA, SYSTEM, NVIDIA = f"{SITE}/llama_cpp/lib", "/usr/lib/x86_64-linux-gnu", f"{SITE}/nvidia/cu13/lib"
ROCBLAS = f"{SYSTEM}/rocblas/4.4.0/library"
MATRIX = "version: 1\nstacks: {cpu: , hip5.7: , cuda13.0: {torch: 2.13.0}}"
TARGETS = {"cpu": "cpu", "cuda": "cuda13.0-sm86", "hip": "hip5.7-gfx1100", "hip with glibc 2.41": "hip5.7-gfx1100"}
GLIBC = "ld-linux-x86-64.so.2 libc.so.6 libdl.so.2 libm.so.6 libpthread.so.0 libresolv.so.2 librt.so.1"
CPU_VARIANTS = f"{LLAMA}/libggml-cpu-*.so"


@dataclass
class Image:
    parent: str
    lines: list = field(default_factory=list)
    # Given the parts, the files to add.
    files: object = lambda parts: {}
    # The checks that fail, each with words that name the fault.
    fails: dict = field(default_factory=dict)


def cublas(parts, *codes):
    return parts.cuda_library("libcublas.so.13", *(codes or ["sm_80"]))


def ggml_cuda(parts, *codes):
    return below(LLAMA, [parts.cuda_library("libggml-cuda.so", *codes, needs=[cublas(parts)])])


def torch_cuda(parts, *codes):
    return below(f"{PREFIX}/lib", [parts.cuda_library("libtorch_cuda.so", *codes, needs=[cublas(parts)])])


def rocblas(parts, *flags):
    return parts.library("librocblas.so.4", parts.hip("gfx1100"), parts.amdhip, *flags)


def ggml_hip(parts, *targets):
    return below(LLAMA, [parts.hip_library("libggml-hip.so", *targets, needs=[rocblas(parts)])])


def driver(folder):
    return lambda parts: below(folder, [parts.library("libcuda.so.1")])


def on_path(folder):
    return f"RUN echo {folder} > /etc/ld.so.conf.d/cuda.conf && ldconfig"


def for_gpu(torch):
    return f"RUN echo '{json.dumps({'target': 'a stand-in', 'gpu': True, 'torch': torch})}' > /opt/gpubox/target.json"


GOOD = {
    "cuda": Image(
        "cpu",
        [for_gpu(True), on_path(NVIDIA), f"RUN echo 'cuda = \"13.0\"' >> {SITE}/torch/version.py"],
        lambda p: ggml_cuda(p, "sm_86") | torch_cuda(p, "sm_80") | below(NVIDIA, [cublas(p), p.cudart]),
    ),
    "hip": Image(
        "cpu",
        [
            for_gpu(False),
            f"RUN ldconfig && rm -r {SITE}/*torch* {SITE}/*sympy* {PREFIX}/lib/libtorch* /usr/lib/gcc",
            f"RUN echo '__version__ = \"0.3.15\"' >> {SITE}/llama_cpp/__init__.py",
        ],
        lambda p: ggml_hip(p, "gfx1100") | below(SYSTEM, [rocblas(p), p.amdhip]) | below(ROCBLAS, p.tensile("gfx1100")),
    ),
    "hip with glibc 2.41": Image(
        "hip", ["COPY --from=DEBIAN_13 " + " ".join(f"{SYSTEM}/{name}" for name in GLIBC.split()) + f" {SYSTEM}/"]
    ),
}
BROKEN = {
    "llama.cpp built for the CPU": Image(
        "hip", [f"RUN rm {LLAMA}/libggml-hip.so"], fails={"llama-backend": "is built for the CPU only"}
    ),
    "llama.cpp built for another AMD card": Image(
        "hip", files=lambda p: ggml_hip(p, "gfx1030"), fails={"llama-backend": "libggml-hip.so has no code for gfx1100"}
    ),
    "llama.cpp built for the other vendor": Image(
        "hip",
        [f"RUN rm {LLAMA}/libggml-hip.so && ldconfig"],
        lambda p: ggml_cuda(p, "sm_86") | below(SYSTEM, [cublas(p), p.cudart]),
        {"llama-backend": "is built for cuda, and the target needs rocm"},
    ),
    "llama.cpp built for a later NVIDIA card": Image(
        "cuda", files=lambda p: ggml_cuda(p, "sm_89"), fails={"llama-backend": "libggml-cuda.so has no code for sm86"}
    ),
    "llama.cpp with PTX alone": Image(
        "cuda",
        files=lambda p: ggml_cuda(p, "compute_80"),
        fails={"llama-backend": "only PTX for sm86, which driver 580"},
    ),
    "a backend that a full disk has cut": Image(
        "hip",
        [f"RUN truncate --size=-1000 {LLAMA}/libggml-hip.so"],
        fails={"llama-backend": "libggml-hip.so cannot be read", "kernel-data": "libggml-hip.so cannot be read"},
    ),
    "a torch that has dropped the card": Image(
        "cuda", files=lambda p: torch_cuda(p, "sm_90"), fails={"torch-code": "libtorch_cuda.so has no code for sm86"}
    ),
    "a cuBLAS that has dropped the card": Image(
        "cuda",
        files=lambda p: below(NVIDIA, [cublas(p, "sm_90")]),
        fails=dict.fromkeys(["torch-code", "llama-backend"], "libcublas.so.13 has no code for sm86")
        | {"package-code": "libcublas.so.13 has sm90"},
    ),
    "a toolkit that shadows the wheels": Image(
        "cuda",
        ["ENV LD_LIBRARY_PATH=/usr/local/cuda/lib64"],
        lambda p: below("/usr/local/cuda/lib64", [cublas(p)]),
        {"one-runtime": "2 copies of libcublas"},
    ),
    "a second ROCm": Image(
        "hip",
        [on_path("/opt/rocm/lib")],
        lambda p: below("/opt/rocm/lib", [p.amdhip]),
        {"one-runtime": "2 copies of libamdhip64"},
    ),
    "a runtime library left in the build stage": Image(
        "hip", [f"RUN rm {SYSTEM}/libamdhip64.so.6"], fails={"libraries": "needs libamdhip64.so.6, which is missing"}
    ),
    "rocBLAS copied without its data": Image(
        "hip", [f"RUN rm -r {SYSTEM}/rocblas"], fails={"kernel-data": "rocBLAS has no kernel data for gfx1100"}
    ),
    "data pruned for another card": Image(
        "hip",
        [f"RUN rm {ROCBLAS}/*gfx1100*"],
        lambda p: below(ROCBLAS, p.tensile("gfx1030")),
        {"kernel-data": "whose files hold code for gfx1030"},
    ),
    "data pruned of its index": Image(
        "hip", [f"RUN rm {ROCBLAS}/*.dat"], fails={"kernel-data": "no index for gfx1100"}
    ),
    "a stub left on the loader's path": Image(
        "hip",
        ["ENV LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs"],
        driver("/usr/local/cuda/lib64/stubs"),
        {"no-driver-library": "libcuda.so.1 is a stub library"},
    ),
    "the compat folder on the loader's path": Image(
        "hip",
        ["RUN ldconfig /usr/local/cuda/compat"],
        driver("/usr/local/cuda/compat"),
        {"no-driver-library": "libcuda.so.1 is a compat library"},
    ),
    "the driver installed in the image": Image(
        "hip", files=driver(SYSTEM), fails={"no-driver-library": "libcuda.so.1 is a driver library"}
    ),
    "an executable stack": Image(
        "hip with glibc 2.41",
        files=lambda p: below(SYSTEM, [rocblas(p, "-Wl,-z,execstack")]),
        fails={"no-executable-stack": "librocblas.so.4 asks for an executable stack"},
    ),
    "CPU code for the build machine": Image(
        "hip",
        [f"RUN mv {LLAMA}/libggml-cpu-skylakex.so {LLAMA}/libggml-cpu.so && rm {CPU_VARIANTS}"],
        fails={"portable-cpu-code": "avx512", "package-files": "libggml-cpu-alderlake.so"},
    ),
    "only the CPU variant that the build machine chose": Image(
        "hip",
        [f"RUN ls {CPU_VARIANTS} | grep -v haswell | xargs rm"],
        fails={"portable-cpu-code": "lacks libggml-cpu-x64.so", "package-files": "libggml-cpu-alderlake.so"},
    ),
    "an override": Image(
        "hip",
        ["ENV HSA_OVERRIDE_GFX_VERSION=11.0.0"],
        fails={"no-baked-in-variable": "HSA_OVERRIDE_GFX_VERSION=11.0.0"},
    ),
    "an empty override in a profile": Image(
        "hip",
        ["RUN echo 'export HSA_OVERRIDE_GFX_VERSION=' > /etc/profile.d/rocm.sh"],
        fails={"no-baked-in-variable": "is set in /etc/profile.d/rocm.sh"},
    ),
    "a device mask": Image(
        "hip", ["ENV HIP_VISIBLE_DEVICES=0"], fails={"no-baked-in-variable": "HIP_VISIBLE_DEVICES=0"}
    ),
    "no C++ headers": Image("cpu", ["RUN rm -r /usr/include/c++"], fails={"compiler": "limits: No such file"}),
    "no torchvision": Image(
        "cpu", [f"RUN rm -r {SITE}/torchvision*"], fails={"torchvision": "No module named 'torchvision'"}
    ),
}


@pytest.fixture(scope="module")
def reports(podman, cpu_image, parts, tmp_path_factory, request):
    """For each image that a selected test asks about. Two are verified at a time."""
    work = tmp_path_factory.mktemp("faults")
    (work / "matrix.yaml").write_text(MATRIX)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(work))
        with engines.connect("podman") as available, host_network() as net, build_log("faults") as log:
            debian = ensure_base(available.first(), DEBIAN_13, net, log)
    tags = {"cpu": cpu_image["image"]}

    def build(name, image):
        context = write(work / uuid.uuid4().hex / "root", {"/opt/gpubox/stand-in": b"", **image.files(parts)}).parent
        # COPY sets the modes of folders that exist, and users must still be able to pip install.
        run("chmod", "-R", "a+rwX", context)
        lines = [f"FROM {tags[image.parent]}", "COPY root /", *image.lines]
        (context / "Dockerfile").write_text("\n".join(lines).replace("DEBIAN_13", debian))
        tags[name] = f"localhost/gpubox-test:{context.name[:8]}"
        podman.cli("build", "--layers=false", "--network=none", "--format=docker", "--tag", tags[name], context)

    def verify(name):
        if name in BROKEN:
            build(name, BROKEN[name])
        target = TARGETS[BROKEN[name].parent if name in BROKEN else name]
        flags = ["--image", tags[name], "--target", target, "--matrix", work / "matrix.yaml", "--contents-only"]
        return podman.gpubox_json("verify", *flags, expect=int(name in BROKEN), env={"XDG_STATE_HOME": str(work)})[0]

    try:
        for name, image in GOOD.items():
            build(name, image)
        names = [item.callspec.params["name"] for item in request.session.items if item.module is request.module]
        with ThreadPoolExecutor(2) as pool:
            yield {name: pool.submit(verify, name) for name in names}
            pool.shutdown(cancel_futures=True)
    finally:
        podman.cli("rmi", "--ignore", "--no-prune", *list(tags.values())[:0:-1], check=False)


@pytest.mark.parametrize("name", GOOD)
def test_a_good_image_passes(reports, name):
    report = reports[name].result()
    assert report["level"] == "inspected"
    assert {"llama-backend", "one-runtime", "no-executable-stack"} <= details(report, "passed").keys()


@pytest.mark.parametrize("name", BROKEN)
def test_the_fault_is_named_and_nothing_else_fails(reports, name):
    failed = details(reports[name].result(), "failed")
    assert failed.keys() == BROKEN[name].fails.keys(), failed
    for check, words in BROKEN[name].fails.items():
        assert words in failed[check]
