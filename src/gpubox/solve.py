"""Making locks: conda-forge's packages through py-rattler, wheels through uv."""

import subprocess
import sys

import tomli
from uv import find_uv_bin

from gpubox import files, network
from gpubox.errors import FailedError, MissingError
from gpubox.locks import Lock, conda_request
from gpubox.network import Network
from gpubox.paths import RECIPES, cache_dir
from gpubox.target import Environment

# Debian 12.
PLATFORM = "x86_64-manylinux_2_36"


def solve(environment: Environment, net: Network, mirror: str | None = None) -> Lock:
    """`mirror` takes the place of the environment's extra index, if it has one."""
    index = environment.extra_index and (mirror or environment.extra_index)
    return Lock(
        version=1,
        request=environment,
        conda=_solve_conda(environment, net),
        pip=[
            *_solve_pip(environment, environment.pip, "--only-binary=:all:", index, net),
            *_solve_pip(environment, environment.pip_sources, "--no-deps", index, net),
        ],
    )


def _solve_conda(environment: Environment, net: Network) -> list[str]:
    if not environment.conda:
        return []
    command = [sys.executable, str(RECIPES / "scripts" / "conda_env.py")]
    env = {**net.environ, "RATTLER_CACHE_DIR": str(cache_dir() / "solver" / "conda")}
    return _run(environment, command, conda_request(environment), env).splitlines()


def _solve_pip(
    environment: Environment, requirements: tuple[str, ...], mode: str, index: str | None, net: Network
) -> list[str]:
    if not requirements:
        return []
    settings = net.variables
    # Indexes go in variables, which other users cannot read as they can a command line.
    env = {
        **net.environ,
        "UV_CACHE_DIR": str(cache_dir() / "solver" / "uv"),
        "UV_DEFAULT_INDEX": settings.get("PIP_INDEX_URL"),
        "UV_INDEX": " ".join(filter(None, [index, settings.get("PIP_EXTRA_INDEX_URL")])),
        "UV_INSECURE_HOST": settings.get("PIP_TRUSTED_HOST"),
    }
    command = [
        *(find_uv_bin(), "pip", "compile", mode, "--quiet", "--no-config", "--python", sys.executable),
        *("--python-version", environment.python, "--python-platform", PLATFORM),
        # As pip chooses among several indexes.
        *("--index-strategy", "unsafe-best-match"),
        # This format lists only the files for the platform.
        *("--format", "pylock.toml", "--generate-hashes"),
    ]
    output = _run(environment, command, list(requirements), {k: v for k, v in env.items() if v})
    lines = []
    for package in tomli.loads(output)["packages"]:
        archives = package.get("wheels") or [package["sdist"]]
        hashes = sorted({f"--hash=sha256:{archive['hashes']['sha256']}" for archive in archives})
        lines.append(" ".join([f"{package['name']}=={package['version']}", *hashes]))
    return lines


def _run(environment: Environment, command: list[str], request: list[str], env: dict[str, str]) -> str:
    with files.scratch() as folder:
        listing = folder / "request.txt"
        listing.write_text("\n".join(request))
        result = subprocess.run([*command, str(listing)], capture_output=True, text=True, env=env)
    if result.returncode == 0:
        return result.stdout
    message = f"Could not lock {environment.name}:\n{result.stderr.strip()}"
    if network.UNREACHABLE.search(result.stderr):
        raise MissingError(message, network.REMEDY)
    raise FailedError(message, "Check the stack's versions in the matrix, and that your index has them.")
