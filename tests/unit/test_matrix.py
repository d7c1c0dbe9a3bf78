import json
import random
import re

import jsonschema
import pytest
import yaml

from gpubox.matrix import schema
from gpubox.matrix.load import load
from gpubox.matrix.select import everything, select
from gpubox.util.errors import InputError
from support import ROOT, mutated

CLEAN = """\
version: 1
pythons: [3.10, 3.12]
stacks:
  cpu:
  cuda12.6:
    archs: [sm86, sm90]
"""
NAMES = ["cpu-py3.10", "cpu", "cuda12.6-sm86-py3.10", "cuda12.6-sm86", "cuda12.6-sm90-py3.10", "cuda12.6-sm90"]


@pytest.fixture
def mistakes(matrix_file):
    def read(content):
        with pytest.raises(InputError) as refusal:
            load(matrix_file(content))
        return [(int(line), text) for line, text in re.findall(r"matrix.yaml:(\d+): (.*)", str(refusal.value))]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("3.10", '"3.10"').replace("version: 1", "version: '1'"),
        CLEAN.replace("sm86, sm90", "SM90, sm_86"),
        CLEAN.replace("sm86, sm90", "8.6, 9.0, sm90"),
        CLEAN.replace("cpu:", "cpu: {}") + "groups:\nregistry:\nrequire: CPU",
        CLEAN.replace("archs: [sm86, sm90]", "<<: {archs: [sm86, sm90]}"),
    ],
)
def test_a_matrix_means_the_same_however_it_is_typed_or_saved(matrix_file, content):
    assert [target.name for target in everything(load(matrix_file(content)))] == NAMES


def test_all_mistakes_come_together_with_their_lines(mistakes):
    found = mistakes("""\
version: 1
pythons: [3.1, 3.12]
stacks:
  cuda12.4:
    archs:
      - banana
      - sm120
    tourch: 2.5.1
  cuda12.6: {gcc: 14}
  cuda12.7:
  cpu:
  cpu:
groups:
  nightly: [cpu-py3.9]
regsitry: example.org
""")
    expected = [
        (2, "'3.1' is not a Python"),
        (6, "'banana' is not an architecture"),
        (7, "no code for sm120"),
        (8, "did you mean 'torch'?"),
        (9, "refuses gcc 14"),
        (10, "'cuda12.7' is not a built-in stack"),
        (12, "duplicate key 'cpu', first given on line 11"),
        (14, "not 3.9"),
        (15, "did you mean 'registry'?"),
    ]
    assert [line for line, _ in found] == [line for line, _ in expected]
    assert all(part in text for (_, text), (_, part) in zip(found, expected, strict=True))


@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        ("cuda12.6: {archs: sm120}", "cuda12.8-sm120 works"),
        ("cuda12.8: {archs: sm61}", "cuda12.6-sm61 works"),
        ("cuda12.8: {torch: 2.11.0, archs: sm70}", "torch 2.11.0 for CUDA 12.8 has no code for sm70"),
        ("cuda12.1: {gcc: 13}", "nvcc 12.1 refuses gcc 13"),
        ("cpu: {llama_cpp: 0.2.76}", "the oldest for cpu is 0.2.77"),
        ("rocm6.0: {llama_cpp: 0.3.16}", "the newest for rocm6.0 is 0.3.15"),
        ("rocm7.2: {llama_cpp: 0.3.15}", "the oldest for rocm7.2 is 0.3.16"),
        ("opencl: {llama_cpp: 0.2.78}", "the newest for opencl is 0.2.77"),
        ("rocm6.4: {llama_cpp: 0.3.8, archs: gfx1201}", "gfx1201 needs llama-cpp-python 0.3.9"),
        ("rocm6.0: {archs: gfx1201}", "rocm6.3-gfx1201 works"),
        ("rocm6.0: {archs: gfx1032}", "list gfx1030, and rocm6.0-gfx1032 is an alias"),
        ("rocm6.0: {archs: sm90}", "not an AMD architecture"),
        ("rocm6.0: {gcc: 13}", "`gcc` has no effect on rocm6.0"),
        ("vulkan: {torch: 2.9.1}", "`torch` has no effect on vulkan"),
        ("cuda12.6: {index: 'https://mirror.example/cu126'}", "`index` has no effect"),
        ("rocm6.0: {index: 'https://me:token@mirror.example/whl'}", "would end up in the Dockerfile"),
        ("rocm6.0: {index: 'https://mirror.example/$(id)'}", "is not an index's address"),
        ('rocm6.0: {builder_image: "rocm\\nRUN id"}', "is not an image's name"),
        ("rocm6.0: {runtime: own}", "expected 'torch' or 'system'"),
        ("cuda12.6: {archs: native}", "GPU of the build machine"),
        ("cuda12.1: {pythons: 3.14}", "not 3.14"),
        ("cuda12.1: {torch: 2.9.1}", "it has 2.5.1, 2.4.1"),
        ("cpu: {archs: sm90}", "takes no architecture"),
        ("my-stack: {from: cpu}", "no hyphen"),
        ("mine: {}", "needs `from:`"),
        ("cpu: {torch: '2.7.1; rm -rf /'}", "is not a version"),
        ('cpu: {llama_cpp: "0.3.38\\nRUN id"}', "is not a version"),
        ("cuda12.6: {archs: []}", "at least one value"),
    ],
)
def test_an_impossible_stack_is_refused(mistakes, stack, cause):
    [(line, text)] = mistakes(f"version: 1\nstacks:\n  {stack}\n")
    assert line == 3
    assert cause in text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "'version' is missing"),
        ("- cpu", "expected lines of `key: value`"),
        (CLEAN.replace("version: 1", "version: 2"), "newer gpubox"),
        (CLEAN.replace("  cpu", "\tcpu"), "spaces, not tabs"),
        (CLEAN + "groups: {all: [*-sm90]}", "quote a glob"),
        (CLEAN + "groups: {a: [b], b: [a]}", "contains itself"),
        (CLEAN + "arch_sets: {all: [sm86]}", "has a meaning already"),
        (CLEAN + "registry: https://example.org", "no https://"),
        (CLEAN + "---\nversion: 1", "second document"),
        (CLEAN.encode() + "# caf\xe9 \n".encode("latin1"), "save the file as UTF-8"),
        ("a: " + "[" * 50, "nested over 20"),
        (CLEAN.replace("pythons: ", "pythons:\xa0"), "no-break space"),
        (f"```yaml\n{CLEAN}```", "Markdown fence"),
        (CLEAN + "require: cpu.", "not 'cpu.'"),
        ("a: &a [*a]", "no earlier anchor"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_wrong_file_names_the_cause(mistakes, content, cause):
    assert any(cause in text for _, text in mistakes(content))


def test_a_file_over_1_mb_is_refused(matrix_file):
    with pytest.raises(InputError, match="over 1 MB"):
        load(matrix_file(CLEAN + "#" * 1_000_000))


def test_runaway_aliases_are_refused(mistakes):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12)]
    assert "aliases expanded" in mistakes("\n".join(["l0: &l0 x", *levels]))[0][1]


def test_over_10_000_targets_are_refused(mistakes):
    stacks = "".join(f"  s{n}: {{from: cuda12.6}}\n" for n in range(600))
    assert "over 10,000 targets" in mistakes(f"version: 1\npythons: [3.11, 3.12]\nstacks:\n{stacks}")[0][1]


def test_a_stack_and_a_set_of_ones_own(matrix_file):
    content = "version: 1\narch_sets: {desk: [8.6, 6.1]}\nstacks:\n  lab: {from: cuda12.6, torch: 2.10}"
    [target] = select(load(matrix_file(content)), ["lab-desk"])
    assert target.archs == ("sm61", "sm86")
    assert "-DCMAKE_CUDA_ARCHITECTURES=61-real;86-real" in target.cmake_args
    assert "torch==2.10.0+cu126" in target.parts.runtime.pip
    assert target.parts.runtime.extra_index == "https://download.pytorch.org/whl/cu126"


def test_a_damaged_matrix_is_read_or_refused(matrix_file):
    generator = random.Random(1)
    original = re.sub(rb"(?m)^ *#.*\n", b"", (ROOT / "matrix.yaml").read_bytes())
    outcomes = set()
    for _ in range(400):
        try:
            everything(load(matrix_file(mutated(original, generator, b" \n\t:-[]{},*&!<?|#'\"01a.\xff"))))
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_the_json_schema_is_current_and_fits_the_matrix():
    committed = (ROOT / "docs" / "matrix.schema.json").read_text()
    assert committed.strip() == schema.json_schema(), "run: python -m gpubox.matrix.schema > docs/matrix.schema.json"
    matrix = yaml.safe_load((ROOT / "matrix.yaml").read_text())
    jsonschema.validate(matrix, json.loads(committed))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**matrix, "stack": {}}, json.loads(committed))
