"""The AMD, Vulkan and OpenCL stacks: what is offered, what is rendered, and the host's cards, which are made up."""

import os
import re

import pytest

from gpubox.backends.portable import Vulkan
from gpubox.backends.rocm import Rocm, override_version
from gpubox.host.amd import KFD_NODES
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render.context import render
from gpubox.util.errors import InputError, MissingError
from gpubox.verify import gpu
from support import ROOT, gpubox, gpubox_json

MATRIX = load(ROOT / "matrix.yaml")


def target(name, matrix=MATRIX):
    return select(matrix, [name])[0]


def context(name, matrix=MATRIX):
    return render(target(name, matrix), matrix.locks)


@pytest.mark.parametrize(
    ("name", "wanted", "llama_cpp", "builder"),
    [
        ("rocm5.7-gfx906", {"torch==2.3.1+rocm5.7", "torchvision==0.18.1+rocm5.7", "numpy<2"}, "0.3.15", "5.7"),
        ("rocm6.0-gfx1100", {"torch==2.4.1+rocm6.0", "torchvision==0.19.1+rocm6.0", "numpy"}, "0.3.15", "6.0.2"),
        ("rocm6.1-gfx942", {"torch==2.6.0+rocm6.1", "torchvision==0.21.0+rocm6.1"}, "0.3.36", "6.1.2"),
        ("rocm6.2-gfx1030", {"torch==2.7.1+rocm6.2.4", "torchvision==0.22.1+rocm6.2.4"}, "0.3.36", "6.2.4"),
        ("rocm6.3-gfx900", {"torch==2.9.1+rocm6.3", "torchvision==0.24.1+rocm6.3"}, "0.3.38", "6.3.4"),
        ("rocm6.4-gfx1201", {"torch==2.9.1+rocm6.4", "torchvision==0.24.1+rocm6.4"}, "0.3.38", "6.4.4"),
        ("rocm7.2-gfx1151", {"torch==2.14.1+rocm7.2", "torchvision==0.29.1+rocm7.2"}, "0.3.38", "7.2.1"),
    ],
)
def test_each_stack_gets_the_versions_that_fit(name, wanted, llama_cpp, builder):
    files = context(name).files
    assert wanted <= set(files["locks/pip.txt"].decode().split())
    assert files["locks/llama-cpp-python.txt"].startswith(f"llama-cpp-python=={llama_cpp} --hash".encode())
    assert f"\nARG BUILDER_IMAGE=docker.io/rocm/dev-ubuntu-22.04:{builder}\n".encode() in files["Dockerfile"]


def test_every_target_renders_with_all_that_it_copies_and_no_override():
    for one in select(MATRIX, ["rocm*", "hip*", "vulkan*", "opencl*"]):
        files = render(one, MATRIX.locks).files
        copied = set(re.findall(r"\b(?:scripts|locks|config)/[\w.-]+", files["Dockerfile"].decode()))
        assert copied == {name for name in files if re.match("scripts|locks|config", name)}
        assert not re.search(rb"HSA_|VISIBLE_DEVICES", files["Dockerfile"] + files["config/profile.sh"])


@pytest.mark.parametrize(
    ("release", "flag"),
    [("0.2.79", "LLAMA_HIPBLAS"), ("0.2.80", "GGML_HIPBLAS"), ("0.3.1", "GGML_HIPBLAS"), ("0.3.2", "GGML_HIP")],
)
def test_the_flag_follows_the_release(matrix_file, release, flag):
    matrix = load(matrix_file(f"version: 1\nstacks: {{rocm6.0: {{llama_cpp: {release}}}}}"))
    arguments = target("rocm6.0-gfx1100", matrix).cmake_args
    assert [word for word in arguments if re.search("_HIP(BLAS)?=", word)] == [f"-D{flag}=ON"]
    assert f"-D{flag.split('_')[0]}_NATIVE=OFF" in arguments


def test_targets_of_a_stack_share_every_step_up_to_the_kernel_data():
    def shared(name):
        dockerfile = context(name).files["Dockerfile"].decode()
        return dockerfile[dockerfile.index("=image") : dockerfile.index("add_kernel_data")]

    assert "strip-kernel-data" in shared("rocm6.0-gfx1100")
    assert shared("rocm6.0-gfx1100") == shared("rocm6.0-gfx906")
    assert (
        context("rocm6.0-gfx1100").wheel == context("rocm6.0-gfx1100-py3.10").wheel != context("rocm5.7-gfx1100").wheel
    )


def test_mirrors_become_the_defaults_of_the_build_arguments(matrix_file):
    own = "{base_image: m.example/debian:12, builder_image: m.example/rocm:6, index: 'https://m.example/rocm6.0/'}"
    matrix = load(matrix_file(f"version: 1\nstacks: {{rocm6.0: {own}}}"))
    lines = context("rocm6.0-gfx1100", matrix).files["Dockerfile"].decode().splitlines()
    assert [line for line in lines if "m.example" in line] == [
        "ARG BASE_IMAGE=m.example/debian:12",
        "ARG BUILDER_IMAGE=m.example/rocm:6",
        "ARG TORCH_INDEX=https://m.example/rocm6.0",
    ]
    assert target("rocm6.0-gfx1100", matrix).parts.runtime == target("rocm6.0-gfx1100").parts.runtime


@pytest.mark.parametrize(
    ("asked", "reason", "offered"),
    [
        ("rocm6.0-gfx1201", "no code for gfx1201", "is rocm6.3-gfx1201. That card is also in rocm6.4, rocm7.2."),
        ("rocm6.2-gfx1201", "no kernels for gfx1201", "is rocm6.3-gfx1201."),
        ("rocm7.2-gfx906", "no code for gfx906", "is rocm6.3-gfx906."),
        ("rocm6.4-gfx906", "no kernels for gfx906", "is rocm6.3-gfx906."),
        ("rocm6.2-gfx1010", "broken since ROCm 5.3", "is hip5.7-gfx1010."),
        ("rocm6.2-gfx1012", "no code for gfx1012", "is hip5.7-gfx1012."),
        ("rocm6.0-gfx803", "no code for gfx803", "is hip5.7-gfx803."),
        ("rocm6.0-gfx1102", "unreliable", "is rocm6.2-gfx1102."),
        ("rocm6.4-gfx1150", "unreliable", "is rocm7.2-gfx1150."),
        ("rocm6.4-gfx1151", "not confirmed", "is rocm7.2-gfx1151."),
        ("rocm6.4-gfx1103", "reported to hang", "`vulkan` runs llama.cpp on any card"),
        ("rocm6.0-gfx1032-py3.13", "not 3.13", "is rocm6.1-gfx1032-py3.13."),
        ("cuda12.6-gfx1100", "not an NVIDIA architecture", "is rocm"),
        ("rocm6.0-sm90", "not an AMD architecture", "is cuda"),
        ("vulkan-gfx1100", "takes no architecture", "Choose from vulkan."),
        ("rocm6.0", "needs an architecture", "rocm6.0-gfx1100"),
    ],
)
def test_a_refusal_names_the_stack_that_has_the_card(asked, reason, offered):
    with pytest.raises(InputError) as refusal:
        target(asked)
    assert reason in refusal.value.message
    assert offered in refusal.value.remedy


@pytest.mark.parametrize(
    ("asked", "name", "override"),
    [
        ("rocm6.2-gfx1032", "rocm6.2-gfx1030", "10.3.0"),
        ("rocm6.0-gfx1101-py3.11", "rocm6.0-gfx1100-py3.11", "11.0.0"),
        ("rocm6.3-gfx90c", "rocm6.3-gfx900", "9.0.0"),
        ("hip5.7-gfx1012", "hip5.7-gfx1010", "10.1.0"),
        ("rocm6.4-gfx1101", "rocm6.4-gfx1101", None),
        ("ROCm6.4-GFX90A", "rocm6.4-gfx90a", None),
    ],
)
def test_an_override_is_used_only_where_the_stack_lacks_the_card(asked, name, override):
    [listed] = gpubox_json("targets", "--target", asked)
    assert (listed["name"], listed["env"].get("HSA_OVERRIDE_GFX_VERSION")) == (name, override)


def test_an_alias_differs_in_its_toolbox_definitions_alone(tmp_path):
    gpubox("render", "--target", "rocm6.2-gfx1032,rocm6.2-gfx1030", "--out", tmp_path)
    assert context("rocm6.2-gfx1032").digest == context("rocm6.2-gfx1030").digest
    for name in ("toolbox.sh", "distrobox.ini"):
        text = (tmp_path / "rocm6.2-gfx1032" / name).read_text()
        assert all(word in text for word in ("Unofficial", "HSA_OVERRIDE_GFX_VERSION=10.3.0", "gpubox:rocm6.2-gfx1032"))
        assert "HSA_" not in (tmp_path / "rocm6.2-gfx1030" / name).read_text()


def test_an_override_is_decimal():
    assert override_version("gfx90a") == "9.0.10"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A root folder with these files, on a host with no nvidia-smi."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(contents):
        for name, text in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def topology(*versions):
    return {
        f"{KFD_NODES}/{n}/properties": f"simd_count {64 * bool(version)}\ngfx_target_version {version}\n"
        for n, version in enumerate(versions)
    }


def test_cards_come_from_the_kernels_topology_in_the_runtimes_order(machine):
    rocm = Rocm(machine(topology(0, 0, 100306, *[90010] * 7, 110000)))
    cards = rocm.cards()
    assert [card.arch for card in cards] == ["gfx1036", *["gfx90a"] * 7, "gfx1100"]
    seen = gpu.Seen(on_bus=["0000:03:00.0"], cards=cards)
    assert gpu.plan(rocm, ["gfx1100"], seen).only == ("8",)
    assert "gfx1036" in gpu.plan(rocm, ["gfx1030"], seen).skip


def test_without_the_compute_driver_no_card_is_identified(machine):
    with pytest.raises(MissingError, match="amdgpu"):
        Rocm(machine({})).cards()


def test_each_engine_gets_the_groups_in_its_own_way(machine):
    root = machine({"dev/kfd": "", "dev/dri/renderD128": "", "dev/dri/by-path/link": ""})
    groups = [os.getegid()]
    if os.geteuid() == 0:
        groups = [44, 109]
        os.chown(root / "dev/kfd", 0, 109)
        os.chown(root / "dev/dri/renderD128", 0, 44)
    devices = ["--device", "/dev/kfd", "--device", "/dev/dri"]
    by_number = [word for group in groups for word in ("--group-add", str(group))]
    assert Rocm(root).run_flags("docker", "ids") == [*devices, *by_number]
    assert Rocm(root).run_flags("podman", "keep") == [*devices, "--group-add", "keep-groups"]
    assert Rocm(root).run_flags("podman", "none") == devices


def test_vulkan_takes_any_vendors_card_and_no_virtual_display(machine):
    root = machine({"sys/class/drm/renderD128/device/vendor": "0x1af4\n", "dev/dri/renderD128": ""})
    assert not Vulkan(root).cards()
    machine({"sys/class/drm/renderD129/device/vendor": "0x8086\n"})
    assert gpu.plan(Vulkan(root), (), gpu.Seen(on_bus=["0000:00:02.0"], cards=Vulkan(root).cards())).runs
    assert Vulkan(root).run_flags("podman", "keep") == ["--device", "/dev/dri", "--group-add", "keep-groups"]
