"""The version of the suites follows what judges, and nothing else."""

import shutil

import pytest

from gpubox.model import facts
from gpubox.util import paths
from gpubox.verify import fingerprint
from support import ROOT

FIT = "src/gpubox/inspection/fit.py"
JUDGE = "def judge_program(program: Program, gpu: GpuKind) -> list[Finding]:\n"


@pytest.fixture
def copy(tmp_path, monkeypatch):
    for folder in ("src", "bin", "tests/image"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    places = {
        "PACKAGE": "src/gpubox",
        "PROBES": "bin",
        "SUITES": "tests/image",
        "BUILD_SCRIPTS": "src/gpubox/render/scripts",
    }
    fingerprint.suites_version()
    for name, place in places.items():
        monkeypatch.setattr(paths, name, tmp_path / place)
    monkeypatch.setattr(facts, "PACKAGE", paths.PACKAGE)
    return tmp_path


def is_unchanged():
    return fingerprint.suites_version.__wrapped__() == fingerprint.suites_version()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (FIT, JUDGE, f"{JUDGE}    return []\n"),
        ("src/gpubox/backends/cuda.py", "ours <= theirs", "True"),
        ("src/gpubox/verify/report.py", 'return "none"', 'return "cpu"'),
        ("src/gpubox/verify/packages/imports.py", "not has_driver and ", ""),
        ("src/gpubox/data/amd.yaml", "gfx1100", "gfx1109"),
        ("src/gpubox/data/packages.yaml", "0 active drivers", "Error"),
        ("src/gpubox/render/scripts/per-card-files.txt", "\n\n", "\n.*\n"),
        ("tests/image/workloads.py", "0.10", "0.90"),
        ("tests/image/pytest.ini", "--strict-markers", "-k version"),
        ("bin/train-cifar10", "def ", "LENIENT = True\ndef "),
    ],
)
def test_a_change_to_a_judge_voids_reports(copy, name, old, new):
    edit(copy / name, old, new)
    assert not is_unchanged()


def test_comments_layout_places_and_other_code_do_not(copy):
    edit(copy / FIT, JUDGE, f'# A comment.\n\n{JUDGE}    """A docstring."""\n')
    edit(copy / "tests/image/workloads.py", "= 0.10", "= (\n    0.1  # A tenth.\n)")
    for name in ("tests/image/pytest.ini", "src/gpubox/data/amd.yaml", "src/gpubox/render/scripts/per-card-files.txt"):
        edit(copy / name, "#", "# A comment.\n#")
    (copy / "tests/image/test_cpu.py").rename(copy / "tests/image/test_on_cpu.py")
    (copy / "src/gpubox/inspection/loader.py").rename(copy / "src/gpubox/loader.py")
    edit(copy / "src/gpubox/inspection/programs.py", "gpubox.inspection.loader", "gpubox.loader")
    for name in ("publish/report_page.py", "doctor/rules.py", "engines/base.py", "cli/printing/reports.py"):
        edit(copy / "src/gpubox" / name, "def ", "def renamed_")
    assert is_unchanged()
