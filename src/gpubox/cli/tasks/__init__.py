"""Tasks parse, call and print. Each imports its heavy libraries when it runs, so that `targets` is quick."""

import atexit
import gc

# Imports make many objects and no garbage. Searching them, on the way and again at exit, took a sixth of a short task.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
