"""The parts of the probes that need neither torch nor llama.cpp. The images here are generated."""

import ast
import os
import pickle
import random
import subprocess
import tarfile

import numpy as np
import pytest

from probelib import causes, cifar, command, ggml
from support import ROOT, mutated

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 3072), dtype=np.uint8)
LABELS = [3, 0, 9, 1]
BINARY = np.column_stack([LABELS, PIXELS]).astype(np.uint8).tobytes()
PICKLED = pickle.dumps({b"data": PIXELS, b"labels": LABELS}, protocol=2)
LAYOUTS = {
    "binary": ("cifar-10-batches-bin", ".bin", BINARY),
    "python": ("cifar-10-batches-py", "", PICKLED),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", ["folder", "parent", "archive"])
def test_every_official_layout_gives_the_same_images(tmp_path, layout, form):
    name, suffix, content = LAYOUTS[layout]
    (tmp_path / name).mkdir()
    for batch in ("data_batch_1", "data_batch_2", "test_batch"):
        (tmp_path / name / (batch + suffix)).write_bytes(content)
    with tarfile.open(tmp_path / "my copy.tgz", "w:gz") as archive:
        archive.add(tmp_path / name, name)
    data = cifar.read({"folder": tmp_path / name, "parent": tmp_path, "archive": tmp_path / "my copy.tgz"}[form])
    assert data.train.labels.tolist() == LABELS * 2
    # Red, green and blue planes, row by row.
    assert data.test.pixels[1, 2, 3, 4] == PIXELS[1, 2048 + 3 * 32 + 4]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("test_batch.bin", BINARY[:-1], "cut short"),
        ("test_batch.bin", b"\x0a" + BINARY[1:], "not 0 to 9"),
        ("test_batch", pickle.dumps(os.getcwd), "refers to posix.getcwd"),
        ("data_batch_1.bin", BINARY, "needs data_batch_1 and test_batch"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_other_data_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(command.BadInput, match=cause):
        cifar.read(tmp_path)


def test_a_damaged_archive_is_read_or_refused(tmp_path):
    for batch in ("data_batch_1", "test_batch"):
        (tmp_path / batch).write_bytes(PICKLED)
    generator, refused = random.Random(3), 0
    for mode in ("w", "w:gz"):
        with tarfile.open(tmp_path / "whole", mode) as archive:
            for batch in ("data_batch_1", "test_batch"):
                archive.add(tmp_path / batch, batch)
        for _ in range(150):
            (tmp_path / "damaged").write_bytes(mutated((tmp_path / "whole").read_bytes(), generator))
            try:
                assert cifar.read(tmp_path / "damaged").test.pixels.shape[1:] == (3, 32, 32)
            except command.BadInput:
                refused += 1
    assert refused > 100


def test_a_gpu_image_never_falls_back_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "TARGET_FILE", tmp_path / "target.json")
    assert not command.use_gpu("auto", False, "torch")
    assert command.use_gpu("auto", True, "torch")
    command.TARGET_FILE.write_text('{"gpu": true}')
    assert not command.use_gpu("cpu", True, "torch")
    with pytest.raises(command.ProbeError, match="torch finds no GPU"):
        command.use_gpu("auto", False, "torch")


def test_layers_count_as_offloaded_only_with_weights_on_a_gpu():
    claim = "load_tensors: offloaded 31/31 layers to GPU\nload_tensors:   CPU_Mapped model buffer size = 28.69 MiB\n"
    assert ggml.offloaded_layers(claim) == 0
    assert ggml.offloaded_layers(claim + "load_tensors:        CUDA0 model buffer size =   136.40 MiB\n") == 31


def test_llama_takes_no_more_threads_than_the_job_has_cpus(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 96)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5, 6})
    assert ggml.threads() == {"n_threads": 3, "n_threads_batch": 3}
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(96)))
    assert ggml.threads() == {"n_threads": 48, "n_threads_batch": 96}


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("kind", ["u1", "<i8", ">i4"])
def test_numpys_arrays_are_unpickled_without_it(protocol, kind):
    images = cifar.parse_batch("test_batch", pickle.dumps({"data": PIXELS, "labels": np.array(LABELS, kind)}, protocol))
    assert (images.labels.tolist(), images.pixels.tobytes()) == (LABELS, PIXELS.tobytes())
    with pytest.raises(command.BadInput, match="not rows of whole numbers"):
        cifar.parse_batch("test_batch", pickle.dumps({"data": PIXELS / 255, "labels": LABELS}, protocol))


def test_the_probes_are_written_for_python_3_8():
    probes, modules = list((ROOT / "bin").glob("*-*")), list((ROOT / "bin/probelib").glob("*.py"))
    assert probes and modules
    for path in probes + modules:
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))))
        assert not {"removeprefix", "removesuffix"} & {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def test_a_failure_gets_the_cause_that_went_to_standard_error():
    def link():
        subprocess.check_call(["gcc", "-shared", "-xc", os.devnull, "-lnot-a-library", "-o", os.devnull])

    with pytest.raises(subprocess.CalledProcessError) as raised:
        link()
    assert "cannot find -lnot-a-library" in causes.detail(raised.value, link)

    said = "MIOpen Error: ai_heuristics.cpp:39: Unable to load file: gfx908_metadata.tn.model"
    detail = causes.detail(RuntimeError("miopenStatusInternalError"), lambda: os.write(2, said.encode()))
    assert detail == f"{said} miopenStatusInternalError"
