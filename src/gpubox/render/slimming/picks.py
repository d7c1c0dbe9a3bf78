"""Print hashes of the code that comgr picks from a library's bundles. Usage: picks COMGR LIBRARY PROCESSOR...

The standard input has the offset of each bundle in the file, with the number of bytes that are loaded from there on.
"""

import hashlib
import json
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from gpubox.inspection.limits import MB
from gpubox.inspection.offload import PORTABLE, Bundle, PlainBytes
from gpubox.inspection.window import DamagedError
from gpubox.render.slimming.comgr import Comgr, ComgrError
from gpubox.render.slimming.elf_file import PAGE
from gpubox.render.slimming.files import digest, opened
from gpubox.render.slimming.libzstd import bundle_reader

TRIPLE = "amdgcn-amd-amdhsa--"
PORTABLE_ISAS = (f"spirv64-amd-amdhsa--{PORTABLE}", f"spirv64-amd-amdhsa-unknown-{PORTABLE}")
FEATURES = [ecc + xnack for ecc, xnack in product(("", ":sramecc+", ":sramecc-"), ("", ":xnack+", ":xnack-"))]
# comgr cannot stream, so it unpacks only bundles whose two sizes add up to this. It picks from the table of every one.
MOST_TO_UNBUNDLE = 96 * MB

# Hashes by name: "entries" of all that is to stay, "picked" by comgr from the table, and "unbundled" by comgr.
Picks = dict[str, dict[str, str]]


def of_bundle(comgr: Comgr, bundle: Bundle, processors: Sequence[str]) -> Picks:
    plain, packing = PlainBytes(bundle_reader(), bundle), bundle.packing
    # The runtime shows comgr one page.
    table = b"".join(plain.blocks(0, min(PAGE, packing.plain_size if packing else bundle.stored.size)))
    isas = [*(TRIPLE + processor + features for processor in processors for features in FEATURES), *PORTABLE_ISAS]
    picked = comgr.look_up(table.ljust(PAGE, b"\0"), isas)
    own = [entry for entry in bundle.entries if entry.size and entry.processor in (None, PORTABLE, *processors)]
    spans = {entry.id.decode("latin-1"): (entry.offset, entry.size) for entry in own}
    hashes = {span: digest(plain.blocks(*span)) for span in sorted({*spans.values(), *picked.values()})}
    # This frees the window of the stream.
    del plain
    found = {
        "entries": {name: hashes[span] for name, span in spans.items()},
        "picked": {isa.rpartition("--")[2]: hashes[span] for isa, span in picked.items()},
    }
    # An older comgr need not know the generic targets.
    cards = {name for name in processors if "generic" not in name and any(one.processor == name for one in own)}
    if missed := cards - {name.partition(":")[0] for name in found["picked"]}:
        raise ComgrError(f"comgr does not find a bundle's code for {min(missed)}")
    if packing:
        comgr.require_unbundling()
    if packing and packing.plain_size + bundle.stored.size <= MOST_TO_UNBUNDLE:
        ids = {*(f"hipv4-{TRIPLE}{name}".encode() for name in processors), *(one.id for one in own if one.target)}
        results = comgr.unbundled(bundle.stored.head(bundle.stored.size), sorted(ids))
        found["unbundled"] = {name: hashlib.sha256(code).hexdigest() for name, code in results}
        if cards and not found["unbundled"]:
            raise ComgrError(f"comgr does not unpack a bundle's code for {min(cards)}")
    return found


def main() -> None:
    comgr_path, library, *processors = sys.argv[1:]
    try:
        comgr = Comgr(Path(comgr_path))
        with opened(Path(library)) as file:
            bundles = (
                bundle_reader().first(file.after(at).part(0, size, "a bundle")) for at, size in json.load(sys.stdin)
            )
            print("\n" + json.dumps([of_bundle(comgr, bundle, processors) for bundle in bundles]))
    except (ComgrError, DamagedError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
