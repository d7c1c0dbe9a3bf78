"""The real uv, against an index on loopback that lists no hashes, as parts of PyTorch's do. Its wheels are empty."""

import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from packaging.requirements import Requirement

from gpubox.locks import resolver, solve
from gpubox.locks.store import Lock
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.util import files
from gpubox.util.errors import FailedError, InputError
from gpubox.util.network import host_network
from support import serving


@pytest.fixture
def publish(tmp_path):
    def wheel(name, version):
        stem = f"{name.replace('-', '_')}-{version}"
        (folder := tmp_path / "index" / name).mkdir(parents=True)
        with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
            archive.writestr(f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            archive.writestr(f"{stem}.dist-info/RECORD", "")
        return folder / f"{stem}-py3-none-any.whl"

    return wheel


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")) as index, host_network() as found:
        yield replace(found, variables={"PIP_INDEX_URL": index})


def hashed(net):
    return solve.Uv("a-stack", "3.12", None, net).hashed(["pytorch-triton-rocm"], "--only-binary=:all:")


def test_a_file_without_a_hash_is_locked_with_its_own(publish, net):
    wheel = publish("pytorch-triton-rocm", "3.0.0")
    assert hashed(net) == [f"pytorch-triton-rocm==3.0.0 --hash=sha256:{files.file_digest(wheel)}"]


def test_a_uv_that_gives_no_hash_is_named(net, monkeypatch):
    # As uv 0.9.0 answers.
    answer = '[[packages]]\nname = "pytorch-triton-rocm"\nversion = "3.0.0"\nwheels = [{ url = "a.whl", hashes = {} }]'
    monkeypatch.setattr(solve, "_run", lambda *_: answer)
    with pytest.raises(FailedError, match="gives a SHA-256 for a file of pytorch-triton-rocm") as raised:
        hashed(net)
    assert "--upgrade uv" in raised.value.remedy


@pytest.fixture
def resolve(publish, net, matrix_file, tmp_path):
    def with_pynvml(stack):
        (tmp_path / "recipes").mkdir()
        (tmp_path / "recipes/own.yaml").write_text("version: 1\npip: pynvml")
        matrix = load(matrix_file(f"version: 1\nstacks: {{{stack}: {{index: '{net.variables['PIP_INDEX_URL']}'}}}}"))
        [target] = select(matrix, [f"{stack}-gfx1100-own"])
        for line in [*target.parts.runtime.pip, f"llama-cpp-python=={target.llama_cpp}", "pynvml==11.5.3"]:
            wanted = Requirement(line)
            publish(wanted.name, next((one.version for one in wanted.specifier), "99"))
        matrix.locks.save(Lock(version=1, request=target.parts.runtime))
        return resolver.resolve(target, matrix.locks, net, None)

    return with_pynvml


def test_a_recipe_cannot_bring_pynvml_to_torch_2_4(resolve):
    with pytest.raises(InputError, match=r"would add pynvml, for a recipe, and that makes torch 2\.4 for ROCm raise"):
        resolve("rocm6.0")


def test_a_later_torch_takes_it(resolve):
    assert [line for line in resolve("rocm6.1").pip if line.startswith("pynvml==11.5.3 --hash=")]
