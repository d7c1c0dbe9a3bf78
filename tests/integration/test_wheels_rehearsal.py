"""A rehearsal: the Dockerfile of rocm10.2, run against the stand-ins in wheels_rehearsal/.

It proves gpubox's own steps. It proves nothing about AMD's wheels. Throughout, pip's own settings name a second index,
which has a placeholder with a higher version under each of AMD's names.
"""

import json
import os
import re
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace

import pytest

import amd_index
from gpubox import engines
from gpubox.bench.measure.size import of_image
from gpubox.build.base_image import ensure_base
from gpubox.build.log import build_log
from gpubox.locks.store import Locks
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model.target import DEBIAN_13, REHEARSAL_REPOSITORY, site_packages
from gpubox.util import files
from gpubox.util.network import host_network
from rehearsing import HIP, inside, must_build, plain_build, rendered
from support import ROOT, details, run, serving

pytestmark = pytest.mark.long
CARDS = ("gfx1100", "gfx1010")
STAND_INS = Path(__file__).with_name("wheels_rehearsal")
BASE, PACKER = (f"{REHEARSAL_REPOSITORY}:stand-in-{name}" for name in ("base", "packer"))
SITE = site_packages("3.12")
# The stand-in's compiler is Debian's HIP 5.7, which no llama.cpp that compiles with AMD's accepts.
WITH_OLD_LLAMA = """from gpubox.cli import main
from gpubox.model import facts
facts.amd_wheels().releases["10.2"].llama_cpp = facts.Releases()
main()"""


def make_index(podman, folder):
    with engines.connect("podman") as available, host_network() as net, build_log("rehearsal") as log:
        debian = ensure_base(available.first(), DEBIAN_13, net, log)
    must_build(rendered("hip5.7-gfx1100"), HIP, {"BASE_IMAGE": debian}, "builder")
    for tag, stage in ((BASE, "base"), (PACKER, "packer")):
        must_build(files.read_tree(STAND_INS), tag, {"DEBIAN_13": debian, "DEBIAN_HIP": HIP}, stage)
    folder.mkdir()
    mounts = [f"--volume={folder}:/index", f"--volume={ROOT}/tests:/tests:ro", "--env=PYTHONPATH=/tests"]
    flags = ["--rm", "--network=none", "--security-opt=label=disable", *mounts]
    podman.cli(
        "run", *flags, PACKER, "python3", "-B", "/tests/integration/wheels_rehearsal/make_index.py", "/index", *CARDS
    )
    amd_index.copy_setuptools(folder)


@pytest.fixture(scope="module")
def rehearsal(podman):
    with ExitStack() as stack:
        # The wheels take over 1 GB, which may not fit in /tmp.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpubox-test-", dir="/var/tmp")))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("XDG_STATE_HOME", str(folder / "state"))
        make_index(podman, folder / "amd")
        amd_index.publish_placeholders(folder / "other", folder / "amd")
        index, other = (
            stack.enter_context(serving(partial(SimpleHTTPRequestHandler, directory=folder / name)))
            for name in ("amd", "other")
        )
        with host_network() as net:
            patch.setenv("PIP_EXTRA_INDEX_URL", f"{net.variables.get('PIP_EXTRA_INDEX_URL', '')} {other}".strip())
        settings = {"base_image": BASE, "index": index, "llama_cpp": "0.3.15"}
        matrix = folder / "matrix.yaml"
        matrix.write_text(json.dumps({"version": 1, "stacks": {"rocm10.2": settings}, "arch_sets": {"both": CARDS}}))

        def gpubox(*arguments, expect=0):
            flags = ["--matrix", matrix, "--engine=podman", "--json"] if arguments[0] != "inspect" else ["--json"]
            done = run(sys.executable, "-c", WITH_OLD_LLAMA, *arguments, *flags, check=False)
            assert done.returncode == expect, f"{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
            return json.loads(done.stdout)

        def build(name):
            [built] = gpubox("build", "--target", f"rocm10.2-{name}")
            return built

        yield SimpleNamespace(
            gpubox=gpubox,
            build=build,
            built=build("gfx1100-nollama"),
            folder=folder,
            other=other,
            args={"BASE_IMAGE": BASE, "TORCH_INDEX": index},
        )


def installed(podman, image):
    return dict(
        line.split("==") for line in inside(podman, image, "pip list --format=freeze").replace("_", "-").split()
    )


def layers(podman, image):
    return json.loads(podman.cli("image", "inspect", image).stdout)[0]["RootFS"]["Layers"]


def check_packages(found):
    wanted = {
        "torch": amd_index.TORCH,
        "triton": amd_index.TRITON,
        "rocm-bootstrap": "0.3.0",
        "amd-torchvision-device-gfx1100": amd_index.VISION,
        **dict.fromkeys(["amd-torch-device-gfx1100", "amd-torch-device-gfx110x"], amd_index.TORCH),
        **dict.fromkeys(["rocm", "rocm-sdk-core", "rocm-sdk-libraries", "rocm-sdk-device-gfx1100"], amd_index.ROCM),
    }
    assert wanted.items() <= found.items()
    assert not [name for name in found if "devel" in name or "gfx1010" in name]


def test_it_is_labelled_and_has_amds_packages_for_its_card_alone(podman, rehearsal):
    built = rehearsal.built
    assert (built["image"], built["rehearsal"]) == (f"{REHEARSAL_REPOSITORY}:rocm10.2-gfx1100-nollama", True)
    check_packages(installed(podman, built["image"]))
    locks = "".join(path.read_text() for path in (rehearsal.folder / "recipes/locks").iterdir())
    assert "127.0.0.1" not in locks + podman.cli("history", "--no-trunc", built["image"]).stdout


def test_the_dockerfile_takes_no_placeholder_without_a_lock(podman, rehearsal, tmp_path):
    context = rendered("rocm10.2-gfx1100-nollama", Locks(tmp_path))
    assert b"--hash" not in context["locks/vendor.txt"] + context["locks/devices.txt"]
    must_build(context, image := f"{REHEARSAL_REPOSITORY}:unlocked", rehearsal.args)
    check_packages(installed(podman, image))


@pytest.mark.parametrize(
    "wanted", ["rocm-sdk-devel", "rocm-sdk-device-gfx1010", "rocm[devel]", "--force-reinstall rocm-sdk-core"]
)
def test_pip_takes_no_placeholder_in_the_image(podman, rehearsal, wanted):
    def install(*settings):
        command = ["pip", "install", "--dry-run", "--no-deps" if "[" not in wanted else "--upgrade", *wanted.split()]
        flags = ["--rm", "--network=host", "--http-proxy=false", *settings, f"--env=PIP_INDEX_URL={rehearsal.other}"]
        return podman.cli("run", *flags, rehearsal.built["image"], *command, check=False)

    assert re.search(r"Would install .*-99\.0", install(f"--env=PIP_CONFIG_FILE={os.devnull}").stdout)
    refused = install()
    assert refused.returncode
    assert "Would install" not in refused.stdout


def test_cards_share_every_layer_below_their_own_wheels(podman, rehearsal):
    first, both = rehearsal.built["image"], rehearsal.build("both-nollama")["image"]
    shared = list(
        takewhile(lambda pair: pair[0] == pair[1], zip(layers(podman, first), layers(podman, both), strict=True))
    )
    [found] = json.loads(podman.cli("image", "inspect", both).stdout)
    folders = [found["GraphDriver"]["Data"]["UpperDir"], *found["GraphDriver"]["Data"]["LowerDir"].split(":")][::-1]
    names = [[path.name for path in Path(folder + SITE).rglob("*")] for folder in folders]
    below, above = ({name for layer in part for name in layer} for part in (names[: len(shared)], names[len(shared) :]))
    assert {"libtorch_hip.so", "librocblas.so.0", "libamdhip64.so.5"} <= below - above
    assert {f"torch_{card}.kpack" for card in CARDS} <= above - below
    assert rehearsal.gpubox("inspect", "--image", both)["runs_on"] == sorted(CARDS)


def test_inspect_and_size_follow_the_code_into_the_archives(rehearsal):
    verdict = rehearsal.gpubox("inspect", "--image", rehearsal.built["image"], "--arch=gfx1100")
    needed = {Path(file["path"]).name: file["code"] for file in verdict["files"] if file["needed"]}
    assert needed["libtorch_hip.so"] == needed["librocblas.so.0"] == ["gfx1100"]
    assert (verdict["runs_on"], verdict["findings"]) == (["gfx1100"], [])
    # Measured as if it were another card's image, its own archives are the code for other GPUs.
    [target] = select(load(ROOT / "matrix.yaml"), ["rocm10.2-gfx1010-nollama"])
    with engines.connect("podman") as available:
        engine, image = available.find(rehearsal.built["image"], "")
        size = of_image(SimpleNamespace(engine=engine, image=image, target=target))
    assert "rocm-sdk-device-gfx1100" in [package.name for package in size.packages]
    unused = {Path(share.name).name for share in size.other_gpus}
    assert {"blas_lib_gfx1100.kpack", "torch_gfx1100.kpack"} <= unused
    assert not unused & {"librocblas.so.0", "libtorch_hip.so"}


@pytest.mark.parametrize(
    ("step", "check", "words"),
    [
        ("pip uninstall --yes amd-torch-device-gfx1100", "torch-code", "libtorch_hip.so has no code for gfx1100"),
        (f"truncate --size=-9 {SITE}/_rocm_sdk_libraries/.kpack/*", "torch-code", "blas_lib_gfx1100.kpack cannot be"),
        (f"rm {SITE}/_rocm_sdk_libraries/lib/rocblas/library/*gfx*", "kernel-data", "no kernel data for gfx1100"),
        (f"cp {SITE}/_rocm_sdk_core/lib/libamdhip64.so.5 /usr/lib", "one-runtime", "2 copies of libamdhip64"),
    ],
    ids=["no device wheel", "cut archive", "no Tensile files", "second runtime"],
)
def test_verify_fails_a_broken_image(podman, rehearsal, cleanup, step, check, words):
    image = f"{REHEARSAL_REPOSITORY}:one-fault-of-wheels"
    must_build({"Dockerfile": f"FROM {rehearsal.built['image']}\nRUN {step}".encode()}, image, {})
    cleanup.callback(podman.cli, "rmi", "--no-prune", image)
    [report] = rehearsal.gpubox("verify", "--image", image, "--contents-only", expect=1)
    assert words in details(report, "failed")[check]


def test_a_card_that_the_index_lacks_fails_the_build(rehearsal, tmp_path):
    built, output = plain_build(rendered("rocm10.2-gfx1201-nollama", Locks(tmp_path)), None, rehearsal.args)
    assert not built
    assert re.search(r"_device_\*|no GPU code of torch for gfx1201", output.rpartition("STEP")[2])


def test_devel_compiles_with_the_wheels_compiler_and_keeps_one_runtime(podman, rehearsal):
    image = rehearsal.build("gfx1100-devel-nollama")["image"]
    script = """cd /tmp && printf '#include <hipblas/hipblas.h>\\n#include <hip/hip_runtime.h>\\n' > a.hip
        echo '__global__ void k() {} int main() { int n; hipGetDeviceCount(&n); return !&hipblasCreate; }' >> a.hip
        hipcc --offload-arch=$PYTORCH_ROCM_ARCH a.hip -L$ROCM_PATH/lib -lhipblas -lamdhip64 && ./a.out
        grep -c amdhsa--gfx1100 a.out && ldd a.out"""
    assert f"{SITE}/_rocm_sdk_core/lib/libamdhip64.so.5" in inside(podman, image, f"set -e; {script}")
    [report] = rehearsal.gpubox("verify", "--image", image, "--contents-only", expect=1)
    wanted = {"one-runtime", "kernel-data", "torch-code", "devel-cmake", "devel-uv"}
    assert wanted <= details(report, "passed").keys(), details(report, "failed")


def test_llama_is_compiled_by_the_wheels_and_runs_on_torchs_libraries(podman, rehearsal, without_card):
    without_card()
    image = rehearsal.build("gfx1100")["image"]
    # The stand-in torch cannot train, so its own workloads fail.
    [report] = rehearsal.gpubox("verify", "--image", image, expect=1)
    of_torch = {"torch-version", "torch-build", "torch-code", "import-torch-first", "import-llama-first"}
    of_llama = {"llama-backend", "kernel-data", "one-runtime", "libraries", "debug-llama", "chat-gguf", "pip"}
    assert of_torch | of_llama <= details(report, "passed").keys(), details(report, "failed")
    assert details(report, "passed")["one-runtime"].endswith("in either import order")
    assert (report["rehearsal"], report["report"]) == (True, None)
    assert f"{SITE}/_rocm_sdk_core/lib/libamdhip64" in inside(podman, image, "ldd /opt/gpubox/backends/libggml-hip.so")
