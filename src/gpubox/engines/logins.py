"""Podman's stored logins. The SDK reads Docker's by itself."""

import base64
import json
import os
from pathlib import Path

import platformdirs

from gpubox.errors import InputError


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
