"""Each test is one check, whose id is the test's name. A failure's message is what the user reads."""

import os
import pickle

import pytest
from box import Box

from gpubox.backends import GPU_BACKENDS
from gpubox.inspection.programs import Survey
from gpubox.verify.report import Check
from gpubox.verify.suites import FINISHED, SETTINGS_VARIABLE, STARTED, Settings

SETTINGS = Settings.model_validate_json(os.environ[SETTINGS_VARIABLE])
BACKEND = SETTINGS.target and GPU_BACKENDS.get(SETTINGS.target.backend)
NO_TORCH = SETTINGS.target and not SETTINGS.target.parts.torch
RECIPES = SETTINGS.target.recipes if SETTINGS.target else ()
KINDS = ("inspected", "cpu", "gpu")


@pytest.fixture(scope="session")
def settings():
    return SETTINGS


@pytest.fixture(scope="session")
def target():
    return SETTINGS.target


@pytest.fixture(scope="session")
def gpu_backend():
    return BACKEND


@pytest.fixture(scope="session")
def box(tmp_path_factory):
    return Box(SETTINGS, tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="session")
def as_built(box):
    """The plain container, also where the other checks run in a box, which has the host's user and home."""
    return Box(SETTINGS.model_copy(update={"via": None}), box.scratch)


@pytest.fixture(scope="session")
def installed(box):
    return box.script("installed.py", "torch", "torchvision", "llama_cpp")


@pytest.fixture(scope="session")
def survey():
    return Survey(pickle.loads(SETTINGS.container.contents.read_bytes()))


@pytest.fixture
def saw(request):
    """Record what a check found."""

    def record(detail, gpus=(), losses=()):
        request.node.user_properties += [("detail", detail), ("gpus", list(gpus)), ("losses", list(losses))]

    return record


def check_id(item):
    return item.callspec.id if hasattr(item, "callspec") else item.name.removeprefix("test_").replace("_", "-")


def kind(item):
    return next((name for name in KINDS[1:] if item.get_closest_marker(name)), "inspected")


def applies(item):
    # pytest's way to say that there are no parameters.
    if item.get_closest_marker("skip"):
        return False
    for marker in item.iter_markers("gpu_image"):
        if not BACKEND or not all(condition(SETTINGS.target, BACKEND) for condition in marker.kwargs.values()):
            return False
    if item.get_closest_marker("via") and not SETTINGS.via:
        return False
    if "generated" in item.originalname and (SETTINGS.cifar10 or NO_TORCH):
        return False
    by_kind = {"inspected": SETTINGS.container, "cpu": SETTINGS.workloads, "gpu": SETTINGS.gpu}
    return bool(by_kind[kind(item)])


def pytest_collection_modifyitems(items):
    items[:] = sorted(filter(applies, items), key=lambda item: KINDS.index(kind(item)))


def pytest_collectreport(report):
    if report.failed:
        print(report.longreprtext)


def pytest_runtest_setup(item):
    print(STARTED + check_id(item), flush=True)
    if NO_TORCH and item.get_closest_marker("torch"):
        pytest.skip(f"does not apply, as {SETTINGS.target.stack} has no torch")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call" or not report.passed:
        found = dict(item.user_properties)
        detail = (str(call.excinfo.value) or call.excinfo.typename) if call.excinfo else found["detail"]
        check = Check(
            id=check_id(item),
            status=report.outcome,
            detail=" ".join(detail.split()),
            kind=kind(item),
            seconds=round(call.duration, 1),
            gpus=found.get("gpus", []),
            losses=found.get("losses", []),
        )
        print(FINISHED + check.model_dump_json(), flush=True)
    return report
