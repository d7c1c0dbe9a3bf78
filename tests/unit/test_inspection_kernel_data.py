"""The files that AMD's libraries load at run time: Tensile's kernels, AOTriton's, and MIOpen's models."""

import zlib

import pytest

from device_code import SITE, code_object, decide, hip_library, kinds, library, said, scanned, tensile
from stand_ins import INDEX, below, miopen_model, torch_version

CARDS = "gfx90a gfx942 gfx1030 gfx1100"
LIB, DB = f"{SITE}/torch/lib", f"{SITE}/torch/share/miopen/db"
DATA = f"{LIB}/rocblas/library"
KERNELS, LAZY_INDEX = "Kernels.so-000-gfx1100.hsaco", "TensileLibrary_lazy_gfx1100.dat"
FALLBACK = "TensileLibrary_Type_SS_Contraction_l_Ailk_Bjlk_Cijk_Dijk_fallback"


def linked_to(vendor, own=f"{LIB}/libtorch_hip.so"):
    return {own: hip_library(CARDS, needs=[vendor]), f"{LIB}/{vendor}": hip_library(CARDS)}


ROCBLAS = linked_to("librocblas.so")


@pytest.fixture
def judged(tmp_path):
    return lambda tree, name="gfx1100", **env: decide(scanned(tmp_path, tree, env), name).findings


@pytest.mark.parametrize(
    "data",
    [
        tensile("gfx1100"),
        {KERNELS: code_object("gfx1100"), "TensileLibrary.dat": INDEX},
        {KERNELS: code_object("gfx1100"), "TensileLibrary.yaml": b"---\n"},
        {f"gfx1100/{KERNELS}": code_object("gfx1100"), f"gfx1100/{LAZY_INDEX}.zlib": zlib.compress(INDEX)},
        tensile("gfx11-generic"),
    ],
    ids=["lazy", "one index", "yaml", "by folder", "generic"],
)
def test_each_layout_needs_both_its_code_and_its_index(judged, data):
    code, index = data
    assert judged(ROCBLAS | below(DATA, data)) == []
    assert "rocBLAS has no kernel data for gfx1030" in said(judged(ROCBLAS | below(DATA, data), "gfx1030"))
    assert "whose files hold code for no target" in said(judged(ROCBLAS | below(DATA, data | {code: None})))
    assert "rocBLAS has no index for gfx1100" in said(judged(ROCBLAS | below(DATA, data | {index: None})))


def test_another_cards_index_will_not_do(judged):
    tree = ROCBLAS | below(DATA, tensile("gfx1100", "gfx1030", "gfx11-generic"))
    tree[f"{DATA}/TensileLibrary_lazy_gfx1030.dat"] = None
    assert (
        said(judged(tree, "gfx1030"))
        == f"rocBLAS has no index for gfx1030 in {DATA} (TensileLibrary_lazy_gfx1030.dat)."
    )


def test_kernels_must_agree_with_the_cards_xnack(judged):
    data = {"Kernels.so-000-gfx90a-xnack-.hsaco": code_object("gfx90a:xnack-"), "TensileLibrary.dat": INDEX}
    assert judged(ROCBLAS | below(DATA, data), "gfx90a") == []
    assert said(judged(ROCBLAS | below(DATA, data), "gfx90a:xnack+")).endswith("hold code for gfx90a:xnack-.")


@pytest.mark.parametrize(
    ("name", "content", "served"),
    [
        (KERNELS, code_object("gfx1100")[:40], ["gfx1030"]),
        (LAZY_INDEX, b"<html>", ["gfx1030"]),
        (f"{LAZY_INDEX}.zlib", INDEX, ["gfx1030"]),
        (f"{FALLBACK}.dat", b"", []),
        ("Kernels.so-000-gfx906.hsaco", b"", ["gfx1030", "gfx1100"]),
    ],
    ids=["code", "index", "packed index", "shared", "another card's"],
)
def test_a_damaged_file_costs_the_cards_that_read_it(tmp_path, name, content, served):
    verdict = decide(scanned(tmp_path, ROCBLAS | below(DATA, tensile("gfx1030", "gfx1100") | {name: content})))
    assert (verdict.runs_on, kinds(verdict.findings)) == (served, ["warning damaged"])
    assert said(verdict.findings).startswith(f"{DATA}/{name} cannot be read")


def test_many_damaged_files_make_one_warning(judged):
    [warning] = judged(ROCBLAS | below(DATA, dict.fromkeys(tensile("gfx906", "gfx942"), b"")), None)
    assert warning.message.endswith("(it is empty), nor can 3 more there.")


def test_only_a_card_with_fallback_code_needs_the_fallback_library(tmp_path):
    data = tensile("gfx1030", "gfx1100") | {f"{FALLBACK}_gfx1100.hsaco": code_object("gfx1100")}
    for name, served in {f"{FALLBACK}.dat": ["gfx1030", "gfx1100"], "Other_fallback.dat": ["gfx1030"]}.items():
        assert decide(scanned(tmp_path, ROCBLAS | below(DATA, data | {name: INDEX}))).runs_on == served


def test_rocblas_reads_the_folder_beside_it_or_the_one_that_its_variable_names(judged):
    data = tensile("gfx1100")
    assert judged(ROCBLAS | below(f"{LIB}/rocblas/2.47.0/library", data)) == []
    elsewhere = ROCBLAS | below("/opt/rocblas/library", data)
    assert f"no kernel data for gfx1100 in {DATA}," in said(judged(elsewhere))
    assert judged(elsewhere, ROCBLAS_TENSILE_LIBPATH="/opt/rocblas/library") == []
    assert "gfx1100 in /gone," in said(judged(ROCBLAS | below(DATA, data), ROCBLAS_TENSILE_LIBPATH="/gone"))


def test_a_link_counts_as_the_file_that_it_leads_to(judged):
    tree = ROCBLAS | below(DATA, tensile("gfx1030") | {LAZY_INDEX: "TensileLibrary_lazy_gfx1030.dat"})
    assert "hold code for gfx1030" in said(judged(tree | {f"{DATA}/{KERNELS}": "Kernels.so-000-gfx1030.hsaco"}))
    tree[f"{DATA}/{KERNELS}"] = code_object("gfx1100")
    assert judged(tree) == []
    assert "no index" in said(judged(tree | {f"{DATA}/{LAZY_INDEX}": "gone.dat"}))


@pytest.mark.parametrize(
    ("own", "name", "data", "found"),
    [
        (f"{LIB}/libtorch_hip.so", "gfx942:xnack-", {}, "error kernel-data"),
        ("/opt/libggml-hip.so", "gfx942", {}, "note helpers"),
        (f"{LIB}/libtorch_hip.so", "gfx1100", {}, "note helpers"),
        (f"{LIB}/libtorch_hip.so", "gfx1100", {LAZY_INDEX: INDEX}, "error kernel-data"),
    ],
    ids=["torch on an MI300", "llama.cpp on it", "torch on a Radeon", "half of the card's files"],
)
def test_where_hipblaslt_must_have_kernels(judged, own, name, data, found):
    tree = linked_to("libhipblaslt.so", own) | below(f"{LIB}/hipblaslt/library", tensile("gfx90a") | data)
    assert kinds(judged(tree, name)) == [found]


def test_kernel_data_with_no_library_is_judged_by_itself(tmp_path):
    archive = "aotriton.images/amd-gfx110x/flash/attn_fwd/FONLY__bf16.aks2"
    assert decide(scanned(tmp_path, {archive: b"AKS2"})).runs_on == ["gfx1100", "gfx1101", "gfx1102", "gfx1103"]
    assert decide(scanned(tmp_path, {archive: b"<html>"})).runs_on == []
    assert decide(scanned(tmp_path, below("rocblas/library", tensile("gfx906")))).runs_on == ["gfx906"]


def test_foreign_targets_are_those_whose_files_no_other_card_reads(tmp_path):
    data = tensile("gfx906", "gfx1030", "gfx1100", "gfx11-generic")
    [folder] = decide(scanned(tmp_path, below(DATA, data))).data
    assert folder.targets == ["gfx906", "gfx1030", "gfx1100", "gfx11-generic"]
    assert folder.foreign(["gfx1100"]) == ["gfx1030", "gfx906"]


MIOPEN = linked_to("libMIOpen.so") | {f"{SITE}/torch/version.py": torch_version("2.9.1", "6.4")}
SHARED_MODEL = below(DB, miopen_model("gfx908"))


@pytest.mark.parametrize(
    ("content", "sound"),
    [
        (b'\n{"weights": "' + b"A" * 500 + b'"}\r\n', True),
        (b'{"layers": {}, "weights": "' + b"A" * 500, False),
        (b"version https://git-lfs.github.com/spec/v1\n", False),
        (bytes(100) + b"}", False),
    ],
    ids=["long", "cut", "a pointer of Git LFS", "overwritten"],
)
def test_a_model_is_one_whole_object(judged, content, sound):
    damage = f"MIOpen has a file that cannot be read, {DB}/gfx908.tn.model: it is cut short, or is no model."
    assert said(judged(MIOPEN | SHARED_MODEL | {f"{DB}/gfx908.tn.model": content})) == ("" if sound else damage)


def test_the_mi300_has_its_own_model_from_rocm_6_2(judged):
    for rocm, lacking in {"6.1": "gfx908", "6.2": "gfx942", "6.10": "gfx942"}.items():
        tree = MIOPEN | {f"{SITE}/torch/version.py": torch_version("2.5.1", rocm)}
        assert said(judged(tree, "gfx942:xnack-")).startswith(f"MIOpen has no {lacking}.tn.model and")


def test_with_no_known_release_a_card_takes_its_own_model_if_any_of_it_is_there(judged):
    tree = MIOPEN | SHARED_MODEL | {f"{SITE}/torch/version.py": b"hip = None\n"}
    assert judged(tree, "gfx942") == []
    assert "has no gfx942_metadata.tn.model in" in said(judged(tree | {f"{DB}/gfx942.tn.model": b"{}"}, "gfx942"))


def test_models_may_be_linked_or_be_where_miopens_variable_says(judged):
    tree = MIOPEN | below("/models", miopen_model("gfx908"))
    links = {f"{DB}/{name}": f"{'../' * DB.count('/')}models/{name}" for name in miopen_model("gfx908")}
    assert kinds(judged(tree)) == ["error kernel-data"]
    assert judged(tree, MIOPEN_SYSTEM_DB_PATH="/models") == judged(tree | links) == []
    assert kinds(judged(MIOPEN | links)) == ["error kernel-data"]


def test_a_missing_model_does_not_concern_another_vendors_card(judged):
    assert kinds(judged(MIOPEN, "sm86")) == ["error no-code"]


@pytest.mark.parametrize(("release", "found"), [("50601", []), ("50700", ["error kernel-data"])])
def test_amds_package_of_miopen_tells_its_release_by_its_name(judged, release, found):
    name = f"libMIOpen.so.1.0.{release}"
    tree = below("/opt/rocm/lib", {name: library(), "libMIOpen.so.1": name})
    assert kinds(judged(tree | {"/libapp.so": hip_library(CARDS, needs=["libMIOpen.so.1"])})) == found
