"""The build's two scripts and `inspect` agree with the libraries' sources on which kernel data a card needs."""

import sys
import zipfile

import pytest

from gpubox.backends.rocm import TORCH_KERNEL_DATA
from gpubox.inspection.kernel_data import is_per_card
from gpubox.util import files
from stand_ins import kernel_files
from support import ROOT, run

SCRIPTS = ROOT / "src/gpubox/render/scripts"
READ_FOR = {f"torch/{name}": cards for name, cards in kernel_files().items()} | {
    # Made up: kinds that no source describes, and a file outside of the data folders.
    "torch/share/miopen/db/gfx908_of_a_later_release.bin": ["all"],
    "torch/lib/rocblas/library/Weights_gfx942.dat": ["all"],
    "torch/lib/rocblas/library/Kernels.so-000-gfx9-4-generic.hsaco": ["all"],
    "torch/lib/TensileLibrary_lazy_gfx906.dat": ["all"],
}
WHEEL = {name: name.encode() for name in READ_FOR}


def needed_by(*cards):
    return {name: WHEEL[name] for name, readers in READ_FOR.items() if {"all", *cards} & set(readers)}


@pytest.mark.parametrize(
    ("source", "cards"),
    [
        ("wheel", "gfx1100"),
        ("wheel", "gfx1101 gfx908"),
        ("wheel", "gfx90a gfx1151"),
        ("folder", "gfx1030 gfx942"),
        ("folder", "gfx906 gfx950 gfx1201"),
    ],
)
def test_an_image_keeps_what_is_read_for_its_cards_and_what_may_be(tmp_path, source, cards):
    root = tmp_path / "root"
    for folder in (root, tmp_path / "folder"):
        files.write_tree(folder, WHEEL)
    with zipfile.ZipFile(tmp_path / "wheel", "w") as wheel:
        for name, content in WHEEL.items():
            wheel.writestr(name, content)
    folders = [*TORCH_KERNEL_DATA, "absent"]

    run(SCRIPTS / "strip-kernel-data", *(root / folder for folder in folders))
    assert files.read_tree(root) == needed_by()
    assert not list((root / "torch/lib/aotriton.images").iterdir())
    shared = {name: (root / name).stat().st_mtime_ns for name in needed_by()}

    options = ["--root", root, "--gfx", *cards.split(), "--sources", tmp_path / source, "--folders", *folders]
    run(sys.executable, SCRIPTS / "add_kernel_data.py", *options)
    assert files.read_tree(root) == needed_by(*cards.split())
    assert shared == {name: (root / name).stat().st_mtime_ns for name in shared}, "a shared file is in two layers"


def test_inspection_takes_the_same_files_to_be_shared():
    for folder in TORCH_KERNEL_DATA:
        below = {name.removeprefix(f"{folder}/"): cards for name, cards in READ_FOR.items() if name.startswith(folder)}
        assert below
        assert {name: is_per_card(name) for name in below} == {name: cards != ["all"] for name, cards in below.items()}
