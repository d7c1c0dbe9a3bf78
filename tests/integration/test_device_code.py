"""Reading device code from small libraries, beside the vendors' own tools, and the rules for what it runs on."""

import struct
import zlib

import pytest
import zstandard

import compilers
from gpubox.backends import GPU_BACKENDS
from gpubox.inspection import bundles, fit
from gpubox.inspection.programs import Survey
from gpubox.inspection.scan import scan_path
from gpubox.model import facts
from support import gpubox, gpubox_json


def listed(path):
    [binary] = scan_path(path).binaries.values()
    assert not binary.damage
    return set(binary.code), set(binary.ptx)


def runs_on(path, driver=None):
    return " ".join(fit.runs_on(Survey(scan_path(path)), driver))


@pytest.mark.parametrize("mode", ["none", "speed", "size"])
def test_cuda_lists_equal_cuobjdumps(parts, mode):
    flags = ("-c", f"--compress-mode={mode}", *(["-Xfatbin=-compress-all"] if mode != "none" else []))
    first = parts.cuda("sm_75", "sm_90a", "compute_90a", "sm_100f", "compute_100f", flags=flags)
    library = parts.library("lib.so", first, parts.cuda("sm_120a", "compute_80", flags=flags, number=1))
    expected = {"sm75", "sm90a", "sm100", "sm120a"}, {"sm80", "sm90a", "sm100f"}
    assert listed(library) == compilers.by_cuobjdump(library) == expected


@pytest.mark.parametrize("version", [None, "2", "3"])
def test_hip_lists_equal_the_offload_bundlers(parts, version):
    flags = ("-c", *(["--offload-compress"] if version else []))
    env = {"COMPRESSED_BUNDLE_FORMAT_VERSION": version or "3"}
    modules = [("gfx90a:sramecc+:xnack-", "gfx1100"), ("gfx906:xnack+", "gfx10-3-generic")]
    objects = [
        compilers.hipcc(parts.new("a.o"), *targets, flags=flags, number=number, env=env)
        for number, targets in enumerate(modules)
    ]
    library = parts.library("lib.so", *objects)
    assert not version or b"CCOB" + bytes([int(version)]) in library.read_bytes()
    assert listed(library) == compilers.by_offload_bundler(library) == ({*modules[0], *modules[1]}, set())


@pytest.mark.parametrize("method", [bundles.ZLIB, bundles.ZSTD])
def test_the_first_compressed_format_has_no_size_and_is_read_to_its_end(parts, tmp_path, method):
    """No current clang writes it, so a real plain bundle is packed here."""
    content = b""
    for target in ("gfx1100", "gfx1030"):
        plain = parts.hip(target, flags=("--cuda-device-only", "-c")).read_bytes()
        packed = zstandard.compress(plain) if method == bundles.ZSTD else zlib.compress(plain)
        content += (b"CCOB" + struct.pack("<HHIQ", 1, method, len(plain), 0) + packed).ljust(4096, b"\0")
    (tmp_path / "a.co").write_bytes(content)
    assert listed(tmp_path / "a.co") == ({"gfx1100", "gfx1030"}, set())


def test_every_amd_processor_number_is_the_compilers(parts):
    # This clang no longer knows the first two.
    targets = [name for name in facts.amd().elf_machines.values() if name not in ("gfx940", "gfx941")]
    for target in [*targets, "gfx90a:sramecc-:xnack+"]:
        assert listed(parts.code_object(target)) == ({target}, set())


@pytest.mark.parametrize(
    ("codes", "cards"),
    [
        (["sm_86"], "sm86 sm89"),
        (["sm_80"], "sm80 sm86 sm89"),
        (["sm_90a"], "sm90"),
        (["sm_100a"], "sm100"),
        (["sm_100f"], "sm100 sm103"),
        (["compute_89"], "sm89 sm90 sm100 sm103 sm120 sm121"),
        (["compute_90a"], "sm90"),
        (["compute_100f"], "sm100 sm103"),
    ],
)
def test_what_cuda_code_runs_on(parts, codes, cards):
    assert runs_on(parts.cuda_library("lib.so", *codes)) == cards


@pytest.mark.parametrize(
    ("code", "card", "runs"),
    [
        ("gfx1100", "gfx1101", False),
        ("gfx11-generic", "gfx1151", True),
        ("gfx9-generic", "gfx90a", False),
        ("gfx90a", "gfx90a:xnack+", True),
        ("gfx90a:xnack+", "gfx90a", False),
        ("gfx90a:xnack+", "gfx90a:xnack+", True),
        ("gfx90a:xnack-", "gfx90a:xnack+", False),
        ("gfx906:sramecc+", "gfx906", True),
        ("gfx906:sramecc+", "gfx906:sramecc-", False),
        ("sm86", "gfx1100", False),
    ],
)
def test_what_gfx_code_runs_on(code, card, runs):
    assert GPU_BACKENDS["rocm"].code_runs_on(code, card) == runs


def test_ptx_needs_a_driver_as_new_as_its_toolkit(parts):
    library = parts.library("lib.so", parts.cuda("sm_86", "compute_86"))
    assert runs_on(library, driver=575) == "sm86 sm89"
    [finding] = gpubox_json("inspect", "--path", library, "--arch", "12.0")["findings"]
    assert (finding["id"], finding["severity"]) == ("ptx-only", "warning")
    assert "driver 580 or later" in finding["message"]
    assert (
        "This driver is 570" in gpubox("inspect", "--path", library, "--arch=sm120", "--driver=570.86", expect=1).stdout
    )


def test_a_cuda_13_library_needs_its_driver_for_machine_code_too(parts):
    library = parts.cuda_library("lib.so", "sm_86")
    assert (runs_on(library, driver=550), runs_on(library, driver=580)) == ("", "sm86 sm89")


def test_a_card_that_is_not_served_exits_with_1_and_names_the_library(parts):
    library = parts.cuda_library("libmine.so", "sm_86")
    result = gpubox_json("inspect", "--path", library, "--arch", "sm_80", expect=1)
    assert result["files"] == [{"path": str(library), "code": ["sm86"], "ptx": [], "needed": True}]
    assert (result["runs_on"], result["served"]) == (["sm86", "sm89"], False)
    assert "libmine.so has no code for sm80" in result["findings"][0]["message"]
    assert "sm89 is served" in gpubox("inspect", "--path", library, "--arch", "8.9").stdout


def test_a_string_that_looks_like_an_architecture_does_not_count(parts):
    assert b"amdgcn-amd-amdhsa--gfx803" in (library := parts.cuda_library("lib.so", "sm_86")).read_bytes()
    assert listed(library) == ({"sm86"}, set())


@pytest.mark.parametrize(
    "arguments",
    [[], ["--path=a", "--image=b"], ["--path=absent"], ["--path=.", "--arch=rtx"], ["--path=.", "--driver=x"]],
)
def test_bad_input(arguments):
    gpubox("inspect", *arguments, expect=2)
