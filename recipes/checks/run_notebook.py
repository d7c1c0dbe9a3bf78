"""Run a notebook that imports torch to its end, in a kernel of its own."""

import os
import sys

import nbclient
import nbformat

device = "cuda" if os.environ["DEVICE"] == "gpu" else "cpu"
sources = [
    "import torch",
    f"ones = torch.ones(64, 64, device={device!r})",
    "print(int((ones @ ones).sum()), torch.__version__)",
]
notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
try:
    nbclient.execute(notebook, kernel_name="python3")
except nbclient.exceptions.CellExecutionError as error:
    sys.exit(f"a cell failed: {error.ename}: {error.evalue}")
total, version = notebook.cells[-1].outputs[0].text.split()
if int(total) != 64**3:
    sys.exit(f"the last cell printed {total}, not {64**3}")
print(f"{len(sources)} cells ran, with torch {version} on {device}")
