"""inspect on what torch for ROCm needs beside its code. The files are small stand-ins under the vendors' names."""

import shutil

import pytest

from gpubox.backends import GPU_BACKENDS
from gpubox.inspection import scan, verdict
from gpubox.inspection.fit import GpuKind
from gpubox.inspection.programs import Survey
from gpubox.model.findings import errors
from stand_ins import INDEX, below, miopen_model, torch_version, write
from support import gpubox_json

SITE = "lib/python3.12/site-packages"
DB, ROCBLAS = f"{SITE}/torch/share/miopen/db", f"{SITE}/torch/lib/rocblas/library"
CARDS = ("gfx90a", "gfx1100")
FALLBACK = f"{ROCBLAS}/TensileLibrary_Type_SS_Contraction_l_Ailk_Bjlk_Cijk_Dijk_fallback"


@pytest.fixture(scope="module")
def wheel(parts):
    vendors = [parts.hip_library("librocblas.so", *CARDS), parts.library("libMIOpen.so")]
    return {
        **below(f"{SITE}/torch/lib", [parts.hip_library("libtorch_hip.so", *CARDS, needs=vendors), *vendors]),
        **below(ROCBLAS, parts.tensile(*CARDS)),
        **below(DB, miopen_model("gfx908")),
        f"{FALLBACK}.dat": INDEX,
        f"{FALLBACK}_gfx1100.hsaco": parts.code_object("gfx1100"),
        f"{SITE}/torch/version.py": torch_version("2.4.1", "6.0"),
    }


def faults(path, card="gfx1100"):
    found = verdict.decide(Survey(scan.scan_path(path)), GpuKind(GPU_BACKENDS["rocm"], card), None).findings
    return " ".join(finding.message for finding in errors(found))


@pytest.mark.parametrize(
    "name", [f"{DB}/gfx908.tn.model", f"{DB}/gfx908_metadata.tn.model", f"{FALLBACK}.dat"], ids=lambda name: name[-24:]
)
def test_a_shared_file_that_is_absent_or_empty_is_named(wheel, tmp_path, name):
    assert not faults(write(tmp_path, wheel))
    (tmp_path / name).write_bytes(b"")
    assert f"/{name}: it is empty" in faults(tmp_path)
    (tmp_path / name).unlink()
    assert f"has no {name.rpartition('/')[2]} in /{name.rpartition('/')[0]}" in faults(tmp_path)


def test_pruning_by_name_serves_no_card(wheel, tmp_path):
    write(tmp_path, wheel)
    for model in (tmp_path / DB).iterdir():
        model.unlink()
    result = gpubox_json("inspect", "--path", tmp_path, "--arch=gfx1100", expect=1)
    [finding] = result["findings"]
    assert (result["runs_on"], finding["id"]) == ([], "kernel-data")
    assert finding["message"].startswith("MIOpen has no gfx908.tn.model and no gfx908_metadata.tn.model in")
    # Either the library or its folder shows that there is a MIOpen.
    (tmp_path / DB).rmdir()
    assert "MIOpen has no" in faults(tmp_path)
    (tmp_path / DB).mkdir()
    (tmp_path / SITE / "torch/lib/libMIOpen.so").unlink()
    assert "MIOpen has no" in faults(tmp_path)


def test_a_wheel_with_a_model_that_is_cut(wheel, tmp_path):
    write(tmp_path / "in", wheel | {f"{DB}/gfx908.tn.model": wheel[f"{DB}/gfx908.tn.model"][:-3]})
    shutil.make_archive(tmp_path / "torch", "zip", tmp_path / "in" / SITE)
    assert "gfx908.tn.model: it is cut short" in faults(tmp_path / "torch.zip")


@pytest.mark.parametrize(
    ("rocm", "present", "card", "lacking"),
    [
        ("5.6", [], "gfx1100", None),
        ("5.7", [], "gfx1100", "gfx908"),
        ("6.0", ["gfx908"], "gfx90a", None),
        ("6.1", ["gfx908"], "gfx90a", "gfx90a"),
        ("6.1", ["gfx90a"], "gfx90a", None),
        ("6.1", ["gfx90a"], "gfx1100", "gfx908"),
    ],
)
def test_whose_model_a_card_needs_follows_the_release(wheel, tmp_path, rocm, present, card, lacking):
    tree = {name: content for name, content in wheel.items() if not name.startswith(DB)}
    write(tmp_path, tree | {f"{SITE}/torch/version.py": torch_version("2.1.0", rocm)})
    for gfx in present:
        write(tmp_path, below(DB, miopen_model(gfx)))
    assert faults(tmp_path, card).partition(" and")[0] == (f"MIOpen has no {lacking}.tn.model" if lacking else "")


@pytest.mark.parametrize(("name", "is_amds"), [("libMIOpen.so.1.0.60002", True), ("libMIOpen.so.1.0", False)])
def test_a_miopen_of_the_system_needs_the_model_if_amd_built_it(parts, tmp_path, name, is_amds):
    miopen = parts.library("libMIOpen.so.1")
    torch = parts.hip_library("libtorch_hip.so", "gfx1100", needs=[miopen])
    write(tmp_path, {f"{SITE}/torch/lib/libtorch_hip.so": torch, f"opt/rocm/lib/{name}": miopen})
    (tmp_path / "opt/rocm/lib/libMIOpen.so.1").symlink_to(name)
    assert ("gfx908_metadata.tn.model in /opt/rocm/share/miopen/db" in faults(tmp_path)) == is_amds
    assert not faults(write(tmp_path, below("opt/rocm/share/miopen/db", miopen_model("gfx908"))))


@pytest.mark.parametrize(
    ("torch", "modules", "fails"),
    [
        ("2.4.1", ["pynvml.py"], True),
        ("2.4.0", ["pynvml/__init__.py"], True),
        ("2.4.1", ["pynvml.py", "amdsmi/__init__.py"], False),
        ("2.4.1", ["other/pynvml.py"], False),
        ("2.3.1", ["pynvml.py"], False),
        ("2.5.0", ["pynvml.py"], False),
    ],
)
def test_pynvml_breaks_torch_2_4_alone(wheel, tmp_path, torch, modules, fails):
    added = {**dict.fromkeys(modules, b""), "torch/version.py": torch_version(torch, "6.0")}
    assert (
        "pynvml makes torch 2.4 for ROCm raise NameError" in faults(write(tmp_path, wheel | below(SITE, added)))
    ) == fails
