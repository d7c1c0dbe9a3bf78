"""Making locks: conda-forge's packages through py-rattler, wheels through uv."""

import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tomli
from uv import find_uv_bin

from gpubox.locks import uv_cache
from gpubox.locks.index import with_login
from gpubox.locks.requirements import is_among
from gpubox.locks.store import Lock, conda_request
from gpubox.model.target import Environment
from gpubox.util import files, network
from gpubox.util.errors import FailedError, MissingError
from gpubox.util.network import Network
from gpubox.util.paths import BUILD_SCRIPTS, cache_dir

# Debian 12.
PLATFORM = "x86_64-manylinux_2_36"
# They are about the files that gpubox hands to uv, and never the cause of a failure.
UV_WARNING = re.compile(r"^warning: .*\n?", re.MULTILINE)


class NoSolution(FailedError):
    """The requirements contradict each other."""


def solve(environment: Environment, net: Network, mirror: str | None = None) -> Lock:
    """`mirror` takes the place of the environment's extra index, if it has one."""
    uv = Uv(environment.name, environment.python, environment.extra_index and (mirror or environment.extra_index), net)
    conda = _solve_conda(environment, net)
    pip = _with_vendor(environment, uv) if environment.vendor_pip else uv.hashed(environment.pip, "--only-binary=:all:")
    return Lock(
        version=1, request=environment, conda=conda, pip=[*pip, *uv.hashed(environment.pip_sources, "--no-deps")]
    )


def _with_vendor(environment: Environment, uv: "Uv") -> list[str]:
    """The vendor's index alone gives the versions and hashes of the vendor's packages, whatever another offers."""

    def is_vendors(pin: str) -> bool:
        return is_among(pin.partition("==")[0], environment.vendor_names)

    alone = uv.on_its_index_alone()
    own = list(filter(is_vendors, alone.pins(environment.vendor_pip)))
    if not own:
        # uv only warns of an extra that a package lacks.
        raise MissingError(
            f"Could not lock {environment.name}: {uv.index} has no wheels for {', '.join(environment.vendor_pip)}.",
            "Change `index:` for this stack in the matrix, or take another stack.",
        )
    others = [pin for pin in uv.pins([*environment.pip, *own]) if not is_vendors(pin)] if environment.pip else []
    return sorted([*alone.hashed(own, "--no-deps"), *uv.hashed(others, "--no-deps")])


def _solve_conda(environment: Environment, net: Network) -> list[str]:
    if not environment.conda:
        return []
    command = [sys.executable, str(BUILD_SCRIPTS / "conda_env.py"), "request.txt"]
    env = {**net.environ, "RATTLER_CACHE_DIR": str(cache_dir() / "solver" / "conda")}
    return _run(environment.name, command, {"request.txt": conda_request(environment)}, env).splitlines()


@dataclass(frozen=True)
class Uv:
    # The name of the lock that is being made.
    name: str
    python: str
    index: str | None
    net: Network
    # Whether the user's own variables for uv may add places to look in.
    takes_more_indexes: bool = True

    def on_its_index_alone(self) -> "Uv":
        indexes = {"PIP_INDEX_URL": with_login(str(self.index), self.net), "PIP_EXTRA_INDEX_URL": ""}
        net = replace(self.net, variables=self.net.variables | indexes)
        return replace(self, index=None, net=net, takes_more_indexes=False)

    def pins(self, requirements: Sequence[str]) -> list[str]:
        """Versions with no hashes, for which uv would fetch each file that the index lists without one."""
        return self.compile(["--no-config", "--no-header", "--no-annotate"], {"request.txt": requirements}).split()

    def hashed(self, requirements: Sequence[str], mode: str) -> list[str]:
        """Lines for pip's --require-hashes."""
        if not requirements:
            return []
        # This format lists only the files for the platform.
        output = self.compile([mode, "--no-config", "--format=pylock.toml"], {"request.txt": requirements})
        lines = []
        for package in tomli.loads(output)["packages"]:
            archives = package.get("wheels") or [package.get("archive") or package["sdist"]]
            hashes = sorted({f"--hash=sha256:{self._sha256(package['name'], archive)}" for archive in archives})
            version = f" @ {package['archive']['url']}" if "archive" in package else f"=={package['version']}"
            lines.append(" ".join([package["name"] + version, *hashes]))
        return lines

    def _sha256(self, package: str, archive: Mapping[str, Any]) -> str:
        """uv works out a hash that the index leaves out, as PyTorch's does for some files."""
        if digest := archive.get("hashes", {}).get("sha256"):
            return str(digest)
        raise FailedError(
            f"Could not lock {self.name}: neither the index nor uv gives a SHA-256 for a file of {package}.",
            "Run `pip install --upgrade uv` in gpubox's environment, or take an index that lists SHA-256 hashes.",
        )

    def resolve(
        self,
        requirements: Sequence[str],
        leave_out: Sequence[str],
        preferred: Mapping[str, str],
        without_dependencies: Mapping[str, str | None],
    ) -> str:
        """A line for each package, which ends with those that ask for it."""
        inputs = {
            "request.txt": requirements,
            "leave-out.txt": leave_out,
            # uv keeps the versions that it finds in its output file, where it can.
            "output.txt": [f"{name}=={version}" for name, version in preferred.items()],
            "uv.toml": [
                f'[[dependency-metadata]]\nname = "{name}"\n' + (f'version = "{version}"' if version else "")
                for name, version in without_dependencies.items()
            ],
        }
        flags = ["--config-file=uv.toml", "--excludes=leave-out.txt", "--output-file=output.txt", "--no-sources"]
        return self.compile([*flags, "--annotation-style=line", "--no-header"], inputs)

    def compile(self, flags: Sequence[str], inputs: Mapping[str, Sequence[str]]) -> str:
        settings = self.net.variables
        # Indexes go in variables, which other users cannot read as they can a command line.
        env = {
            **self.net.environ,
            "UV_CACHE_DIR": str(uv_cache.folder()),
            # An address that is broken over two lines could not be masked.
            "UV_NO_WRAP": "1",
            "UV_DEFAULT_INDEX": settings.get("PIP_INDEX_URL"),
            "UV_INDEX": " ".join(filter(None, [self.index, settings.get("PIP_EXTRA_INDEX_URL")])),
            "UV_INSECURE_HOST": settings.get("PIP_TRUSTED_HOST"),
            **dict.fromkeys(() if self.takes_more_indexes else ("UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")),
        }
        command = [
            *(find_uv_bin(), "pip", "compile", *flags, "--python", sys.executable),
            *("--python-version", self.python, "--python-platform", PLATFORM),
            # This makes uv choose among several indexes as pip does.
            *("--index-strategy", "unsafe-best-match", "request.txt"),
        ]
        try:
            return _run(self.name, command, inputs, {name: value for name, value in env.items() if value})
        finally:
            uv_cache.tidy()


def _run(name: str, command: list[str], inputs: Mapping[str, Sequence[str]], env: dict[str, str]) -> str:
    with files.scratch() as folder:
        for file, lines in inputs.items():
            (folder / file).write_text("\n".join(lines), encoding="utf-8", errors="surrogateescape")
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=env, cwd=folder)
    if result.returncode == 0:
        return result.stdout
    message = f"Could not lock {name}:\n{UV_WARNING.sub('', result.stderr).strip()}"
    if network.UNREACHABLE.search(result.stderr):
        raise MissingError(message, network.REMEDY)
    kind = NoSolution if "No solution found" in result.stderr else FailedError
    raise kind(message, "Check the versions in the matrix and the recipes, and that your index has them.")
