"""Which torch `doctor` and a bare `pull` take. No GPU takes part: every host is an invented folder."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from packaging.version import Version

from gpubox.doctor.advice import advise, default_target
from gpubox.doctor.choice import choose
from gpubox.host import containers, session
from gpubox.host.commands import Answer
from gpubox.host.machine import HostRecord, Machine
from gpubox.host.read import read_host
from gpubox.locks.store import IMAGES, ImageLock
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import facts
from gpubox.publish.pull import best_for
from gpubox.util.errors import InputError, MissingError
from gpubox.util.paths import PACKAGE
from hosts import Amd, Nvidia, ok, write_host
from support import ROOT

MATRIX, OF_INIT = load(ROOT / "matrix.yaml"), load(PACKAGE / "data/init/matrix.yaml")
RTX_4090, GTX_1080 = Nvidia("RTX 4090", "8.9", 24564), Nvidia("GTX 1080", "6.1", 8192)
BRANCHES = (525, 530, 535, 545, 550, 555, 560, 565, 570, 575, 580, 590, 595, 610)
CARDS = sorted({sm for toolkit in facts.cuda().toolkits.values() for sm in toolkit.sm})


@pytest.fixture
def host(tmp_path_factory):
    def make(*gpus, built=(), driver="595.58.03"):
        listing = {"podman images": ok("".join(f"localhost/gpubox:{name}\n" for name in built))}
        root = write_host(tmp_path_factory.mktemp("host"), gpus or [RTX_4090], driver=driver, commands=listing)
        return read_host(Machine(root))

    return make


def newest_allowed(sm, branch):
    """From the data alone: the newest torch on PyPI whose CUDA has the card and is no newer than the driver."""
    kits = {name for name, kit in facts.cuda().toolkits.items() if sm in kit.sm and kit.driver <= branch}
    return max(
        (
            one.torch
            for one in facts.torch().wheels
            if one.pypi in kits and any(code // 10 == sm // 10 and code <= sm for code in one.cuda[one.pypi])
        ),
        key=Version,
        default=None,
    )


def misses(matrix, host, sm):
    card = host(Nvidia(capability="{}.{}".format(*divmod(sm, 10))))
    for branch in BRANCHES:
        target = choose(replace(card, nvidia=replace(card.nvidia, driver=f"{branch}.1")), matrix).target
        if (newest := newest_allowed(sm, branch)) and (target and target.parts.torch) != newest:
            yield branch


@pytest.mark.parametrize("sm", CARDS)
def test_every_card_and_driver_gets_the_newest_torch_that_they_allow(host, sm):
    assert newest_allowed(sm, BRANCHES[-1])
    assert not list(misses(MATRIX, host, sm))


@pytest.mark.parametrize("sm", [75, 80, 86, 89, 90, 120])
def test_so_it_does_with_the_matrix_of_init_from_driver_560_on(host, sm):
    assert not [branch for branch in misses(OF_INIT, host, sm) if branch >= 560]


def test_a_users_matrix_keeps_its_order(host, matrix_file):
    matrix = load(matrix_file("version: 1\nstacks: {cuda12.6: , cuda12.8: , cuda13.0: , cuda13.2: }"))
    assert choose(host(), matrix).target.name == "cuda12.6-sm89"
    assert {570, 580, 595} <= set(misses(matrix, host, 89))


@pytest.mark.parametrize(("recipe", "nearest"), [("vllm", "13.0-sm89"), ("instructlab", "12.8-sm89-py3.11")])
def test_a_recipe_that_needs_an_older_stack_names_the_newest_that_has_it(recipe, nearest):
    with pytest.raises(InputError) as refusal:
        select(MATRIX, [f"cuda13.2-sm89-{recipe}"])
    assert refusal.value.remedy == f"The nearest target that works is cuda{nearest}-{recipe}."


def test_cuda_13_2_is_not_compiled_by_the_nvcc_that_breaks_iq_models():
    newest, before = select(MATRIX, ["cuda13.2-sm120", "cuda13.0-sm120"])
    assert (newest.parts.toolchain, newest.cmake_args) == (before.parts.toolchain, before.cmake_args)


@pytest.mark.parametrize(
    ("gpus", "driver", "built", "target"),
    [
        ([RTX_4090], "595.10", [], "cuda13.2-sm89"),
        ([RTX_4090], "595.10", ["cuda12.6-sm89"], "cuda12.6-sm89"),
        ([RTX_4090], "595.10", ["cuda12.6-sm89", "cuda13.0-sm89"], "cuda13.0-sm89"),
        ([RTX_4090], "595.10", ["cuda12.6-sm86"], "cuda12.6-sm86"),
        ([RTX_4090], "595.10", ["cuda12.6-all"], "cuda12.6-all"),
        ([RTX_4090], "595.10", ["cuda12.6-sm90", "cuda9-sm89", "hip5.7-gfx1100", "cpu", "vulkan"], "cuda13.2-sm89"),
        ([RTX_4090], "595.10", ["cuda12.6-sm89-vllm"], "cuda13.2-sm89"),
        ([RTX_4090], "570.10", ["cuda13.0-sm89"], "cuda12.8-sm89"),
        ([RTX_4090], "580.10", ["cuda13.2-sm89"], "cuda13.2-sm89"),
        ([GTX_1080, Nvidia(memory=8192)], "580.10", [], "cuda13.0-sm86"),
        ([GTX_1080, Nvidia(memory=8192)], "580.10", ["cuda12.6-sm61"], "cuda12.6-sm61"),
        ([GTX_1080, RTX_4090], "580.10", ["cuda12.6-sm61"], "cuda13.0-sm89"),
        ([Amd("gfx1100")], "", [], "rocm6.4-gfx1100"),
        ([Amd("gfx1100")], "", ["hip5.7-gfx1100"], "rocm6.4-gfx1100"),
        ([Amd("gfx1010")], "", ["hip5.7-gfx1010"], "hip5.7-gfx1010"),
        ([Amd("gfx1010")], "", ["hip5.7-gfx1010", "rocm10.2-gfx1010"], "rocm10.2-gfx1010"),
        ([Amd("gfx1103")], "", ["vulkan"], "vulkan"),
        ([Amd("gfx1032")], "", ["rocm6.2-gfx1030"], "rocm6.2-gfx1032"),
    ],
)
def test_an_image_that_is_there_is_chosen_if_it_suits_the_card(host, gpus, driver, built, target):
    assert choose(host(*gpus, built=built, driver=driver), MATRIX).target.tag == target


def said(host, matrix=MATRIX):
    return {finding.id: finding.message + finding.remedy for finding in advise(host, matrix).findings}


def test_doctor_names_what_a_built_image_goes_before(host):
    note = said(host(built=["cuda12.6-sm89"]))["already-built"]
    assert "cuda13.2-sm89, with torch 2.16.0" in note and "build --target cuda13.2-sm89" in note
    assert not said(host(built=["cuda12.6-sm89", "cuda13.2-sm89"]))


def test_a_card_with_no_driver_has_no_target_whatever_is_built(host):
    assert not choose(host(Nvidia(driver="nouveau"), built=["cuda12.6-sm86"]), MATRIX).target


def test_a_set_that_only_an_older_stack_has_is_named(host, matrix_file):
    matrix = load(matrix_file("version: 1\narch_sets: {desk: [sm61, sm89]}\nstacks: {cuda13.0: , cuda12.6: }"))
    assert "cuda12.6-desk serves more" in said(host(GTX_1080, RTX_4090, driver="580.10"), matrix)["other-gpus"]


def test_the_choice_is_the_target_that_its_name_gives(host, matrix_file):
    path, digest = matrix_file("version: 1\nstacks: {cuda13.0: {base_image: example.org/base}}"), f"sha256:{'a' * 64}"
    load(path).locks.write(IMAGES, ImageLock(version=1, digests={"example.org/base": digest}))
    assert default_target(host(), load(path)).parts.base.image == f"example.org/base@{digest}"


def test_a_saved_host_names_no_image_with_a_recipe_and_no_other_image():
    listed = "localhost/gpubox:cuda12.6-sm89\nlocalhost/gpubox:cuda12.6-sm89-mine\nexample.org/localhost/gpubox:a-b\n"
    session.take(record := HostRecord(), {containers.listing("docker"): Answer(status="ok", text=listed)})
    assert record.commands["docker images"].text == "localhost/gpubox:cuda12.6-sm89"
    assert session.images(record) == {"cuda12.6-sm89"}


def pulled(host, *tags, candidate=False):
    return best_for(host, MATRIX, SimpleNamespace(tags=lambda: list(tags)), candidate).tag


@pytest.mark.parametrize(
    ("tags", "target"),
    [
        ("cuda12.6-sm89 cuda13.0-sm89 cuda13.2-sm90 cpu", "cuda13.0-sm89"),
        ("cuda12.6-sm80 cuda12.6-sm86 vulkan", "cuda12.6-sm86"),
        ("cuda12.6-all", "cuda12.6-all"),
        ("cuda12.6-sm89 cuda13.2-sm89--candidate cuda13.2-sm89--r1-0123456789ab", "cuda12.6-sm89"),
        ("cuda12.6-sm89 cuda13.2-sm89-finetune", "cuda12.6-sm89"),
        ("cuda12.8-sm89-py3.11 vulkan", "cuda12.8-sm89-py3.11"),
        ("cuda12.6-sm89-finetune cuda12.6-sm89-unknown vulkan", "cuda12.6-sm89-finetune"),
        ("vulkan cpu", "vulkan"),
        # The refusal then names doctor's choice.
        ("cpu cuda12.6-sm90", "cuda13.2-sm89"),
    ],
)
def test_a_bare_pull_takes_the_best_that_the_registry_has(host, tags, target):
    assert pulled(host(built=["cuda12.4-sm89"]), *tags.split()) == target


def test_a_bare_pull_minds_the_driver_candidates_and_aliases(host):
    assert pulled(host(driver="570.10"), "cuda13.0-sm89", "cuda12.6-sm89") == "cuda12.6-sm89"
    assert pulled(host(), "cuda13.0-sm89", "cuda12.6-sm89--candidate", candidate=True) == "cuda12.6-sm89"
    assert pulled(host(Amd("gfx1032")), "rocm6.2-gfx1030") == "rocm6.2-gfx1032"
    with pytest.raises(MissingError, match="none fits"):
        pulled(host(Nvidia(driver=None)), "cuda12.6-sm86")
    with pytest.raises(InputError, match="Several published images"):
        pulled(host(), "cuda12.6-sm89-finetune", "cuda12.6-sm89-server")
