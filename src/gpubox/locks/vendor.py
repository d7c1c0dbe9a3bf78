"""AMD's ROCm wheels, which only a stack may bring. The default index has placeholders under their names."""

from urllib.parse import urlsplit

from gpubox.locks import requirements
from gpubox.model import facts
from gpubox.model.target import Target

WHY = "only a stack brings AMD's wheels of ROCm, and the recipe devel its headers"


def is_rocm_wheel(name: str) -> bool:
    return requirements.is_among(name, facts.amd_wheels().names)


def known_names(target: Target) -> list[str]:
    """A solver is told these beforehand, as it would run a placeholder's setup.py just to read its requirements."""
    pinned = (pin.partition("==")[0] for pin in target.parts.torch_pins)
    return [*facts.amd_wheels().sdk, *filter(is_rocm_wheel, pinned)]


def is_amd_index(url: str) -> bool:
    host = f".{urlsplit(url).hostname}"
    return any(host.endswith(f".{known}") for known in facts.amd_wheels().hosts)
