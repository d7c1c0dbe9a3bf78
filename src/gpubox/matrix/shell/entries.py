"""The way bash runs a recipe's text, or its list of entries, in a check and in a build.

Whoever starts it sets three variables. `__gpubox_top` is a folder with the files `out` and `err`, in which the file
`starts` gets a line for each entry of a list. `__gpubox_python` and `__gpubox_relay` are the program and the script
tests/image/scripts/relay.py.
"""

from collections.abc import Sequence

from gpubox.matrix.shell.pipes import guarded
from gpubox.util.text import excerpt

# The functions that `guarded` puts before a pipe's writer, in a subshell of its own.
WRITERS = """
__gpubox_direct() { trap '__gpubox_code=$?; exit $((__gpubox_code == 141 ? 0 : __gpubox_code))' EXIT; };
__gpubox_relayed() {
    __gpubox_cut=$__gpubox_top/cut.${BASHPID:-}.$RANDOM;
    trap '__gpubox_code=$?; [ ! -e "$__gpubox_cut" ] || __gpubox_code=0; exit $__gpubox_code' EXIT;
    exec > >(exec "$__gpubox_python" -IS "$__gpubox_relay" "$__gpubox_cut");
};
export -f __gpubox_direct __gpubox_relayed;
"""
# Before each entry of a list, notes how much has been printed.
ENTRIES = """
__gpubox_entries=("$@"); set --;
__gpubox_start() {
    echo $(command -p wc -c <"$__gpubox_top/out") $(command -p wc -c <"$__gpubox_top/err") >>"$__gpubox_top/starts";
};
"""
# Whatever an entry has done to -e, its exit code counts, and the next one starts with it again.
ENTRY = """
__gpubox_start; set -eo pipefail; eval "${__gpubox_entries[@NUMBER@]}";
__gpubox_code=$?; [ $__gpubox_code = 0 ] || exit $__gpubox_code;
"""


def bash_line(texts: Sequence[str]) -> list[str]:
    entries = list(map(guarded, texts))
    lead = WRITERS if entries != list(texts) else ""
    if len(entries) > 1:
        lead += ENTRIES + "".join(ENTRY.replace("@NUMBER@", str(number)) for number in range(len(entries)))
    # On one line, so that bash's messages have the lines of the user's text.
    lead = " ".join(lead.split())
    script = [lead, "bash", *entries] if len(entries) > 1 else [lead + entries[0]]
    return ["bash", "-eo", "pipefail", "-c", *script]


def title(entry: str) -> str:
    """How a message names an entry."""
    first, *more = entry.splitlines()
    return f"`{excerpt(first)}{' ...' if more or first[80:] else ''}`"
