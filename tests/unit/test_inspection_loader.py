"""Which file a library's name leads to. The order of the search is that of glibc's ld.so(8)."""

import struct

import pytest

from device_code import SYSTEM, library, scanned
from gpubox.inspection.loader import Loader

APP = "/app/lib/libapp.so"
# The loader's fallback takes the nearest copy, so this one is found wherever the search itself fails.
NEAREST = "/app/lib/near/liba.so"


def loaded(contents):
    libraries, absent = Loader(contents).load([contents.binaries[APP]])
    return [binary.path for binary in libraries[1:]], absent


def ld_so_cache(path):
    """glibc's cache_file_new from dl-cache.h, with one entry."""
    name = path.rpartition("/")[2]
    strings = f"{path}\0".encode()
    header = struct.pack("<20sIIB3xI12x", b"glibc-ld.so.cache1.1", 1, len(strings), 2, 0)
    # ldconfig keeps a name as the tail of its path.
    return header + struct.pack("<iIIIQ", 0x303, 72 + len(path) - len(name), 72, 0, 0) + strings


@pytest.mark.parametrize(
    ("tags", "order"),
    [
        ({"rpath": "/rpath"}, ["/rpath", "/variable", "/listed", "/usr/lib"]),
        ({"runpath": "/runpath"}, ["/variable", "/runpath", "/listed", "/usr/lib"]),
        ({"rpath": "/rpath", "runpath": "/runpath"}, ["/variable", "/runpath", "/listed", "/usr/lib"]),
    ],
    ids=["rpath", "runpath", "runpath voids rpath"],
)
def test_the_order_of_the_search(tmp_path, tags, order):
    tree = {f"{folder}/liba.so": library() for folder in ("/rpath", "/runpath", "/variable", "/listed", "/usr/lib")}
    tree |= SYSTEM | {APP: library(needs=["liba.so"], **tags), "/etc/ld.so.conf.d/a.conf": b"/listed\n"}
    contents = scanned(tmp_path, tree | {NEAREST: library()}, {"LD_LIBRARY_PATH": "/empty:/variable"})
    for path in [*(f"{folder}/liba.so" for folder in order), NEAREST]:
        assert loaded(contents) == ([path], [])
        del contents.binaries[path]


@pytest.mark.parametrize("origin", ["$ORIGIN", "${ORIGIN}"])
def test_origin_is_the_folder_of_the_library_that_asks(tmp_path, origin):
    tree = {
        APP: library(needs=["libb.so"], runpath=f"{origin}/../../vendor/b"),
        "/vendor/b/libb.so": library(needs=["liba.so"], runpath=f"{origin}/../../far"),
        "/far/liba.so": library(),
        "/vendor/b/near/liba.so": library(),
        "/app/lib/libb.so": library(),
    }
    assert loaded(scanned(tmp_path, tree)) == (["/vendor/b/libb.so", "/far/liba.so"], [])


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        ({"/etc/ld.so.conf": b"# Ours\n  /opt/a # since 2024\n"}, "/opt/a/liba.so"),
        ({"/etc/ld.so.conf": b"# /opt/a\n"}, NEAREST),
        ({"/etc/ld.so.conf.d/2.conf": b"/opt/a\n", "/etc/ld.so.conf.d/1.conf": b"/opt/b\n"}, "/opt/b/liba.so"),
        ({"/etc/ld.so.conf.d/a.conf.disabled": b"/opt/a\n"}, NEAREST),
        ({"/etc/ld.so.conf": b"/opt/current\n", "/opt/current": "/opt/b"}, "/opt/b/liba.so"),
        ({"/etc/ld.so.cache": ld_so_cache("/opt/a/liba.so")}, "/opt/a/liba.so"),
    ],
    ids=["listed", "commented out", "by name", "no .conf", "linked", "cached"],
)
def test_the_systems_own_folders(tmp_path, settings, found):
    tree = dict.fromkeys(["/opt/a/liba.so", "/opt/b/liba.so", NEAREST], library()) | {APP: library(needs=["liba.so"])}
    assert loaded(scanned(tmp_path, tree | SYSTEM | settings)) == ([found], [])


def test_an_environments_lib_is_not_the_systems(tmp_path):
    tree = {APP: library(needs=["liba.so"]), "/lib/liba.so": library(), NEAREST: library()}
    assert loaded(scanned(tmp_path, tree)) == ([NEAREST], [])
    assert loaded(scanned(tmp_path, tree | SYSTEM)) == (["/lib/liba.so"], [])


@pytest.mark.parametrize("folder", ["/cuda/lib64/stubs", "/cuda/compat"])
def test_a_stand_in_for_the_driver_is_found_only_on_the_path(tmp_path, folder):
    tree = {APP: library(needs=["libcuda.so.1"]), f"{folder}/libcuda.so.1": library()}
    assert loaded(scanned(tmp_path, tree)) == ([], ["libcuda.so.1"])
    assert loaded(scanned(tmp_path, tree, {"LD_LIBRARY_PATH": folder})) == ([f"{folder}/libcuda.so.1"], [])


def test_a_name_may_be_a_link_unless_it_leads_nowhere(tmp_path):
    links = {"/lib/liba.so": "liba.so.1", "/lib/liba.so.1": "/opt/liba.so.1.2", "/lib/libb.so": "libb.so.1"}
    tree = {APP: library(needs=["liba.so", "libb.so", "liba.so.1"]), "/opt/liba.so.1.2": library()}
    assert loaded(scanned(tmp_path, SYSTEM | tree | links)) == (["/opt/liba.so.1.2"], ["libb.so"])


def test_libraries_are_loaded_breadth_first_and_each_name_once(tmp_path):
    tree = {
        APP: library(needs=["libb.so", "liba.so", "libgone.so"], runpath="/first"),
        "/first/liba.so": library(),
        "/first/libb.so": library(needs=["libc.so", "liba.so", "libapp.so", "libgone.so"], runpath="/second"),
        "/second/liba.so": library(),
        "/second/libc.so": library(needs=["libb.so"]),
    }
    assert loaded(scanned(tmp_path, tree)) == (["/first/libb.so", "/first/liba.so", "/second/libc.so"], ["libgone.so"])
