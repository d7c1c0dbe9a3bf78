"""AMD's ROCm wheels, which only a stack may bring. The default index has placeholders under their names."""

from urllib.parse import urlsplit

from gpubox.locks import requirements
from gpubox.model import facts

WHY = "only a stack brings AMD's wheels of ROCm, and the recipe devel its headers"


def is_rocm_wheel(name: str) -> bool:
    return requirements.is_among(name, facts.amd_wheels().names)


def known_names() -> list[str]:
    """A solver is told these beforehand, as it would run a placeholder's setup.py just to read its requirements."""
    known = facts.amd_wheels()
    return [*known.sdk, *known.device_wheels]


def is_amd_index(url: str) -> bool:
    host = f".{urlsplit(url).hostname}"
    return any(host.endswith(f".{known}") for known in facts.amd_wheels().hosts)
