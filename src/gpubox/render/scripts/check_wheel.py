"""Fail unless the libraries of a wheel hold each of the marks. Usage: check_wheel.py WHEEL MARK...

CMake ignores a flag that it does not know, and then llama.cpp is built for the CPU with no error.
"""

import sys
import zipfile

wheel_path, *missing = sys.argv[1:]
with zipfile.ZipFile(wheel_path) as wheel:
    for name in wheel.namelist():
        if name.endswith(".so"):
            content = wheel.read(name)
            missing = [mark for mark in missing if mark.encode() not in content]
if missing:
    sys.exit(
        f"error: the wheel has no backend for its target: none of its libraries names {' or '.join(missing)}. "
        "Check that this release of llama-cpp-python knows the CMake flags."
    )
