"""Whether a program's code runs on a card, and the verdict that is made of it."""

import random

import pytest

from device_code import (
    SYSTEM,
    card,
    cuda_library,
    decide,
    fatbin,
    hip_library,
    inspect,
    kinds,
    library,
    said,
    scanned,
    tensile,
)
from gpubox.inspection import fit
from gpubox.inspection.programs import Survey
from stand_ins import below, write

TORCH = "/torch/lib/libtorch_cuda.so"


@pytest.fixture
def judged(tmp_path):
    def judge(tree, name, driver=None):
        [program] = Survey(scanned(tmp_path, tree)).programs
        return fit.judge_program(program, card(name, driver))

    return judge


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("8.6", "sm86"),
        ("SM_120", "sm120"),
        ("sm90a", "sm90"),
        ("gfx90a", "gfx90a"),
        ("gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"),
        *((text, None) for text in ("", "RTX 3090", "sm8", "gfx11-generic", "gfx90a:xnack")),
    ],
)
def test_how_a_card_may_be_named(text, named):
    assert fit.card_named(text) == (named and card(named))


def test_torch_serves_a_card_with_half_of_what_the_best_served_card_has(judged):
    def modules(common, others):
        # Those for sm90a count for neither card.
        return cuda_library(*["sm_75 sm_86"] * common, *["sm_86"] * others, *["sm_90a"] * 3)

    assert judged({TORCH: modules(2, 2)}, "sm75") == []
    assert "has code for sm75 in only 2 of its 8 modules" in said(judged({TORCH: modules(2, 3)}, "sm75"))


def test_one_module_is_enough_in_any_other_library(judged):
    sparse = cuda_library("sm_75", *["sm_86"] * 9)
    assert judged({"/libmine.so": sparse}, "sm75") == []
    assert judged({TORCH: cuda_library("sm_75", needs=["libcublas.so.12"]), "/libcublas.so.12": sparse}, "sm75") == []
    assert kinds(judged({"/libggml-cuda.so": sparse}, "sm75")) == ["error no-code"]


def test_a_few_kernels_in_machine_code_do_not_hide_that_the_rest_is_ptx(judged):
    tree = {TORCH: cuda_library("sm_90a", *["sm_80 compute_80"] * 3)}
    assert (kinds(judged(tree, "sm90")), judged(tree, "sm80")) == (["warning ptx-only"], [])
    assert said(judged(tree, "sm75")) == f"{TORCH} has no code for sm75 (it has sm80, sm90a, PTX sm80)."


# From NVIDIA's release notes: CUDA 11.8 writes PTX 7.8 and came with driver 520, and 12.4 writes 8.4 and came with 550.
@pytest.mark.parametrize(("version", "driver"), [((7, 8), 520), ((8, 4), 550)])
def test_only_the_ptx_that_the_card_would_use_sets_the_driver(judged, version, driver):
    modules = [("compute_75", (7, 0)), ("compute_80", version), ("compute_120", (8, 7))]
    tree = {"/liba.so": library({".nv_fatbin": b"".join(fatbin(code, ptx_version=at) for code, at in modules)})}
    assert kinds(judged(tree, "sm86", driver)) == ["warning ptx-only"]
    assert kinds(judged(tree, "sm86", driver - 1)) == ["error old-driver"]


@pytest.mark.parametrize(("needed", "driver"), [("libcudart.so.11.0", 450), ("libcudart.so.12", 525)])
def test_machine_code_needs_the_first_driver_of_its_major_version_and_no_more(judged, needed, driver):
    tree = {TORCH: cuda_library("sm_86 compute_86", ptx_version=(8, 7), needs=[needed])}
    assert judged(tree, "sm86", driver) == []
    assert f"needs driver {driver}, not {driver - 1}" in said(judged(tree, "sm86", driver - 1))


def test_a_card_of_the_other_vendor_is_told_only_that_it_has_no_code(judged):
    tree = SYSTEM | {TORCH: cuda_library("sm_86 compute_50", needs=["libcublas.so.12"])}
    assert kinds(judged(tree, "gfx1100")) == ["error no-code"]


def test_a_broken_backend_is_named_unless_a_portable_one_stands_in(judged):
    tree = SYSTEM | {
        "/libggml-cuda.so": cuda_library("sm_86"),
        "/libggml-hip.so": hip_library("gfx1100", needs=["libhipblas.so.2"]),
    }
    assert said(judged(tree, "gfx1100")) == "/libggml-hip.so needs libhipblas.so.2, which is missing."
    tree["/libggml-opencl.so"] = library(needs=["libOpenCL.so.1"])
    assert (kinds(judged(tree, "gfx1100")), judged(tree, "sm86")) == (["note portable"], [])


def test_more_code_or_a_newer_driver_never_loses_a_card(tmp_path):
    chance, gains = random.Random(1), 0
    codes = ["sm_61", "sm_75", "sm_86", "sm_90a", "sm_100f", "compute_80", "compute_90a", "compute_120"]
    for _ in range(15):
        modules = chance.sample(codes, 3)
        less, more = (scanned(tmp_path, {"/liba.so": cuda_library(*some)}) for some in (modules[:2], modules))
        served = [set(fit.runs_on(Survey(one), driver)) for one, driver in [(less, 470), (less, 580), (more, 580)]]
        assert served[0] <= served[1] <= served[2], modules
        gains += served[0] < served[1] < served[2]
    assert gains


@pytest.mark.parametrize(
    ("cut", "severity"), [(TORCH, "error"), ("/libcublas.so.12", "error"), ("/libnccl.so.2", "warning")]
)
def test_damage_is_reported_once_and_is_an_error_where_the_verdict_rests_on_it(tmp_path, cut, severity):
    tree = dict.fromkeys(["/libcublas.so.12", "/libnccl.so.2"], cuda_library("sm_86"))
    tree[TORCH] = cuda_library("sm_86", needs=["libcublas.so.12", "libnccl.so.2"])
    contents = scanned(tmp_path, tree | {cut: tree[cut][:100]})
    for name in ("sm86", None):
        verdict = decide(contents, name)
        assert kinds(verdict.findings) == [f"{severity} damaged"]
        assert said(verdict.findings).startswith(f"{cut} cannot be read")
        assert verdict.runs_on == ([] if severity == "error" else ["sm86", "sm89"])


def test_a_vendors_library_is_missing_only_from_a_whole_system(tmp_path):
    tree = {TORCH: cuda_library("sm_86", needs=["libcublas.so.12", "libcuda.so.1"])}
    for extra, served, found in [({}, True, "note not-judged"), (SYSTEM, False, "error missing-library")]:
        verdict = decide(scanned(tmp_path, tree | extra), "sm86")
        assert (verdict.served, kinds(verdict.findings)) == (served, [found])
        assert "libcublas.so.12" in said(verdict.findings)


def test_the_helpers_that_are_named_are_the_vendors_own_that_lack_the_card(tmp_path):
    helpers = {
        "/liblacks.so": cuda_library("sm_90"),
        "/libfits.so": cuda_library("sm_80"),
        "/libptx.so": cuda_library("compute_75"),
        "/libamd.so": hip_library("gfx1100"),
        # Most of its kernels are packed in a way that cannot be read.
        "/libcufft.so.11": cuda_library("sm_90"),
    }
    contents = scanned(tmp_path, helpers | {TORCH: cuda_library("sm_86")})
    assert said(decide(contents, "sm86").findings).endswith("may fail: liblacks.so.")
    assert kinds(decide(contents, "sm75").findings) == ["error no-code"]


def test_findings_come_gravest_first_and_a_fault_of_the_image_leaves_the_card_served(tmp_path):
    tree = {
        TORCH: cuda_library("compute_80", stack=None),
        "/libhelper.so": cuda_library("sm_90"),
        "/lib/libc.so.6": library(strings=["GLIBC_2.41"]),
    }
    verdict = decide(scanned(tmp_path, SYSTEM | tree), "sm86")
    assert kinds(verdict.findings) == ["error executable-stack", "warning ptx-only", "note helpers"]
    assert verdict.served


def test_nothing_serves_no_card(tmp_path):
    verdict = decide(scanned(tmp_path, {"/liba.so": library()}), "sm86")
    assert (verdict.files, verdict.runs_on, verdict.served) == ([], [], False)
    assert said(verdict.findings) == "Nothing here has code for sm86, or for any GPU."


def test_one_file_is_listed_even_with_no_code_and_is_judged_without_its_neighbours(tmp_path):
    tree = {"liba.so": library(), "librocblas.so": hip_library("gfx906 gfx1100")}
    write(tmp_path, tree | below("rocblas/library", tensile("gfx1100")))
    [listed] = inspect(tmp_path / "liba.so")["files"]
    assert listed == {"path": f"{tmp_path}/liba.so", "code": [], "ptx": [], "needed": False}
    assert inspect(tmp_path / "librocblas.so")["runs_on"] == ["gfx906", "gfx1100"]
    assert inspect(tmp_path)["runs_on"] == ["gfx1100"]
