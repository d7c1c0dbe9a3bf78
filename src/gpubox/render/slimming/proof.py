"""The proof that a rewritten library does for some cards what the original did.

The system's loader and the image's comgr say what each file means. They run in processes of their own, so that a crash
is only a reason, and so that their memory does not add up.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from gpubox.inspection.window import DamagedError, Window
from gpubox.render.slimming import pointers
from gpubox.render.slimming.elf_file import BUNDLES, SectionHeader, SharedObject
from gpubox.render.slimming.files import digest, opened
from gpubox.render.slimming.picks import Picks

# The folder that has the package, in a build as on a host.
TOP = Path(__file__).parents[3]
SECONDS = 3600


class UnprovedError(Exception):
    """The message says why the library must stay whole."""


@dataclass(frozen=True)
class Meaning:
    """What a library is to the cards."""

    # For each wrapper, in their order.
    picks: list[Picks]
    # The name and a hash of every section but that of the bundles.
    sections: list[tuple[str, str]]


@dataclass(frozen=True)
class LoadedPages:
    start: int
    end: int
    offset: int
    rights: str


@dataclass(frozen=True)
class Prover:
    comgr: Path
    processors: Sequence[str]
    # Where libraries find what they need. torchvision's, for one, count on torch's being loaded.
    folders: Sequence[Path] = ()

    def prove(self, original: Path, slimmed: Path) -> None:
        before, after = self._meaning(original, "the original"), self._meaning(slimmed, "the slimmed file")
        if len(before.picks) != len(after.picks):
            raise UnprovedError("the slimmed file has another number of bundles")
        for number, (old, new) in enumerate(zip(before.picks, after.picks, strict=True), 1):
            if name := _first_difference(old, new):
                raise UnprovedError(f"the slimmed file has other code for {name} in bundle {number}")
        for was, now in zip_longest(before.sections, after.sections):
            if was != now:
                raise UnprovedError(f"the slimmed file differs in its section {(was or now)[0]}")

    def _meaning(self, path: Path, which: str) -> Meaning:
        loaded = self._ask("loading", [path], f"{which} does not load")
        pages = [LoadedPages(*mapping) for mapping in loaded["mappings"]]
        try:
            spans = [_loaded_from(pages, address) for address in loaded["bundles"]]
            distinct = list(dict.fromkeys(spans))
            answer = self._ask("picks", [self.comgr, path, *self.processors], f"in {which}", json.dumps(distinct))
            picks = dict(zip(distinct, answer, strict=True))
            with opened(path) as file:
                return Meaning([picks[span] for span in spans], list(_sections(SharedObject(file), pages)))
        except DamagedError as error:
            raise UnprovedError(f"in {which}: {error}") from None

    def _ask(self, module: str, arguments: Sequence[Path | str], failure: str, given: str = "") -> Any:
        command = [sys.executable, "-B", "-m", f"{__package__}.{module}", *map(str, arguments)]
        with tempfile.TemporaryDirectory() as scratch:
            # With its cache, comgr would leave files in the image, and might answer without reading the bundle.
            env = {**os.environ, "PYTHONPATH": str(TOP), "TMPDIR": scratch, "AMD_COMGR_CACHE": "0"}
            env["LD_LIBRARY_PATH"] = ":".join(map(str, self.folders))
            try:
                done = subprocess.run(command, input=given.encode(), capture_output=True, env=env, timeout=SECONDS)
            except subprocess.TimeoutExpired:
                raise UnprovedError(f"{failure}: there is no answer in {SECONDS} s") from None
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][-300:]
        if done.returncode or not done.stdout.strip():
            raise UnprovedError(f"{failure}: {last_words or f'the process ends with code {done.returncode}'}")
        return json.loads(done.stdout.splitlines()[-1])


def _first_difference(old: Picks, new: Picks) -> str | None:
    for kind in ("picked", "entries", *({"unbundled"} & old.keys())):
        was, now = old[kind], new.get(kind, {})
        if names := [name for name in was | now if was.get(name) != now.get(name)]:
            return names[0]
    # The original may have been too large for comgr to unpack.
    return next((name for name, code in new.get("unbundled", {}).items() if code not in old["entries"].values()), None)


def _loaded_from(pages: Sequence[LoadedPages], address: int) -> tuple[int, int]:
    """The offset in the file that an address is loaded from, and how many bytes follow it in memory."""
    for one in pages:
        if one.start <= address < one.end:
            return one.offset + address - one.start, one.end - address
    raise DamagedError(f"nothing of it is loaded at {address:#x}")


def _sections(library: SharedObject, pages: Sequence[LoadedPages]) -> Iterator[tuple[str, str]]:
    found = pointers.find(library)
    changing = sorted([*found.addresses, *found.sizes])
    for name, section in zip(library.names, library.sections, strict=True):
        if name != BUNDLES:
            header = section._replace(offset=0)
            rights = _rights(section, pages) if section.is_loaded and section.file_size else []
            yield name, f"{header} {rights} {digest(_around(library.content(section), changing))}"


def _rights(section: SectionHeader, pages: Sequence[LoadedPages]) -> list[tuple[int, str]]:
    """How many bytes of the section are loaded from its place in the file, with which rights."""
    counts: dict[str, int] = {}
    for one in pages:
        size = min(one.end, section.address + section.size) - max(one.start, section.address)
        if size > 0 and one.start - one.offset == section.address - section.offset:
            counts[one.rights] = counts.get(one.rights, 0) + size
    return [(size, rights) for rights, size in counts.items()]


def _around(content: Window, words: Sequence[int]) -> Iterator[bytes]:
    """The bytes, without the words at these offsets of the file."""
    for offset in words:
        if 0 <= offset - content.start < content.size:
            yield from content.part(0, offset - content.start, "a section").blocks()
            content = content.after(offset - content.start + pointers.WORD.size)
    yield from content.blocks()
