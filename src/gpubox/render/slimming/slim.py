"""Cut libraries down to the code for some processors. One that is not understood, or not proved, stays whole."""

import argparse
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gpubox.inspection.window import DamagedError
from gpubox.render.slimming import checksums
from gpubox.render.slimming.elf_file import SharedObject
from gpubox.render.slimming.files import file_digest, listed, opened
from gpubox.render.slimming.proof import Prover, UnprovedError
from gpubox.render.slimming.rewrite import Rewriting

COMGR = "libamd_comgr*.so*"


@dataclass(kw_only=True)
class SlimmingOutcome:
    """One library in the record, which model/slimming.py reads."""

    path: str
    original_bytes: int
    original_sha256: str
    size_bytes: int
    sha256: str
    # The processors whose code was taken out.
    removed: list[str] = field(default_factory=list)
    why_whole: str | None = None

    def __str__(self) -> str:
        if self.why_whole:
            return f"{self.path} stays whole: {self.why_whole}"
        return (
            f"{self.path} went from {self.original_bytes / 1e6:,.1f} to {self.size_bytes / 1e6:,.1f} MB, and is proved"
        )


def slim(library: Path, processors: Sequence[str], prover: Prover | None) -> SlimmingOutcome:
    size, sha256 = library.stat().st_size, file_digest(library)
    outcome = SlimmingOutcome(
        path=str(library), original_bytes=size, original_sha256=sha256, size_bytes=size, sha256=sha256
    )
    try:
        outcome.removed = _replace(library, processors, prover)
    except (DamagedError, UnprovedError) as error:
        outcome.why_whole = str(error)
    else:
        outcome.size_bytes, outcome.sha256 = library.stat().st_size, file_digest(library)
    return outcome


def _replace(library: Path, processors: Sequence[str], prover: Prover | None) -> list[str]:
    """Returns the processors whose code has gone."""
    # It lies beside the original, so that it finds the same libraries there.
    trial = library.with_name(f"slimmed-{library.name}")
    try:
        with opened(library) as file, trial.open("wb") as out:
            rewriting = Rewriting(SharedObject(file), processors)
            if not rewriting.dropped:
                raise UnprovedError("it has no code for other cards")
            if not prover:
                raise UnprovedError("the image has no comgr to prove it with")
            if not rewriting.write(out):
                raise UnprovedError("it has too little code for other cards to get smaller")
        shutil.copymode(library, trial)
        prover.prove(library, trial)
        trial.replace(library)
        return sorted(rewriting.dropped, key=lambda name: (len(name), name))
    finally:
        trial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held", type=Path, help="the list of libraries that `hold` wrote")
    parser.add_argument("--keep", nargs="+", required=True, help="the cards, and the generic targets that cover them")
    parser.add_argument("--root", type=Path, required=True, help="the top of the system, or site-packages")
    parser.add_argument("--runtime", type=Path, required=True, help="the folder with HIP's runtime and comgr")
    parser.add_argument("--record", type=Path, required=True)
    args = parser.parse_args()
    comgr = min(args.runtime.glob(COMGR), default=None)
    outcomes = []
    for library in listed(args.held):
        outcome = slim(library, args.keep, comgr and Prover(comgr, args.keep, [args.runtime]))
        if not outcome.why_whole:
            checksums.update(args.root, library)
        print(f"slim: {outcome}", flush=True)
        outcomes.append(asdict(outcome))
    args.record.write_text(json.dumps({"kept": args.keep, "libraries": outcomes}, indent=1) + "\n")


if __name__ == "__main__":
    main()
