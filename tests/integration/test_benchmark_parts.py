"""The pieces of the benchmark that drive an engine. The whole takes hours, and is run as `invoke bench`."""

import os
from dataclasses import replace

import pytest

from gpubox import engines
from gpubox.bench.benchmark import baseline, gpu_images
from gpubox.bench.benchmark.sandbox import cold_podman
from gpubox.build import images
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.util import paths
from gpubox.util.errors import FailedError

MATRIX = load(paths.DEFAULT_MATRIX)


def test_the_cold_store_starts_empty_and_is_gone_after_ctrl_c(podman, cpu_image, base_archive, tmp_path):
    before, (archive, name) = dict(os.environ), base_archive
    with pytest.raises(KeyboardInterrupt), cold_podman(tmp_path) as engine:
        assert not engine.image(cpu_image["image"]) and not (paths.cache_dir() / "wheels").exists()
        engine.command("load", "--input", str(archive))
        assert engine.image(name)
        raise KeyboardInterrupt
    assert not (tmp_path / "store").exists() and dict(os.environ) == before
    assert podman.image_id(cpu_image["image"]) and podman.image_id(name)


def test_a_baseline_counts_only_if_it_has_the_gpus_code(derive):
    [target] = select(MATRIX, ["cuda12.6-sm90"])
    folder = "/opt/conda/lib/python3.12/site-packages/llama_cpp"
    good, bad = (derive(f"RUN mkdir -p {folder} && echo {text} > {folder}/a.so") for text in ("libcublas.so", "cpu"))
    with engines.connect("podman") as available:
        engine = available.first()
        baseline.check(engine, engine.image(good), target)
        with pytest.raises(FailedError, match="has no GPU code"):
            baseline.check(engine, engine.image(bad), target)


def test_layers_count_as_shared_only_if_they_are_the_same(podman, cpu_image, cleanup):
    [target] = select(MATRIX, ["cpu"])
    cleanup.callback(podman.cli, "untag", *["localhost/gpubox-cache:below-wheel-cpu"] * 2)
    with engines.connect("podman") as available:
        found = images.in_engine(available.first(), target)
        assert 0.9 < gpu_images.shared_bytes(found, target, MATRIX.locks) / found.image.size_bytes < 1
        stranger = replace(found, image=replace(found.image, layer_ids=found.image.layer_ids[1:]))
        assert gpu_images.shared_bytes(stranger, target, MATRIX.locks) == 0
