"""The declared API, as far as it needs no engine. Each call is made from a worker thread."""

import ast
import pkgutil
import re
import sys
from collections import Counter

import pytest

import gpubox
from device_code import cuda_library
from hosts import Amd, write_host
from support import ROOT, gpubox_json, in_a_thread, run

PACKAGE = ROOT / "src/gpubox"
PAGE = (ROOT / "docs/api.md").read_text()


def test_select_targets_agrees_with_the_task():
    targets = in_a_thread(gpubox.select_targets, "cuda*-sm86", "cpu")
    assert {"cpu", "cuda12.6-sm86"} < {target.name for target in targets}
    listed = gpubox_json("targets", "--target=cuda*-sm86,cpu")
    assert [target.name for target in targets] == [target["name"] for target in listed]
    assert set(targets) < set(in_a_thread(gpubox.select_targets))


def test_render_target_writes_what_the_task_wrote(tmp_path):
    folder = in_a_thread(gpubox.render_target, "cpu", tmp_path)
    assert list(tmp_path.iterdir()) == [folder]
    run("diff", "--recursive", folder, ROOT / "images/cpu")


def test_a_target_keeps_the_card_that_it_was_asked_for(tmp_path):
    [target] = gpubox.select_targets("rocm6.4-gfx1032")
    by_object, by_name = (gpubox.render_target(one, tmp_path / str(n)) for n, one in enumerate([target, target.tag]))
    assert (target.name, target.tag) == ("rocm6.4-gfx1030", "rocm6.4-gfx1032")
    run("diff", "--recursive", by_object, by_name)


def test_a_target_of_another_matrix_is_not_taken_for_its_namesake(matrix_file, tmp_path):
    matrix = matrix_file("version: 1\nstacks: {cpu: {llama_cpp: 0.3.36}}")
    [target] = gpubox.select_targets("cpu", matrix=matrix)
    with pytest.raises(gpubox.InputError, match="Pass the matrix"):
        gpubox.render_target(target, tmp_path / "out")
    assert "0.3.36" in (gpubox.render_target(target, tmp_path / "out", matrix=matrix) / "Dockerfile").read_text()


def test_inspect_path(tmp_path):
    (library := tmp_path / "libkernels.so").write_bytes(cuda_library("sm_86"))
    verdicts = [in_a_thread(gpubox.inspect_path, library, arch=arch) for arch in (None, "sm86", "sm75")]
    assert [verdict.served for verdict in verdicts] == [None, True, False]
    assert "sm86" in verdicts[0].runs_on
    assert [finding.id for finding in verdicts[2].findings] == ["no-code"]


def test_diagnose_host_agrees_with_doctor(tmp_path):
    root = write_host(tmp_path / "host", [Amd("gfx1032")])
    found = in_a_thread(gpubox.diagnose_host, root=root)
    assert ([gpu.arch for gpu in found.gpus], found.env) == (["gfx1032"], {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    printed = gpubox_json("doctor", "--root", root)
    assert found.target.name == printed["target"]
    assert [finding.id for finding in found.findings] == [finding["id"] for finding in printed["findings"]] != []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gpubox.select_targets("cuda12.4-sm120"), "no code for sm120"),
        (lambda: gpubox.select_targets(matrix="nowhere.yaml"), "nowhere.yaml"),
        (lambda: gpubox.render_target("cuda*-sm86"), "not one"),
        (lambda: gpubox.render_target("cpu", "/dev/null/out"), "cannot be used"),
        (lambda: gpubox.build_image("cpu", engine="lxc"), "lxc"),
        (gpubox.verify_image, "needs a target"),
        (lambda: gpubox.verify_image("cpu", device="tpu"), "tpu"),
        (lambda: gpubox.inspect_path("nowhere"), "nowhere"),
        (lambda: gpubox.inspect_image("any", arch="fast"), "fast"),
        (lambda: gpubox.diagnose_host(root="nowhere"), "nowhere"),
    ],
)
def test_a_wrong_argument_is_an_input_error(call, cause):
    with pytest.raises(gpubox.InputError, match=cause):
        in_a_thread(call)


def test_the_page_has_every_name():
    assert [name for name in gpubox.__all__ if not re.search(rf"`(gpubox\.)?{name}\b", PAGE)] == []


def test_a_type_checker_accepts_the_pages_example_and_no_wrong_call(tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "user.py").write_text(f"{example}gpubox.build_image(1)\ngpubox.build_all()\n")
    printed = run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, check=False).stdout
    assert re.findall(r"error: .*\[(.*)]$", printed, re.MULTILINE) == ["arg-type", "attr-defined"], printed


def test_no_name_hides_a_module():
    modules = {module.name for module in pkgutil.iter_modules(gpubox.__path__)}
    modules |= {re.split("[.:]", row)[0] for row in gpubox.deprecated.MOVED}
    assert {"render", "build", "verify"} < modules
    assert not modules & set(gpubox.__all__)


def test_the_root_has_at_most_five_modules():
    assert 0 < len(list(PACKAGE.glob("*.py"))) <= 5


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert "Target" in names
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
