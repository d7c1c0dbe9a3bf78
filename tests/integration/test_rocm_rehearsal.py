"""A rehearsal: the Dockerfile of rocm6.0-gfx1100, run against the stand-ins in rehearsal/.

It proves gpubox's own steps. It proves nothing about AMD's image or PyTorch's wheels.
"""

import json
import re
import shutil
import tempfile
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpubox import engines
from gpubox.build.base_image import ensure_base
from gpubox.build.log import build_log
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import slimming
from gpubox.model.target import DEBIAN_13, REHEARSAL_REPOSITORY, site_packages
from gpubox.render.context import render
from gpubox.util import files
from gpubox.util.network import host_network
from rehearsing import HIP, inside, must_build, plain_build, rendered
from stand_ins import kernel_files
from support import details, gpubox_json, serving

pytestmark = pytest.mark.long
TARGET = "rocm6.0-gfx1100"
STAND_INS = Path(__file__).with_name("rehearsal")
BASE, BUILDER = (f"{REHEARSAL_REPOSITORY}:stand-in-{name}" for name in ("base", "builder"))
TORCH = f"{site_packages('3.12')}/torch"
READ_FOR = kernel_files()
WITH_CODE = ("librocblas.so", "librocsolver.so", "libtorch_hip.so", "_C.so")


@pytest.fixture(scope="module")
def stand_ins(podman):
    with ExitStack() as stack:
        # The wheel takes 3 GB, which may not fit in /tmp.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpubox-test-", dir="/var/tmp")))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("XDG_STATE_HOME", str(folder / "state"))
        with engines.connect("podman") as available, host_network() as net, build_log("rehearsal") as log:
            debian = ensure_base(available.first(), DEBIAN_13, net, log)
        must_build(rendered("hip5.7-gfx1100"), HIP, {"BASE_IMAGE": debian}, "builder")
        for tag, stage in ((BASE, "base"), (BUILDER, "builder")):
            must_build(files.read_tree(STAND_INS), tag, {"DEBIAN_13": debian, "DEBIAN_HIP": HIP}, stage)

        (folder / "index").mkdir()
        mounts = [f"--volume={folder}/index:/index", f"--volume={STAND_INS}:/stand-ins:ro"]
        flags = ["--rm", "--network=none", "--security-opt=label=disable", *mounts]
        podman.cli("run", *flags, BUILDER, "python3", "/stand-ins/make_index.py", "/index")
        index = stack.enter_context(serving(partial(SimpleHTTPRequestHandler, directory=folder / "index")))

        settings = {"base_image": BASE, "builder_image": BUILDER, "index": index}
        stacks = {"rocm6.0": settings, "system": {"from": "rocm6.0", "runtime": "system", **settings}}
        matrix = folder / "matrix.yaml"
        matrix.write_text(json.dumps({"version": 1, "stacks": stacks}))
        yield SimpleNamespace(matrix=matrix, args={"BASE_IMAGE": BASE, "BUILDER_IMAGE": BUILDER, "TORCH_INDEX": index})


@pytest.fixture(scope="module")
def rehearsal(podman, stand_ins):
    [built] = podman.gpubox_json("build", "--target", TARGET, "--matrix", stand_ins.matrix)
    # The default matrix's context, with the lock that the build has made.
    context = rendered(TARGET, load(stand_ins.matrix).locks)
    return SimpleNamespace(built=built, context=context, **vars(stand_ins))


def layer_folders(podman, image):
    """The topmost first."""
    [found] = json.loads(podman.cli("image", "inspect", image).stdout)
    return [found["GraphDriver"]["Data"]["UpperDir"], *found["GraphDriver"]["Data"]["LowerDir"].split(":")]


def kernel_data(podman, image):
    return set(inside(podman, image, f"cd {TORCH} && find . -type f -path '*gfx*'").split())


def test_it_is_labelled_and_earns_no_release_tag(podman, rehearsal):
    assert (rehearsal.built["image"], rehearsal.built["rehearsal"]) == (f"{REHEARSAL_REPOSITORY}:{TARGET}", True)
    assert podman.image_id(f"localhost/gpubox:{TARGET}") != rehearsal.built["image_id"]


def test_the_lock_stays_beside_the_matrix_and_names_no_mirror(podman, rehearsal):
    [lock] = (rehearsal.matrix.parent / "recipes" / "locks").iterdir()
    assert re.search(r"torch==2\.4\.1\+rocm6\.0 --hash=sha256:", lock.read_text())
    assert re.search(r"pytorch-triton-rocm==3\.0\.0 --hash=sha256:", lock.read_text())
    history = podman.cli("history", "--no-trunc", rehearsal.built["image"]).stdout
    assert "127.0.0.1" not in lock.read_text() + history


def test_the_dockerfile_builds_unchanged_and_no_layer_has_another_targets_data(podman, rehearsal):
    image = f"{REHEARSAL_REPOSITORY}:unchanged"
    must_build(rehearsal.context, image, rehearsal.args)
    trees = (Path(layer + TORCH) for layer in layer_folders(podman, image))
    named = [{str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()} for tree in trees]
    own, shared = (names for names in named if any("gfx" in name for name in names))
    assert own & READ_FOR.keys() == {name for name, cards in READ_FOR.items() if "gfx1100" in cards}
    assert shared & READ_FOR.keys() == {name for name, cards in READ_FOR.items() if cards == ["all"]}
    # The rest is Debian's real data.
    real = (own | shared) - READ_FOR.keys()
    assert {gfx for name in real for gfx in re.findall(r"gfx\w{3,4}", name)} == {"gfx1100"}
    assert "lib/rocblas/library/TensileLibrary.dat" in shared


def test_verify_runs_llama_on_torchs_libraries_and_stores_nothing(podman, rehearsal, tmp_path, without_card):
    without_card()
    image = rehearsal.built["image"]
    # The stand-in torch cannot compute, so its own checks fail.
    [report] = podman.gpubox_json("verify", "--image", image, "--matrix", rehearsal.matrix, expect=1)
    wanted = {"slimming", "llama-backend", "kernel-data", "one-runtime", "libraries", "debug-llama", "chat-gguf", "pip"}
    assert wanted <= details(report, "passed").keys(), details(report, "failed")
    assert details(report, "passed")["kernel-data"].endswith("MIOpen's gfx908.tn.model, gfx908_metadata.tn.model")
    assert (report["rehearsal"], report["report"]) == (True, None)
    assert not list(tmp_path.rglob("reports"))
    assert "/torch/lib/libamdhip64.so.5" in inside(podman, image, "ldd /opt/gpubox/backends/libggml-hip.so")


@pytest.mark.parametrize(
    ("step", "check", "words"),
    [
        (f"rm {TORCH}/share/miopen/db/gfx908.tn.model", "kernel-data", "MIOpen has no gfx908.tn.model in"),
        (f"rm {TORCH}/share/miopen/db/*gfx*", "kernel-data", "no gfx908.tn.model and no gfx908_metadata.tn.model in"),
        (f"rm {TORCH}/lib/rocblas/library/*_fallback.dat", "kernel-data", "Dijk_fallback.dat in"),
        (f"touch {TORCH}/../pynvml.py", "torch-code", "pynvml makes torch 2.4 for ROCm raise NameError"),
    ],
    ids=["no model", "pruned by name", "no fallback library", "pynvml"],
)
def test_verify_and_inspect_fail_what_a_healthy_card_would(podman, rehearsal, cleanup, step, check, words):
    image = f"{REHEARSAL_REPOSITORY}:one-fault"
    must_build({"Dockerfile": f"FROM {rehearsal.built['image']}\nRUN {step}".encode()}, image, {})
    cleanup.callback(podman.cli, "rmi", "--no-prune", image)
    [report] = podman.gpubox_json("verify", "--image", image, "--matrix", rehearsal.matrix, "--contents-only", expect=1)
    assert words in details(report, "failed")[check]
    findings = podman.gpubox_json("inspect", "--image", image, "--arch=gfx1100", expect=1)["findings"]
    assert [finding for finding in findings if finding["severity"] == "error" and words in finding["message"]]


def test_a_flag_that_the_release_ignores_fails_the_build(rehearsal):
    dockerfile = rehearsal.context["Dockerfile"].replace(b"-DGGML_HIP=ON", b"-DGGML_HIPBLAS=ON")
    context = {**rehearsal.context, "Dockerfile": dockerfile}
    built, output = plain_build(context, None, rehearsal.args, "llama-wheel")
    assert not built
    assert "\nerror: the wheel has no backend for its target" in output


def test_pruning_away_its_own_target_fails_the_build(rehearsal):
    script = rehearsal.context["scripts/add_kernel_data.py"].replace(b"ours == theirs", b"ours == '9'")
    built, output = plain_build({**rehearsal.context, "scripts/add_kernel_data.py": script}, None, rehearsal.args)
    assert not built
    assert "\nerror: rocBLAS has no kernel data for gfx1100" in output


def test_the_system_runtime_takes_the_place_of_torchs(podman, rehearsal):
    [built] = podman.gpubox_json("build", "--target", "system-gfx1100", "--matrix", rehearsal.matrix)
    builders = inside(podman, BUILDER, "sha256sum < /opt/rocm/lib/libamdhip64.so")
    own = f"sha256sum < {TORCH}/lib/libamdhip64.so"
    assert inside(podman, built["image"], own) == builders != inside(podman, rehearsal.built["image"], own)
    # rocBLAS's data is the builder's too, which has none of the placeholders.
    system, wheel = (kernel_data(podman, one["image"]) for one in (built, rehearsal.built))
    assert system < wheel
    assert wheel - system <= {f"./{name}" for name in READ_FOR if name.startswith("lib/rocblas/")}


def built_for(podman, stand_ins, name, folder):
    """As it is rendered, with no lock."""
    shutil.copy(stand_ins.matrix, folder)
    matrix, image = load(folder / "matrix.yaml"), f"{REHEARSAL_REPOSITORY}:{name}"
    must_build(render(select(matrix, [name])[0], matrix.locks).files, image, stand_ins.args)
    record = slimming.parse(inside(podman, image, f"cat {slimming.RECORD}"))
    assert {library.name: library.why_whole for library in record.libraries} == dict.fromkeys(WITH_CODE)
    return image, record


def test_slimmed_libraries_are_in_the_cards_layer_alone_and_cards_share_the_rest(podman, stand_ins, tmp_path):
    layers = {}
    for gfx in ("gfx1100", "gfx1030"):
        image, record = built_for(podman, stand_ins, f"rocm6.0-{gfx}-nollama", tmp_path)
        layers[gfx] = layer_folders(podman, image)
        for library in record.libraries:
            [stored] = filter(Path.exists, (Path(layer + library.path) for layer in layers[gfx]))
            assert stored.stat().st_size == library.size_bytes < library.original_bytes / 2
            assert [file["code"] for file in gpubox_json("inspect", "--path", stored)["files"]] == [[gfx]]
        inside(podman, image, "python -c 'import torch'")
    own = [layer for layer in layers["gfx1030"] if layer not in layers["gfx1100"]]
    assert not [layer for layer in own if Path(layer + TORCH, "lib/libamdhip64.so").exists()]
    verdict = podman.gpubox_json("inspect", "--image", image, "--arch=gfx1100", expect=1)
    assert verdict["runs_on"] == ["gfx1030"]


def test_slimmed_libraries_of_the_builder_serve_and_a_source_can_import_torch(podman, stand_ins, tmp_path):
    setup = b"import setuptools, torch\nsetuptools.setup(name='own', version='1', py_modules=[])\n"
    recipe = b"version: 1\ndescription: It imports torch while it is built.\nsources: [{folder: code}]\n"
    files.write_tree(tmp_path / "recipes", {"own.yaml": recipe, "code/setup.py": setup})
    image, record = built_for(podman, stand_ins, "system-gfx1100-nollama-own", tmp_path)
    [rocblas] = (library for library in record.libraries if library.name == "librocblas.so")
    assert inside(podman, BUILDER, "sha256sum < /opt/rocm/lib/librocblas.so").startswith(rocblas.original_sha256)
    inside(podman, image, "python -c 'import torch' && pip show own")
