"""The checks and the matching of names that run inside a build, on small files that are made here."""

import random
import runpy
import sys
import zipfile

import pytest

from services import need
from support import ROOT, run

SCRIPTS = ROOT / "src/gpubox/render/scripts"
serves = runpy.run_path(str(SCRIPTS / "add_kernel_data.py"))["serves"]
TARGETS = (
    "gfx803",
    "gfx900",
    "gfx906",
    "gfx90a",
    "gfx942",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1101",
    "gfx1151",
    "gfx1201",
)


@pytest.mark.parametrize(
    ("path", "served"),
    [
        ("TensileLibrary_lazy_gfx1100.dat", "gfx1100"),
        ("Kernels.so-000-gfx90a-xnack+.hsaco", "gfx90a"),
        ("TensileLibrary_Type_HH_Contraction_l_Ailk_Bjlk_Cijk_Dijk_fallback_gfx906-xnack-.hsaco", "gfx906"),
        ("amd-gfx110x/flash/attn_fwd/a.aks2", "gfx1100 gfx1101"),
        ("amd-gfx11xx/flash/attn_fwd/a.aks2", "gfx1100 gfx1101 gfx1151"),
        ("amd-gfx120x/flash/attn_fwd/a.aks2", "gfx1201"),
        ("gfx90a68.HIP.fdb.txt", "gfx90a"),
        ("gfx942130.db", "gfx942"),
        ("gfx1030_36.db", "gfx1030"),
        ("Kernels.so-000-gfx10-3-generic.hsaco", "gfx1030"),
        ("TensileLibrary_Type_SS_fallback.dat", ""),
    ],
)
def test_which_targets_a_name_serves(path, served):
    assert [gfx for gfx in TARGETS if serves(path, gfx)] == served.split()


def test_a_name_serves_its_own_target_alone_whatever_surrounds_it():
    generator = random.Random(4)
    for _ in range(500):
        gfx, before = generator.choice(TARGETS), "".join(generator.choices("Kernel_-./019", k=8))
        path = before + gfx + generator.choice(["", "-xnack+", "_48", "68", ".co", "/kernel"])
        assert [other for other in TARGETS if serves(path, other)] == [gfx]


def test_a_wheel_without_code_for_each_target_fails(tmp_path):
    with zipfile.ZipFile(tmp_path / "wheel", "w") as wheel:
        wheel.writestr("llama_cpp/lib/libggml-hip.so", "hipv4-amdgcn-amd-amdhsa--gfx1100")
        wheel.writestr("llama_cpp/notes.txt", "amdhsa--gfx906")
    check = [sys.executable, SCRIPTS / "check_wheel.py", tmp_path / "wheel", "amdhsa--gfx1100"]
    run(*check)
    failed = run(*check, "amdhsa--gfx906", check=False)
    assert (failed.returncode, "names amdhsa--gfx906." in failed.stderr) == (1, True)


@pytest.fixture
def site(tmp_path):
    """Stand-ins for torch and llama_cpp, each with a library that needs a stand-in for HIP, as in an image."""
    need("gcc")

    def library(path, code, *flags):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        run("gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-o", path, *flags, input=code, cwd=tmp_path)

    def hip(path, soname="libhip.so.6", version="hip_6.0", function="hip"):
        (tmp_path / "versions").write_text(f"{version} {{ global: *; }};")
        library(path, f"void {function}(void) {{}}", f"-Wl,-soname,{soname},--version-script=versions")

    user = "void hip(void); void use(void) { hip(); }"
    hip("torch/lib/libhip.so", "libhip.so")
    library("torch/lib/libuser.so", user, "-Ltorch/lib", "-lhip", "-Wl,-rpath,$ORIGIN")
    hip("system/libhip.so.6")
    library("llama_cpp/lib/libuser.so", user, "system/libhip.so.6", "-Wl,-rpath,$ORIGIN/../../torch/lib:$ORIGIN")
    for package in ("torch", "llama_cpp"):
        code = f"import ctypes\nctypes.CDLL('{tmp_path}/{package}/lib/libuser.so')\ndef llama_backend_init(): pass"
        (tmp_path / package / "__init__.py").write_text(code)

    def check(own_copy=False, **torchs_hip):
        hip("torch/lib/libhip.so", **torchs_hip)
        if own_copy:
            hip("llama_cpp/lib/libhip.so.6")
        else:
            run("/sbin/ldconfig", "-n", tmp_path / "torch" / "lib")
        return run(sys.executable, SCRIPTS / "check_links.py", "libhip", env={"PYTHONPATH": str(tmp_path)}, check=False)

    return check


def test_with_the_links_both_share_one_runtime(site):
    assert site().returncode == 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"own_copy": True}, "importing llama_cpp and then torch loads 2 copies of libhip"),
        ({"soname": "libhip.so.7"}, "libhip.so.6 => not found"),
        ({"version": "hip_5.7"}, "version `hip_6.0' not found"),
        ({"function": "other"}, "undefined symbol: hip"),
    ],
)
def test_a_library_that_does_not_fit_fails_the_build(site, fault, message):
    done = site(**fault)
    assert (done.returncode, message in done.stderr) == (1, True), done.stderr
