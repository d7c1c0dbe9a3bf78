"""What the engines know about a registry: stored logins, certificates, and whether it may do without TLS."""

import base64
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import docker.auth
import docker.errors
import platformdirs

from gpubox.util.errors import InputError


def on_loopback(repository: str) -> bool:
    return bool(re.match(r"(localhost|127(\.\d+){3})(:\d+)?/", repository))


def allows_plain_http(repository: str) -> bool:
    """On loopback, as in Docker, and where the user says so."""
    named = os.environ.get("GPUBOX_PLAIN_HTTP", "").replace(",", " ").split()
    return on_loopback(repository) or repository.split("/")[0] in named


def certificate_dirs(host: str) -> list[Path]:
    """The folders with a registry's certificates, as containers-certs.d(5) lists them. Docker has that layout too."""
    roots = (platformdirs.user_config_path("containers"), Path("/etc/containers"), Path("/etc/docker"))
    return [folder for root in roots if os.access(folder := root / "certs.d" / host, os.R_OK | os.X_OK)]


def stored_logins(repository: str) -> list[dict[str, str]]:
    """Podman's, then Docker's. Each has `username` and `password`, or `identitytoken`."""
    found = [podman_login(repository)]
    # A credential helper that is named and not installed has no login to give.
    with suppress(docker.errors.DockerException, ValueError):
        found.append(docker.auth.load_config().resolve_authconfig(repository.split("/")[0]))
    logins = [{key.lower(): value for key, value in login.items() if value} for login in found if login]
    return [login for login in logins if "identitytoken" in login or {"username", "password"} <= login.keys()]


def podman_login(repository: str) -> dict[str, str] | None:
    """What `podman login` stored for the longest prefix of the repository (containers-auth.json(5))."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    candidates = [
        os.environ.get("REGISTRY_AUTH_FILE"),
        f"{runtime}/containers/auth.json" if runtime else f"/run/containers/{os.getuid()}/auth.json",
        platformdirs.user_config_path("containers") / "auth.json",
    ]
    parts = repository.split("/")
    for path in (Path(name) for name in candidates if name and os.access(name, os.R_OK)):
        try:
            logins = json.loads(path.read_bytes()).get("auths", {})
            for length in range(len(parts), 0, -1):
                if secret := logins.get("/".join(parts[:length]), {}).get("auth"):
                    username, password = base64.b64decode(secret).decode().split(":", 1)
                    return {"username": username, "password": password, "serveraddress": parts[0]}
        except ValueError:
            raise InputError(f"{path} is damaged.", "Delete it, and run `podman login` again.") from None
    return None
