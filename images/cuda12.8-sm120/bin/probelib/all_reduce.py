"""An all-reduce between processes on this machine, one for each device. This file is also what each of them runs."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

# 4 MB, which is more than the collectives treat as a small message.
VALUES = 2**20
SECONDS = 180


def _share(rank: int) -> Any:
    """Whole numbers, so that the sum is exact in any order."""
    import torch

    return torch.randint(1, 1000, (VALUES,), generator=torch.Generator().manual_seed(rank)).float()


def library(device: str) -> str:
    """ROCm's RCCL goes by NCCL's name."""
    return "gloo" if device == "cpu" else "nccl"


def _take_part(folder: Path, rank: int, devices: Sequence[str]) -> None:
    import torch
    import torch.distributed as distributed

    device = devices[rank]
    if device != "cpu":
        torch.cuda.set_device(device)
    store = distributed.FileStore(str(folder / "store"), len(devices))
    distributed.init_process_group(library(device), store=store, rank=rank, world_size=len(devices))
    values = _share(rank).to(device)
    distributed.all_reduce(values)
    torch.save(values.cpu(), folder / f"{rank}.pt")
    distributed.destroy_process_group()


def _run_all(folder: Path, devices: Sequence[str], seconds: float) -> str | None:
    # A compute node's name may not resolve, and these processes need no other interface.
    loopback = min(socket.if_nameindex())[1]
    env = {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback, **os.environ}
    command = [sys.executable, *["-I"] * sys.flags.isolated, __file__, str(folder), *devices]
    with ExitStack() as stack:
        ranks = []
        for rank in range(len(devices)):
            log = stack.enter_context((folder / f"{rank}.log").open("w"))
            started = subprocess.Popen(command, env={**env, "RANK": str(rank)}, stdout=log, stderr=log)
            ranks.append(stack.enter_context(started))
            # The others would wait for one that has died.
            stack.callback(started.kill)
        deadline = time.monotonic() + seconds
        while (codes := [process.poll() for process in ranks]) != [0] * len(ranks):
            for rank, code in enumerate(codes):
                if code:
                    last = (folder / f"{rank}.log").read_text(errors="replace").strip().splitlines()[-3:]
                    return f"process {rank} on {devices[rank]} ended with code {code}: {' '.join(last)[-400:]}"
            if time.monotonic() > deadline:
                return f"it did not end in {seconds} s"
            time.sleep(0.05)
    return None


def fault(devices: Sequence[str], seconds: float = SECONDS) -> str | None:
    """None if every process ends up with the sum that this one computes."""
    from probelib import torch_files

    with tempfile.TemporaryDirectory() as folder:
        if failure := _run_all(Path(folder), devices, seconds):
            return failure
        expected = sum(map(_share, range(len(devices))))
        results = (torch_files.load(Path(folder, f"{rank}.pt")) for rank in range(len(devices)))
        wrong = [int((result != expected).sum()) for result in results]
    faults = (
        f"process {n} on {devices[n]} has {count} of {VALUES} sums wrong" for n, count in enumerate(wrong) if count
    )
    return ", ".join(faults) or None


if __name__ == "__main__":
    _take_part(Path(sys.argv[1]), int(os.environ["RANK"]), sys.argv[2:])
