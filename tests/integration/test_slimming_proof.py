"""Slimming with a real linker, loader and comgr, on small libraries. No GPU takes part."""

import hashlib
import json
import shutil
import struct
import sys
from pathlib import Path

import pytest
import zstandard

import compilers
from device_code import HOST_ENTRY, compressed, patched, read
from gpubox import engines
from gpubox.bench.benchmark.slimming import LIBRARIES, MEASURED_SLIMMING, rocm64_image, slim_rocm64
from gpubox.render.slimming import picks
from gpubox.render.slimming.comgr import Comgr, ComgrError
from gpubox.render.slimming.proof import Prover, UnprovedError
from gpubox.render.slimming.slim import slim
from hip_libraries import aligned_bundle, code_for, entry_id, linked, offset_of, rewritten
from services import conda_tools, need
from support import run

KEEP = ["gfx90a", "gfx1100", "gfx11-generic"]
KEPT = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx1100", "gfx11-generic", "amdgcnspirv"]
CODES = [code_for(["gfx906", *KEPT, "gfx1030"], seed) for seed in range(2)]
# The last has nothing for the cards.
PLAIN = [*map(aligned_bundle, CODES), aligned_bundle(code_for(["gfx942"], size=3 << 20))]


@pytest.fixture(scope="module")
def tools():
    need("gcc")
    return conda_tools(("rocm-comgr=6.3.3", "patchelf"))


@pytest.fixture(scope="module")
def prover(tools):
    return Prover(tools.parent / "lib/libamd_comgr.so", KEEP)


def answer(path):
    return run(sys.executable, "-c", f"import ctypes; print(ctypes.CDLL({str(path)!r}).answer())").stdout.strip()


def must_slim(path, prover):
    outcome = slim(path, KEEP, prover)
    assert outcome.why_whole is None
    assert outcome.size_bytes == path.stat().st_size < outcome.original_bytes
    return outcome


LINKINGS = {
    "plain": [],
    "packed relocations": ["-Wl,-z,pack-relative-relocs"],
    "large pages": ["-Wl,-z,max-page-size=0x200000", "-Wl,-z,noseparate-code"],
}


@pytest.mark.parametrize("linking", LINKINGS)
@pytest.mark.parametrize("renamed", [False, True], ids=["as linked", "patchelf"])
def test_a_library_is_slimmed_and_still_works(tmp_path, tools, prover, linking, renamed):
    path = linked(tmp_path / "libx.so", PLAIN, *LINKINGS[linking], symbols=linking == "large pages")
    assert (".relr.dyn" in run("readelf", "-SW", path).stdout) == (linking == "packed relocations")
    if renamed:
        run(tools / "patchelf", "--add-needed", "libm.so.6", path)
        run(tools / "patchelf", "--force-rpath", "--set-rpath", "$ORIGIN:/a/long/way" * 9, path)
    notes = run("readelf", "--notes", "-W", path).stdout
    assert must_slim(path, prover).removed == ["gfx906", "gfx942", "gfx1030"]
    assert set(read(path.read_bytes()).code) == set(KEPT)
    assert answer(path) == "10"
    shown = run("readelf", "--all", "-W", path)
    assert (shown.stderr, "Build ID" in notes, run("readelf", "--notes", "-W", path).stdout) == ("", True, notes)


def test_a_program_links_with_a_slimmed_library(tmp_path, prover):
    must_slim(path := linked(tmp_path / "libx.so", PLAIN), prover)
    (tmp_path / "main.c").write_text("int answer(void); int main(void) { return answer(); }")
    run("gcc", tmp_path / "main.c", path, "-o", tmp_path / "main")
    assert run(tmp_path / "main", check=False).returncode == 10


@pytest.mark.parametrize("packing", [(1, "zstd"), (2, "zstd"), (2, "zlib")], ids=str)
def test_comgr_unpacks_the_same_from_a_compressed_bundle(tmp_path, prover, packing):
    path = linked(tmp_path / "libx.so", [compressed(one, *packing) for one in PLAIN])
    must_slim(path, prover)
    start = offset_of(content := path.read_bytes(), ".hip_fatbin")
    command = [sys.executable, "-m", picks.__name__, prover.comgr, path, "gfx1100"]
    printed = run(*command, input=json.dumps([[start, len(content) - start]])).stdout
    assert hashlib.sha256(CODES[0][entry_id("gfx1100")]).hexdigest() in json.loads(printed)[0]["unbundled"].values()


def test_a_bundle_that_this_comgr_cannot_read_stays_whole(tmp_path, prover):
    path = linked(tmp_path / "libx.so", [compressed(one, 3) for one in PLAIN])
    assert "in the original: comgr" in slim(path, KEEP, prover).why_whole


def test_a_comgr_from_before_compression_proves_no_compressed_bundle():
    old = Comgr.__new__(Comgr)
    old.version = (2, 6)
    with pytest.raises(ComgrError, match=r"comgr 2\.6 is not known to read compressed"):
        old.require_unbundling()


@pytest.mark.parametrize(
    "flags", [["-c"], ["-c", "--offload-compress"], ["-fgpu-rdc", "-shared", "--hip-link"]], ids=str
)
def test_what_clang_makes_is_slimmed(tmp_path, prover, flags):
    targets = ("gfx906", "gfx90a:xnack-", "gfx1030", "gfx1100", "gfx942", "gfx908", "gfx1200", "gfx1201")
    env = {"COMPRESSED_BUNDLE_FORMAT_VERSION": "2"}
    runtime = compilers.link(tmp_path / "libhip.so", defines=f"{compilers.HIP_RUNTIME} atexit")
    if "-c" in flags:
        objects = [compilers.hipcc(tmp_path / "0.o", *targets, flags=flags, env=env)]
        path = linked(tmp_path / "libx.so", PLAIN[2:], *objects, runtime, f"-Wl,-rpath,{tmp_path}")
    else:
        linking = [f"-L{tmp_path}", "-Wl,--no-as-needed", "-lhip", f"-Wl,-rpath,{tmp_path}", "-fuse-ld=lld"]
        path = compilers.hipcc(tmp_path / "libx.so", *targets, flags=[*flags, *linking, "--sysroot=/", "-nostdlib"])
    must_slim(path, prover)
    assert read(path.read_bytes()).code == ["gfx90a:xnack-", "gfx1100"]


def wrong_pointer(content):
    """The first wrapper leads to the second bundle, which is as valid."""
    first, second = (struct.pack("<QQ", 8, content.index(code[entry_id(KEPT[0])]) - 4096) for code in CODES)
    return content.replace(first, second)


def flipped(content, offset):
    return patched(content, offset, "B", content[offset] ^ 1)


FAULTS = {
    "other code for gfx90a.* in bundle 1": wrong_pointer,
    "other code for gfx1100 in bundle 2": lambda new: flipped(new, new.index(CODES[1][entry_id("gfx1100")]) + 9999),
    "other code for amdgcnspirv": lambda new: flipped(new, new.index(CODES[0][entry_id("amdgcnspirv")]) + 99),
    "other code for gfx11-generic": lambda new: new.replace(b"gfx11-generic", b"gfx12-generic"),
    r"differs in its section \.rodata": lambda new: flipped(new, new.index(b"still here")),
    "the slimmed file does not load": lambda new: new.replace(b"libc.so.6", b"libq.so.6"),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_the_proof_catches_a_fault(tmp_path, prover, reason):
    original, trial = linked(tmp_path / "libx.so", PLAIN), tmp_path / "trial.so"
    trial.write_bytes(FAULTS[reason](rewritten(original.read_bytes(), KEEP)))
    with pytest.raises(UnprovedError, match=reason):
        prover.prove(original, trial)


def test_the_proof_catches_a_changed_byte_in_a_compressed_bundle(tmp_path, prover):
    original, trial = linked(tmp_path / "libx.so", [compressed(one) for one in PLAIN]), tmp_path / "trial.so"
    good = rewritten(original.read_bytes(), KEEP)
    trial.write_bytes(flipped(good, good.index(CODES[0][entry_id("gfx1100")][-50:])))
    with pytest.raises(UnprovedError, match="other code for gfx1100 in bundle 1"):
        prover.prove(original, trial)


def test_a_library_that_fails_the_proof_stays_as_it_was(tmp_path, prover):
    (folder := tmp_path / "lib").mkdir()
    path = Path(shutil.copy(linked(tmp_path / "libx.so", PLAIN), folder))
    # This drops code that the cards would load.
    outcome = slim(path, ["gfx1100"], prover)
    assert "other code for gfx90a" in outcome.why_whole
    assert [file.read_bytes() for file in folder.iterdir()] == [(tmp_path / "libx.so").read_bytes()]


@pytest.mark.long
def test_a_compressed_bundle_of_over_600_megabytes_takes_under_500(tmp_path, prover):
    """It has clang's window of 128 MB. The second bundle is the largest that comgr is asked to unpack."""
    ids, size = [entry_id(gfx) for gfx in ("gfx906", "gfx1100", "gfx1030")], 200 << 20
    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 4)
    for number, name in enumerate([HOST_ENTRY, *ids]):
        table += struct.pack("<QQQ", 4096 + max(number - 1, 0) * size, size * bool(number), len(name)) + name.encode()
    settings = zstandard.ZstdCompressionParameters.from_level(1, window_log=27, enable_ldm=True)
    stream = zstandard.ZstdCompressor(compression_params=settings).compressobj(4096 + 3 * size)
    pieces = [stream.compress(table.ljust(4096, b"\0"))]
    for block in code_for(ids, size=(1 << 20) - 4).values():
        pieces += [stream.compress(block) for _ in range(200)]
    packed = b"".join([*pieces, stream.flush()])
    huge = b"CCOB" + struct.pack("<HHIIQ", 2, 1, 24 + len(packed), 4096 + 3 * size, 0) + packed
    largest = compressed(aligned_bundle(code_for(["gfx1100"], size=picks.MOST_TO_UNBUNDLE // 2 - 10_000)))
    (tmp_path / "held").write_text(str(linked(tmp_path / "libx.so", [huge, largest])))
    flags = ["--keep=gfx1100", f"--root={tmp_path}", f"--runtime={prover.comgr.parent}", f"--record={tmp_path}/record"]
    said, figures = run(sys.executable, "-c", MEASURED_SLIMMING, tmp_path / "held", *flags).stdout.splitlines()
    assert said.endswith("is proved")
    assert int(figures.split()[1]) < 500e6


@pytest.mark.long
@pytest.mark.parametrize("keep", [["gfx1100", "gfx11-generic"], ["gfx90a"]], ids=str)
def test_debians_rocm_6_4_is_slimmed_and_proved(podman, keep):
    """Its rocSOLVER has only generic code for gfx1100."""
    with engines.connect("podman") as available:
        engine = available.first()
        with engine.container(rocm64_image(engine), ["--network=none"], 3600) as container:
            measured = slim_rocm64(engine, container, keep)
    assert [library.why_whole for library in measured.record.libraries] == [None, None]
    assert all(library.size_bytes < library.original_bytes / 3 for library in measured.record.libraries)
    assert measured.peak_bytes < 500e6


@pytest.mark.long
def test_the_comgr_of_rocm_6_4_unpacks_compressed_bundles(podman, tmp_path):
    path = linked(tmp_path / "libx.so", [compressed(one, version) for version in (2, 3) for one in PLAIN])
    (tmp_path / "held").write_text(str(path))
    with engines.connect("podman") as available:
        image = rocm64_image(available.first())
    flags = ["--rm", "--network=none", "--security-opt=label=disable", f"--volume={tmp_path}:{tmp_path}"]
    command = ["python3", "-m", "gpubox.render.slimming.slim", tmp_path / "held", "--keep", *KEEP]
    done = podman.cli("run", *flags, image.id, *command, "--root=/", f"--runtime={LIBRARIES}", "--record=record")
    assert done.stdout.endswith("is proved\n")
