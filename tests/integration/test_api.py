"""The declared API with a real engine, from a worker thread."""

import pytest

import gpubox
from support import in_a_thread


def test_build_verify_and_inspect(podman, cpu_image):
    before = podman.containers()
    built = in_a_thread(gpubox.build_image, "cpu", engine="podman")
    assert (built.image_id, built.cached) == (cpu_image["image_id"], True)

    report = in_a_thread(gpubox.verify_image, "cpu", engine="podman")
    assert (report.level, report.image_id, report.failures) == ("cpu", built.image_id, [])

    verdict = in_a_thread(gpubox.inspect_image, built.image, arch="sm86", engine="podman")
    assert verdict.served is False and "cpu-build" in {finding.id for finding in verdict.findings}
    assert podman.containers() == before


@pytest.mark.long
def test_a_failed_check_is_in_the_report_and_a_missing_image_is_an_error(derive):
    image = derive("RUN rm -r /opt/gpubox/env/lib/python3.12/site-packages/llama_cpp/lib")
    report = in_a_thread(gpubox.verify_image, image=image, contents_only=True, engine="podman")
    assert report.level == "none" and report.failures
    with pytest.raises(gpubox.MissingError):
        in_a_thread(gpubox.verify_image, image="localhost/gpubox-test:none", engine="podman")
