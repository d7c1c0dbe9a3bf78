"""What a training job needs of the system."""

import pytest

from gpubox.verify.packages.known import remedy_for


@pytest.fixture
def check(ahead, settings, saw):
    def check(*needed, promised=(), noted=()):
        """gpubox's images have what is `promised`. Others get by without it, as all do without what is `noted`."""
        found = ahead["system"].result()
        binding = [*needed, *(() if settings.stack else promised)]
        faults = {name: found[name]["detail"] for name in (*needed, *promised, *noted) if not found[name]["works"]}
        fatal = [text + remedy_for(text) for name, text in faults.items() if name in binding]
        assert not fatal, "; ".join(dict.fromkeys(fatal))
        seen = "; ".join(filter(None, (found[name]["detail"] for name in needed)))
        if all(found[name].get("absent") for name in needed):
            pytest.skip(f"does not apply, as {seen}")
        saw(f"{seen}. Note: {'; '.join(faults.values())}" if faults else seen)

    return check


def test_standard_library(check):
    check("standard_library", "loader", promised=["time_zones", "library_search"])


def test_certificates(check):
    check("certificates")


def test_writable_folders(check, settings, survey):
    if settings.container.user and "HOME" in survey.contents.env:
        check("temporary_files", "cache_folders", "home_folder")
    elif settings.container.user:
        # Whoever starts the image may bring a home.
        check("temporary_files", "cache_folders", noted=["home_folder"])
    else:
        # The image starts as root, who can write where this run's user may not.
        check("temporary_files", noted=["cache_folders"])


def test_text_encoding(check):
    check("text_encoding", promised=["locales"])


def test_processes(check):
    check("new_process", "localhost", "name_servers", "commands")


def test_image_files(check):
    check("image_files")


@pytest.mark.torch
def test_data_loader(check):
    check("data_loader")


@pytest.mark.torch
def test_numpy_bridge(check):
    check("numpy_bridge")


@pytest.mark.torch
def test_process_group(check):
    check("process_group")
