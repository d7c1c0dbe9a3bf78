"""`size`, on an image whose bytes are known. Its libraries are stand-ins with real device code."""

import os

from released.frozen import assert_keys
from stand_ins import write
from support import run

SITE = "opt/gpubox/env/lib/python3.12/site-packages"


def test_it_finds_the_packages_the_duplicates_and_the_code_of_other_cards(
    engine, parts, matrix_file, tmp_path, cleanup
):
    data = os.urandom(200_000)
    tree = {
        "var/lib/dpkg/info/libbig1:amd64.list": b"/lib/big\n",
        "usr/lib/big": data,
        f"{SITE}/my_app-1.dist-info/RECORD": b'app/a.py,,\n"app/b,c",,\n',
        f"{SITE}/app/a.py": b"12345",
        f"{SITE}/app/__pycache__/a.cpython-312.pyc": b"123",
        f"{SITE}/app/b,c": data,
        "opt/libown.so": parts.cuda_library("libown.so", "sm_90"),
        "opt/libboth.so": parts.cuda_library("libboth.so", "sm_80", "sm_90"),
        "opt/libother.so": parts.cuda_library("libother.so", "sm_80"),
        "opt/libamd.so": parts.hip_library("libamd.so", "gfx1100"),
    }
    root = write(tmp_path / "root", tree)
    (root / "usr/lib/same-file").hardlink_to(root / "usr/lib/big")
    run("tar", "--create", "--sort=name", "--file", tmp_path / "root.tar", "--directory", root, ".")
    engine.cli("import", tmp_path / "root.tar", "localhost/gpubox:sized-sm90")
    cleanup.callback(engine.cli, "rmi", "localhost/gpubox:sized-sm90")
    flags = ["--target", "sized-sm90", "--matrix", matrix_file("version: 1\nstacks: {sized: {from: cuda12.6}}")]

    [found] = engine.gpubox_json("size", *flags)
    assert_keys("size", [found])
    packages = {part["name"]: part["size_bytes"] for part in found["packages"]}
    assert (packages["libbig1 (Debian)"], packages["my-app"]) == (200_000, 200_008)
    assert (found["python_bytes"], found["bytecode_bytes"]) == (
        200_008 + len(tree[f"{SITE}/my_app-1.dist-info/RECORD"]),
        3,
    )
    assert found["duplicates"] == [{"paths": [f"/{SITE}/app/b,c", "/usr/lib/big"], "size_bytes": 200_000}]
    unused = {part["name"]: part["size_bytes"] for part in found["other_gpus"]}
    assert unused.keys() == {"/opt/libboth.so", "/opt/libother.so", "/opt/libamd.so"}
    assert unused["/opt/libboth.so"] == unused["/opt/libother.so"]
    assert sum(layer["size_bytes"] for layer in found["layers"]) >= 400_000
    assert "app/b,c = /usr/lib/big" in engine.gpubox("size", *flags).stdout
