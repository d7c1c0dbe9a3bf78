"""Reading one file: ELF, NVIDIA's fat binaries, and AMD's bundles and code objects."""

import io
import random
import struct

import pytest
import zstandard

from device_code import (
    EM_AMDGPU,
    HOST_ENTRY,
    READ_WRITE,
    READ_WRITE_EXECUTE,
    bundle,
    bundle_of,
    code_object,
    compressed,
    cuda_library,
    elf_header,
    fatbin,
    fatbin_entry,
    hip_library,
    library,
    padded,
    patched,
    read,
    window,
)
from gpubox.inspection import binaries, limits
from gpubox.inspection.contents import Binary, Module
from gpubox.inspection.window import DamagedError, Window

# mov $1, %eax; ret
RETURN_1 = bytes.fromhex("b801000000 c3")
# xor %eax, %eax; ret
RETURN_0 = bytes.fromhex("31c0 c3")
# endbr64; push %rbp; mov %rsp, %rbp; mov $1, %eax; pop %rbp; ret
UNOPTIMISED_RETURN_1 = bytes.fromhex("f30f1efa 55 4889e5 b801000000 5d c3")
COMPRESSIONS = [(version, method) for version in (1, 2, 3) for method in ("zlib", "zstd")]


def noisy_code(size):
    """It does not compress."""
    return b"\x7fELF" + random.Random(size).randbytes(size)


def forms(content):
    return [[(form.arch, form.is_ptx, form.size_bytes) for form in one] for one in binaries.forms(window(content))]


def test_a_part_of_a_file_shows_nothing_beyond_its_ends():
    part = window(b"0123456789").part(2, 5, "a part")
    assert (part.head(99), part.read(1, 4, "a field"), part.after(99).head(1)) == (b"23456", b"3456", b"")
    for offset, size in [(1, 5), (-1, 2), (2, -1), (6, 0)]:
        with pytest.raises(DamagedError, match="a field is cut short"):
            part.read(offset, size, "a field")


def test_a_file_that_shrinks_while_it_is_read_is_damaged():
    content = cuda_library("sm_86")
    assert "cut short" in binaries.read("/lib.so", Window(io.BytesIO(content[:-30]), 0, len(content))).damage


def test_what_a_library_needs_and_where_it_looks():
    content = library(needs=["libz.so.1", "liba.so"], rpath="/old::/older", runpath="$ORIGIN/../lib:/opt")
    assert read(content, "/a/lib.so.1.2") == Binary(
        path="/a/lib.so.1.2",
        needs=("libz.so.1", "liba.so"),
        rpath=("/old", "/older"),
        runpath=("$ORIGIN/../lib", "/opt"),
    )


def test_the_dynamic_table_ends_at_its_first_empty_tag():
    content = library(needs=["liba.so"], strings=["libstale.so"], runpath="/opt")
    needed, runpath = struct.pack("<qQ", 1, 1), struct.pack("<qQ", 29, 9)
    start = content.index(needed + runpath)
    # The table was: needed, runpath, the strings' address and size, and the end.
    table = needed + content[start + 32 : start + 80] + struct.pack("<qQ", 1, 14)
    assert read(content[:start] + table + content[start + 80 :]).needs == ("liba.so",)


def test_a_programs_needs_are_read_only_if_it_has_device_code():
    assert read(library(needs=["libc.so.6"]), "/bin/ls") == Binary(path="/bin/ls")
    assert read(cuda_library("sm_86", needs=["libc.so.6"]), "/bin/llama-cli").needs == ("libc.so.6",)


@pytest.mark.parametrize(("stack", "executable"), [(READ_WRITE, False), (READ_WRITE_EXECUTE, True), (None, True)])
def test_a_stack_is_executable_unless_the_library_says_otherwise(stack, executable):
    assert read(library(stack=stack)).executable_stack == executable


def test_glibcs_version_is_the_highest_that_libc_names():
    content = library(strings=["GLIBC_2.9", "GLIBC_2.41", "GLIBC_2.2.5", "GLIBC_PRIVATE", "NOT_GLIBC_2.99"])
    assert read(content, "/lib/libc.so.6").glibc_minor == 41
    assert read(content, "/lib/libm.so.6").glibc_minor is None


def test_ggmls_cpu_features_are_those_that_it_answers_yes_to():
    answers = {"avx2": RETURN_1, "avx512": UNOPTIMISED_RETURN_1, "amx_int8": RETURN_0, "fma": None, "blas": RETURN_1}
    content = library(functions={f"ggml_cpu_has_{name}": code for name, code in answers.items()} | {"avx": RETURN_1})
    for name in ("libggml-cpu.so", "libggml-cpu-x64.so", "libggml.so", "libllama.so"):
        assert read(content, f"/{name}").cpu_features == ("avx2", "avx512")
    # A variant is loaded only on a CPU that has its features.
    assert read(content, "/libggml-cpu-skylakex.so").cpu_features is None


def test_device_code_counts_only_in_its_own_section():
    sections = {".rodata": fatbin("sm_61") + bundle("gfx803"), ".nv_fatbin.old": fatbin("sm_70")}
    assert read(library(sections)) == Binary(path="/lib/libtest.so")
    both = library(sections | {".nv_fatbin": fatbin("sm_86"), ".hip_fatbin": bundle("gfx1100")})
    assert read(both).code == ["gfx1100", "sm86"]


@pytest.mark.parametrize("packing", ["plain", "lz4", "zstd"])
def test_a_fat_binary_names_its_machine_code_and_its_ptx(packing):
    content = fatbin(
        "sm_120a", "sm_100f", "sm_90a", "sm_90", "compute_100f", "compute_90a", "compute_75", packing=packing
    )
    for binary in (read(content), read(library({".nv_fatbin": content}))):
        assert binary.code == ["sm90", "sm90a", "sm100", "sm120a"]
        assert binary.ptx == ["sm75", "sm90a", "sm100f"]


def test_a_modules_ptx_version_is_its_newest():
    entries = [fatbin_entry("compute_80", ptx_version=version) for version in [(7, 8), (8, 4), (8, 1)]]
    assert read(fatbin(*entries)).modules == ((Module((), ("sm80",), (8, 4)), 1),)


@pytest.mark.parametrize("padding", [0, 8, 64, 5000])
def test_modules_are_counted_by_kind_whatever_the_padding(padding):
    modules = [fatbin("sm_80", "sm_90"), fatbin(), fatbin("sm_90a"), fatbin("sm_90", "sm_80"), b""]
    binary = read(library({".nv_fatbin": bytes(padding).join(modules)}))
    assert dict(binary.modules) == {Module(("sm80", "sm90")): 2, Module(("sm90a",)): 1}


def test_an_entry_of_another_kind_is_passed_over():
    other = patched(fatbin_entry("sm_0", payload=b"neither PTX nor a cubin"), 0, "H", 8)
    assert read(fatbin(other, "sm_86")).modules == ((Module(("sm86",)), 1),)


def test_an_obfuscated_cubin_need_not_start_as_elf_does():
    entry = fatbin_entry("sm_86", payload=b"scrambled")
    assert read(fatbin(entry)).damage == "its machine code for sm86 is not valid"
    assert read(fatbin(patched(entry, 48, "Q", 12345))).code == ["sm86"]


@pytest.mark.parametrize(
    ("entry", "target"),
    [
        ("hipv4-amdgcn-amd-amdhsa--gfx1100", "gfx1100"),
        ("hip-amdgcn-amd-amdhsa-gfx803", "gfx803"),
        ("hipv4-amdgcn-amd-amdhsa-unknown-gfx942", "gfx942"),
        ("hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-"),
        ("hipv4-amdgcn-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic"),
        ("openmp-amdgcn-amd-amdhsa--gfx906", None),
        (HOST_ENTRY, None),
    ],
)
def test_a_bundles_entry_names_its_target(entry, target):
    binary = read(bundle_of({entry: code_object("gfx1100")}))
    assert (binary.code, binary.damage) == ([target] if target else [], None)


def test_spirv_is_listed_although_it_is_no_elf_file():
    assert read(bundle_of({"hip-spirv64-amd-amdhsa--amdgcnspirv": b"\x03\x02\x23\x07"})).code == ["amdgcnspirv"]


def test_an_empty_entry_is_no_code():
    entries = {"hipv4-amdgcn-amd-amdhsa--gfx906": b"", "hipv4-amdgcn-amd-amdhsa--gfx942": code_object("gfx942")}
    assert read(bundle_of(entries)).code == ["gfx942"]


def test_amd_targets_are_listed_from_old_to_new():
    binary = read(hip_library("gfx1030 gfx90a:xnack-", "gfx908 gfx1100", "gfx1100 gfx908"))
    assert binary.code == ["gfx908", "gfx90a:xnack-", "gfx1030", "gfx1100"]
    assert [count for _, count in binary.modules] == [1, 2]


@pytest.mark.parametrize(("version", "method"), COMPRESSIONS)
@pytest.mark.parametrize("alignment", [1, 4096])
def test_what_follows_a_compressed_bundle_is_read_too(version, method, alignment):
    large = compressed(bundle("gfx90a", "gfx942", code=noisy_code(140_000)), version, method)
    bundles = [large, compressed(bundle("gfx1030"), version, method), bundle("gfx1100")]
    binary = read(library({".hip_fatbin": b"".join(padded(one, alignment) for one in bundles)}))
    assert [module.code for module, _ in binary.modules] == [("gfx90a", "gfx942"), ("gfx1030",), ("gfx1100",)]


@pytest.mark.parametrize(
    ("built", "version", "target"),
    [
        ("gfx1100", 5, "gfx1100"),
        ("gfx11-generic", 6, "gfx11-generic"),
        ("gfx90a:sramecc:xnack", 4, "gfx90a"),
        ("gfx90a:sramecc:xnack+", 4, "gfx90a:xnack+"),
        ("gfx906:xnack-:sramecc+", 5, "gfx906:sramecc+:xnack-"),
        ("gfx942:sramecc-", 5, "gfx942:sramecc-"),
        # Before version 4, the bit of xnack- meant something else.
        ("gfx906:xnack-", 3, "gfx906"),
    ],
)
def test_a_code_object_has_its_target_in_its_flags(built, version, target):
    assert read(code_object(built, version), "/a.hsaco").code == [target]


def test_each_form_in_a_fat_binary_is_as_large_as_its_entry():
    cubin, ptx = fatbin_entry("sm_86", payload=noisy_code(996)), fatbin_entry("compute_90")
    content = library({".nv_fatbin": fatbin(cubin, ptx) + fatbin(ptx)})
    assert forms(content) == [[("sm86", False, 1064), ("sm90", True, len(ptx))], [("sm90", True, len(ptx))]]
    assert forms(b"#!/bin/sh\n") == []


def test_the_forms_of_a_compressed_bundle_divide_its_size_in_proportion():
    sizes = {"gfx906": 10_000, "gfx942": 30_000}
    plain = bundle_of({f"hipv4-amdgcn-amd-amdhsa--{gfx}": b"\x7fELF".ljust(size) for gfx, size in sizes.items()})
    assert forms(library({".hip_fatbin": plain})) == [[("gfx906", False, 10_000), ("gfx942", False, 30_000)]]
    packed = compressed(plain)
    [shares] = forms(library({".hip_fatbin": packed}))
    assert [size for _, _, size in shares] == pytest.approx([len(packed) / 4, len(packed) * 3 / 4], abs=2)


CUBIN, BUNDLE = fatbin_entry("sm_86"), bundle("gfx1100")
DAMAGED = {
    "no bytes": (b"", "it is empty"),
    "a web page": (b"<!DOCTYPE html>", "no 64-bit ELF file"),
    "32 bits": (patched(library(), 4, "B", 1), "no 64-bit ELF file"),
    "big-endian": (patched(library(), 5, "B", 2), "no 64-bit ELF file"),
    "segments past the end": (patched(library(), 32, "Q", 1 << 40), "cut short"),
    "no section of names": (patched(library(), 62, "H", 99), "cut short"),
    "strings in no segment": (patched(library(needs=["liba.so"]), 64 + 16, "Q", 0), "outside of the file"),
    "a file of debug symbols": (library({".nv_fatbin": None}), ".nv_fatbin were moved to another file"),
    "a stray byte after a fat binary": (fatbin(CUBIN) + b"\1", "header is cut short"),
    "a second fat binary with no magic": (fatbin(CUBIN) + patched(fatbin(CUBIN), 0, "I", 1), "no valid header"),
    "a fat binary of no length": (patched(fatbin(), 6, "H", 0), "no valid header"),
    "an entry of no length": (fatbin(patched(CUBIN, 4, "IQ", 0, 0)), "no valid header"),
    "an entry past its fat binary": (fatbin(patched(CUBIN, 8, "Q", 72)) + fatbin(CUBIN), "an entry is cut short"),
    "sm0": (fatbin("sm_0"), "no valid header"),
    "sm1000": (fatbin("compute_1000"), "no valid header"),
    "a cubin that is not zstd": (fatbin(patched(CUBIN, 40, "Q", 0x8011)), "code for sm86 is not valid"),
    "a second bundle with no magic": (BUNDLE + BUNDLE.lower(), "no valid header"),
    "an overwritten code object": (bundle("gfx1100", code=bytes(64)), "code for gfx1100 is not valid"),
    "a later version": (patched(compressed(BUNDLE), 4, "H", 4), "unknown version 4"),
    "another method": (patched(compressed(BUNDLE), 6, "H", 2), "method 2"),
    "zlib that is called zstd": (patched(compressed(BUNDLE, method="zlib"), 6, "H", 1), "does not decompress"),
    "zstd that is called zlib": (patched(compressed(BUNDLE), 6, "H", 0), "does not decompress"),
    "a compressed bundle of no length": (patched(compressed(BUNDLE), 8, "I", 0), "cut short"),
    "a bundle that was cut and then compressed": (compressed(BUNDLE[:-1]), "cut short"),
    "compressed text": (compressed(b"no bundle" * 9), "no valid header"),
    "an unknown processor": (elf_header(EM_AMDGPU, 0xFE), "unknown AMD processor 0xfe"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_damage_is_named_and_no_code_is_claimed(case):
    content, words = DAMAGED[case]
    binary = read(content)
    assert words in binary.damage
    assert not binary.modules


@pytest.mark.parametrize(
    ("limit", "most", "make"),
    [
        ("FILE_BYTES", 200, lambda size: fatbin("sm_86").ljust(size, b"\0")),
        ("ENTRIES", 10, lambda count: fatbin(*["sm_86"] * count)),
        ("ENTRIES", 10, lambda count: BUNDLE * count),
        ("HEADERS", 10, lambda count: bundle(*(f"gfx{900 + n}" for n in range(count - 1)))),
        ("HEADERS", 10, lambda count: b"".join(fatbin(f"sm_{50 + n}") for n in range(count))),
        ("HEADERS", 10, lambda count: library(needs=["liba.so"] * (count - 3))),
        ("HEADERS", 10, lambda count: library({".nv_fatbin": b""} | {f".s{n}": b"" for n in range(count - 6)})),
        ("TABLE_BYTES", 100, lambda size: bundle_of({"x" * size: b""})),
        ("DECOMPRESSED_BYTES", 3 * len(BUNDLE), lambda size: compressed(BUNDLE) * -(-size // len(BUNDLE))),
    ],
    ids=["file", "entries", "bundles", "targets", "kinds", "tags", "sections", "table", "decompressed"],
)
def test_a_file_may_reach_a_limit_and_not_pass_it(monkeypatch, limit, most, make):
    monkeypatch.setattr(limits, limit, most)
    assert read(make(most)).damage is None
    assert f"more than {most} " in read(make(most + 1)).damage


@pytest.mark.parametrize(("version", "method"), COMPRESSIONS)
def test_a_bundle_that_states_its_size_is_decompressed_only_as_far_as_its_table(monkeypatch, version, method):
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", 200_000)
    binary = read(compressed(bundle("gfx1100", code=noisy_code(300_000)), version, method))
    assert "bytes to decompress" in binary.damage if version == 1 else binary.code == ["gfx1100"]


def test_a_zstd_stream_may_not_ask_for_any_amount_of_memory():
    def with_window(log):
        """RFC 8878: a frame with no stated size and one raw block, which is the last."""
        block = (len(BUNDLE) << 3 | 1).to_bytes(3, "little") + BUNDLE
        return compressed(BUNDLE, version=1)[:20] + zstandard.FRAME_HEADER + bytes([0, log - 10 << 3]) + block

    assert read(with_window(20)).code == ["gfx1100"]
    assert "does not decompress" in read(with_window(28)).damage
