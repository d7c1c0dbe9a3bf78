"""The main path on the real cpu image: build, verify, and live in it."""

import json
import os
import shutil
import uuid
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gpubox.model.target import PREFIX, site_packages
from gpubox.util.network import host_network
from gpubox.verify.assets.model import model
from released.frozen import assert_keys
from services import need
from support import ROOT, details, run

PROBES = {"debug-pytorch", "debug-llama", "chat-gguf"}


def test_it_verifies_at_level_cpu(podman, cpu_image, tmp_path):
    [report] = podman.gpubox_json("verify", "--target", "cpu", "--require", "cpu", "--junit", tmp_path / "junit.xml")
    assert_keys("verify", [report])
    assert (report["target"], report["level"], report["image_id"]) == ("cpu", "cpu", cpu_image["image_id"])
    passed = details(report, "passed")
    assert passed.keys() >= PROBES
    if os.environ.get("GPUBOX_CIFAR10"):
        assert "train-cifar10" in passed
        assert not details(report, "skipped")
    assert json.loads(Path(report["report"]).read_text())["checks"] == report["checks"]
    assert len(ElementTree.parse(tmp_path / "junit.xml").findall("*/testcase")) == len(report["checks"])


def test_a_second_build_has_nothing_to_do(podman, cpu_image):
    assert podman.gpubox_json("build", "--target", "cpu") == [{**cpu_image, "cached": True}]


def test_labels_record_the_target_and_its_versions(podman, cpu_image):
    [config] = json.loads(podman.cli("image", "inspect", cpu_image["image"]).stdout)
    expected = {"io.gpubox.target": "cpu", "io.gpubox.torch": "2.13.0", "io.gpubox.llama-cpp-python": "0.3.38"}
    assert expected.items() <= config["Labels"].items()
    pulled = config["Labels"]["org.opencontainers.image.base.name"].startswith("docker.io/")
    assert config["Labels"].get("io.gpubox.local-base") == (None if pulled else "mmdebstrap-bookworm")


def test_no_cache_of_the_build_is_left_in_it(podman, cpu_image):
    """They are large, and name the host's mirrors."""
    caches = "find /root/.cache /tmp /var/cache/gpubox /var/lib/apt/lists -type f -size +0 2>/dev/null; true"
    assert not podman.cli("run", "--rm", cpu_image["image"], "sh", "-c", caches).stdout


def test_a_user_can_install_from_the_index_and_cannot_swap_the_stack(podman, cpu_image):
    script = """
        install() { /opt/gpubox/build/online pip install --no-cache-dir --quiet "$@"; }
        install --upgrade einops torch && python -c 'import einops' &&
        ! install --force-reinstall --no-deps torch &&
        ! install --force-reinstall --no-deps llama-cpp-python &&
        python -c 'import torch; print(torch.__version__, torch.version.cuda)'
    """
    with host_network() as net:
        secrets = [f"--volume={path}:/run/secrets/{name}:ro" for name, path in net.secrets.items()]
        for path in net.secrets.values():
            path.chmod(0o644)
        flags = ["--rm", "--network=host", "--user=1234", "--security-opt=label=disable", *secrets]
        done = podman.cli("run", *flags, cpu_image["image"], "bash", "--login", "-c", script)
    assert done.stdout.splitlines()[-1] == "2.13.0 None"


def test_the_probes_run_alone_in_the_box(podman, cpu_image):
    mount = f"--volume={model()}:/root/.cache/gpubox/models/{model().name}:ro"
    box = ["run", "--rm", "--interactive", "--network=none", "--security-opt=label=disable", mount, cpu_image["image"]]
    turns = "My name is Ada.\n\nWhat is my name?\n"
    chat = json.loads(podman.cli(*box, "chat-gguf", "--json", "--max-tokens=24", input=turns).stdout)
    assert len(chat["exchanges"]) == 2
    assert "Ada" in chat["answer"]
    assert_keys("chat-gguf", chat)
    assert "not CIFAR-10" in podman.cli(*box, "train-cifar10").stdout
    on_gpu = podman.cli(*box, "debug-llama", "--device=gpu", check=False)
    assert on_gpu.returncode == 1
    assert "finds no GPU" in on_gpu.stderr


def test_the_probes_keep_their_released_json_keys(podman, cpu_image):
    box = ["run", "--rm", "--network=none", "--security-opt=label=disable", f"--volume={model()}:/model.gguf:ro"]

    def probe(*command):
        return json.loads(podman.cli(*box, cpu_image["image"], *command, "--json").stdout)

    assert_keys("bench-matmul", probe("bench-matmul"))
    assert_keys("check-gpus", probe("check-gpus"))
    assert_keys("debug-llama", probe("debug-llama", "--model=/model.gguf"))
    assert_keys("debug-pytorch", probe("debug-pytorch"))
    assert_keys("train-cifar10", probe("train-cifar10"))


@pytest.mark.long
def test_it_chats_on_an_emulated_cpu_without_avx(podman, cpu_image, derive):
    need("qemu-x86_64-static")
    qemu = Path(shutil.which("qemu-x86_64-static")).resolve()
    box = ["run", "--rm", "--network=none", "--security-opt=label=disable"]
    box += [f"--volume={qemu}:/qemu:ro", f"--volume={model()}:/model.gguf:ro"]
    nehalem = ["/qemu", "-cpu", "Nehalem", f"{PREFIX}/bin/python", "/opt/gpubox/bin/chat-gguf", "--model=/model.gguf"]
    ask = [*nehalem, "--max-tokens=12", "What is the capital of France?"]
    assert "Paris" in podman.cli(*box, cpu_image["image"], *ask).stdout

    avx2_only = derive(f"RUN ls {site_packages('3.12')}/llama_cpp/lib/libggml-cpu-*.so | grep -v haswell | xargs rm")
    assert podman.cli(*box, avx2_only, *ask, check=False).returncode != 0


def test_debug_pytorch_passes_in_a_real_toolbox(podman, cpu_image, toolbox_env, cleanup):
    name = f"gpubox-test-{uuid.uuid4().hex[:8]}"
    cleanup.callback(podman.cli, "rm", "--force", "--ignore", "--time=0", name)
    create = ["toolbox", "--target", "cpu", "--name", name]
    assert f"toolbox enter {name}" in podman.gpubox(*create, env=toolbox_env).stdout

    def inside(*command):
        return run("toolbox", "run", "--container", name, *command, env=toolbox_env, cwd=Path.home()).stdout

    # `toolbox run` turns exit code 127 into 0, so only the output counts.
    assert json.loads(inside("debug-pytorch", "--json"))["ok"]
    assert inside("sudo", "--non-interactive", "python", "-c", "import sys; print(sys.prefix)") == "/opt/gpubox/env\n"
    assert "toolbox rm --force" in podman.gpubox(*create, env=toolbox_env, expect=1).stderr


@pytest.mark.long
def test_the_rendered_dockerfile_builds_without_gpubox(podman, base_archive, cleanup):
    tag = "localhost/gpubox-test:plain"
    cleanup.callback(podman.cli, "rmi", "--ignore", "--no-prune", tag)
    with host_network() as net:
        secrets = [f"--secret=id={name},src={path}" for name, path in net.secrets.items()]
        base = f"--build-arg=BASE_IMAGE={base_archive[1]}"
        podman.cli("build", "--network=host", base, *secrets, "--tag", tag, ROOT / "images" / "cpu")
    assert podman.gpubox_json("verify", "--image", tag)[0]["level"] == "cpu"
