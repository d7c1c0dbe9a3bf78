"""Packages that are bound to torch or CUDA. The indexes are stand-ins on loopback, with the vendors' version names."""

from dataclasses import replace

import pytest
from invoke import Context

from gpubox.cli.tasks.lock import lock
from gpubox.locks import bound, hashing, recipe_lock, relock, solve
from gpubox.locks.recipe_lock import RecipeLock
from gpubox.locks.store import Lock
from gpubox.model.builds import builds
from gpubox.util import files
from gpubox.util.errors import InputError
from indexes import index_at, wheel
from locking import pyproject
from support import gpubox, gpubox_json

RELEASES = {
    "torchaudio": ["2.7.1", "2.10.0", "2.11.0", "2.11.1"],
    "onnxruntime-gpu": ["1.26.0", "1.32.0"],
    "onnxruntime": ["1.32.0"],
    "ctranslate2": ["4.8.0"],
    "xformers": ["0.0.34", "0.0.36"],
    "opencv-python": ["4.12.0"],
    "einops": ["0.8.0"],
}


@pytest.fixture(autouse=True)
def releases(work, monkeypatch):
    work.index.has(*(f"{name}=={version}" for name, versions in RELEASES.items() for version in versions))
    work.index.wheel("faster-whisper", "1.2", "ctranslate2")
    work.index.wheel("player", "1", "torchaudio")
    # conda-forge cannot be stood in for. tests/integration/test_real_projects.py asks the real one.
    monkeypatch.setattr(hashing, "_of_conda", lambda _, pin, build: [f"{pin.name} {pin.version} cpu_0 {'0' * 64}"])


@pytest.mark.parametrize(
    ("name", "package", "expected"),
    [
        ("cuda12.8-sm89-own", "torchaudio", {"torchaudio": "2.10.0"}),
        ("cuda12.6-sm89-own", "player", {"torchaudio": "2.7.1"}),
        ("cuda12.8-sm89-own", "onnxruntime-gpu", {"onnxruntime-gpu": "1.26.0"}),
        ("cuda13.0-sm89-own", "onnxruntime-gpu", {"onnxruntime-gpu": "1.32.0"}),
        ("cpu-own", "onnxruntime-gpu", {"onnxruntime-gpu": None, "onnxruntime": "1.32.0"}),
        ("cuda12.8-sm89-own", "xformers", {"xformers": "0.0.34"}),
        ("cuda12.8-sm89-own", "faster-whisper", {"ctranslate2": "4.8.0"}),
    ],
)
def test_each_gets_the_build_for_its_target(work, name, package, expected):
    versions = work.lock(name, pip=package).versions
    assert {name: versions.get(name) for name in expected} == expected


def test_the_gpus_build_is_not_overwritten_by_the_cpus(work):
    found = work.lock("cuda12.8-sm89-own", pip=["onnxruntime", "onnxruntime-gpu"])
    assert "onnxruntime" not in found.versions and [swap.name for swap in found.swaps] == ["onnxruntime"]
    work.index.has("nvidia-cudnn-cu12==9", "nvidia-cudnn-cu13==9")
    with pytest.raises(InputError, match="nvidia-cudnn-cu12, which would overwrite the nvidia-cudnn-cu13"):
        work.lock("cuda13.0-sm89-own", pip=["nvidia-cudnn-cu12", "nvidia-cudnn-cu13"])


def test_the_torchvision_that_goes_with_a_torch_is_met_by_conda_forges(work):
    found = work.lock(pip=["torch==2.7.1", "torchvision==0.22.1"], needs={"torch": "2.7.1"})
    assert [(swap.name, swap.was, swap.now) for swap in found.swaps] == [("torchvision", "0.22.1", "0.22.0")]


def test_a_lock_holds_for_another_card_only_if_its_builds_have_code_for_that(work):
    work.lock("cuda12.8-sm89-own", pip="xformers")
    assert work.holds("cuda12.8-sm90-own") and not work.holds("cuda12.8-sm70-own")
    with pytest.raises(InputError, match="no build of xformers"):
        work.lock("cuda12.8-sm70-own")


def test_a_target_moves_to_the_torch_that_has_a_build_and_says_so(work):
    found, target = work.lock(pip="torchaudio"), work.target()
    assert (target.parts.torch, found.conda[0].split()[:2]) == ("2.10.0", ["torchaudio", "2.10.0"])
    assert target.notices == ("It has torch 2.10.0, as 2.13.0 has no such build of torchaudio.",)
    assert (
        not any("torchaudio" in line for line in found.pip) and b"add-conda-packages" in work.rendered()["Dockerfile"]
    )
    assert work.target(pip=["torchaudio", "torch==2.13.0"]).parts.torch == "2.13.0"


@pytest.mark.parametrize(
    ("name", "package", "cause", "remedy"),
    [
        (
            "cuda13.0-sm89-own",
            "faster-whisper",
            "no build of ctranslate2, which faster-whisper needs",
            "target cuda12.8-sm89-own",
        ),
        ("cpu-own", "xformers", "no build of xformers", "target cuda12.8-"),
        ("cpu-own", "flash-attn", "no build of flash-attn", "`leave_out: [flash-attn]`"),
        ("cpu-own", "player", "no build of torchaudio, which player needs", '`needs: {torch: "2.10.0"}`'),
        ("cuda12.8-sm89-own", "onnxruntime-gpu==1.32.0", "do not fit", "target cuda13.0-sm89-own"),
    ],
)
def test_a_refusal_names_a_target_that_has_a_build(work, name, package, cause, remedy):
    work.index.sdist("flash-attn", "2.8.3")
    with pytest.raises(InputError, match=cause) as raised:
        work.lock(name, pip=package)
    assert remedy in raised.value.remedy and not list(work.folder.glob("recipes/locks/*own*"))


def test_on_rocm_torchaudio_is_the_vendors_and_triton_is_torchs_own(work, tmp_path):
    with index_at(tmp_path / "vendor") as vendor:
        (work.folder / "matrix.yaml").write_text(f"version: 1\nstacks: {{rocm6.4: {{index: '{vendor.url}'}}}}")
        target = work.target("rocm6.4-gfx1100-own", pip=["torchaudio", "triton"])
        audio = f"{target.parts.torch}+rocm6.4"
        vendor.has(*target.parts.runtime.pip[:2], f"torchaudio=={audio}")
        work.index.has("triton==3.6.0", f"torchaudio=={target.parts.torch}", f"llama-cpp-python=={target.llama_cpp}")
        found = work.lock(target.name)
    assert found.versions["torchaudio"] == audio and "triton" not in found.versions
    assert [swap.name for swap in found.swaps] == ["triton"]
    assert vendor.url.encode() in work.rendered(target.name)["carried/options.txt"]


@pytest.fixture
def releases_page(work, tmp_path, monkeypatch):
    """Stands in for the files of flash-attn's releases, under the names that its setup.py asks for."""
    addresses = bound.prebuilt_addresses
    with index_at(tmp_path / "releases") as page:
        monkeypatch.setattr(
            bound,
            "prebuilt_addresses",
            lambda *given: [f"{page.url}/{one.rpartition('/')[2]}" for one in addresses(*given)],
        )
        work.index.sdist("flash-attn", "2.8.3")
        yield page


def test_flash_attn_takes_a_prebuilt_wheel_that_matches(work, releases_page):
    path = wheel(releases_page.folder, "flash-attn", "2.8.3+cu12torch2.10cxx11abiTRUE", tag="cp312-cp312-linux_x86_64")
    found = work.lock("cuda12.8-sm89-own", pip="flash-attn")
    assert f"flash-attn @ {releases_page.address(path)} --hash=sha256:{files.file_digest(path)}" in found.pip
    assert "einops" in found.versions and not found.compiled


def test_without_one_it_is_compiled_with_the_gpu_compiler(work, releases_page, capsys):
    wheel(releases_page.folder, "flash-attn", "2.8.3+cu12torch2.9cxx11abiTRUE", tag="cp312-cp312-linux_x86_64")
    found = work.lock("cuda12.8-sm89-own", pip="flash-attn")
    [source] = recipe_lock.pinned_sources(work.target("cuda12.8-sm89-own"), found)
    assert source.gpu_compiler and source.sdist.startswith("flash-attn==2.8.3 --hash=") and source.build
    assert not any("flash" in line for line in found.pip) and "will be compiled" in capsys.readouterr().err


def test_of_an_indexs_builds_the_one_for_this_torch_and_cuda_is_taken(work, releases_page, tmp_path):
    with index_at(tmp_path / "builds") as own:
        own.has(
            *(
                f"flash-attn==2.8.3+cu.{cuda}.torch.{torch}"
                for cuda in ("12.8", "13.0")
                for torch in ("2.9", "2.10", "2.11")
            )
        )
        found = work.lock("cuda12.8-sm89-own", pip="flash-attn", indexes=own.url)
    assert found.versions["flash-attn"] == "2.8.3+cu.12.8.torch.2.10" and not found.compiled


@pytest.mark.parametrize(
    ("local", "other"),
    [
        ("cu128", None),
        ("cu128torch2.10.0", None),
        ("cpu", None),
        ("cu118", "CUDA 11"),
        ("rocm6.4", "ROCm 6"),
        ("pt24cu121", "torch 2.4"),
        ("cu12torch2.1", "torch 2.1"),
        ("cu12torch2.10cxx11abiFALSE", "a torch with another C++ ABI"),
    ],
)
def test_what_a_local_version_says(work, local, other):
    assert bound.built_for_another(f"1.0+{local}", work.target("cuda12.8-sm89")) == other


def test_a_wheel_that_is_named_by_address_must_be_for_the_target(work):
    address = work.index.address(work.index.wheel("kernels", "1+cu128.torch2.9.0"))
    with pytest.raises(InputError, match=r"is built for torch 2\.9"):
        work.lock("cuda12.8-sm89-own", pip=address)


def test_debians_packages_come_with_the_wheels_that_need_them(work):
    work.index.wheel("viewer", "1", "opencv-python")
    work.lock(pip="viewer")
    assert (
        {"libgl1", "libglib2.0-0"}
        <= set(builds().debian["opencv-python"])
        <= set(work.rendered()["Dockerfile"].decode().split())
    )


def old_lock(work, name, *pins, **recipe):
    """As the first release made it, for the stack's own torch."""
    target = replace(work.target(name, **recipe), parts=work.target(name.removesuffix("-own")).parts)
    *_, request = recipe_lock._first_requests(target, work.matrix.locks)
    lock = RecipeLock(version=1, request=request, pip=[f"{pin} --hash=sha256:{'0' * 64}" for pin in pins])
    work.matrix.locks.write(recipe_lock.name(target), lock)


@pytest.mark.parametrize(("name", "torch"), [("cpu-own", "2.13.0"), ("cuda12.8-sm89-own", "2.10.0")])
def test_an_old_lock_with_a_wrong_build_still_matches_and_says_so(work, name, torch):
    old_lock(work, name, "torchaudio==2.11.1", pip="torchaudio")
    done = gpubox("targets", "--target", name, "--json", cwd=work.folder)
    assert work.holds(name) and f'"torch": "{torch}"' in done.stdout
    assert "a wrong build of torchaudio, 2.11.1" in done.stderr and f"lock --update --target {name}" in done.stderr


def test_an_update_moves_the_target_that_an_old_lock_held(work, monkeypatch):
    old_lock(work, "cpu-own", "torchaudio==2.11.1", pip="torchaudio")
    monkeypatch.setattr(solve, "solve", lambda environment, *_: Lock(version=1, request=environment))
    monkeypatch.setattr(relock.Relocker, "_pin", lambda *_: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    lock(Context(), target=["cpu-own"], update=True, matrix=str(work.folder / "matrix.yaml"))
    assert gpubox_json("targets", "--target", "cpu-own", cwd=work.folder)[0]["torch"] == "2.10.0" and work.holds()


def test_an_old_lock_that_passed_over_a_projects_pins_says_so(work):
    pins = 'version = 1\n[[package]]\nname = "einops"\nversion = "0.7.0"'
    work.write({"app/pyproject.toml": pyproject("app", "einops"), "app/uv.lock": pins})
    old_lock(work, "cpu-own", "einops==0.8.0", pip="./app")
    assert (
        "einops 0.8.0, where a project has ==0.7.0" in gpubox("targets", "--target", "cpu-own", cwd=work.folder).stderr
    )
    old_lock(work, "cpu-own", "einops==0.7.0", pip="./app")
    assert work.holds() and not gpubox("targets", "--target", "cpu-own", cwd=work.folder).stderr
