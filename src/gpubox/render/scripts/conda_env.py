"""Install conda-forge packages into a prefix, or print a lock of them. It needs py-rattler and no conda.

Each line of the list is one of:

    NAME VERSION BUILD SHA256    exactly this file
    SPEC                         solved, with its dependencies
    SPEC --no-deps               the newest match, alone
"""

import argparse
import asyncio
import os
import re
import sys
from pathlib import Path

import rattler

SUBDIRS = [rattler.Subdir("linux-64"), rattler.Subdir("noarch")]
# The images' system, not that of the machine which solves.
SYSTEM = {"__glibc": "2.36", "__linux": "4.18", "__unix": "0"}
LOCKED = re.compile(r"\S+ \S+ \S+ [0-9a-f]{64}")


def lock_line(record: rattler.RepoDataRecord) -> str:
    return f"{record.name.normalized} {record.version} {record.build} {(record.sha256 or b'').hex()}"


async def resolve(lines: list[str]) -> list[rattler.RepoDataRecord]:
    channels = [os.environ.get("GPUBOX_CONDA_CHANNEL", "conda-forge")]
    gateway = rattler.Gateway(client=rattler.Client.default_client())

    async def matching(specs: list[str]) -> list[rattler.RepoDataRecord]:
        found = await gateway.query(channels, SUBDIRS, specs, recursive=False)
        return [record for subdir in found for record in subdir]

    locked = [line for line in lines if LOCKED.fullmatch(line)]
    offered = {lock_line(record): record for record in await matching([line.split()[0] for line in locked])}
    if missing := [line for line in locked if line not in offered]:
        sys.exit(f"error: the channel has no package with this name, build and hash: {'; '.join(missing)}")
    records = [offered[line] for line in locked]

    alone = [line for line in lines if line.endswith(" --no-deps")]
    for line in alone:
        candidates = await matching([line.removesuffix(" --no-deps")])
        if not candidates:
            sys.exit(f"error: the channel has no package that matches {line}")
        records.append(max(candidates, key=lambda record: (record.version, record.build_number)))

    if specs := [line for line in lines if line not in locked and line not in alone]:
        system = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in SYSTEM.items()
        ]
        records += await rattler.solve(channels, specs, gateway, SUBDIRS, virtual_packages=system)
    return records


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", type=Path, help="the list of packages")
    parser.add_argument("prefix", nargs="?", help="where to install; without it, print a lock")
    args = parser.parse_args()
    lines = [line for line in args.packages.read_text().splitlines() if line and not line.startswith("#")]
    records = await resolve(lines)
    if not args.prefix:
        print("\n".join(sorted(map(lock_line, records))))
        return
    print(
        f"Installing {len(records)} conda packages ({sum(r.size or 0 for r in records) >> 20} MiB)",
        flush=True,
    )
    client = rattler.Client.default_client()
    await rattler.install(records, args.prefix, client=client, show_progress=False, execute_link_scripts=False)
    # These record the address that each package came from, which may hold a mirror's name or a token.
    for receipt in Path(args.prefix, "conda-meta").iterdir():
        receipt.unlink()
    Path(args.prefix, "conda-meta").rmdir()


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except Exception as error:  # rattler's errors share no base class
        sys.exit(f"error: {error}")
    # rattler's worker threads can crash an interpreter that is shutting down.
    sys.stdout.flush()
    os._exit(0)
