"""The largest layer that a registry takes, where its makers state one."""

from collections.abc import Iterable

from gpubox.engines import Layer
from gpubox.util import console, text
from gpubox.util.errors import FailedError

# From "Working with the Container registry" in GitHub's documentation, which also allows 10 minutes for each.
LARGEST_LAYER_GB = {"ghcr.io": 10}
REMEDY = "Spread its files over several recipes or steps, mount them at run time, or use another registry."


def applies(repository: str) -> bool:
    return repository.partition("/")[0] in LARGEST_LAYER_GB


def refuse_large_layer(repository: str, reference: str, packed_bytes: int) -> None:
    host = repository.partition("/")[0]
    if applies(repository) and packed_bytes > LARGEST_LAYER_GB[host] * 1e9:
        raise FailedError(
            f"{reference} is not pushed: one layer packs to {packed_bytes / 1e9:.1f} GB, "
            f"and {host} takes at most {LARGEST_LAYER_GB[host]} GB.",
            f"`size` lists the layers. {REMEDY}",
        )


def warn_of_large_layers(repository: str, reference: str, unpacked: Iterable[Layer]) -> None:
    """An engine packs while it uploads, so only the unpacked size is known beforehand."""
    host = repository.partition("/")[0]
    for layer in unpacked:
        if layer.size_bytes > LARGEST_LAYER_GB[host] * 1e9:
            console.note(
                f"{reference} has a layer of {layer.size_bytes / 1e9:.1f} GB, from "
                f"`{text.excerpt(text.instruction(layer.instruction))}`. "
                f"{host} will refuse it unless it packs to {LARGEST_LAYER_GB[host]} GB. {REMEDY}",
                "yellow",
            )
