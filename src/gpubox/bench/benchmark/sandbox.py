"""A copy of gpubox as pip installs it, which may be edited and timed, and a Podman store that starts empty."""

import compileall
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from gpubox import engines
from gpubox.engines import Engine
from gpubox.util import files, paths, processes
from gpubox.util.errors import FailedError, GpuboxError

# A child's ru_maxrss starts from its parent's, so it reports its own peak.
GPUBOX = """\
import atexit, sys
atexit.register(lambda: print(*(line for line in open("/proc/self/status") if "VmHWM" in line), file=sys.stderr))
from gpubox.cli import main
main()
"""
PEAK = re.compile(r"VmHWM:\s*(\d+) kB")
SHOWN_LINES = 20


@dataclass(frozen=True, kw_only=True)
class TimedRun:
    seconds: float
    # Each line of the output, with the seconds until the next.
    lines: list[tuple[str, float]]

    @property
    def text(self) -> str:
        return "\n".join(line for line, _ in self.lines)

    @property
    def peak_bytes(self) -> int:
        return int(PEAK.findall(self.text)[-1]) * 1024


@dataclass(frozen=True)
class Sandbox:
    folder: Path

    def bundled(self, path: Path) -> Path:
        """The copy of one of gpubox's own files."""
        return self.folder / "gpubox" / "bundled" / path.relative_to(paths.BUNDLE)

    def gpubox(self, *arguments: str | Path, matrix: Path | None = None, codes: tuple[int, ...] = (0,)) -> TimedRun:
        """On the default matrix, whichever the current folder has."""
        chosen = matrix or self.bundled(paths.DEFAULT_MATRIX)
        return self.python(GPUBOX, *map(str, arguments), f"--matrix={chosen}", codes=codes)

    def python(self, code: str, *arguments: str, codes: tuple[int, ...] = (0,)) -> TimedRun:
        # This replaces the current folder, which `-c` would put first on the path.
        start = f"import sys; sys.path[0] = {str(self.folder)!r}\n"
        moments = [("start", time.perf_counter())]
        with processes.child([sys.executable, "-c", start + code, *arguments]) as process:
            moments += ((line.rstrip(), time.perf_counter()) for line in process.stdout or ())
            ended_with = process.wait()
        moments.append(("", time.perf_counter()))
        lines = [(line, until - since) for (line, since), (_, until) in pairwise(moments)]
        if ended_with not in codes:
            last = [line for line, _ in lines[1:] if line and not PEAK.match(line)][-SHOWN_LINES:]
            raise FailedError("\n".join([f"`{' '.join(arguments[:2])}` failed, so it has no time:", *last]))
        return TimedRun(seconds=moments[-1][1] - moments[0][1], lines=lines)


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with files.sole_scratch(paths.cache_dir() / "bench") as folder:
        copy = Sandbox(folder)
        shutil.copytree(paths.PACKAGE, folder / "gpubox", ignore=shutil.ignore_patterns("__pycache__", "bundled"))
        compileall.compile_dir(folder / "gpubox", quiet=2)
        for source in (paths.RECIPES, paths.PROBES, paths.SUITES):
            shutil.copytree(source, copy.bundled(source))
        shutil.copy(paths.DEFAULT_MATRIX, copy.bundled(paths.DEFAULT_MATRIX))
        yield copy


@contextmanager
def cold_podman(folder: Path) -> Iterator[Engine]:
    """Give this process and its children a Podman with no images, caches or wheels. Docker has only one store."""
    (folder / "tmp").mkdir()
    (cache := folder / "cache" / "gpubox").mkdir(parents=True)
    for kept in ("models", "cifar-10"):
        if (paths.cache_dir() / kept).exists():
            (cache / kept).symlink_to(paths.cache_dir() / kept)
    # Podman refuses a long path for its run-time files.
    with files.scratch() as short:
        settings = {"driver": "overlay", "graphroot": folder / "store", "runroot": short / "run"}
        settings["rootless_storage_path"] = settings["graphroot"]
        config = "".join(f"{key} = '''{value}'''\n" for key, value in settings.items())
        files.write_text(folder / "storage.conf", f"[storage]\n{config}")
        variables = {
            "CONTAINERS_STORAGE_CONF": folder / "storage.conf",
            # Podman keeps a build's cache mounts there.
            "TMPDIR": folder / "tmp",
            "XDG_CACHE_HOME": cache.parent,
            "GPUBOX_ENGINE": "podman",
        }
        with _environment(variables), engines.connect("podman") as available:
            engine = available.first()
            # The next step empties the store.
            if not engine.storage_dirs()[0].is_relative_to(folder):
                raise FailedError("Podman does not take a store of its own here, which a cold build needs.")
            try:
                yield engine
            finally:
                with processes.uninterrupted():
                    _remove_store(engine, folder)


def _remove_store(engine: Engine, folder: Path) -> None:
    """Its files belong to the user's subordinate ids, and Podman mounts one of its folders on itself."""
    with suppress(GpuboxError):
        engine.command("rmi", "--all", "--force")
    engine.close()
    script = 'umount --lazy "$1/store/overlay"; rm -rf "$1/store" "$1/tmp"'
    as_owner = [engine.cli, "unshare"] if os.geteuid() else []
    with processes.child([*as_owner, "sh", "-c", script, "sh", str(folder)]) as process:
        process.communicate()


@contextmanager
def _environment(variables: Mapping[str, object]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update({name: str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
