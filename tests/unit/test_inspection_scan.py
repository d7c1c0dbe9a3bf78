"""What is kept of a folder, a wheel or an image."""

import io
import os
import tarfile
import zipfile
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from device_code import SYSTEM, code_object, cuda_library, fatbin, library, patched, scanned, tensile, wheel
from gpubox.inspection.contents import Contents
from gpubox.inspection.scan import scan_image, scan_path
from gpubox.util.errors import InputError
from stand_ins import below, miopen_model, torch_version, write

IMAGE = SimpleNamespace(env={"LD_LIBRARY_PATH": "/opt"})
TREE = {
    "torch/lib/libtorch_cuda.so": cuda_library("sm_86", needs=["liba.so"]),
    "torch/lib/libcut.so": library()[:100],
    "torch/version.py": torch_version("2.9.1", "6.4"),
    "torch/__init__.py": b"",
    **below("torch/lib/rocblas/library", tensile("gfx1100")),
    **below("torch/share/miopen/db", miopen_model("gfx908")),
}


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def exported(top):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        archive.add(top, ".")
    content.seek(0)
    engine = SimpleNamespace(mounted=lambda _: nullcontext(), exported=lambda _: nullcontext(content))
    return scan_image(engine, IMAGE)


def mounted(top):
    return scan_image(SimpleNamespace(mounted=lambda _: nullcontext(top)), IMAGE)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wheel_is_read_as_its_folder_is(tmp_path, method):
    (path := tmp_path / "a.whl").write_bytes(wheel(TREE, method))
    contents = scan_path(path)
    assert contents == replace(scanned(tmp_path, TREE), top=str(path))
    assert {binary.name: bool(binary.damage) for binary in contents.binaries.values()} == {
        "libtorch_cuda.so": False,
        "libcut.so": True,
    }
    assert (len(contents.data_files), len(contents.models), list(contents.texts)) == (2, 2, ["/torch/version.py"])


def test_an_exported_image_is_read_as_a_mounted_one_is(tmp_path):
    top = write(tmp_path / "root", TREE | SYSTEM | {"bin/app": cuda_library("sm_75")})
    (top / "bin/app").chmod(0o755)
    (top / "opt").symlink_to("/torch/lib")
    contents = exported(top)
    assert contents == mounted(top)
    assert (contents.is_system, contents.env) == (True, IMAGE.env)
    assert [contents.binary(path).code for path in ("/opt/libtorch_cuda.so", "/bin/app")] == [["sm86"], ["sm75"]]


def test_a_hard_link_in_an_export_is_a_library_in_its_own_folder(tmp_path):
    top = write(tmp_path / "root", {"cache/liba.so": cuda_library("sm_86")})
    (top / "env").mkdir()
    (top / "env/liba.so").hardlink_to(top / "cache/liba.so")
    binary = exported(top).binary("/env/liba.so")
    assert (binary.folder, binary.code) == ("/env", ["sm86"])


def test_which_files_are_kept(tmp_path):
    programs = {"bin/llama-cli": cuda_library("sm_86"), "bin/cut": library()[:100]}
    other_programs = {"bin/ls": library(), "bin/script": b"#!/bin/sh\n"}
    kept = {"liba.so": library(), "libb.so.1.2": b"", "a.fatbin": fatbin("sm_86"), "a.hsaco": code_object("gfx906")}
    others = {
        "libc.so": b"/* GNU ld script */\nGROUP ( libc.so.6 )",
        "libncurses.so": b"INPUT(libncurses.so.6 -ltinfo)",
        "lib32/liba.so": patched(library(), 4, "B", 1),
        "liba.so.conf": b"text",
        "kernel.o": cuda_library("sm_86"),
        "example.co": b"text",
    }
    top = write(tmp_path, programs | other_programs | kept | others)
    for name in programs | other_programs:
        (top / name).chmod(0o755)
    # To open it would wait for ever.
    os.mkfifo(top / "libpipe.so")
    assert set(scan_path(top).binaries) == {f"/{name}" for name in programs | kept}


def test_a_systems_kernel_folders_are_not_entered(tmp_path):
    tree = {f"/{folder}/liba.so": library() for folder in ("proc", "sys", "dev", "opt/dev")}
    assert set(scanned(tmp_path, tree).binaries) == set(tree)
    assert set(scanned(tmp_path, tree | SYSTEM).binaries) == {"/opt/dev/liba.so"}


def test_a_systems_link_never_leads_to_a_file_of_the_host(tmp_path):
    outside = write(tmp_path / "host", {"liba.so": cuda_library("sm_86")}) / "liba.so"
    tree = {"/liba.so": str(outside)}
    assert scanned(tmp_path, tree).binary("/liba.so").code == ["sm86"]
    assert scanned(tmp_path, SYSTEM | tree).binary("/liba.so") is None
    inside = {str(outside): cuda_library("sm_75")}
    assert scanned(tmp_path, SYSTEM | tree | inside).binary("/liba.so").code == ["sm75"]


def test_each_kind_of_file_that_does_not_unpack_is_damaged(tmp_path):
    names = ["liba.so", "rocblas/library/a.hsaco", "db/gfx908.tn.model"]
    tree = dict.fromkeys(names, b"as it was packed")
    contents = {
        "not packed as a wheel's files are": wheel(tree, zipfile.ZIP_BZIP2),
        "does not unpack (Bad CRC-32": wheel(tree, zipfile.ZIP_STORED).replace(b"was packed", b"is changed"),
    }
    for words, content in contents.items():
        (tmp_path / "a.whl").write_bytes(content)
        found = scan_path(tmp_path / "a.whl")
        files = [*found.binaries.values(), *found.data_files.values()]
        damages = [*(file.damage for file in files), *found.models.values()]
        assert [words in damage for damage in damages] == [True] * 3


def test_a_path_that_is_no_file_or_folder_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("absent", "pipe"):
        with pytest.raises(InputError, match=f"{name} is no file or folder"):
            scan_path(tmp_path / name)


@pytest.mark.parametrize(
    ("path", "real"),
    [
        ("/lib/liba.so", "/usr/lib/liba.so"),
        ("/usr/local/cuda/lib", "/opt/cuda-13/lib"),
        # As for the kernel, .. is the parent of where a link leads.
        ("/lib/../share", "/usr/share"),
        ("/usr/up/etc", "/etc"),
        ("/../..//usr/./lib/", "/usr/lib"),
    ],
)
def test_links_are_followed_as_in_a_chroot(path, real):
    links = {"/lib": "usr/lib", "/usr/local/cuda": "/opt/cuda", "/opt/cuda": "cuda-13", "/usr/up": "../../.."}
    assert Contents(is_system=True, links=links).resolve(path) == real
