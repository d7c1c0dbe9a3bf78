"""Targets that leave llama.cpp out. No engine and no network."""

import json
import shutil
import sys

import pytest
import yaml

from gpubox.locks import recipe_lock, store
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from gpubox.util.errors import InputError
from gpubox.verify import inputs
from support import ROOT, gpubox_json, run

MATRIX = load(ROOT / "matrix.yaml")


def one(name, matrix=MATRIX):
    [target] = select(matrix, [name])
    return target


@pytest.fixture
def own(tmp_path, matrix_file):
    def write(name="own", **recipe):
        (tmp_path / "recipes").mkdir(exist_ok=True)
        (tmp_path / "recipes" / f"{name}.yaml").write_text(yaml.safe_dump({"version": 1, **recipe}))
        return load(matrix_file("version: 1\nstacks: {cpu: , vulkan: }\ngroups: {quick: ['*-nollama']}"))

    return write


@pytest.mark.parametrize(
    ("asked", "name", "tag"),
    [
        ("cpu-nollama-nollama", "cpu-nollama", None),
        ("cuda12.8-NoLlama-py3.11-sm89", "cuda12.8-sm89-py3.11-nollama", None),
        ("cuda12.6-sm90-vllm-nollama-jupyter", "cuda12.6-sm90-jupyter-nollama-vllm", None),
        ("rocm6.2-gfx1032-nollama-jupyter", "rocm6.2-gfx1030-jupyter-nollama", "rocm6.2-gfx1032-jupyter-nollama"),
    ],
)
def test_the_word_is_sorted_among_the_recipes(asked, name, tag):
    target = one(asked)
    assert (target.name, target.tag, target.has_llama) == (name, tag or name, False)
    assert one(target.tag) == target == target.without_llama()


def test_a_glob_in_a_group_passes_over_the_stacks_that_have_nothing_else(own):
    assert {target.name.replace(f"-py{target.python}", "") for target in select(own(), ["quick"])} == {"cpu-nollama"}


@pytest.mark.parametrize(
    ("name", "cause", "remedy"),
    [
        ("cpu-server-nollama", "the recipe server needs llama-cpp-python", "Take cpu-server."),
        ("cpu-instructlab-nollama", "the recipe instructlab needs llama-cpp-python", "cpu-py3.11-instructlab."),
        ("hip5.7-gfx1100-nollama", "hip5.7 has no torch", "Take hip5.7-gfx1100."),
        ("cpu-py3.9-nollama", "not 3.9", "cpu-py3.10-nollama"),
        ("cpu-nolama", "has no meaning", "did you mean 'nollama'"),
    ],
)
def test_a_refusal_names_the_cause_and_what_works(name, cause, remedy):
    with pytest.raises(InputError, match=cause) as refusal:
        one(name)
    assert remedy in refusal.value.remedy


def test_a_recipe_may_leave_the_package_out_and_may_not_take_the_name(own):
    with pytest.raises(InputError, match="the recipe own needs"):
        one("cpu-nollama-own", own(pip=["Llama_Cpp.Python>=0.3"]))
    assert one("cpu-nollama-own", own(pip=["llama-cpp-python"], leave_out=["llama-cpp-python"])).recipes
    with pytest.raises(InputError, match="cannot be named nollama"):
        one("cpu-nollama", own("nollama"))


@pytest.mark.parametrize("name", ["cpu", "cuda12.6-sm90", "rocm6.4-gfx1100"])
def test_nothing_is_locked_fetched_or_compiled_for_it(name):
    target = one(f"{name}-nollama")
    context = render(target, MATRIX.locks)
    assert store.environments(target) == [store.INSTALLER, one(name).parts.runtime] and not context.wheel
    assert not [path for path in context.files if "toolchain" in path or "compile" in path.replace("compiler", "")]
    steps = [line for line in context.files["Dockerfile"].decode().splitlines() if not line.startswith("#")]
    text = "\n".join([*steps, *(context.files[f"config/{name}"].decode() for name in ("pip.conf", "constraints.txt"))])
    assert "llama" not in text.lower().replace("nollama", "") and "BUILDER_IMAGE" not in text


def test_it_shares_the_recipes_lock_and_the_layers_below_llama_cpp():
    assert recipe_lock.find(one("cpu-jupyter-nollama"), MATRIX.locks) == recipe_lock.find(
        one("cpu-jupyter"), MATRIX.locks
    )
    whole, without = (
        render(one(name), MATRIX.locks).files["Dockerfile"].decode().partition("# The image. ")[2]
        for name in ("cuda12.6-sm90", "cuda12.6-sm90-nollama")
    )
    assert without.startswith(whole.partition("RUN --mount=type=bind,from=llama")[0]) and "libcuda.a" in without


def test_the_listing_has_no_version_for_it():
    listed = gpubox_json("targets", "--target", "cpu,cpu-nollama")
    assert [(one["llama_cpp"], one["recipes"]) for one in listed] == [("0.3.38", []), (None, [])]


@pytest.mark.parametrize(("script", "wanted"), [("ls $HF_MODEL", None), ('gguf-dump "$MODEL"', "the model")])
def test_the_model_is_fetched_only_for_a_check_that_reads_it(own, monkeypatch, script, wanted):
    monkeypatch.setattr(inputs, "model", lambda named: "the model")
    monkeypatch.setattr(inputs, "_find_cifar10", lambda named: inputs.Inputs(why_no_cifar10="offline"))
    gathered = inputs.gather_inputs(one("cpu-nollama-own", own(checks={"reads": {"run": script}})), None, None)
    assert (gathered.model, gathered.has_workloads) == (wanted, True)


@pytest.mark.parametrize("probe", ["debug-llama", "chat-gguf"])
@pytest.mark.parametrize(
    ("name", "code", "said"), [("cpu-nollama", 3, "without `nollama`"), ("cpu", 1, "import failed")]
)
def test_a_probe_tells_an_image_without_it_from_one_that_has_lost_it(tmp_path, probe, name, code, said):
    shutil.copytree(ROOT / "bin", tmp_path / "bin")
    (tmp_path / "target.json").write_bytes(render(one(name), MATRIX.locks).files["config/target.json"])
    done = run(sys.executable, "-S", tmp_path / "bin" / probe, "--json", check=False)
    assert done.returncode == code and said in json.loads(done.stdout)["error"]
