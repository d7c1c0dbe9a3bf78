"""Modules of gpubox that also run inside a build."""


def scripts() -> dict[str, bytes]:
    return {}
