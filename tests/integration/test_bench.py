"""`bench` on the real cpu image. It asserts what is reported, and never how fast."""

import pytest

from released.frozen import assert_keys


@pytest.fixture
def tagged(podman, cleanup):
    def tag(image, name):
        podman.cli("tag", image, f"localhost/gpubox:{name}")
        cleanup.callback(podman.cli, "untag", f"localhost/gpubox:{name}", f"localhost/gpubox:{name}")

    return tag


def test_it_measures_one_image_and_goes_on_past_those_that_cannot_run(
    podman, cpu_image, derive, tagged, matrix_file, without_card
):
    without_card("rocm", "gfx908")
    matrix = matrix_file("version: 1\nstacks: {cpu: , broken: {from: cpu}, card: {from: rocm6.4}}")
    tagged(derive("RUN rm /opt/gpubox/backends/libggml-cpu*"), "broken")
    tagged(cpu_image["image"], "card-gfx908")
    flags = ["--matrix", matrix, "--runs", "1", "--target", "broken,card-gfx908,cpu"]
    broken, card, cpu = podman.gpubox_json("bench", *flags, expect=1)
    assert_keys("bench --target", [broken, card, cpu])
    assert "debug-llama failed in broken" in broken["error"] and "no GPU to run on" in card["error"]
    names = [figure["name"] for figure in cpu["figures"] if figure["median"] > 0]
    assert names[:-1] == ["llama.cpp prompt", "llama.cpp generation", "matmul fp32", "matmul fp16", "matmul bf16"]
    assert names[-1].startswith("training on") and not cpu["gpus"]
