"""The AMD, Vulkan and OpenCL stacks: what is offered, what is rendered, and the host's cards, which are made up."""

import os
import re

import pytest
from packaging.version import Version

from gpubox.backends.portable import Vulkan
from gpubox.backends.rocm import Rocm, override_version
from gpubox.host.amd import KFD_NODES
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model import facts
from gpubox.render.context import render
from gpubox.util.errors import InputError, MissingError
from gpubox.verify import gpu
from support import ROOT, gpubox, gpubox_json

MATRIX = load(ROOT / "matrix.yaml")
AMD = facts.amd()
RELEASES = {f"{kind}{version}": one for kind in ("rocm", "hip") for version, one in getattr(AMD, kind).items()}


def target(name, matrix=MATRIX):
    return select(matrix, [name])[0]


def context(name, matrix=MATRIX):
    return render(target(name, matrix), matrix.locks)


def pins(files):
    lines = (files["locks/pip.txt"] + b"\n" + files["locks/llama-cpp-python.txt"]).decode()
    return {name: Version(version) for name, version in re.findall(r"^([\w-]+)==(\S+)", lines, re.MULTILINE)}


@pytest.mark.parametrize("rocm", AMD.rocm)
def test_a_stacks_wheels_and_compiler_are_all_of_its_own_rocm(rocm):
    files = context(f"rocm{rocm}-gfx1100").files
    torch, torchvision, llama_cpp = (pins(files)[name] for name in ("torch", "torchvision", "llama-cpp-python"))
    arguments = dict(re.findall(r"^ARG (\w+)=(.*)", files["Dockerfile"].decode(), re.MULTILINE))
    assert torch.local == torchvision.local == arguments["TORCH_INDEX"].rpartition("/")[2]
    assert f"{torch.local}.".startswith(f"rocm{rocm}.")
    assert f"{arguments['BUILDER_IMAGE']}.".startswith(f"docker.io/rocm/dev-ubuntu-22.04:{rocm}.")
    assert Version(torch.public) == max(map(Version, AMD.rocm[rocm].torch))
    # By torchvision's README, 0.(n + 15) goes with torch 2.n.
    assert torchvision.release == (0, torch.minor + 15, torch.micro)
    compiles = AMD.rocm[rocm].llama_cpp
    assert llama_cpp == Version(compiles.newest or facts.llama_cpp().default) >= Version(compiles.oldest or "0")


def test_versions_that_pytorch_published():
    """From its page of previous versions. The second index has three numbers in its name."""
    old, newer = (set(context(f"rocm{rocm}-gfx1030").files["locks/pip.txt"].decode().split()) for rocm in (5.7, 6.2))
    assert {"torch==2.3.1+rocm5.7", "numpy<2"} <= old
    assert {"torch==2.7.1+rocm6.2.4", "numpy"} <= newer


def test_the_tables_name_only_what_is_known_elsewhere():
    in_wheels = {(torch, gfx) for one in AMD.rocm.values() for torch, cards in one.torch.items() for gfx in cards}
    assert {torch for torch, _ in in_wheels} <= {build.torch for build in facts.torch().wheels}
    offered = {gfx for _, gfx in in_wheels} | {gfx for one in RELEASES.values() for gfx in one.gfx}
    assert offered | set(AMD.overrides) <= {*AMD.families, *AMD.integrated}
    assert not AMD.families.keys() & AMD.integrated.keys()
    with_rules = {*AMD.llama_cpp_from, *AMD.hipblaslt_cards, *AMD.miopen_models.own_from}
    assert with_rules | {override.runs_as for override in AMD.overrides.values()} <= offered
    # `inspect` calls a code object damaged if its processor has no number.
    numbered = list(AMD.elf_machines.values())
    assert len(numbered) == len(set(numbered))
    assert offered | {*AMD.overrides, *AMD.generic}.union(*AMD.generic.values()) <= set(numbered)


def test_releases_are_listed_in_the_order_that_choices_rely_on():
    assert list(AMD.rocm) == sorted(AMD.rocm, key=Version)
    for release in AMD.rocm.values():
        assert list(release.torch) == sorted(release.torch, key=Version, reverse=True)


def test_a_card_stands_in_only_for_one_of_its_own_family():
    family = {gfx: generic for generic, cards in AMD.generic.items() for gfx in cards}
    assert len(family) == sum(map(len, AMD.generic.values()))
    crossing = {gfx for gfx, override in AMD.overrides.items() if family[gfx] != family[override.runs_as]}
    assert crossing <= {gfx for gfx, override in AMD.overrides.items() if override.fault}


@pytest.mark.parametrize("stack", RELEASES)
def test_a_card_gets_its_own_code_or_a_sound_override_or_a_refusal_with_a_way_out(stack):
    usual, release, outcomes = target(f"{stack}-gfx1100"), RELEASES[stack], set()
    in_torch = release.torch[usual.parts.torch] if usual.parts.torch else release.gfx
    too_new = {gfx for gfx, first in AMD.llama_cpp_from.items() if Version(first) > Version(usual.llama_cpp)}
    native = set(release.gfx) & set(in_torch) - too_new
    for gfx in {*AMD.families, *AMD.integrated}:
        override = AMD.overrides.get(gfx)
        if gfx in native:
            outcomes.add("own")
            assert (target(f"{stack}-{gfx}").archs, target(f"{stack}-{gfx}").alias) == ((gfx,), None)
        elif override and not override.fault and override.runs_as in native:
            outcomes.add("override")
            chosen = target(f"{stack}-{gfx}")
            assert (chosen.name, chosen.alias.card) == (f"{stack}-{override.runs_as}", gfx)
            version = override_version(override.runs_as)
            assert dict(chosen.alias.env) == {"HSA_OVERRIDE_GFX_VERSION": version, **override.also}
        else:
            outcomes.add("refusal")
            with pytest.raises(InputError, match=f"for {gfx}|{gfx} needs") as refusal:
                target(f"{stack}-{gfx}")
            assert not override or not override.fault or override.fault in refusal.value.message
            way_out = re.search(rf"\b(rocm|hip)[\d.]+-{gfx}|vulkan", refusal.value.remedy)
            assert target(way_out[0]).stack != stack
    assert outcomes == {"own", "override", "refusal"}


def test_a_card_is_refused_with_a_llama_cpp_from_before_its_time(matrix_file):
    matrix = load(matrix_file("version: 1\nstacks: {rocm6.4: {llama_cpp: 0.3.2}}"))
    assert target("rocm6.4-gfx1100", matrix).llama_cpp == "0.3.2"
    with pytest.raises(InputError, match="gfx1201 needs llama-cpp-python"):
        target("rocm6.4-gfx1201", matrix)


def test_every_target_renders_with_all_that_it_copies_and_no_override():
    targets = select(MATRIX, ["rocm*", "hip*", "vulkan*", "opencl*"])
    assert {one.stack for one in targets} >= {*RELEASES, "vulkan", "opencl"}
    for one in targets:
        files = render(one, MATRIX.locks).files
        copied = set(re.findall(r"\b(?:scripts|locks|config)/[\w./-]+", files["Dockerfile"].decode()))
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
        ("rocm6.0-gfx1201", "no code for gfx1201", "is rocm6.3-gfx1201. That card is also in rocm6.4, rocm7.2,"),
        ("rocm6.2-gfx1201", "no kernels for gfx1201", "is rocm6.3-gfx1201."),
        # AMD dropped Vega from rocBLAS in 6.4, while torch kept its code.
        ("rocm6.4-gfx906", "no kernels for gfx906", "is rocm6.3-gfx906."),
        ("rocm6.2-gfx1010", "running it as gfx1030", "is rocm10.2-gfx1010. That card is also in hip5.7."),
        ("rocm6.4-gfx1103", "running it as gfx1100", "is rocm10.2-gfx1103."),
        ("rocm10.2-gfx1037", "has no wheels for gfx1037", "`vulkan` runs llama.cpp on any card"),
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
