"""Import modules one after the other, with a line of JSON for each. Usage: try_imports.py SECONDS MODULE...

A module that kills the process gets no line.
"""

import faulthandler
import importlib
import json
import os
import signal
import sys

seconds, names = int(sys.argv[1]), sys.argv[2:]
# A module sees neither this script's folder nor its arguments, and what it prints is no result.
del sys.path[0], sys.argv[1:]
results = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
faulthandler.enable()


def causes(error):
    seen = []
    while error and error not in seen:
        seen.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return [f"{type(one).__name__}: {one}" for one in seen]


for name in names:
    signal.alarm(seconds)
    try:
        importlib.import_module(name)
        errors = []
    except BaseException as error:
        errors = causes(error)
    print(json.dumps({"module": name, "errors": errors}), file=results, flush=True)
# Without waiting for threads that a module has started.
os._exit(0)
