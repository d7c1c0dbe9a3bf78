"""data/builds.yaml must agree with itself, with the stacks, and with their locks."""

import os
import runpy
import subprocess
from dataclasses import replace
from fnmatch import fnmatch

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import ValidationError

from gpubox.locks import bound
from gpubox.matrix.load import load
from gpubox.matrix.select import everything, select
from gpubox.model import facts
from gpubox.model.builds import BuildRow, builds
from gpubox.util.paths import PACKAGE
from support import ROOT

MATRIX = load(ROOT / "matrix.yaml")
PACKAGES = builds().packages
ROWS = [(name, row) for name, package in PACKAGES.items() for row in package.builds]


def every_target():
    """Each stack with each torch that it can have, for each architecture and Python."""
    for own in MATRIX.offers.values():
        backend = own.backend
        for torch in dict.fromkeys(build.torch for build in backend.known_torch(own.stack)) or [None]:
            stack = replace(own.stack, torch=torch)
            for arch in backend.archs(stack) or [None]:
                yield from (replace(own, stack=stack).target(arch, python) for python in backend.pythons(stack))


@pytest.fixture(scope="module")
def taken():
    targets = list(every_target())
    return {name: [(target, bound.row_for(name, target)) for target in targets] for name in PACKAGES}


@pytest.mark.parametrize(
    "row",
    [
        {"backend": ["cuda"]},
        {"backends": ["nvidia"]},
        {"instead": "other", "omit": "a reason"},
        {"like_torch": True, "version": "==2.10.*"},
        {"conda": "cpu*"},
    ],
)
def test_a_malformed_row_is_refused(row):
    with pytest.raises(ValidationError):
        BuildRow(**row)


def test_names_are_canonical():
    names = [*PACKAGES, *builds().debian, *(row.instead for _, row in ROWS if row.instead)]
    assert names == list(map(canonicalize_name, names))


def test_a_preferred_release_is_one_that_its_row_allows():
    assert not [(name, row) for name, row in ROWS if row.prefer and row.prefer not in SpecifierSet(row.version)]


def test_further_requirements_do_not_name_torch():
    lines = [line for _, row in ROWS for line in (*row.also, *(row.compile.requires if row.compile else ()))]
    assert "torch" not in {Requirement(line).name for line in lines}


def test_every_row_is_the_first_to_hold_for_some_target(taken):
    used = {(name, id(row)) for name, pairs in taken.items() for _, row in pairs}
    assert not [(name, row) for name, row in ROWS if (name, id(row)) not in used]


def test_architectures_are_those_of_the_stacks(taken):
    known = {arch for target, _ in taken["triton"] for arch in target.archs}
    assert {arch for _, row in ROWS for arch in row.archs} <= known


def test_a_stand_in_has_a_build_of_its_own(taken):
    for name, pairs in taken.items():
        for target, row in pairs:
            if row and row.instead in PACKAGES:
                other = bound.row_for(row.instead, target)
                assert other, (name, target.name)
                assert not other.instead, (name, target.name)


def test_a_build_comes_from_where_the_targets_torch_does(taken):
    for name, pairs in taken.items():
        for target, row in pairs:
            if row and (row.conda or row.like_torch or row.compile):
                assert target.parts.torch, (name, target.name)
                assert row.compile or bool(row.conda) == (target.backend == "cpu"), (name, target.name)


def test_every_torch_for_a_gpu_has_its_torchaudio(taken):
    assert not [target.name for target, row in taken["torchaudio"] if target.parts.torch and target.archs and not row]


def test_each_python_of_the_cpu_stack_can_move_to_a_torch_with_torchaudio(taken):
    on_cpu = [(target.python, row) for target, row in taken["torchaudio"] if target.backend == "cpu"]
    assert {python for python, row in on_cpu if row} == {python for python, _ in on_cpu}


def test_a_prebuilt_wheel_is_named_for_the_target(taken):
    for name, pairs in taken.items():
        for target, row in pairs:
            for address in bound.prebuilt_addresses(row, "1.0", target) if row and row.compile else ():
                project, version, python, *_ = address.rpartition("/")[2].split("-")
                assert (canonicalize_name(project), python) == (name, "cp" + target.python.replace(".", ""))
                assert not bound.built_for_another(version, target)


@pytest.mark.parametrize("name", ["flash-attn", "causal-conv1d", "mamba-ssm"])
def test_a_build_leaves_the_architectures_and_the_cpp_standard_to_torch(tmp_path, name):
    setup = tmp_path / "setup.py"
    setup.write_text(
        'cc_flag = []\nif True:\n    cc_flag.append("-gencode")\n    cc_flag.append("arch=compute_90,code=sm_90")\n'
        'cxx = ["-O3", "-std=c++17"]\nnvcc = [\n    "-std=c++17",\n    "--use_fast_math",\n] + cc_flag\n'
    )
    steps = "\n".join([*PACKAGES[name].builds[0].compile.build, "env | grep -q _FORCE_BUILD=TRUE"])
    subprocess.run(["bash", "-euc", steps], cwd=tmp_path, env={"PATH": os.environ["PATH"]}, check=True)
    flags = runpy.run_path(str(setup))
    assert (flags["cxx"], flags["nvcc"]) == (["-O3"], ["--use_fast_math"])


def test_stack_packages_are_all_that_the_stacks_have_of_nvidias():
    locks = filter(None, map(MATRIX.locks.find, {target.parts.runtime for target in everything(MATRIX)}))
    names = {line.partition("==")[0] for lock in locks for line in lock.pip}
    of_gpus = {name for name in names if name.startswith(("nvidia", "cuda", "triton"))}
    assert of_gpus
    assert {name for name in names if any(fnmatch(name, glob) for glob in builds().stack_packages)} == of_gpus


@pytest.mark.parametrize("name", [*builds().plain_nvidia, "nvidia-cutlass-dsl", "nvidia-cudnn-frontend", "cuda-python"])
def test_other_packages_of_nvidias_are_not_the_stacks(name):
    assert not [glob for glob in builds().stack_packages if fnmatch(name, glob)]


def test_debians_libraries_exist():
    listed = {line.split()[-1] for line in (PACKAGE / "data" / "debian-libraries.txt").read_text().splitlines()}
    named = {name for names in builds().debian.values() for name in names}
    assert {name for name in named if name.startswith("lib") and not name.endswith("-dev")} <= listed


def test_a_conda_torch_is_known_and_has_one_row_for_each_python():
    rows = facts.torch().conda
    pairs = [(row.torch, python) for row in rows for python in row.pythons]
    assert len(pairs) == len(set(pairs))
    assert {row.torch for row in rows} <= {row.torch for row in facts.torch().wheels}


def test_the_cpu_locks_hold_what_their_torch_requires():
    for target in (target for target in everything(MATRIX) if target.backend == "cpu"):
        versions = dict(line.split()[:2] for line in MATRIX.locks.find(target.parts.runtime).conda)
        row = next(row for row in facts.torch().conda if row.torch == target.parts.torch)
        assert row.requires
        assert all(versions[one.name] in one.specifier for one in map(Requirement, row.requires))


def test_the_shipped_recipes_pin_releases_that_the_table_allows():
    pins = [
        (target, asked)
        for target in select(MATRIX, ["*-py3.11-finetune", "cuda*-py3.11-vllm"])
        for recipe in target.recipes
        for asked in map(Requirement, recipe.pip)
        if asked.name in PACKAGES
    ]
    assert {asked.name for _, asked in pins} == {"bitsandbytes", "vllm"}
    versions = ((target, asked.name, str(asked.specifier).removeprefix("==")) for target, asked in pins)
    assert not [(target.name, name) for target, name, version in versions if bound.wrong_build(name, version, target)]
