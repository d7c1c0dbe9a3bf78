"""The indexes that a project's files name. One is used only if a recipe lists it, as it can replace any package."""

import subprocess
import sys
from collections.abc import Collection, Iterator
from functools import cache
from urllib.parse import urlsplit

from uv import find_uv_bin

from gpubox.locks.index import without_login
from gpubox.model.recipe import Wants
from gpubox.model.target import Target
from gpubox.util.errors import InputError
from gpubox.util.network import Network


def options(target: Target, wants: Wants, net: Network) -> list[str]:
    """Lines of a requirements file. An index in pip's own settings needs none, and has its login there."""
    listed = dict.fromkeys(url for recipe in target.recipes for url in recipe.indexes)
    extra = [f"--extra-index-url={url}" for url in listed if url not in _configured(net)]
    return [*extra, *(f"--find-links={link}" for link in wants.find_links)]


def check_listed(target: Target, wants: Wants, needed: Collection[str], net: Network) -> None:
    """`needed` has the packages for which an index that is named for just one of them counts."""
    known = [
        *_configured(net),
        *(url for recipe in target.recipes for url in (*recipe.indexes, *recipe.without_indexes)),
    ]
    for index in wants.indexes:
        url = without_login(index.url)
        if (not index.package or index.package in needed) and url not in known and not _is_default(url):
            what = f" for {index.package}" if index.package else ""
            raise InputError(
                f"{index.where} names the index {url}{what}, and no recipe of {target.name} lists it.",
                f"If you trust it, add `indexes: [{url}]` to the recipe. "
                f"To take the packages from your usual index, add `without_indexes: [{url}]`.",
            )


def _configured(net: Network) -> Iterator[str]:
    named = (net.variables.get(name, "") for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"))
    return map(without_login, " ".join(named).split())


def _is_default(url: str) -> bool:
    return urlsplit(url).hostname == _default_host()


@cache
def _default_host() -> str | None:
    """uv prints its own default when it has no settings and nothing to solve."""
    command = [
        find_uv_bin(),
        "pip",
        "compile",
        "-",
        "--no-config",
        "--no-cache",
        "--offline",
        "--no-header",
        "--emit-index-url",
        "--python",
        sys.executable,
    ]
    printed = subprocess.run(command, input="", capture_output=True, text=True, env={}).stdout
    return urlsplit(printed.removeprefix("--index-url").strip()).hostname
