"""What scripts/quickstart asks of gpubox. Usage: python -m gpubox.cli.quickstart choose | way-in TARGET"""

import sys

from gpubox.doctor.advice import advise, default_target
from gpubox.host.machine import Machine
from gpubox.host.read import read_host
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.model.target import unofficial
from gpubox.util import console, paths
from gpubox.util.errors import GpuboxError


def print_ways_in(selector: str) -> None:
    host, matrix = read_host(Machine()), load()
    for target in select(matrix, [selector]):
        way, probe = advise(host, matrix, target).case.way, "debug-pytorch" if target.parts.torch else "debug-llama"
        assert way
        chat = "`chat-gguf` or " if target.has_llama else ""
        print(f"\nTo get into {target.tag}, and then try {chat}`{probe}`:\n")
        print("    " + (".venv/bin/" if way.command.startswith(paths.COMMAND) else "") + way.command)
        if target.alias:
            print(f"\n{unofficial(target)}")


if __name__ == "__main__":
    try:
        if sys.argv[1] == "choose":
            print(default_target(read_host(Machine()), load()).tag)
        else:
            print_ways_in(sys.argv[2])
    except GpuboxError as error:
        console.note(str(error), "red")
        sys.exit(error.exit_code)
