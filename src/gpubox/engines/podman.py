"""Podman: a private API service for the length of a command, so that no socket has to be enabled."""

import fcntl
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import docker

from gpubox.engines import saved
from gpubox.engines.base import API_SECONDS, BuildRequest, Engine, Image, LayerCache
from gpubox.engines.logins import allows_plain_http
from gpubox.host import GroupPassing, group_passing
from gpubox.model import labels
from gpubox.util import files, processes
from gpubox.util.errors import GpuboxError, MissingError

START_SECONDS = 30
# How long an interrupted build may go on between two steps, before it is killed.
STEP_SECONDS = 8
LISTING_TRIES = 20
# The service ends by itself after this long without a request, in case gpubox is killed.
IDLE_SECONDS = 3600


class Podman(Engine):
    name = "podman"

    def __init__(self, cli: str) -> None:
        super().__init__(cli)
        self._info = json.loads(self.command("info", "--format=json", timeout=60))
        self._folder = tempfile.TemporaryDirectory(prefix="gpubox-")
        self._service: tuple[subprocess.Popen[bytes], docker.APIClient] | None = None

    def _client(self) -> docker.APIClient:
        if not self._service or self._service[0].poll() is not None:
            self._start_service()
        assert self._service
        return self._service[1]

    def _start_service(self) -> None:
        path, log = Path(self._folder.name, "api.sock"), Path(self._folder.name, "api.log")
        path.unlink(missing_ok=True)
        command = [self.cli, "system", "service", f"--time={IDLE_SECONDS}", f"unix://{path}"]
        with log.open("wb") as output, processes.uninterrupted():
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
            self._service = process, docker.APIClient(f"unix://{path}", "1.41", API_SECONDS)
        deadline = time.monotonic() + START_SECONDS
        while not _accepts(path):
            if process.poll() is not None or time.monotonic() > deadline:
                raise MissingError(f"`podman system service` did not start: {log.read_text().strip()}")
            time.sleep(0.01)

    def close(self) -> None:
        with processes.uninterrupted():
            if self._service:
                process, client = self._service
                client.close()
                process.terminate()
                try:
                    process.wait(processes.STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
            self._folder.cleanup()

    @property
    def group_passing(self) -> GroupPassing:
        host = self._info["host"]
        return group_passing(self.name, host["security"]["rootless"], host["ociRuntime"]["name"])

    @property
    def storage_driver(self) -> str:
        return str(self._info["store"]["graphDriverName"])

    @contextmanager
    def mounted(self, image: Image) -> Iterator[Path | None]:
        host = self._info["host"]
        # A rootless mount shows only in Podman's own namespace.
        if host["security"]["rootless"] or host.get("serviceIsRemote"):
            yield None
            return
        with self._created(image, ["--network=none"], 0) as name:
            yield Path(self.command("mount", name).strip())

    def storage_dirs(self) -> list[Path]:
        store = self._info["store"]
        return [Path(store["graphRoot"]), self._build_tmp()]

    def _build_tmp(self) -> Path:
        """Podman 4.3 keeps cache mounts here, under a name that all users share, so a rootless one gets its own."""
        store = self._info["store"]
        usual = store.get("imageCopyTmpDir") or "/var/tmp"
        shared = self._info["host"]["security"]["rootless"] and usual == "/var/tmp"
        return Path(store["graphRoot"], "tmp") if shared else Path(usual)

    def _build_command(self) -> list[str]:
        # Docker's format keeps the config, and so the image's id, through `save` and `push`.
        return [
            self.cli,
            "build",
            "--format=docker",
            "--layers",
            "--force-rm",
            "--security-opt=label=disable",
        ]

    @contextmanager
    def _building(self, command: list[str], request: BuildRequest, output: int) -> Iterator["subprocess.Popen[str]"]:
        with Path(self._info["store"]["runRoot"], "gpubox-builds.lock").open("w") as running:
            fcntl.flock(running, fcntl.LOCK_SH)
            before = self._working_containers()
            self._build_tmp().mkdir(exist_ok=True)
            try:
                env = {"TMPDIR": str(self._build_tmp()), **os.environ}
                with processes.child(command, env, stdout=output) as process:
                    try:
                        yield process
                    finally:
                        _fail_running_step(process)
            except BaseException:
                # While another build runs, a new working container may be that one's.
                with suppress(BlockingIOError):
                    fcntl.flock(running, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._sweep(before, request)
                raise

    def _sweep(self, before: dict[str, str], request: BuildRequest) -> None:
        """Remove the working containers that a killed build leaves."""
        with processes.uninterrupted():
            if left := self._working_containers().items() - before.items():
                steps = [image for image in self.images(labels.STAGE) if not image.tags]
                own = [*steps, *filter(None, map(self.image, request.args.values()))]
                for container, image_id in left:
                    # A stage `FROM scratch` has no image.
                    if not image_id or any(image.id == f"sha256:{image_id}" for image in own):
                        self.remove_container(container)

    def _working_containers(self, tries: int = LISTING_TRIES) -> dict[str, str]:
        try:
            listed = json.loads(self.command("ps", "--all", "--external", "--format=json") or "[]")
        except GpuboxError as error:
            # Podman gives up if another build removes a container while it makes the list.
            if tries == 1 or "not known" not in error.message:
                raise
            return self._working_containers(tries - 1)
        return {found["Id"]: found["ImageID"] for found in listed if found["State"] == "storage"}

    def remove_container(self, name: str) -> None:
        with suppress(GpuboxError):
            self.command("rm", "--force", "--volumes", "--time=0", name)

    def write_out(self, image: Image, folder: Path) -> saved.Saved:
        """`save` would rewrite the config of an image that came from an OCI manifest, and so change its id."""
        self.command("push", "--quiet", "--remove-signatures", image.id.removeprefix("sha256:"), f"dir:{folder}")
        return saved.of_folder(folder)

    def save(self, reference: str, archive: Path) -> None:
        """Podman cannot write an image that it pulled with zstd layers in Docker's format, so gpubox does that."""
        image = self.image(reference)
        if not image or "oci" not in self.command("image", "inspect", "--format={{.ManifestType}}", image.id):
            super().save(reference, archive)
            return
        with files.replacing(archive) as draft, files.scratch(archive.parent) as folder:
            (blobs := folder / "image").mkdir()
            saved.into_archive(self.write_out(image, blobs), [reference] if reference in image.tags else [], draft)

    def _push_parameters(self, repository: str) -> dict[str, str]:
        return {"tlsVerify": "false"} if allows_plain_http(repository) else {}

    def _pull_with_login(self, repository: str, digest: str, on_status: Callable[[str], None]) -> None:
        self.pull(f"{repository}@{digest}", on_status, _tls_flags(repository))

    def _cache_flags(self, cache: LayerCache) -> list[str]:
        writing = [f"--cache-to={cache.repository}"] if cache.writable else []
        return [f"--cache-from={cache.repository}", *writing, *_tls_flags(cache.repository)]

    def _untag(self, reference: str) -> None:
        self.command("untag", reference, reference)

    def prune_build_cache(self) -> None:
        """Podman's layer cache is its intermediate images."""


def _tls_flags(repository: str) -> list[str]:
    return ["--tls-verify=false"] if allows_plain_http(repository) else []


def _accepts(path: Path) -> bool:
    """The file is there a moment before the service listens."""
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def _fail_running_step(build: "subprocess.Popen[str]") -> None:
    """On a signal, `podman build` dies and leaves its step running. If the step dies, it cleans up."""
    with processes.uninterrupted():
        deadline = time.monotonic() + STEP_SECONDS
        while build.poll() is None and time.monotonic() < deadline:
            for pid in processes.contained_descendants(build.pid):
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                build.communicate(timeout=0.05)
