"""Rewriting a library, and the steps around it. tests/integration/test_slimming_proof.py has the loader and comgr."""

import hashlib
import io
import json
import random
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from datetime import datetime, timezone

import pytest
import zstandard
from elftools.elf.elffile import ELFFile

from device_code import HOST_ENTRY, compressed, hip_library, inspect, library, patched, read, wheel
from gpubox.backends.rocm import Rocm
from gpubox.bench.measure import size
from gpubox.inspection import sources
from gpubox.inspection.offload import PlainBytes
from gpubox.inspection.window import DamagedError, Window
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import slimming
from gpubox.publish import report_page, sbom
from gpubox.publish.overview import ImageEntry
from gpubox.render.context import render
from gpubox.render.slimming import checksums, slim
from gpubox.render.slimming.files import listed
from gpubox.render.slimming.hold import hold
from gpubox.render.slimming.libzstd import bundle_reader
from gpubox.render.slimming.restore import restore
from gpubox.util import files
from gpubox.util.errors import InputError
from hip_libraries import PAGE, aligned_bundle, code_for, entry_id, handmade, offset_of, rewritten
from support import ROOT, made_up_report

TARGETS = (
    "gfx90a:xnack+",
    "gfx90a:xnack-",
    "gfx906:sramecc+:xnack-",
    "gfx1030",
    "gfx1100",
    "gfx11-generic",
    "amdgcnspirv",
)
KEEPS = (["gfx1100", "gfx11-generic"], ["gfx90a"], ["gfx906", "gfx1030"], ["gfx942"])
PACKINGS = (None, *((version, method) for version in (1, 2, 3) for method in ("zlib", "zstd")))
BUNDLE = aligned_bundle(code_for(TARGETS))
SITE = "/opt/gpubox/env/lib/python3.12/site-packages"


def memory(content):
    """What a loader would make of the file, with its relocations applied."""
    elf, image = ELFFile(io.BytesIO(content)), bytearray()
    for segment in elf.iter_segments("PT_LOAD"):
        assert (segment["p_vaddr"] - segment["p_offset"]) % segment["p_align"] == 0
        assert segment["p_vaddr"] // PAGE * PAGE >= len(image)
        image += bytes(segment["p_vaddr"] - len(image)) + segment.data()
    for table in elf.iter_sections("SHT_RELA"):
        for relocation in table.iter_relocations():
            struct.pack_into("<Q", image, relocation["r_offset"], relocation["r_addend"])
    return elf, bytes(image)


def unpacked(rest):
    """The bundle's form and its entries, read with none of gpubox's code."""
    form = None
    if rest.startswith(b"CCOB"):
        version, method = struct.unpack_from("<HH", rest, 4)
        layout = struct.Struct({1: "<8xI8s", 2: "<8xII8s", 3: "<8xQQ8s"}[version])
        *total, length, md5 = layout.unpack_from(rest)
        stream = zstandard.ZstdDecompressor().decompressobj() if method else zlib.decompressobj()
        plain = stream.decompress(rest[layout.size :])
        assert (length, md5) == (len(plain), hashlib.md5(plain).digest()[:8])
        assert total in ([], [len(rest) - len(stream.unused_data)])
        form, rest = (version, "zstd" if method else "zlib"), plain
    entries, position = {}, 32
    for _ in range(struct.unpack_from("<Q", rest, 24)[0]):
        offset, count, length = struct.unpack_from("<QQQ", rest, position)
        entries[rest[position + 24 :][:length].decode()] = rest[offset : offset + count]
        position += 24 + length
    return form, entries


@pytest.mark.parametrize("seed", range(60))
def test_each_wrapper_leads_to_the_cards_code_and_no_other_and_all_else_stays(seed):
    chance = random.Random(seed)
    keep, alignment = chance.choice(KEEPS), chance.choice([PAGE, PAGE, 4 * PAGE])
    modules = [["gfx803", *chance.sample(TARGETS, chance.randint(0, 5))] for _ in range(chance.randint(1, 25))]
    codes = [code_for(targets, number, chance.randint(1, 9000)) for number, targets in enumerate(modules)]
    codes[0] |= code_for(["gfx803"], size=12 * PAGE)
    packings = [chance.choice(PACKINGS) for _ in codes]
    plain = [aligned_bundle(code, chance.choice([1, 8, PAGE])) for code in codes]
    bundles = [compressed(one, *packing) if packing else one for one, packing in zip(plain, packings, strict=True)]
    wrapped = chance.sample([*range(len(codes)), 0], len(codes) + 1)
    options = {"packed": chance.random() < 0.5, "rest": chance.choice([0, 1, 5000]), "alignment": alignment}
    original = handmade(bundles, wrapped=wrapped, **options)

    (_, before), (elf, after) = memory(original), memory(slimmed := rewritten(original, keep))
    assert len(slimmed) <= len(original) - 4 * PAGE
    wrappers = elf.get_section_by_name(".hipFatBinSegment")["sh_addr"]
    for number, index in enumerate(wrapped):
        [address] = struct.unpack_from("<Q", after, wrappers + 24 * number + 8)
        own = [entry_id(name) for name in modules[index] if name.partition(":")[0] in (*keep, "amdgcnspirv")]
        assert unpacked(after[address:]) == (packings[index], {HOST_ENTRY: b"", **{n: codes[index][n] for n in own}})
    for section in map(elf.get_section_by_name, [".rodata", ".data"]):
        span = slice(section["sh_addr"], section["sh_addr"] + section["sh_size"])
        assert after[span] == before[span]
    [table] = elf.iter_segments("PT_PHDR")
    assert after[table["p_vaddr"] :].startswith(slimmed[elf["e_phoff"] :][: 56 * elf["e_phnum"]])
    assert table["p_filesz"] == 56 * elf["e_phnum"]
    assert {name.partition(":")[0] for name in read(slimmed).code} <= {*keep, "amdgcnspirv"}


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_library_is_refused_or_rewritten_and_never_crashes_the_build(seed):
    chance = random.Random(seed)
    original = handmade([BUNDLE, compressed(BUNDLE, 1 + seed % 3)], packed=seed % 2)
    spans = [range(300), range(PAGE, PAGE + 500), range(offset_of(original, ".hipFatBinSegment"), len(original))]
    refused = 0
    for _ in range(100):
        damaged = patched(original, chance.choice(chance.choice(spans)), "B", chance.choice([0, 1, 128, 255]))
        refused += 1
        with suppress(DamagedError):
            rewritten(damaged, ["gfx1100"])
            refused -= 1
    assert 0 < refused < 100


NOT_UNDERSTOOD = {
    "no wrapper's": handmade([BUNDLE], stray=0),
    "is no wrapper's": handmade([BUNDLE], stray=5000, packed=True),
    "has no wrapper": handmade([BUNDLE, BUNDLE], wrapped=[1]),
    "of an unknown kind": handmade([BUNDLE], magic=0x4B504948),
    "unknown kind 'openmp-x'": handmade([aligned_bundle({**code_for(TARGETS), "openmp-x": b"1"})]),
    "unknown version 4": handmade([patched(compressed(BUNDLE), 4, "H", 4)]),
    "no valid header": handmade([BUNDLE + b"more" * 9]),
    "0 sections named .hipFatBinSegment": hip_library("gfx1030 gfx1100"),
    "where no bundle starts": patched(one := handmade([BUNDLE]), offset_of(one, ".relocations") + 16, "Q", 2 * PAGE),
    "leads to none": patched(one, offset_of(one, ".relocations") + 16, "Q", 64),
    "no code for other cards": handmade([aligned_bundle(code_for(["gfx1100"]))]),
    "no comgr": one,
}


@pytest.mark.parametrize("reason", NOT_UNDERSTOOD)
def test_what_is_not_understood_stays_whole_with_the_reason(tmp_path, reason):
    (path := tmp_path / "libx.so").write_bytes(NOT_UNDERSTOOD[reason])
    outcome = slim.slim(path, ["gfx1100"], None)
    assert str(outcome).startswith(f"{path} stays whole: ")
    assert reason in outcome.why_whole
    assert files.read_tree(tmp_path) == {"libx.so": NOT_UNDERSTOOD[reason]}


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_a_compressed_bundle_is_read_in_any_order(method):
    plain = aligned_bundle(code_for(TARGETS) | {entry_id("gfx803"): b"\x7fELF" + bytes(3 << 20)})
    packed, chance = compressed(plain, 2, method), random.Random(0)
    content = PlainBytes(bundle_reader(), bundle_reader().first(Window(io.BytesIO(packed), 0, len(packed))))
    for start, end in (sorted(chance.sample(range(200_000), 2)) for _ in range(20)):
        assert b"".join(content.blocks(start, end - start)) == plain[start:end]
    assert b"".join(content.blocks(0, len(plain))) == plain
    with pytest.raises(DamagedError, match="cut short"):
        list(content.blocks(len(plain), 1))


def test_only_libraries_with_bundles_are_held_and_each_comes_back_from_the_first_source(tmp_path):
    site, held = tmp_path / "site", tmp_path / "held.txt"
    own = {"torch/lib/libtorch_hip.so": handmade([BUNDLE]), "torch/lib/librocblas.so": handmade([BUNDLE], rest=1)}
    others = {"torch/lib/libc10.so": library(), "torch/lib/libscript.so": b"INPUT(x)", "torch/bin/test": one}
    files.write_tree(site, own | others)
    (link := site / "torch/lib/librocblas.so.4").symlink_to("librocblas.so")
    hold([site / "torch"], held)
    assert {str(path.relative_to(site)) for path in listed(held)} == own.keys()
    assert [name for name in own | others if (site / name).exists()] == list(others)

    (tmp_path / "torch.whl").write_bytes(wheel(own))
    files.write_tree(tmp_path / "system", {"torch/lib/librocblas.so": b"the builder's"})
    with pytest.raises(SystemExit, match=r"libtorch_hip\.so is in none of"):
        restore(listed(held), site, [tmp_path / "system"])
    restore(listed(held), site, [tmp_path / "system", tmp_path / "torch.whl"])
    assert (site / "torch/lib/libtorch_hip.so").read_bytes() == own["torch/lib/libtorch_hip.so"]
    assert link.read_bytes() == b"the builder's"


def test_the_lists_of_pip_and_dpkg_follow_the_file(tmp_path):
    sums, record = "var/lib/dpkg/info/x:amd64.md5sums", "torch-2.dist-info/RECORD"
    other_sum, other_row = b"1" * 32 + b"  lib/a.so.1\n", b'"lib/a,b",sha256=x,1\r\n'
    lists = {sums: b"0" * 32 + b"  lib/a.so\n" + other_sum, record: b"lib/a.so,sha256=old,9\n" + other_row}
    files.write_tree(tmp_path, {"lib/a.so": b"abc", **lists})
    checksums.update(tmp_path, tmp_path / "lib/a.so")
    assert (tmp_path / sums).read_bytes() == b"900150983cd24fb0d6963f7d28e17f72  lib/a.so\n" + other_sum
    row = b"lib/a.so,sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0,3\r\n"
    assert (tmp_path / record).read_bytes() == row + other_row


def context(tmp_path, name, stacks="{hip5.7: , rocm6.0: , rocm6.4: , system: {from: rocm6.0, runtime: system}}"):
    (path := tmp_path / "matrix.yaml").write_text(f"version: 1\nstacks: {stacks}\n")
    matrix = load(path)
    return render(select(matrix, [name])[0], matrix.locks).files


@pytest.mark.parametrize("stack", ["hip5.7", "rocm6.0", "system"])
def test_no_card_has_a_say_in_the_layers_below_its_own(tmp_path, stack):
    texts = [context(tmp_path, f"{stack}-{gfx}")["Dockerfile"].decode() for gfx in ("gfx1030", "gfx1100")]
    shared, own = zip(
        *(text.partition(" AS runtime\n")[2].split("FROM runtime AS stack") for text in texts), strict=True
    )
    assert shared[0] == shared[1]
    assert "slimming.hold" in shared[0]
    assert f"--record {slimming.RECORD}" in own[0]


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("rocm6.0-gfx1032", "gfx1030 gfx10-3-generic"),
        ("rocm6.4-gfx90a-nollama", "gfx90a"),
        (
            "rocm6.0-all",
            "gfx900 gfx906 gfx908 gfx90a gfx942 gfx1030 gfx1100 "
            "gfx9-generic gfx9-4-generic gfx10-3-generic gfx11-generic",
        ),
    ],
)
def test_the_code_of_every_card_of_the_target_is_kept(tmp_path, name, kept):
    assert f"--keep {kept} --root {SITE}".encode() in context(tmp_path, name)["Dockerfile"]


@pytest.mark.parametrize("stack", ["hip5.7", "rocm6.0"])
def test_slim_false_leaves_all_of_it_out(tmp_path, stack):
    tree = context(tmp_path, f"{stack}-gfx1100", f"{{{stack}: {{slim: false}}}}")
    assert b"slimming" not in tree["Dockerfile"] + "".join(tree).encode()


def test_a_stack_of_nvidias_takes_no_such_key(tmp_path):
    with pytest.raises(InputError, match="slim"):
        context(tmp_path, "cuda12.6-sm90", "{cuda12.6: {slim: true}}")


@pytest.mark.parametrize("stack", ["hip5.7", "rocm6.0"])
def test_a_source_is_built_beside_the_whole_libraries(tmp_path, stack):
    recipe = {"recipes/own.yaml": b"version: 1\ndescription: x\nsources: [{folder: code}]\n"}
    files.write_tree(tmp_path, recipe | {"recipes/code/setup.py": b""})
    text = context(tmp_path, f"{stack}-gfx1100-own")["Dockerfile"].decode()
    stage, _, following = text.partition("FROM runtime AS whole-runtime")[2].partition("\nFROM ")
    assert "slimming.restore" in stage
    assert "gfx1100" not in stage
    assert following.startswith("whole-runtime AS source")


def test_the_context_has_all_that_the_scripts_import_and_they_write_the_record(tmp_path):
    files.write_tree(tmp_path, {"lib/libx.so": one, "package/lib/libx.so": one})
    files.write_tree(tmp_path / "context", context(tmp_path, "hip5.7-gfx1100"))
    for step in (
        f"hold held {tmp_path}/lib",
        f"restore held --root {tmp_path} --sources package",
        f"slim held --keep gfx1100 --root {tmp_path} --runtime lib --record record",
    ):
        command = [sys.executable, "-S", "-m", *f"gpubox.render.slimming.{step}".split()]
        printed = subprocess.check_output(command, cwd=tmp_path, env={"PYTHONPATH": f"{tmp_path}/context/scripts"})
    assert printed.decode() == f"slim: {tmp_path}/lib/libx.so stays whole: the image has no comgr to prove it with\n"
    [found] = slimming.parse((tmp_path / "record").read_text()).libraries
    assert (found.sha256, found.size_bytes) == (hashlib.sha256(one).hexdigest(), len(one))


SAME = {"original_bytes": 450e6, "original_sha256": "a" * 64}
RECORD = slimming.Slimming(
    kept=["gfx1100"],
    libraries=[
        {"path": "/lib/librocblas.so", **SAME, "size_bytes": 60e6, "sha256": "b" * 64, "removed": ["gfx906"]},
        {"path": "/lib/librccl.so", **SAME, "size_bytes": 450e6, "sha256": "a" * 64, "why_whole": "<odd>"},
    ],
)


def test_the_sbom_says_what_was_changed_and_what_stayed_whole():
    describes = {"spdxElementId": "doc", "relationshipType": "DESCRIBES", "relatedSpdxElement": "image"}
    syfts = json.dumps({"packages": [{"name": "librocblas0"}], "relationships": [describes]})
    spdx = json.loads(sbom.with_slimming(syfts.encode(), RECORD))
    _, changed, whole = spdx["packages"]
    assert changed["sourceInfo"].startswith(
        "Changed by gpubox: librocblas.so went from 450.0 to 60.0 MB, without the code"
    )
    assert (changed["checksums"][0]["checksumValue"], "a" * 64 in changed["sourceInfo"]) == ("b" * 64, True)
    assert whole["sourceInfo"] == "librccl.so stays whole: <odd>."
    contained = [one["relatedSpdxElement"] for one in spdx["relationships"] if one["spdxElementId"] == "image"]
    assert contained == [changed["SPDXID"], whole["SPDXID"]]


def test_the_page_says_so_too():
    [target] = select(load(ROOT / "matrix.yaml"), ["hip5.7-gfx1100"])
    report = made_up_report(("cpu", "passed")).model_copy(update={"slimming": RECORD})
    entry = ImageEntry(target=target, state="local", image=target.image, report=report)
    page = report_page.html([entry], "podman", datetime.now(timezone.utc))
    assert "went from 450.0 to 60.0 MB, without the code for gfx906" in page
    assert "stays whole: &lt;odd&gt;" in page


@pytest.mark.parametrize("gfx", ["gfx90a", "gfx1100"])
def test_size_finds_no_code_for_other_cards_in_what_slimming_keeps(tmp_path, gfx):
    [target] = select(load(ROOT / "matrix.yaml"), [f"hip5.7-{gfx}"])
    files.write_tree(tmp_path, {"whole.so": one, "slimmed.so": rewritten(one, Rocm().kept_code(target.archs))})
    found = size.break_down(sources.of_folder(tmp_path, is_system=False), target).other_gpus
    assert [(share.name, share.size_bytes) for share in found] == [("/whole.so", 4 * 20_004)]


def test_inspect_still_misses_the_card_in_a_library_that_had_nothing_for_it(tmp_path):
    emptied = rewritten(handmade([aligned_bundle(code_for(["gfx906", "gfx1030"]))]), ["gfx1100"])
    (path := tmp_path / "librocblas.so").write_bytes(emptied)
    assert not inspect(path, "gfx1100")["runs_on"]
    assert [module.is_emptied for module, _ in read(emptied).modules] == [True]
