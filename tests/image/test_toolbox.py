"""The image is fit to live in: Toolbx and distrobox accept it, and its Python stays its own."""

import os
from contextlib import contextmanager

import pytest

from gpubox.model.target import PREFIX

pytestmark = pytest.mark.layout

TOOLBX_COMMANDS = "bash capsh ldconfig mount passwd sh sudo test useradd usermod"
DISTROBOX_COMMANDS = (
    "bc bzip2 chpasswd curl diff find findmnt gpg hostname less lsof man mount passwd pigz pinentry ping ps "
    "rsync script ssh sudo time tree umount unzip useradd wc wget xauth zip"
)
PRINT_PREFIX = "-c 'import sys; print(sys.prefix)'"


def check_commands(box, names):
    listed = box.run("find", "/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/", "-maxdepth", "1", "-printf", r"%f\n")
    missing = set(names.split()) - set(listed.out.split())
    assert not missing, f"these commands are missing: {' '.join(sorted(missing))}"


@pytest.fixture
def in_engine(as_built):
    if as_built.is_sif:
        pytest.skip("does not apply, as Toolbx and distrobox run no SIF file")


@pytest.fixture
def contract(settings, waive):
    """An image that is built from one of gpubox's need not be a toolbox."""

    @contextmanager
    def hold(binding=settings.container.own_build):
        try:
            yield
        except AssertionError as breach:
            if binding:
                raise
            waive(f"the image is no toolbox: {breach}")

    return hold


@pytest.fixture(scope="module")
def own(as_built):
    return as_built.output("sh", "-c", f"python {PRINT_PREFIX}")


@pytest.fixture
def meant_as_box(settings, own):
    """Not if a Dockerfile has given it an entrypoint, a user or a virtual environment of its own."""
    image = settings.container
    return image.own_build or (own == PREFIX and not (image.entrypoint or image.user))


def check_toolbx(as_built, image):
    assert not image.entrypoint, f"the entrypoint {image.entrypoint} would wrap Toolbx's own start"
    assert not image.user, f"it starts as {image.user}, and Toolbx sets a box up as root"
    assert image.labels.get("com.github.containers.toolbox") == "true", "the Toolbx label is missing"
    check_commands(as_built, TOOLBX_COMMANDS)
    assert as_built.host.group("sudo").exists or as_built.host.group("wheel").exists, "there is no sudo or wheel group"
    assert not as_built.output("ls", "-A", "/home"), "/home is not empty"
    assert as_built.run("getent", "passwd", "1000").code != 0, "a user has the id 1000, which is the host user's"
    for name in ("host.conf", "machine-id", "timezone"):
        assert not as_built.host.file(f"/etc/{name}").is_symlink, f"/etc/{name} is a symlink"
    localtime = as_built.host.file("/etc/localtime")
    assert not localtime.exists or localtime.linked_to.startswith("/usr/share/zoneinfo/"), (
        "/etc/localtime is no link into /usr/share/zoneinfo"
    )


@pytest.mark.usefixtures("in_engine")
def test_toolbx_contract(as_built, settings, contract, saw):
    with contract():
        check_toolbx(as_built, settings.container)
    saw("label, commands, sudo group, empty /home, no entrypoint")


@pytest.mark.usefixtures("in_engine")
def test_distrobox_contract(as_built, contract, saw):
    with contract():
        check_commands(as_built, DISTROBOX_COMMANDS)
        assert as_built.host.file("/.containersetupdone").exists, (
            "without /.containersetupdone, distrobox installs packages at the first start"
        )
    saw("commands, and nothing to install at the first start")


@pytest.mark.via
def test_in_box(box, settings, installed, saw):
    uid = box.output("id", "--user")
    assert uid == str(os.getuid()), f"the box runs as user {uid}, and not as you"
    for name in ("torch", "torchvision", "llama_cpp"):
        folder = installed[name].get("folder", PREFIX)
        assert folder.startswith(PREFIX), f"{name} comes from {folder}, and not from the image"
    saw(f"a login shell of {settings.via.tool}, as user {uid}, with the image's own packages")


def check_own_python(box, own):
    ways = {
        "a login shell": ["bash", "--login", "-c"],
        "a shell with the host's PATH": ["env", "PATH=/usr/local/bin:/usr/bin:/bin", "sh", "-c"],
    }
    for way, shell in ways.items():
        for name in ("python", "python3"):
            found = box.run(*shell, f"{name} {PRINT_PREFIX}")
            # A profile may print before it.
            assert found.out.split()[-1:] == [own], f"in {way}, {name} is not the one in {own}: {found.last_words}"
    user_site = box.output("bash", "--login", "-c", "python -c 'import site; print(site.ENABLE_USER_SITE)'")
    assert user_site.endswith("False"), "packages in the host's ~/.local would shadow the image's"


def test_own_python(box, own, contract, meant_as_box, saw):
    with contract(meant_as_box):
        check_own_python(box, own)
    saw(f"{own}, also in a login shell")


def test_pip(box, target, contract, meant_as_box, saw):
    python, where = box.python, ""
    if box.is_sif:
        # The file is read-only.
        box.output(python, "-m", "venv", "--system-site-packages", "--without-pip", "/tmp/venv")
        python, where = "/tmp/venv/bin/python", " in a venv"
    stack = [
        *(["torch", "torchvision"] if target.parts.torch else []),
        *(["llama-cpp-python"] if target.has_llama else []),
    ]
    tried = box.script("try_pip.py", *stack, python=python)
    with contract(meant_as_box):
        assert not tried["error"], f"a user cannot pip install: {tried['error'][-300:]}"
        assert not tried["replaced"], f"pip would replace {', '.join(tried['replaced'])}"
    saw(f"a user can add packages{where}, and not replace the stack's")
