"""The one module that drives Apptainer from Python. Job scripts call it themselves."""

import itertools
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from gpubox.engines.sif import ORIGIN, Origin, Sif, locate
from gpubox.util import processes
from gpubox.util.errors import FailedError, MissingError, is_disk_full

GENERIC_JSON = "6"
COLOUR = re.compile(r"\x1b\[\d+m")
# What many clusters and containers forbid comes first, and is then done without.
NETWORKS = (("--net", "--network=none"), ())


def program() -> str:
    if found := shutil.which("apptainer"):
        return found
    raise MissingError(
        "Apptainer is not installed, or not on PATH.",
        "On a cluster, try `module load apptainer`. Elsewhere install it, from conda-forge or your system's packages.",
    )


def output(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> str:
    with processes.child(list(map(str, command)), {**os.environ, **(env or {})}) as process:
        printed = process.communicate()[0]
    if not process.returncode:
        return printed
    said = f"Apptainer failed: {' '.join(COLOUR.sub('', printed).split())[-600:]}"
    if is_disk_full(printed):
        raise MissingError(f"The disk is full. {said}", "Free some space, or name another place in APPTAINER_TMPDIR.")
    raise FailedError(said)


def scratch_parent(usual: Path | None = None) -> Path | None:
    """Where an unpacked image goes."""
    return Path(named) if (named := os.environ.get("APPTAINER_TMPDIR")) else usual


def convert(archive: Path, origin: Origin, path: Path, fast: bool) -> None:
    """Make a SIF file from an archive of `docker save`, with no privilege. Temporary files go beside the archive."""
    level = ["--mksquashfs-args=-Xcompression-level 1"] if fast else []
    build = [program(), "--quiet", "build", "--disable-cache", *level, str(path), f"docker-archive:{archive}"]
    output(build, {"APPTAINER_TMPDIR": str(archive.parent)})
    (note := archive.with_name(ORIGIN)).write_text(origin.model_dump_json())
    # The object joins the file system's group, so that `apptainer sign` covers it.
    output([program(), "sif", "add", f"--datatype={GENERIC_JSON}", "--groupid=1", f"--filename={ORIGIN}", path, note])


def unpack(sif: Sif, folder: Path) -> Path:
    root = locate(folder / "root")
    try:
        output([program(), "--quiet", "build", "--sandbox", root, sif.path], {"APPTAINER_TMPDIR": str(folder)})
    except FailedError:
        # For this step Apptainer wants every capability of root, and root in a container lacks some.
        if os.geteuid() or not shutil.which("unsquashfs"):
            raise
        output(["unsquashfs", "-quiet", "-no-progress", "-offset", str(sif.offset), "-dest", root, sif.path])
    return root


def way_in(images: Sequence[Path], home: Path, binds: Mapping[str, Path], flags: Sequence[str]) -> list[str]:
    """The words that go before a command to run it, apart from the user's files, in the first image that starts."""
    theirs = [name for name in os.environ if re.match(r"(APPTAINER|SINGULARITY)(ENV_|_BIND|_MOUNT)", name)]
    start = ["env", *(f"--unset={name}" for name in theirs), program(), "--silent", "exec", "--no-eval", "--cleanenv"]
    # --pid makes sure that no process outlasts the command.
    start += ["--pid", "--no-mount=cwd,tmp", f"--home={home}:/tmp", f"--bind={home}:/var/tmp", "--pwd=/tmp", *flags]
    start += [f"--bind={source}:{inside}:ro" for inside, source in binds.items()]
    for image, user, network in itertools.product(images, ((), ("--userns",)), NETWORKS):
        words = [*start, *user, *network, str(image)]
        try:
            output([*words, "true"])
        except FailedError as error:
            failure = error
        else:
            return words
    raise failure


def environment(enter: Sequence[str]) -> dict[str, str]:
    return dict(setting.partition("=")[::2] for setting in output([*enter, "env", "--null"]).split("\0") if setting)
