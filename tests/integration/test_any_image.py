"""`verify --image` on images that gpubox did not build, and on those whose labels name another target."""

import shutil
import uuid

import pytest

from gpubox.model.target import PREFIX
from gpubox.util import paths
from gpubox.util.network import host_network
from packaged import SITE, installed
from stand_ins import below, write
from support import details

ONLINE = "RUN --mount=type=secret,id=network --mount=type=secret,id=ca /online"


@pytest.fixture(scope="module")
def build(podman, tmp_path_factory):
    tags = []

    def build(*lines, files=None):
        context = write(tmp_path_factory.mktemp("context"), below("root", files or {}))
        for script in ("online", "apt-install"):
            shutil.copy(paths.BUILD_SCRIPTS / script, context)
        (context / "Dockerfile").write_text("\n".join(lines))
        tags.append(f"localhost/gpubox-test:{uuid.uuid4().hex[:8]}")
        with host_network() as network:
            secrets = [f"--secret=id={name},src={path}" for name, path in network.secrets.items()]
            podman.cli("build", "--layers=false", "--network=host", *secrets, "--tag", tags[-1], context)
        return tags[-1]

    yield build
    podman.cli("rmi", "--ignore", "--no-prune", *tags[::-1], check=False)


@pytest.fixture(scope="module")
def debian(base_archive):
    return base_archive[1]


@pytest.fixture(scope="module")
def unlabelled(build, cpu_image):
    """The Python of `cpu` without its label, its probes and a compiler, and not on PATH."""
    return build(
        f"FROM {cpu_image['image']}",
        "RUN rm -r /opt/gpubox/bin /opt/gpubox/target.json /usr/local/bin/* /usr/bin/g++ /usr/bin/c++",
        "ENV PATH=/usr/sbin:/usr/bin:/sbin:/bin",
        'LABEL io.gpubox.target=""',
    )


def test_an_image_with_nothing_to_verify_fails(podman, debian):
    done = podman.gpubox("verify", "--image", debian, expect=1)
    assert f"{debian}: level none" in done.stdout
    assert "no Python, of 3.8 or later, with torch or llama_cpp" in done.stderr


def test_an_image_is_taken_as_it_is(podman, build, unlabelled):
    image = build(f"FROM {unlabelled}", f"RUN rm -r {SITE}/llama_cpp* {SITE}/torchvision*", "USER 1234")
    [report] = podman.gpubox_json("verify", "--image", image)
    passed, skipped = details(report, "passed"), details(report, "skipped")
    assert (report["level"], report["target"], report["backend"], report["image"]) == ("cpu", "image", "cpu", image)
    assert passed["python-version"].endswith(f"in {PREFIX}/bin/python3.12")
    assert {"torch-version", "debug-pytorch", "data-loader", "package-imports"} <= passed.keys()
    for check in ("toolbx-contract", "pip", "torchvision", "chat-gguf"):
        assert "does not apply" in skipped[check]
    assert report["not_for_release"]


@pytest.mark.long
def test_arch_holds_an_image_and_its_packages_to_a_card(podman, build, unlabelled, parts):
    def with_code(name, *codes):
        return installed(name, libraries=[parts.cuda_library("libkernels.so", *codes), parts.cudart])

    files = with_code("hopper", "sm_90") | with_code("ampere", "sm_80")
    image = build(f"FROM {unlabelled}", "COPY root /", files=files)
    [report] = podman.gpubox_json("verify", "--image", image, "--arch", "8.6", "--contents-only", expect=1)
    failed = details(report, "failed")
    assert failed.keys() == {"card", "package-code"}
    assert "sm86 is not served" in failed["card"]
    assert failed["package-code"] == "hopper 1.0 has no code for sm86 (libkernels.so has sm90)"


@pytest.mark.long
def test_a_label_of_another_target_fails_unless_that_is_asked_for(podman, build, cpu_image, matrix_file, cleanup):
    """The image has an entrypoint too, which is no fault until it stands for a target."""
    stack = f"twin{uuid.uuid4().hex[:6]}"
    flags = ["--target", stack, "--matrix", matrix_file(f"version: 1\nstacks: {{{stack}: {{from: cpu}}}}")]
    image = build(f"FROM {cpu_image['image']}", 'ENTRYPOINT ["python"]')

    [held] = podman.gpubox_json("verify", "--image", image, *flags, "--contents-only")
    assert f"was held to {stack}" in held["not_for_release"]
    assert "says that it is 'cpu'" in details(held, "skipped")["labels"]

    podman.cli("tag", image, f"localhost/gpubox:{stack}")
    cleanup.callback(podman.cli, "untag", image, f"localhost/gpubox:{stack}")
    failed = details(podman.gpubox_json("verify", *flags, "--contents-only", expect=1)[0], "failed")
    assert failed.keys() == {"labels", "toolbx-contract"}
    assert "cpu" in failed["labels"]


@pytest.mark.long
def test_debian_with_pips_torch_passes_until_that_is_damaged(podman, build, debian):
    image = build(
        f"FROM {debian}",
        "COPY online apt-install /",
        f"{ONLINE} /apt-install python3-pip",
        f"{ONLINE} pip install --no-cache-dir --break-system-packages torch",
    )
    assert f"{image}: level cpu" in podman.gpubox("verify", "--image", image, "--device", "cpu").stdout

    library = "/usr/local/lib/python3*/dist-packages/torch/lib/libtorch_cpu.so"
    damaged = build(f"FROM {image}", f"RUN truncate --size=1M {library}")
    [report] = podman.gpubox_json("verify", "--image", damaged, "--device", "cpu", expect=1)
    assert "libtorch_cpu.so cannot be read" in details(report, "failed")["card"]
