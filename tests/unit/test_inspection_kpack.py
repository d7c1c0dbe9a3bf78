"""AMD's .kpack archives, and the libraries whose GPU code was moved into them."""

import random
import struct

import pytest

from device_code import (
    bundle,
    bundle_of,
    code_object,
    decide,
    inspect,
    kinds,
    library,
    read,
    said,
    scanned,
    wheel,
    window,
)
from gpubox.inspection import binaries, kpack
from kpack_files import archive, marker
from stand_ins import write
from support import mutated

SCHEMES = ("none", "zstd-per-kernel")
TORCH, NAME = "site-packages/torch", "lib/libtorch_hip.so"
PATTERN = "../.kpack/torch_@GFXARCH@.kpack"


def altered(content, chance):
    """Most copies keep their length, as an archive whose table has moved fails at once."""
    at = chance.randrange(len(content))
    return mutated(content, chance) if chance.random() < 0.2 else content[:at] + chance.randbytes(1) + content[at + 1 :]


def packed(*targets, name=NAME, modules=4, **options):
    kernels = {(f"{name}#{number}", target): code_object(target) for target in targets for number in range(modules)}
    return archive("torch", kernels, **options)


def split_library(mark=None, **options):
    """As in AMD's, the section of the code is still listed, and has no bytes."""
    return library({".hip_fatbin": None, ".rocm_kpack_ref": mark or marker(NAME, PATTERN)}, **options)


def torch_with(**archives):
    own = {f"{TORCH}/.kpack/torch_{target}.kpack": content for target, content in archives.items()}
    return {f"{TORCH}/{NAME}": split_library(), **own}


@pytest.mark.parametrize("seed", range(40))
def test_an_archive_is_read_as_it_was_written(seed):
    chance, targets = random.Random(seed), ["gfx1100", "gfx90a:xnack-", "gfx11-generic", "gfx942:sramecc+:xnack+"]
    names = [f"lib/lib{chance.choice('aé#')}.so#{number}" for number in range(chance.randint(0, 20))]
    written = {name: sorted(chance.sample(targets, chance.randint(1, 4))) for name in names}
    kernels = {(name, one): chance.randbytes(chance.randint(1, 300)) for name in names for one in written[name]}
    found = read(archive("a", kernels, chance.choice(SCHEMES)), "/a.kpack")
    assert not found.damage
    assert {name: list(module.code) for name, module in found.packed} == written


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_cut_archive_passes_and_no_altered_one_ends_in_a_traceback(scheme):
    content, chance = packed("gfx1100", "gfx1030", modules=2, scheme=scheme), random.Random(scheme)
    assert all(read(content[:size], "/a.kpack").damage for size in range(len(content)))
    damaged = [bool(read(altered(content, chance), "/a.kpack").damage) for _ in range(1500)]
    assert 0 < sum(damaged) < len(damaged)


def test_no_altered_mark_ends_in_a_traceback(tmp_path):
    chance, seen = random.Random(1), set()
    for _ in range(300):
        write(tmp_path, {NAME: split_library(altered(marker(NAME, PATTERN), chance))})
        seen |= {finding["id"] for finding in inspect(tmp_path / NAME, "gfx1100")["findings"]}
    assert seen == {"damaged", "no-code"}


def with_table(table):
    return struct.pack("<4sIQ", b"KPAK", 1, 16) + table


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: b"<html>Not Found</html>", "does not start as a .kpack archive does"),
        (lambda: struct.pack("<4sIQ", b"KPAK", 2, 16), "unknown version 2"),
        (lambda: struct.pack("<4sIQ", b"KPAK", 1, 2**63), "it is cut short"),
        (lambda: packed("gfx1100", compression_scheme="lz4"), "unknown compression 'lz4'"),
        (lambda: packed("gfx1100", zstd_size=2**60), "its code is cut short"),
        (lambda: packed("gfx1100").replace(b"\x28\xb5\x2f\xfd", bytes(4), 1), "compressed code object in it is not"),
        (lambda: packed("gfx1100", toc={"a#0": {"gfx1100": {"ordinal": 4}}}), "code that it does not hold"),
        (lambda: packed("gfx1100", toc=[]), "no valid toc"),
        (lambda: (sound := packed("gfx1100"))[:64] + b"\xff" * 4 + sound[68:], "more than 100,000 pieces"),
        (lambda: with_table(b"\xdd\xff\xff\xff\xff"), "its table is cut short, or is not valid"),
        (lambda: with_table(b"\x91" * 100_000), "its table is cut short, or is not valid"),
        (lambda: with_table(bytes(kpack.TABLE_BYTES + 1)), "bytes in its table, which is the limit"),
    ],
)
def test_a_damaged_or_huge_archive_is_named(content, words):
    assert words in read(content(), "/a.kpack").damage


def test_a_library_runs_where_its_archives_do(tmp_path):
    tree = torch_with(gfx1100=packed("gfx1100"), gfx1030=packed("gfx1030", scheme="none"))
    verdict = decide(scanned(tmp_path, tree), "gfx1100")
    assert (verdict.runs_on, verdict.findings) == (["gfx1030", "gfx1100"], [])
    assert [file.code for file in verdict.files] == [["gfx1030", "gfx1100"]]


@pytest.mark.parametrize(
    ("archives", "words"),
    [
        ({}, "no code for gfx1100 (it has none). Its code is kept in ../.kpack/torch_@GFXARCH@.kpack."),
        ({"gfx1030": packed("gfx1030")}, "no code for gfx1100 (it has gfx1030)"),
        ({"gfx1100": packed("gfx1030")}, "(it has none)"),
        ({"gfx1030": packed("gfx1100")}, "(it has none)"),
        ({"gfx1100": packed("gfx1100", name="lib/libother.so")}, "(it has none)"),
        ({"gfx1100": packed("gfx1100", gfx_arches=[])}, "(it has none)"),
        ({"gfx1100": packed("gfx1100", modules=1), "gfx1030": packed("gfx1030")}, "in only 1 of its 4 modules"),
        ({"gfx1100": packed("gfx1100")[:-5]}, "torch_gfx1100.kpack cannot be read: its table is cut short."),
    ],
    ids=["none", "another card's", "wrong code", "wrong name", "another library's", "not listed", "too few", "cut"],
)
def test_a_card_without_its_archive_is_not_served(tmp_path, archives, words):
    verdict = decide(scanned(tmp_path, torch_with(**archives)), "gfx1100")
    assert kinds(verdict.findings)[0] == "error no-code"
    assert words in said(verdict.findings)
    assert "torch[device-gfx1100]" in verdict.findings[0].remedy


def test_the_archives_of_a_cards_settings_count_together(tmp_path):
    tree = torch_with(**{"gfx90a": packed("gfx90a"), "gfx90a:xnack+": packed("gfx90a:xnack+", modules=1)})
    assert decide(scanned(tmp_path, tree), "gfx90a:xnack+").served


def test_a_linked_archive_counts(tmp_path):
    tree = {**torch_with(gfx1100="../../../store/a.kpack"), "store/a.kpack": packed("gfx1100")}
    assert decide(scanned(tmp_path, tree)).runs_on == ["gfx1100"]


def test_one_library_is_read_with_its_archives(tmp_path):
    write(tmp_path, torch_with(gfx1100=packed("gfx1100")))
    assert inspect(tmp_path / TORCH / NAME)["runs_on"] == ["gfx1100"]


def test_a_cards_wheel_is_judged_by_its_archives(tmp_path):
    names = {f"torch/.kpack/torch_{target}.kpack": packed(target) for target in ("gfx90a", "gfx90a:xnack+")}
    (path := tmp_path / "amd_torch_device_gfx90a.whl").write_bytes(wheel(names))
    assert inspect(path)["runs_on"] == ["gfx90a"]


def test_size_counts_the_code_of_an_archive_and_none_in_its_library():
    [forms] = binaries.forms(window(packed("gfx1030", modules=1, scheme="none")))
    assert [(form.arch, form.size_bytes) for form in forms] == [("gfx1030", len(code_object("gfx1030")))]
    assert not list(binaries.forms(window(split_library())))


def test_bundles_that_slimming_has_emptied_count_against_the_card(tmp_path):
    emptied = bundle_of({"host-x86_64-unknown-linux--": b""})
    for section, words in ((emptied, "(it has none)"), (emptied * 3 + bundle("gfx1100"), "only 1 of its 4 modules")):
        verdict = decide(scanned(tmp_path, {f"{TORCH}/{NAME}": library({".hip_fatbin": section})}), "gfx1100")
        assert words in said(verdict.findings)


def test_a_bundle_of_clang_24_is_read():
    assert read(bundle_of({"hipv4-amdgpu11.00-amd-amdhsa--gfx1100": code_object("gfx1100")})).code == ["gfx1100"]
