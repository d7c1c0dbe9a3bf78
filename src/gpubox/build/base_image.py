"""The Debian image that a build starts from: pulled, or else made with mmdebstrap."""

import hashlib
import shlex
import shutil

from gpubox.build import sources
from gpubox.build.log import BuildLog
from gpubox.build.shared import SharedCache
from gpubox.engines import Engine
from gpubox.model import labels
from gpubox.model.target import CACHE_REPOSITORY, Base
from gpubox.util import files, processes
from gpubox.util.errors import MissingError
from gpubox.util.network import Network

# Debian's slim image leaves out the same files.
SLIM = (
    *(f"path-exclude=/usr/share/{folder}/*" for folder in ("doc", "info", "locale")),
    "path-exclude=/usr/share/man/*.gz",
    "path-include=/usr/share/doc/*/copyright",
)


def local_name(base: Base) -> str:
    return f"{CACHE_REPOSITORY}:debian-{base.suite}"


def ensure_base(engine: Engine, base: Base, net: Network, log: BuildLog, shared: SharedCache | None = None) -> str:
    """The name of an image that the engine now has."""
    if engine.image(base.image):
        return base.image
    if not base.suite:
        sources.ensure_image(engine, base.image, "base_image", log)
        return base.image
    reason = sources.try_pull(engine, base.image, log)
    if not reason:
        return base.image
    log.stage(f"{base.image} cannot be pulled ({reason}); using Debian {base.suite} made with mmdebstrap")
    # No two runs of mmdebstrap give the same image, and cached layers fit only the one that they were built on.
    key = f"debian-{base.suite}-{hashlib.sha256(base.image.encode()).hexdigest()[:16]}"
    with files.exclusive(local_name(base)):
        if not engine.image(local_name(base)) and not (shared and shared.fetch(engine, key, local_name(base), log)):
            _bootstrap(engine, base, net, log)
        if shared:
            shared.offer(engine, key, local_name(base), log)
    return local_name(base)


def _bootstrap(engine: Engine, base: Base, net: Network, log: BuildLog) -> None:
    if not shutil.which("mmdebstrap"):
        raise MissingError(
            f"{base.image} cannot be pulled, and mmdebstrap, which could make it here, is not installed.",
            f"Install mmdebstrap and debian-archive-keyring, or get that image into {engine.name} another way.",
        )
    env = net.environ
    if proxy := env.get("GPUBOX_APT_PROXY"):
        env.update(http_proxy=proxy, https_proxy=proxy)
    with files.scratch() as folder:
        archive = folder / "root.tar"
        command = [
            *("mmdebstrap", "--variant=minbase", "--include=ca-certificates", "--architectures=amd64"),
            *(f"--dpkgopt={rule}" for rule in SLIM),
            *(_mirror_hooks(base) if "GPUBOX_DEBIAN_MIRROR" in env else []),
            # mmdebstrap copies these from the host.
            '--customize-hook=rm -f "$1/etc/resolv.conf" "$1/etc/hostname"',
            *(str(base.suite), str(archive)),
        ]
        with processes.child(command, env) as process:
            for line in process.stdout or ():
                log.line(line.rstrip())
            if process.wait():
                raise log.failure("mmdebstrap")
        engine.import_root(archive, local_name(base), {labels.LOCAL_BASE: f"mmdebstrap-{base.suite}"})


def _mirror_hooks(base: Base) -> list[str]:
    """Fetch from the host's mirror, then put the default sources back, so that the image does not name it."""
    listed, kept = '"$1/etc/apt/sources.list"', '"$1/sources.default"'
    suite = shlex.quote(str(base.suite))
    lines = (
        f'echo deb "$GPUBOX_DEBIAN_MIRROR" {suite} main; [ -z "$GPUBOX_DEBIAN_SECURITY_MIRROR" ] || '
        f'echo deb "$GPUBOX_DEBIAN_SECURITY_MIRROR" {suite}-security main'
    )
    return [
        f"--setup-hook=mv {listed} {kept} && ({lines}) > {listed}",
        f"--customize-hook=mv {kept} {listed}",
    ]
