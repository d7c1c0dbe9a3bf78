"""Making a pipe fail for its writer's own faults, and not because its reader has read enough.

Under `pipefail`, `seq 200000 | grep -q 5` fails, as seq writes to a closed pipe. Its exit code cannot tell that from a
fault: Python gives 1 for both. So each writer gets a subshell that first calls one of the functions below, which
tests/image/scripts/run_check.py defines.
"""

import re

from gpubox.matrix.shell import syntax

# Lets the writer run to its end, whatever the reader does.
RELAYED = "__gpubox_relayed"
# Only forgives SIGPIPE. `tail -f` waits for its reader to go, so it needs the pipe itself.
DIRECT = "__gpubox_direct"
# What would give another answer in a further subshell.
ABOUT_THE_SHELL = re.compile(r"\A(jobs|trap|wait)\b|\$\{?([?!](?!\w)|PIPESTATUS)")


def guarded(text: str) -> str:
    """The line numbers stay the same. A text that cannot be parsed is left for bash to refuse."""
    try:
        block = syntax.parse(text)
    except syntax.Unreadable:
        return text
    edits = []
    for pipeline in syntax.pipelines(block):
        for writer, (pipe, position) in zip(pipeline.commands, pipeline.pipes, strict=False):
            if not ABOUT_THE_SHELL.search(" ".join(writer.call)):
                # The first space keeps $( from becoming $((.
                edits.append((writer.start, 0, f" ( {DIRECT if _is_tail(writer) else RELAYED}; ( "))
                edits.append((position, len(pipe), f"{' 2>&1' if pipe == '|&' else ''} ) ) |"))
    for position, length, new in sorted(edits, reverse=True):
        text = text[:position] + new + text[position + length :]
    return text


def _is_tail(writer: syntax.Command) -> bool:
    return writer.name == "tail" or (writer.name in ("timeout", "stdbuf") and "tail" in writer.call)
