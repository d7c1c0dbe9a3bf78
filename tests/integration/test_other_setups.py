"""gpubox installed outside the checkout, with Docker, with rootless Podman, and with no container."""

import json
import os
import tarfile
import uuid
from pathlib import Path

import pytest

from accounts import account, build_wheel, install
from gpubox import engines
from gpubox.util import paths
from gpubox.util.network import host_network
from services import need
from support import ROOT, details, gpubox, run

SECRET = "s3cret-" + uuid.uuid4().hex


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


def build_and_verify(command, *verify_flags):
    [built] = json.loads(command("build", "--target=cpu", "--json").stdout)
    [report] = json.loads(command("verify", "--target=cpu", "--json", *verify_flags).stdout)
    assert report["image_id"] == built["image_id"]
    return built, report


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_installed_it_works_in_an_empty_folder(kind, wheel, cpu_image, tmp_path):
    source = wheel
    if kind == "git":
        # Of the files as they are now, committed or not.
        git = ["git", f"--git-dir={tmp_path}/gpubox.git", f"--work-tree={ROOT}"]
        run("git", "init", "--bare", tmp_path / "gpubox.git")
        run(*git, "add", "--all")
        run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--message=test")
        source = f"git+file://{tmp_path}/gpubox.git"
    program = install(source, tmp_path / "venv")
    assert list((tmp_path / "venv").glob("lib/*/site-packages/gpubox/py.typed"))
    (empty := tmp_path / "empty").mkdir()
    built, report = build_and_verify(lambda *a: run(program, *a, "--engine=podman", cwd=empty), "--contents-only")
    # The same context as the checkout's, or it would be built again.
    assert built == {**cpu_image, "cached": True}
    assert report["level"] == "inspected"
    assert not list(empty.iterdir())


@pytest.mark.long
def test_docker_builds_it_with_company_settings_that_leave_no_trace(docker, cpu_image, base_archive, tmp_path):
    docker.cli("load", "--input", base_archive[0])
    env = {"no_proxy": f"{os.environ.get('no_proxy', '')},{SECRET}", "PIP_TRUSTED_HOST": SECRET, "HF_TOKEN": SECRET}
    built, report = build_and_verify(lambda *arguments: docker.gpubox(*arguments, env=env))
    assert report["level"] == "cpu"
    assert "compiling" not in "".join(log.read_text() for log in tmp_path.rglob("*.log"))

    assert SECRET not in docker.cli("history", "--no-trunc", built["image"]).stdout
    assert SECRET not in docker.cli("image", "inspect", built["image"]).stdout
    search = f"grep -rlF {SECRET} /etc /opt /root /run /tmp /var /usr/local; ls -A /run/secrets"
    assert not docker.cli("run", "--rm", "--network=none", built["image"], "sh", "-c", search, check=False).stdout


def test_toolbox_hands_dockers_image_to_podman(
    docker, podman, toolbox_env, matrix_file, tmp_path, monkeypatch, cleanup
):
    image, box = "localhost/gpubox:handed", f"gpubox-test-{uuid.uuid4().hex[:8]}"
    with tarfile.open(tmp_path / "root.tar", "w") as archive:
        archive.add(__file__, SECRET)
    docker.cli("import", tmp_path / "root.tar", image)
    for engine in (docker, podman):
        cleanup.callback(engine.cli, "rmi", "--force", image, check=False)
    for variable, value in {**docker.env, **toolbox_env, "GPUBOX_ENGINE": ""}.items():
        monkeypatch.setenv(variable, value)

    matrix = matrix_file("version: 1\nstacks: {handed: {from: cpu}}")
    assert "from docker to podman" in gpubox("toolbox", "--target=handed", "--name", box, "--matrix", matrix).stderr
    with engines.connect("docker") as available:
        source, found = available.find(image, "")
        in_box = podman.cli("container", "inspect", "--format=sha256:{{.Image}}", box).stdout.strip()
        assert in_box == source.image_id(found) == source.exported_config_digest(found)


@pytest.fixture
def user(cleanup):
    """A new account, as `as_user(*command)`, with the compiled wheels and the model in its cache."""
    as_user = cleanup.enter_context(account("wheels", "models"))
    home = as_user.home
    (home / "run").mkdir(0o700)
    # Podman 4.3 would take vfs.
    (home / ".config/containers").mkdir(parents=True)
    (home / ".config/containers/storage.conf").write_text('[storage]\ndriver = "overlay"\n')
    as_user.env |= {"XDG_RUNTIME_DIR": f"{home}/run", "GPUBOX_ENGINE": ""}
    (home / "run/bus").touch()
    as_user.session = ["env", "--unset=USER", "SHELL=/bin/bash", f"DBUS_SYSTEM_BUS_ADDRESS=unix:path={home}/run/bus"]
    # Ends the process that holds the account's user namespace.
    cleanup.callback(as_user, "podman", "system", "migrate", check=False)
    cleanup.callback(as_user, "podman", "rm", "--all", "--force", "--time=0", check=False)
    return as_user


@pytest.mark.long
def test_rootless_podman_with_no_socket(podman, cpu_image, wheel, user):
    program = install(wheel, user.home / "venv", "/usr/bin/python3")
    assert user("podman", "info", "--format={{.Host.Security.Rootless}}").stdout == "true\n"
    _, report = build_and_verify(lambda *arguments: user(program, *arguments))
    assert report["level"] == "cpu"
    assert not list(user.home.glob("run/**/*.sock"))
    # apt's lists would name the host's mirror.
    lists = user("podman", "run", "--rm", "--network=none", report["image"], "ls", "-a", "/var/lib/apt/lists")
    assert "InRelease" not in lists.stdout

    need("toolbox")
    toolbox = [*user.session, "toolbox"]
    user(*toolbox, "create", "--image", report["image"], "box")
    assert json.loads(user(*toolbox, "run", "--container=box", "debug-pytorch", "--json").stdout)["ok"]
    sudo = user(*toolbox, "run", "--container=box", "sudo", "--non-interactive", "id", "--user")
    assert sudo.stdout == "0\n"


@pytest.mark.long
def test_every_way_in_as_a_user_with_another_torch_at_home(podman, cpu_image, wheel, user):
    program = install(wheel, user.home / "venv", "/usr/bin/python3")
    podman.cli("save", "--output", user.home / "cpu.tar", cpu_image["image"])
    user("podman", "load", "--input", "cpu.tar")
    # A rootless network needs /dev/net/tun, which may be root's alone.
    user(program, "run", "--network=none", "--command", "touch made-inside")
    assert (user.home / "made-inside").stat().st_uid == user.home.stat().st_uid != 0

    need("toolbox")
    need("distrobox")
    for folder in (".local/lib/python3.12/site-packages", "project"):
        (user.home / folder / "torch").mkdir(parents=True)
        (user.home / folder / "torch/__init__.py").write_text("raise ImportError('this is the torch of the host')")
    # Toolbx drops the variable, and gets it back from the profile.
    python_path = f"PYTHONPATH={user.home}/project"
    (user.home / ".profile").write_text(f"export {python_path}\necho Welcome\n")
    for tool in ("toolbox", "distrobox"):
        verify = [*user.session, python_path, program, "verify", "--target=cpu", f"--via={tool}", "--json"]
        [report] = json.loads(user(*verify).stdout)
        assert (report["level"], report["via"]) == ("cpu", tool)
        assert f"{tool}, as user {user.home.stat().st_uid}" in details(report, "passed")["in-box"]
    assert not user("podman", "ps", "--all", "--quiet").stdout


@pytest.mark.long
def test_local_in_a_python_that_has_the_stack(podman, cpu_image, wheel):
    script = f"/opt/gpubox/build/online pip install -q --no-cache-dir /{wheel.name} >&2"
    script += " && /opt/gpubox/build/online gpubox verify --local --json --model /model --cifar10 /cifar10"
    need("a copy of CIFAR-10 in GPUBOX_CIFAR10", works=bool(os.environ.get("GPUBOX_CIFAR10")))
    with host_network() as net:
        mounts = {
            wheel: f"/{wheel.name}",
            next((paths.cache_dir() / "models").glob("*.gguf")): "/model",
            Path(os.environ["GPUBOX_CIFAR10"]).resolve(): "/cifar10",
            **{path: f"/run/secrets/{name}" for name, path in net.secrets.items()},
        }
        flags = ["--rm", "--network=host", "--security-opt=label=disable"]
        flags += [f"--volume={source}:{inside}:ro" for source, inside in mounts.items()]
        [report] = json.loads(podman.cli("run", *flags, cpu_image["image"], "sh", "-c", script).stdout)
    assert (report["target"], report["image_id"], report["level"]) == ("local", None, "cpu")
    assert details(report, "passed").keys() == {"debug-pytorch", "debug-llama", "train-cifar10", "chat-gguf"}
