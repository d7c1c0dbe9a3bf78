"""The real uv and pip against a stand-in for AMD's index, while the default index offers placeholders.

Each placeholder is there in a higher version than AMD's package, and in the very same version.
"""

import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import amd_index
from gpubox.locks import locking, recipe_lock, solve
from gpubox.util import files
from gpubox.util.errors import MissingError
from gpubox.util.paths import BUILD_SCRIPTS
from indexes import Quiet, index_at
from locking import workshop, write
from support import gpubox, run

TARGET = "rocm10.2-gfx1100-nollama"
OWN = f"{TARGET}-own"


class Bucket(Quiet):
    """A storage bucket may refuse a name that it lacks, in place of saying so."""

    def send_error(self, code, *words):
        super().send_error(403 if code == 404 else code)


@pytest.fixture(scope="module")
def amd(tmp_path_factory):
    with index_at(tmp_path_factory.mktemp("amd"), Bucket) as index:
        amd_index.publish(index.folder, ["gfx1100", "gfx1103"])
        index.wheel("torchaudio", "2.11.1+rocm10.2.0")
        amd_index.copy_setuptools(index.folder)
        yield index


@pytest.fixture(scope="module")
def shop(amd, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, workshop(tmp_path_factory.mktemp("shop"), patch) as found:
        # Solving these would need conda-forge.
        patch.setattr(solve, "_solve_conda", lambda *_: [])
        amd_index.publish_placeholders(found.index.folder, amd.folder, ("99.0", amd_index.ROCM))
        # The solver would run this one's setup.py.
        trap = {"setup.py": "raise SystemExit('a placeholder was run')"}
        amd_index.source_package(found.index.folder, "rocm-sdk-device-gfx906", "99.0", trap)
        found.index.wheel("rocm-sdk-libraries-gfx1151", "99.0")
        found.index.wheel("asks-for-rocm", "1", "rocm-sdk-core", "rocm-sdk-device-gfx906", "rocm-sdk-libraries-gfx1151")
        found.index.wheel("asks-for-core", "1", "rocm-sdk-core")
        for page in found.index.folder.glob("*/index.html"):
            page.unlink()
        stacks = f"{{cpu: , rocm10.2: {{index: '{amd.url}'}}}}"
        (found.folder / "matrix.yaml").write_text(
            f"version: 1\nstacks: {stacks}\narch_sets: {{two: [gfx1100, gfx1103]}}"
        )
        target = found.target("rocm10.2-two")
        for environment in (target.parts.runtime, *target.parts.card_wheels.devices, target.parts.card_wheels.sdk):
            found.matrix.locks.save(solve.solve(environment, found.net, target.index))
        yield found


def names(text):
    return [line.partition("==")[0] for line in text.decode().splitlines()]


def test_the_locks_have_amds_files_and_no_others(shop, amd):
    context = shop.rendered("rocm10.2-two")
    assert {name: names(context[f"locks/{name}.txt"]) for name in ("vendor", "sdk", "pip")} == {
        "vendor": ["rocm-bootstrap", "rocm-sdk-core", "rocm-sdk-libraries", "rocm", "torch", "torchvision", "triton"],
        "sdk": ["rocm-sdk-core", "rocm-sdk-devel", "rocm-sdk-libraries", "rocm"],
        "pip": ["diskcache", "jinja2", "numpy", "setuptools", "typing-extensions"],
    }
    assert sorted(names(context["locks/devices.txt"])) == sorted(path.name for path in amd.folder.glob("*-device-*"))
    for line in b"".join(context[f"locks/{name}.txt"] for name in ("vendor", "sdk", "devices")).decode().splitlines():
        [file] = (path for path in (amd.folder / line.partition("==")[0]).iterdir() if path.suffix != ".html")
        assert line.split()[1:] == [f"--hash=sha256:{files.file_digest(file)}"]


def test_a_set_shares_its_locks_with_its_members(shop):
    assert locking.is_locked(shop.target("rocm10.2-gfx1103-nollama"), shop.matrix.locks)
    assert not locking.is_locked(shop.target("rocm10.2-gfx1010-nollama"), shop.matrix.locks)


def test_a_card_that_the_index_lacks_is_named(shop):
    with pytest.raises(MissingError, match=r"has no wheels for torch\[device-gfx1010\]"):
        locking.ensure_locked(shop.target("rocm10.2-gfx1010-nollama"), shop.matrix.locks, shop.net, print)


def test_a_mirror_that_lacks_a_package_is_not_made_up_for(shop, amd, tmp_path, monkeypatch):
    shutil.copytree(amd.folder, tmp_path / "mirror", ignore=shutil.ignore_patterns("rocm-sdk-core"))
    monkeypatch.setenv("UV_EXTRA_INDEX_URL", shop.index.url)
    net = replace(shop.net, variables={**shop.net.variables, "PIP_EXTRA_INDEX_URL": shop.index.url})
    with index_at(tmp_path / "mirror") as mirror, pytest.raises(solve.NoSolution, match="rocm-sdk-core"):
        solve.solve(shop.target(TARGET).parts.runtime, net, mirror.url)


@pytest.mark.parametrize("is_locked", [True, False])
def test_the_build_fetches_amds_files_and_no_others(shop, amd, tmp_path, is_locked):
    locked = shop.rendered("rocm10.2-two")["locks/sdk.txt"]
    (tmp_path / "list").write_bytes(locked if is_locked else b"rocm[libraries,devel]==10.2.0\nrocm-bootstrap")
    script, pip = BUILD_SCRIPTS / "fetch-from-vendor", Path(sys.executable).with_name("pip")
    run(script, pip, amd.url, tmp_path / "list", tmp_path / "wheels", env={"PIP_EXTRA_INDEX_URL": shop.index.url})
    fetched = {path.name for path in (tmp_path / "wheels").iterdir()}
    assert len(fetched) == (4 if is_locked else 5)
    # That one was built from AMD's source package, and a placeholder has no module.
    [built] = fetched - {path.name for path in amd.folder.glob("*/*.whl")}
    assert built.startswith("rocm-10.2.0-")
    with zipfile.ZipFile(tmp_path / "wheels" / built) as archive:
        assert "rocm_sdk/__main__.py" in archive.namelist()


def test_no_recipe_brings_a_placeholder(shop):
    lock = shop.lock(OWN, pip=["rocm[devel]", "rocm-sdk-device-gfx1103>=11", "asks-for-rocm", "triton", "torchaudio"])
    assert lock.versions == {"asks-for-rocm": "1", "torchaudio": "2.11.1+rocm10.2.0"}
    assert {swap.name: swap.now for swap in lock.swaps} == {"rocm": "10.2.0", "rocm-sdk-device-gfx1103": None}


def test_a_project_for_amds_index_needs_no_more_keys(shop):
    lines = "--index-url https://stable.repo.amd.com/rocm/whl-next/\ntorch[device-gfx1201]==2.15.0+rocm10.2.0\n"
    shop.write({"needs.txt": f"{lines}rocm[libraries]==10.2.0\nasks-for-core\n"})
    lock = shop.lock(OWN, requirements="needs.txt")
    assert (lock.versions, lock.swaps) == ({"asks-for-core": "1"}, [])


def test_add_takes_a_project_that_is_written_for_amds_index(shop, tmp_path):
    lines = "--extra-index-url https://repo.amd.com/rocm/whl-multi-arch/\nrocm[libraries]==7.14.0\nasks-for-core\n"
    project = write(tmp_path / "app", {"main.py": "", "requirements.txt": f"{lines}torch[device-gfx1151]\n"})
    done = gpubox("add", project, "--target", TARGET, cwd=shop.folder)
    assert "rocm 7.14.0 -> 10.2.0" in " ".join((done.stdout + done.stderr).split())
    target = shop.target(f"{TARGET}-app")
    assert recipe_lock.find(target, shop.matrix.locks).versions == {"asks-for-core": "1"}


def test_no_other_stack_takes_one_either(shop):
    lock = shop.lock("cpu-own", pip=["rocm-sdk-libraries", "asks-for-rocm"])
    assert [name for name in lock.versions if "rocm" in name] == ["asks-for-rocm"]
