import random

import pytest

from gpubox.matrix.load import load
from gpubox.matrix.select import everything, select
from gpubox.util.errors import InputError
from support import ROOT, mutated

MATRIX = load(ROOT / "matrix.yaml")


def names(*selectors, matrix=MATRIX):
    return [target.name for target in select(matrix, selectors)]


def test_the_default_matrix_lists_only_what_is_possible():
    listed = {target.name for target in everything(MATRIX)}
    assert {"cpu", "cpu-py3.10", "cpu-py3.14", "cuda12.1-sm61", "cuda12.6-sm90", "cuda12.8-sm120"} <= listed
    assert not {"cuda12.4-sm120", "cuda12.8-sm61", "cuda13.0-sm70", "cuda12.1-sm90-py3.13"} & listed
    assert all(names(name) == [name] for name in listed)


@pytest.mark.parametrize("spelling", ["cuda12.6-sm_90", "CUDA12.6-SM90", "cuda12.6-9.0", "cuda12.6-sm90-py3.12"])
def test_other_spellings_are_aliases(spelling):
    assert names(spelling) == ["cuda12.6-sm90"]


def test_globs_groups_and_repeats():
    assert names("cuda12.[68]-sm90", "cpu,release") == ["cuda12.8-sm90", "cuda12.6-sm90", "cpu", "cuda12.8-sm120"]
    assert names("cpu*py3.12") == ["cpu"]


def test_all_is_every_architecture_of_the_stack():
    [target] = select(MATRIX, ["cuda12.8-all"])
    assert target.archs == ("sm70", "sm75", "sm80", "sm86", "sm89", "sm90", "sm100", "sm120")


@pytest.mark.parametrize(
    ("asked", "reason", "offered"),
    [
        ("cuda12.4-sm120", "no code for sm120", "works is cuda12.8-sm120."),
        ("cuda13.0-sm61", "no code for sm61", "works is cuda12.6-sm61."),
        ("cuda13.0-sm70-py3.11", "no code for sm70", "works is cuda12.8-sm70-py3.11."),
        ("cuda12.8-sm61-py3.14", "no code for sm61", "works is cuda12.6-sm61-py3.13."),
        ("cuda12.1-sm86-py3.13", "not 3.13", "works is cuda12.4-sm86-py3.13."),
        ("cpu-py3.9", "not 3.9", "works is cpu-py3.10."),
        ("cuda12.6", "needs an architecture", "cuda12.6-sm89, cuda12.6-sm90"),
        ("cuda12.6-native", "build machine", "cuda12.6-sm90"),
        ("cuda12.6-sm87", "has no code for sm87", "cuda12.6-sm86"),
        ("cuda12.8-sm103", "not among the x86-64 architectures", "cuda13.0-sm103"),
        ("cdua12.6-sm90", "no stack or group", "cuda12.6-sm90"),
        ("cuda12.6-sm9?9", "No target matches", "cuda12.6-sm9"),
        ("cpu-fintune", "'fintune' has no meaning", "finetune"),
    ],
)
def test_a_refusal_gives_the_reason_and_the_nearest(asked, reason, offered):
    with pytest.raises(InputError) as refusal:
        names(asked)
    assert reason in refusal.value.message
    assert offered in refusal.value.remedy


def test_what_the_matrix_leaves_out_is_not_called_impossible_for_the_stack(matrix_file):
    matrix = load(matrix_file("version: 1\nstacks: {cuda12.6: {archs: sm90}}"))
    with pytest.raises(InputError, match="does not list sm86"):
        names("cuda12.6-sm86", matrix=matrix)
    with pytest.raises(InputError, match=r"cuda12\.8-sm120 would work"):
        names("cuda12.6-sm120", matrix=matrix)


def test_a_damaged_name_selects_canonical_names_or_is_refused():
    generator = random.Random(2)
    selected = []
    for _ in range(300):
        try:
            selected += names(mutated(b"cuda12.6-sm90-py3.11", generator, b"-.*?[]\n$,019ms").decode())
        except InputError as refusal:
            assert refusal.remedy
    assert selected
    assert set(selected) <= set(MATRIX.choices)
