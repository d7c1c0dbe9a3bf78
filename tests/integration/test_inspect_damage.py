"""Cut, altered and oversized files give a finding or a refusal, never a crash."""

import io
import random
import struct
import tarfile
import zipfile

import pytest
import zstandard

from gpubox.inspection import binaries, limits, sources, verdict
from gpubox.inspection.contents import Contents
from gpubox.inspection.programs import Survey
from gpubox.inspection.scan import scan_path
from gpubox.inspection.window import Window
from gpubox.util.errors import InputError
from support import gpubox, gpubox_json, mutated

EXTREMES = [b"\0" * 8, b"\xff" * 8, b"\xff\xff\xff\x7f\0\0\0\0", b"\x01\0\0\0\0\0\0\0", b"\xff\xff"]
STRUCTURES = [b"\x7fELF", b"\x50\xed\x55\xba", b"CCOB", b"__CLANG_OFFLOAD_BUNDLE__\x02", b"PK\x01\x02", b"PK\x05\x06"]


class Counting(io.BytesIO):
    """A parser that went round in circles would go on reading."""

    reads = 0

    def read(self, size=-1):
        self.reads += 1
        assert self.reads < 20_000
        assert 0 <= size <= limits.TABLE_BYTES
        return super().read(size)


def read(content, name="/libggml-cpu.so"):
    return binaries.read(name, Window(Counting(content), 0, len(content)))


def altered(content, chance):
    """Mostly in the headers and tables, where a change means something."""
    if chance.random() < 0.15:
        return mutated(content, chance)
    result = bytearray(content)
    starts = [at for magic in STRUCTURES for at in (content.find(magic), content.rfind(magic)) if at >= 0]
    for _ in range(chance.randint(1, 4)):
        start, span = chance.choice([*((at, 200) for at in starts), (0, 2000), (max(0, len(content) - 2200), 2200)])
        at = min(start + chance.randrange(span), len(content) - 8)
        noise = chance.choice([*EXTREMES, chance.randbytes(1), chance.randbytes(4)])
        result[at : at + len(noise)] = noise
    return bytes(result)


@pytest.fixture(scope="module")
def samples(parts):
    packed, bare = ("-c", "--offload-compress"), ("--cuda-device-only", "-c")
    made = {
        "cuda": parts.library("lib.so", parts.cuda("sm_86", "compute_86"), parts.cudart, defines="ggml_cpu_has_avx"),
        "hip": parts.hip_library("lib.so", "gfx1100"),
        "compressed hip": parts.library("lib.so", parts.hip("gfx1100", flags=packed)),
        "fat binary": parts.cuda("sm_86", "compute_86", flags=("-fatbin",)),
        "bundle": parts.hip("gfx1100", flags=bare),
        "compressed bundle": parts.hip("gfx1100", flags=(*bare, "--offload-compress")),
        "code object": parts.code_object("gfx1100"),
    }
    return {name: path.read_bytes() for name, path in made.items()}


def test_every_cut_is_found(samples):
    chance = random.Random(1)
    for name, content in samples.items():
        assert read(content).code
        for size in [*range(130), *chance.sample(range(len(content)), 100), len(content) - 1]:
            assert read(content[:size]).damage, (name, size)


def test_altered_files_never_crash_the_parsers_or_the_verdict(samples):
    chance = random.Random(2)
    for name, content in samples.items():
        results = {read(altered(content, chance)) for _ in range(400)}
        assert {bool(binary.damage) for binary in results} == {True, False}, name
        for binary in results:
            verdict.decide(Survey(Contents(is_system=False, binaries={binary.path: binary})), None, 550)


def wheel_of(tree, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as wheel:
        for name, data in tree.items():
            wheel.writestr(name, data)
    return content.getvalue()


def test_altered_wheels_never_crash(samples, tmp_path):
    chance, path, damaged = random.Random(3), tmp_path / "a.whl", 0
    content = wheel_of({"llama_cpp/lib/libggml-cuda.so": samples["cuda"], "x/rocblas/library/a.co": samples["bundle"]})
    for _ in range(400):
        path.write_bytes(altered(content, chance))
        try:
            damaged += any(binary.damage for binary in scan_path(path).binaries.values())
        except InputError as error:
            assert "limit" in str(error)
    assert damaged > 50


@pytest.mark.parametrize("name", ["lib.so", "a.whl"])
def test_a_cut_file_is_a_finding(samples, tmp_path, name):
    content = samples["cuda"] if name == "lib.so" else wheel_of({"lib.so": samples["cuda"]})
    (tmp_path / name).write_bytes(content[: len(content) // 2])
    result = gpubox_json("inspect", "--path", tmp_path / name, expect=1)
    assert ([finding["id"] for finding in result["findings"]], result["runs_on"]) == (["damaged"], [])


def test_overwritten_machine_code_is_found(samples):
    for name in ("cuda", "hip"):
        start, _, rest = samples[name].rpartition(b"\x7fELF")
        assert "is not valid" in read(start + b"\0\0\0\0" + rest).damage


def test_decompression_stops_at_its_limit(samples, monkeypatch):
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", 50 * limits.MB)
    packed = zstandard.compress(samples["bundle"] + bytes(200 * limits.MB))
    assert "which is the limit" in read(b"CCOB" + struct.pack("<HHIQ", 1, 1, 2**31, 0) + packed).damage
    # With a stated size, only its table is needed.
    assert read(b"CCOB" + struct.pack("<HHIIQ", 2, 1, 24 + len(packed), 2**31, 0) + packed).code == ["gfx1100"]


def test_entries_stop_at_their_limit(samples, monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES", 100)
    assert "which is the limit" in read(samples["fat binary"] * 101).damage


@pytest.mark.parametrize("limit", ["FILES", "INDEX_BYTES", "WHEEL_BYTES", "WHEEL_DIRECTORY_BYTES"])
def test_a_whole_that_is_past_a_limit_is_refused(samples, tmp_path, monkeypatch, limit):
    (tmp_path / "a.whl").write_bytes(wheel_of({f"lib{number}.so": samples["cuda"] for number in range(60)}))
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(InputError, match="limit"):
        scan_path(tmp_path / "a.whl")


def test_names_in_an_archive_are_never_written_to_and_never_steer_the_terminal(samples, tmp_path):
    (work := tmp_path / "a" / "b").mkdir(parents=True)
    names = ["../../out.so", f"{tmp_path}/absolute.so", "\x1b[2Jlib.so"]
    (work / "a.whl").write_bytes(wheel_of(dict.fromkeys(names, samples["cuda"] + bytes(sources.IN_MEMORY_BYTES))))
    shown = gpubox("inspect", "--path", "a.whl", cwd=work, env={"XDG_CACHE_HOME": str(tmp_path / "cache")}).stdout
    assert "?[2Jlib.so" in shown
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["a.whl"]


def test_a_cut_export_is_an_error(samples, tmp_path):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        member = tarfile.TarInfo("lib.so")
        member.size = len(samples["cuda"])
        archive.addfile(member, io.BytesIO(samples["cuda"]))
    with pytest.raises(tarfile.TarError):
        list(sources.of_tar(io.BytesIO(content.getvalue()[:3000]), tmp_path))
