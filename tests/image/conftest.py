"""Each test is one check, whose id is the test's name. A failure's message is what the user reads."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import readings
from box import Box

from gpubox.verify.packages.inventory import STACK
from gpubox.verify.report import Check
from gpubox.verify.suites import FINISHED, SETTINGS_VARIABLE, STARTED, Settings, load_survey

# pytest sets a variable for each test. In the real environment, that races with the programs that `ahead` starts.
os.environ = dict(os.environ)  # noqa: B003

SETTINGS = Settings.model_validate_json(os.environ[SETTINGS_VARIABLE])
BACKEND = SETTINGS.backend
RECIPES = SETTINGS.target.recipes if SETTINGS.target else ()
KINDS = ("inspected", "cpu", "gpu")
# As the reason of a skip, this leaves the check out of the report.
NOTHING_TO_SAY = "nothing to say"


def absent_packages():
    """Each with the reason why its checks do not apply. A target promises its packages, so there they must be found."""
    if target := SETTINGS.target:
        if not target.has_llama:
            return {"llama_cpp": "the target leaves llama.cpp out"}
        return {} if target.parts.torch else dict.fromkeys(["torch", "torchvision"], f"{target.stack} has no torch")
    found = SETTINGS.stack.packages if SETTINGS.stack else STACK
    return {name: f"the image has no {name}" for name in STACK if name not in found}


ABSENT = absent_packages()


@pytest.fixture(scope="session")
def settings():
    return SETTINGS


@pytest.fixture(scope="session")
def target():
    if not SETTINGS.target:
        pytest.skip("does not apply, as the image is held to no target")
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
    return load_survey(SETTINGS.container.contents)


@pytest.fixture(scope="session", autouse=True)
def ahead(as_built):
    """The slow readings, which begin now and go on beside the first checks."""
    if not SETTINGS.container:
        yield {}
        return
    with ThreadPoolExecutor(1) as pool:
        started = {"inventory": pool.submit(readings.inventory, as_built)}
        started["imports"] = pool.submit(lambda: readings.import_errors(as_built, started["inventory"].result()))
        started["system"] = pool.submit(readings.system, as_built, with_torch="torch" not in ABSENT)
        yield started


@pytest.fixture
def saw(request):
    """Record what a check found."""

    def record(detail, gpus=(), losses=()):
        request.node.user_properties += [("detail", detail), ("gpus", list(gpus)), ("losses", list(losses))]

    return record


@pytest.fixture
def waive(request):
    """Skip a check that only gpubox's own builds must pass."""

    def skip(reason):
        request.node.user_properties.append(("waived", True))
        pytest.skip(reason)

    return skip


def check_id(item):
    return item.callspec.id if hasattr(item, "callspec") else item.name.removeprefix("test_").replace("_", "-")


def kind(item):
    return next((name for name in KINDS[1:] if item.get_closest_marker(name)), "inspected")


def applies(item):
    # pytest's way to say that there are no parameters.
    if item.get_closest_marker("skip"):
        return False
    for marker in item.iter_markers("gpu_image"):
        conditions = (SETTINGS.target and condition(SETTINGS.target, BACKEND) for condition in marker.kwargs.values())
        if not BACKEND or not all(conditions):
            return False
    if item.get_closest_marker("any_card") and SETTINGS.target and not SETTINGS.asked.arch:
        return False
    if item.get_closest_marker("nollama") and (not SETTINGS.target or SETTINGS.target.has_llama):
        return False
    if item.get_closest_marker("via") and not SETTINGS.via:
        return False
    if "generated" in item.originalname and (SETTINGS.cifar10 or "torch" in ABSENT):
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
    for name, reason in ABSENT.items():
        if item.get_closest_marker(name):
            pytest.skip(f"does not apply, as {reason}")
    if SETTINGS.stack and item.get_closest_marker("layout"):
        pytest.skip("does not apply, as the image does not have gpubox's layout")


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
            waived=found.get("waived", False),
        )
        if detail != NOTHING_TO_SAY:
            print(FINISHED + check.model_dump_json(), flush=True)
    return report
