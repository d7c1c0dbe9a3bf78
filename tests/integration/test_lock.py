"""`lock`, with real solvers and a real registry."""

import io
import tarfile

from gpubox.engines import connect
from registries import Registry
from support import gpubox, gpubox_json


def test_update_moves_packages_and_digests_and_nothing_else_does(podman, matrix_file, tmp_path, cleanup):
    registry = Registry(tmp_path)
    registry.start()
    cleanup.callback(registry.stop)
    base = f"{registry.address}/team/gpubox:base"

    def publish(name):
        with tarfile.open(tmp_path / "root.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
        podman.cli("import", tmp_path / "root.tar", base)
        podman.cli("push", "--tls-verify=false", base)
        podman.cli("rmi", base)
        return registry.digest("base")

    def lock(*flags):
        changes = gpubox_json("lock", "--target", "vulkan-own", *flags, cwd=tmp_path)
        return {change["name"]: (change["old"], change["new"]) for change in changes}

    matrix_file(f"version: 1\nstacks: {{vulkan: {{base_image: '{base}'}}}}")
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/own.yaml").write_text("version: 1\npip: einops==0.7.0")
    assert "no image" in gpubox("lock", "--target", "vulkan", cwd=tmp_path, expect=3).stderr
    first = publish("first")
    assert lock() == {"einops": (None, "0.7.0"), base: (None, first)}

    second = publish("second")
    (tmp_path / "recipes/own.yaml").write_text("version: 1\npip: einops")
    assert lock() == {}
    changed = lock("--update")
    assert changed[base] == (first, second) and changed["einops"][0] == "0.7.0" != changed["einops"][1]
    gpubox("render", "--target", "vulkan-own", cwd=tmp_path)
    assert f"ARG BASE_IMAGE={base}@{second}\n" in (tmp_path / "images/vulkan-own/Dockerfile").read_text()

    podman.cli("pull", "--tls-verify=false", f"{base}@{first}")
    cleanup.callback(podman.cli, "rmi", f"{base}@{first}")
    with connect("podman") as engines:
        assert engines.first().image(f"{base}@{first}") and not engines.first().image(f"{base}@{second}")
