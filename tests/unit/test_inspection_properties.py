"""What holds for any input: sound files are read as they were written, and others never end in a traceback."""

import random
from collections import Counter

import pytest

from device_code import (
    bundle,
    code_object,
    compressed,
    cuda_library,
    decide,
    fatbin,
    hip_library,
    inspect,
    library,
    padded,
    read,
    tensile,
    wheel,
)
from gpubox.inspection.contents import Contents
from gpubox.util.errors import GpuboxError
from stand_ins import below, miopen_model, torch_version, write
from support import mutated

BUNDLE = bundle("gfx90a:xnack-", "gfx1100")
SAMPLES = {
    "cuda library": cuda_library("sm_86 compute_86", "sm_90a", needs=["libcublas.so.12"], runpath="$ORIGIN"),
    "hip library": hip_library("gfx1100", needs=["librocblas.so.4"], functions={"ggml_cpu_has_avx": b"\xb8\1\0\0\0"}),
    "fat binary": fatbin("sm_86", "compute_90a"),
    "zstd fat binary": fatbin("sm_86", "compute_90a", packing="zstd"),
    "bundle": BUNDLE,
    **{f"{method} bundle {n}": compressed(BUNDLE, n, method) for n in (1, 2, 3) for method in ("zlib", "zstd")},
    "code object": code_object("gfx90a:xnack+"),
}
# Each as a count, an offset or a size of 16, 32 and 64 bits.
EXTREMES = [value.to_bytes(size, "little") for size in (2, 4, 8) for value in (0, 1, 256**size // 2 - 1, 256**size - 1)]
NAME = "/libggml-cpu.so"


def altered(content, chance):
    """Most copies keep their length, as a file that has moved fails at the first offset."""
    if chance.random() < 0.2:
        return mutated(content, chance)
    result = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        noise = chance.choice([*EXTREMES, *[chance.randbytes(1)] * 6])
        at = chance.randrange(len(result) // len(noise)) * len(noise)
        result[at : at + len(noise)] = noise
    return bytes(result)


def test_any_mix_of_fat_binaries_is_read_as_it_was_written():
    chance = random.Random(1)
    for _ in range(40):
        section, expected = b"", Counter()
        for _ in range(chance.randint(1, 8)):
            code, ptx = chance.sample(["75", "90a", "120"], chance.randint(1, 2)), chance.sample(["80", "100f"], 1)
            entries = [*(f"sm_{sm}" for sm in code), *(f"compute_{sm}" for sm in ptx)]
            chance.shuffle(entries)
            section += padded(
                fatbin(*entries, packing=chance.choice(["plain", "lz4", "zstd"])), chance.choice([8, 512])
            )
            expected[tuple(sorted(f"sm{sm}" for sm in code)), (f"sm{ptx[0]}",)] += 1
        modules = read(library({".nv_fatbin": section})).modules
        assert {(module.code, module.ptx): count for module, count in modules} == expected


def test_any_mix_of_bundles_is_read_as_it_was_written():
    chance = random.Random(2)
    for _ in range(40):
        section, expected = b"", Counter()
        for _ in range(chance.randint(1, 8)):
            targets = chance.sample(["gfx906:xnack-", "gfx1100", "gfx12-generic"], chance.randint(1, 3))
            one = bundle(*targets, code=b"\x7fELF" + chance.randbytes(chance.randrange(2000)))
            if version := chance.randrange(4):
                one = compressed(one, version, chance.choice(["zlib", "zstd"]))
            section += padded(one, chance.choice([1, 4096]))
            expected[tuple(sorted(targets))] += 1
        assert {module.code: count for module, count in read(library({".hip_fatbin": section})).modules} == expected


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_cut_at_any_byte_is_found(sample):
    content = SAMPLES[sample]
    assert read(content, NAME).code
    assert [size for size in range(len(content)) if not read(content[:size], NAME).damage] == []


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_altered_file_is_read_or_is_called_damaged(sample):
    chance = random.Random(sample)
    results = {read(altered(SAMPLES[sample], chance), NAME) for _ in range(200)}
    assert {bool(binary.damage) for binary in results} == {True, False}
    for binary in results:
        verdict = decide(Contents(is_system=False, binaries={NAME: binary}), chance.choice(["sm90", "gfx1100"]), 550)
        if binary.damage:
            assert (verdict.served, verdict.runs_on) == (False, [])


TREE = {
    "torch/lib/libtorch_hip.so": hip_library("gfx1100", needs=["librocblas.so"]),
    "torch/lib/librocblas.so": hip_library("gfx1100"),
    "torch/version.py": torch_version("2.9.1", "6.4"),
    **below("torch/lib/rocblas/library", tensile("gfx1100")),
    **below("torch/share/miopen/db", miopen_model("gfx908")),
}


def test_a_cut_wheel_serves_no_card(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    content, path = wheel(TREE), tmp_path / "torch.whl"
    for size in [len(content), len(content) - 1, 0, *random.Random(3).sample(range(len(content)), 40)]:
        path.write_bytes(content[:size])
        assert inspect(path)["runs_on"] == (["gfx1100"] if size == len(content) else []), size


def test_an_altered_wheel_is_judged_or_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    chance, content, path, answers = random.Random(4), wheel(TREE), tmp_path / "torch.whl", set()
    for _ in range(60):
        path.write_bytes(altered(content, chance))
        try:
            answers.add(inspect(path, "gfx1100")["served"])
        except GpuboxError as refusal:
            assert "limit" in refusal.message
    assert answers == {True, False}


def test_altered_settings_and_kernel_data_are_judged(tmp_path):
    settings = {
        "etc/ld.so.conf": b"include /etc/ld.so.conf.d/*.conf\n/torch/lib # wheels\n",
        "etc/ld.so.cache": b"glibc-ld.so.cache1.1\0librocblas.so\0/torch/lib/librocblas.so\0",
        "etc/profile": b'export HSA_OVERRIDE_GFX_VERSION="11.0.0"\n',
    }
    chance, tree, answers = random.Random(5), TREE | settings, set()
    for _ in range(20):
        changed = {name: mutated(tree[name], chance) for name in chance.sample(sorted(tree), 3)}
        answers.add(inspect(write(tmp_path, tree | changed), "gfx1100")["served"])
    assert answers == {True, False}


def test_any_tangle_of_links_leads_somewhere_below_the_top():
    chance = random.Random(6)

    def path():
        return "/".join(chance.choices(["a", "b", "c", "..", ".", ""], k=chance.randint(1, 5)))

    for _ in range(200):
        links = {name: path() for name in ("/a", "/b", "/c/a", "/c/b")}
        steps = Contents(is_system=True, links=links).resolve("/" + path()).split("/")
        assert steps[0] == ""
        assert not {".", ".."} & set(steps)
