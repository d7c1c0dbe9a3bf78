"""Which packages go into which layer, and how layers are read from an engine and packed."""

import gzip
import hashlib
import io
import json
import random
import re
import subprocess
import tarfile

import pytest
import zstandard

from gpubox.engines import Layer, saved
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.publish import packing
from gpubox.registry import limits
from gpubox.render import bake, layers
from gpubox.render.context import render
from gpubox.util.errors import FailedError
from support import ROOT

MATRIX = load(ROOT / "matrix.yaml")


def rendered(name, matrix=MATRIX, **options):
    tree = render(select(matrix, [name])[0], matrix.locks, **options).files
    return {path: content.decode() for path, content in tree.items() if path.startswith(("locks/", "Dockerfile"))}


def names(text):
    return [re.split("[ =]", line)[0] for line in text.splitlines()]


@pytest.mark.parametrize("stack", [name for name in MATRIX.offers if name.startswith("cuda")])
def test_each_of_nvidias_wheels_is_in_just_one_layer_below_torchs(stack):
    tree = rendered(f"{stack}-sm90")
    lists = [f"pip-{number}.txt" for number in (1, 2, 3)]
    early = [line for name in lists for line in tree[f"locks/{name}"].splitlines()]
    assert sorted(early) == sorted(re.findall(r"^(?:nvidia-|triton=).*", tree["locks/pip.txt"], re.MULTILINE))
    assert re.findall(r"--require-hashes -r (pip\S+)", tree["Dockerfile"]) == [*lists, "pip.txt"]


def test_cpu_installs_each_package_once_and_pythons_share_the_large_ones():
    tree, other = rendered("cpu"), rendered("cpu-py3.11")
    lists = re.findall(r"conda_env.py (conda\S+) /opt/gpubox/env", tree["Dockerfile"])
    assert [names(tree[f"locks/{name}"]) for name in lists[:2]] == [["mkl"], ["libtorch", "onednn"]]
    assert sorted("".join(tree[f"locks/{name}"] for name in lists).splitlines()) == tree["locks/conda.txt"].splitlines()
    assert tree["locks/conda-1.txt"] == other["locks/conda-1.txt"]


def test_no_version_and_no_other_package_moves_a_package():
    def places(packages, version):
        found = layers.early("cuda", "pip", [f"{name}=={version} --hash=sha256:0" for name in packages])
        return {name: layer.file for layer in found for name in names("\n".join(layer.lines))}

    packages, chance = names(rendered("cuda12.6-sm90")["locks/pip.txt"]), random.Random(17)
    usual = places(packages, "1")
    for version in range(50):
        some = chance.sample(packages, chance.randrange(len(packages)))
        assert places(some, version) == {name: place for name, place in usual.items() if name in some}


@pytest.mark.parametrize("torch", ["2.9.1", "2.11.0"], ids=["from PyPI", "from an index"])
def test_with_no_lock_the_fetched_wheels_are_sorted_by_the_same_rule(matrix_file, tmp_path, torch):
    matrix = load(matrix_file(f"version: 1\nstacks: {{lab: {{from: cuda12.8, torch: {torch}}}}}"))
    dockerfile, locked = rendered("lab-sm90", matrix)["Dockerfile"], rendered("cuda12.8-sm90")
    assert "AS wheels" in dockerfile and ("TORCH_INDEX" in dockerfile) == (torch == "2.11.0")
    (tmp_path / "wheels").mkdir()
    for name in names(locked["locks/pip.txt"]):
        (tmp_path / "wheels" / f"{name.replace('-', '_')}-1.0-py3-none-any.whl").touch()
    installed, found = set(), []
    for command in re.findall(r"ls /mnt (.*) \\", dockerfile):
        chosen = subprocess.check_output(f"ls wheels {command}", shell=True, cwd=tmp_path, text=True).split()
        found.append(set(chosen) - installed)
        installed.update(chosen)
    assert found == [set(names(locked[f"locks/pip-{number}.txt"])) for number in (1, 2, 3)]


@pytest.mark.parametrize("name", ["cpu", "cuda12.6-sm90"])
def test_the_benchmarks_reference_has_torch_in_one_layer(name):
    assert not re.search(r"(pip|conda)-(\d|rest)", rendered(name, split=False)["Dockerfile"])


def test_the_bake_file_asks_for_zstd_only_if_the_matrix_does():
    def entry(*compression):
        return json.loads(bake.bake_file(select(MATRIX, ["cpu"]), MATRIX.locks, *compression))["target"]["cpu"]

    assert "output" not in entry()
    assert {"compression=zstd", "force-compression=true"} <= set(entry("zstd")["output"][0].split(","))


def archive(members):
    """A text is a link's target."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
            else:
                member.size = len(content)
            tar.addfile(member, None if member.issym() else io.BytesIO(content))
    return io.BytesIO(stream.getvalue())


def test_dockers_archive_may_have_a_layer_twice_and_must_be_whole(tmp_path):
    members = {"c/layer.tar": "../a/layer.tar", "a/layer.tar": b"A", "b/layer.tar": b"B", "id.json": b"{ }"}
    listed = [{"Config": "id.json", "Layers": ["a/layer.tar", "b/layer.tar", "c/layer.tar"]}]
    found = saved.of_archive(archive({**members, "manifest.json": json.dumps(listed).encode()}), tmp_path)
    assert (found.config, [path.read_bytes() for path in found.layers]) == (b"{ }", [b"A", b"B", b"A"])
    with pytest.raises(tarfile.ReadError):
        saved.of_archive(archive(members), tmp_path)


@pytest.mark.parametrize("compression", ["gzip", "zstd"])
def test_a_layer_packs_to_the_same_bytes_however_the_engine_held_it(tmp_path, compression):
    content = random.Random(17).randbytes(1000) * 50
    digest, found = f"sha256:{hashlib.sha256(content).hexdigest()}", set()
    for number, held in enumerate([content, gzip.compress(content), zstandard.compress(content)]):
        (tmp_path / "held").write_bytes(held)
        layer = packing.pack(tmp_path / "held", packed := tmp_path / str(number), digest, compression)
        assert layer.digest == f"sha256:{hashlib.sha256(packed.read_bytes()).hexdigest()}"
        assert packed.read_bytes().startswith(packing.MAGIC[compression])
        found.add(layer.digest)
    assert len(found) == 1
    (tmp_path / "held").write_bytes(content + b"!")
    with pytest.raises(FailedError, match="does not have that digest"):
        packing.pack(tmp_path / "held", tmp_path / "packed", digest, compression)


def test_a_layer_over_ghcrs_limit_is_named(capsys):
    limits.refuse_large_layer("ghcr.io/team/gpubox", "cpu", 10**10)
    limits.refuse_large_layer("registry.example.org/team/gpubox", "cpu", 10**11)
    with pytest.raises(FailedError, match=r"packs to 10\.2 GB, and ghcr\.io takes at most 10 GB"):
        limits.refuse_large_layer("ghcr.io/team/gpubox", "cpu", 102 * 10**8)
    limits.warn_of_large_layers("ghcr.io/team/gpubox", "cpu", [Layer("COPY small", 10**10), Layer("COPY big", 10**11)])
    said = capsys.readouterr().err
    assert "100.0 GB" in said and "small" not in said
