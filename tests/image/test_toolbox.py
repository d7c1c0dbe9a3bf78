"""The image is fit to live in: Toolbx and distrobox accept it, and its Python stays its own."""

import os

import pytest

from gpubox.target import PREFIX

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


@pytest.mark.usefixtures("in_engine")
def test_toolbx_contract(as_built, settings, saw):
    image = settings.container
    assert not image.entrypoint, f"the entrypoint {image.entrypoint} would wrap Toolbx's own start"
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
    saw("label, commands, sudo group, empty /home, no entrypoint")


@pytest.mark.usefixtures("in_engine")
def test_distrobox_contract(as_built, saw):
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


def test_own_python(box, as_built, saw):
    own = as_built.output("sh", "-c", f"python {PRINT_PREFIX}")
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
    saw(f"{own}, also in a login shell")


def test_pip(box, target, saw):
    python, where = box.python, ""
    if box.is_sif:
        # The file is read-only.
        box.output(python, "-m", "venv", "--system-site-packages", "--without-pip", "/tmp/venv")
        python, where = "/tmp/venv/bin/python", " in a venv"
    stack = [*(["torch", "torchvision"] if target.parts.torch else []), "llama-cpp-python"]
    tried = box.script("try_pip.py", *stack, python=python)
    assert not tried["error"], f"a user cannot pip install: {tried['error'][-300:]}"
    assert not tried["replaced"], f"pip would replace {', '.join(tried['replaced'])}"
    saw(f"a user can add packages{where}, and not replace the stack's")
