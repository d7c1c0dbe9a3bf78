"""Make a wheel of the project in the current folder, with this Python's packages and what else its build requires.

Usage: make_wheel.py OUTPUT_DIR PINS
PINS are the stack's own packages, separated by commas. They stay as they are, whatever the project asks for.
"""

import os
import subprocess
import sys
from collections.abc import Iterable

import build
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def install(requirements: Iterable[str], pins: dict[str, str]) -> None:
    wanted = []
    for line in sorted(requirements):
        if pin := pins.get(canonicalize_name(Requirement(line).name)):
            print(f"The build asks for {line}, and gets the stack's {pin}.", flush=True)
        else:
            wanted.append(line)
    if wanted:
        subprocess.run([sys.executable, "-m", "pip", "install", *wanted], check=True)


def main() -> None:
    output, stack = sys.argv[1:]
    pins = {pin.partition("==")[0]: pin for pin in stack.split(",")}
    # The first folder has this script's own libraries, which the project's build must not see.
    os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].partition(os.pathsep)[2]
    builder = build.ProjectBuilder(".")
    install(builder.build_system_requires, pins)
    install(builder.get_requires_for_build("wheel"), pins)
    builder.build("wheel", output)


if __name__ == "__main__":
    try:
        main()
    except (build.BuildException, build.BuildBackendException, subprocess.CalledProcessError) as error:
        sys.exit(f"error: the wheel cannot be made: {error}")
