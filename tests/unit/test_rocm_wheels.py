"""The stack of AMD's wheels for each card: its targets, its rendered files, and doctor's choice."""

import pytest
import tomllib
from packaging.requirements import Requirement

from gpubox.backends import builtin_stacks
from gpubox.doctor.advice import advise
from gpubox.host.machine import Machine
from gpubox.host.read import read_host
from gpubox.inspection.contents import Contents
from gpubox.inspection.programs import Survey
from gpubox.locks.store import Lock, Locks
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from gpubox.util.errors import InputError
from gpubox.verify.packages import installation
from gpubox.verify.packages.inventory import Inventory, Judgement, Package
from gpubox.verify.packages.known import known
from gpubox.verify.packages.libraries import Libraries, StackBuild
from hosts import Amd, write_host
from support import ROOT

MATRIX = load(ROOT / "matrix.yaml")


def target(name, matrix=MATRIX):
    [found] = select(matrix, [name])
    return found


@pytest.fixture
def rendered(tmp_path):
    return lambda name, matrix=MATRIX: render(target(name, matrix), Locks(tmp_path))


def test_it_comes_after_the_older_stacks_with_torch():
    for stacks in (list(MATRIX.offers), list(builtin_stacks())):
        assert [name for name in stacks if name.startswith(("rocm", "hip"))][-2:] == ["rocm10.2", "hip5.7"]


@pytest.mark.parametrize("card", ["gfx1010", "gfx1012", "gfx1032", "gfx1036", "gfx1103", "gfx1151"])
def test_a_card_has_code_of_its_own_and_no_override(card):
    found = target(f"rocm10.2-{card}")
    assert (found.archs, found.run_env, found.parts.builder_image, found.parts.slim) == ((card,), (), None, False)


@pytest.mark.parametrize("card", ["gfx906", "gfx90c"])
def test_a_card_of_the_nightly_builds_is_refused(card):
    with pytest.raises(InputError, match=f"rocm10.2 has no wheels for {card}"):
        target(f"rocm10.2-{card}")


@pytest.mark.parametrize("setting", ["builder_image: example.org/rocm:1", "runtime: system", "slim: false"])
def test_the_keys_of_the_older_stacks_are_refused(matrix_file, setting):
    with pytest.raises(InputError, match=r"has no effect on rocm10\.2"):
        load(matrix_file(f"version: 1\nstacks: {{rocm10.2: {{{setting}}}}}"))


def test_a_python_gets_the_newest_torch_that_has_it():
    assert [target(f"rocm10.2-gfx1100-py{python}").parts.torch for python in ("3.10", "3.14")] == ["2.14.0", "2.15.0"]


def test_cards_differ_only_from_their_device_wheels_on(rendered):
    first, second = (rendered(f"rocm10.2-{card}-nollama").files for card in ("gfx1100", "gfx1010"))
    before = [
        files["Dockerfile"].partition(b"ARG BASE_IMAGE")[2].partition(b"AS stack")[0] for files in (first, second)
    ]
    assert before[0] == before[1]
    assert b"ldconfig" in before[0]
    assert {name for name in first if name.startswith("locks/") and first[name] != second[name]} == {
        "locks/devices.txt"
    }
    assert not any(b"sdk-wheels" in content or b"strip-kernel" in content for content in first.values())


def test_no_list_for_another_index_names_a_package_of_amds(rendered, matrix_file, tmp_path):
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/own.yaml").write_text("version: 1\npip: ['rocm[devel]', ROCm_SDK.core, tqdm]")
    files = rendered("rocm10.2-gfx1100-own", load(matrix_file("version: 1\nstacks: {rocm10.2: }"))).files
    assert files["locks/pip.txt"].split() == [b"diskcache", b"jinja2", b"numpy", b"typing-extensions"]
    assert files["locks/recipes.txt"].splitlines()[1:] == [b"tqdm"]


def test_pip_and_uv_hold_every_name_of_amds_to_the_release(rendered):
    files = rendered("rocm10.2-gfx1100-devel").files
    of_pip = files["config/constraints.txt"].decode().split()
    assert of_pip == tomllib.loads(files["config/uv.toml"].decode())["constraint-dependencies"]
    pins = {one.name: str(one.specifier) for one in map(Requirement, of_pip)}
    for name in ("rocm", "rocm-sdk-core", "rocm-sdk-devel", "rocm-profiler", "rocm-sdk-device-gfx906"):
        assert pins[name] == "==10.2.0"
    assert pins["amd-torch-device-gfx12-0"] == "==2.15.0+rocm10.2.0"
    assert pins["amd-torchvision-device-gfx1201"] == "==0.29.2+rocm10.2.0"


def test_another_compiler_gives_llama_cpp_another_name_and_another_python_does_not(rendered, tmp_path):
    before = rendered("rocm10.2-gfx1100").wheel
    assert rendered("rocm10.2-gfx1100-py3.10").wheel == before
    sdk = target("rocm10.2-gfx1100").parts.card_wheels.sdk
    Locks(tmp_path).save(Lock(version=1, request=sdk, pip=[f"rocm-sdk-core==10.2.0 --hash=sha256:{'0' * 64}"]))
    assert rendered("rocm10.2-gfx1100").wheel != before


@pytest.mark.parametrize(
    ("card", "chosen"),
    [
        ("gfx1100", "rocm6.4-gfx1100"),
        ("gfx1032", "rocm6.4-gfx1032"),
        ("gfx1151", "rocm7.2-gfx1151"),
        ("gfx90c", "rocm6.3-gfx90c"),
        *((card, f"rocm10.2-{card}") for card in ("gfx1010", "gfx1012", "gfx1103", "gfx1152")),
    ],
)
def test_doctor_takes_it_only_for_a_card_that_had_no_torch(tmp_path, card, chosen):
    advice = advise(read_host(Machine(write_host(tmp_path, [Amd(card)]))), MATRIX)
    assert advice.case.choice.target.tag == chosen
    hints = [finding.message for finding in advice.findings if "needs no override" in finding.message]
    assert [" rocm10.2-gfx1032 has code for this card" in hint for hint in hints] == [True] * (card == "gfx1032")


def test_finetune_takes_the_library_that_bitsandbytes_would_load():
    [recipe] = target("rocm10.2-gfx1010-finetune").recipes
    assert (recipe.device_code, recipe.lacks) == (("bitsandbytes/libbitsandbytes_rocm715.so",), ())


def inventory(*packages):
    return Inventory(markers={}, extension_suffix=".so", packages=packages)


@pytest.mark.parametrize(("version", "is_wrong"), [("2.11.1+rocm10.2.0", False), ("2.9.1+rocm6.4", True)])
def test_verify_knows_that_rocm_10_has_hip_7(version, is_wrong):
    build = StackBuild(torch="2.15.0+rocm10.2.0", toolkit=known().toolkits["rocm"], version="7.17")
    packages = inventory(Package(name="torchaudio", version=version))
    Libraries(packages, Survey(Contents(is_system=True)), build).judge_builds(outcome := Judgement({}))
    assert bool(outcome.faults) == is_wrong


def test_verify_misses_no_other_cards_wheel_that_a_project_names():
    project = Package(name="project", version="1", requires=["rocm-sdk-device-gfx1201", "rocm-sdk-devel"])
    installation.judge_requirements(inventory(project), {}, [], outcome := Judgement({}))
    assert outcome.faults == ["project requires rocm-sdk-devel, which is not installed"]
