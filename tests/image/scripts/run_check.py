"""Run a recipe's check in an empty folder, after its server. Prints what came of it. The argument is JSON."""

import contextlib
import json
import mmap
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KEPT_BYTES = 20_000
# The functions that gpubox.matrix.shell.pipes puts before a pipe's writer, in a subshell of its own.
WRITERS = """
__gpubox_direct() { trap '__gpubox_code=$?; exit $((__gpubox_code == 141 ? 0 : __gpubox_code))' EXIT; };
__gpubox_relayed() {
    __gpubox_cut=@TOP@/cut.${BASHPID:-}.$RANDOM;
    trap '__gpubox_code=$?; [ ! -e "$__gpubox_cut" ] || __gpubox_code=0; exit $__gpubox_code' EXIT;
    exec > >(exec @RELAY@ "$__gpubox_cut");
};
export -f __gpubox_direct __gpubox_relayed;
"""
# Before each entry of a list, notes how much has been printed.
ENTRIES = """
__gpubox_entries=("$@"); set --;
__gpubox_start() { echo $(command -p wc -c <@TOP@/out) $(command -p wc -c <@TOP@/err) >>@TOP@/starts; };
"""
# Whatever an entry has done to -e, its exit code counts, and the next one starts with it again.
ENTRY = """
__gpubox_start; set -eo pipefail; eval "${__gpubox_entries[@NUMBER@]}";
__gpubox_code=$?; [ $__gpubox_code = 0 ] || exit $__gpubox_code;
"""

RELAY = [sys.executable, "-IS", str(Path(__file__).absolute().with_name("relay.py"))]
check = json.loads(sys.argv[1])
deadline = time.monotonic() + check["seconds"]


def bash(entries, top):
    lead = WRITERS if any("__gpubox_" in entry for entry in entries) else ""
    if len(entries) > 1:
        lead += ENTRIES + "".join(ENTRY.replace("@NUMBER@", str(number)) for number in range(len(entries)))
    # On one line, so that bash's messages have the lines of the user's text.
    lead = " ".join(lead.split()).replace("@TOP@", shlex.quote(str(top))).replace("@RELAY@", shlex.join(RELAY))
    script = [lead, "bash", *entries] if len(entries) > 1 else [lead + entries[0]]
    return ["bash", "-eo", "pipefail", "-c", *script]


@contextlib.contextmanager
def started(command, stdout, stderr):
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(10)


def listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("localhost", port), timeout=1):
        return True
    return False


def end_of(path, start=0):
    with path.open("rb") as file:
        file.seek(max(start, path.stat().st_size - KEPT_BYTES))
        return file.read(KEPT_BYTES).decode(errors="replace")


def last_line_with(text, path):
    """Anywhere in the output, however long that is."""
    if not text or not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if (place := content.rfind(text.encode())) < 0:
            return None
        before = content[max(0, place - 200) : place].decode(errors="replace")
        rest = content[place : place + KEPT_BYTES].decode(errors="replace")
    return f"{before}.".splitlines()[-1][:-1] + rest.splitlines()[0]


def last_entry(top):
    """The number of the last entry that started, from 1, and what it printed."""
    starts = (top / "starts").read_text().splitlines() if (top / "starts").exists() else ["0 0"]
    out, err = map(int, starts[-1].split())
    return {"entry": len(starts), "out": end_of(top / "out", out), "err": end_of(top / "err", err)}


def outcome(top, port):
    log, out, err = (top / name for name in ("server.log", "out", "err"))
    with contextlib.ExitStack() as stack:
        if check["server"]:
            if listening(port):
                return {"fault": f"another program listens on port {port}", "err": ""}
            server = stack.enter_context(
                started(bash([check["server"]], top), stack.enter_context(log.open("w")), subprocess.STDOUT)
            )
            while not listening(port):
                if server.poll() is not None:
                    return {"fault": f"the server ended with exit code {server.returncode}", "err": end_of(log)}
                if time.monotonic() > deadline:
                    return {"fault": f"nothing listens on port {port} after {check['seconds']} s", "err": end_of(log)}
                time.sleep(0.1)
        outputs = [stack.enter_context(path.open("w")) for path in (out, err)]
        command = stack.enter_context(started(bash(check["run"], top), *outputs))
        try:
            code = command.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return {"fault": f"it did not end in {check['seconds']} s", **last_entry(top)}
        expected = last_line_with(check["expect"], out)
        return {"fault": None, "code": code, "expected": expected, "all_out": end_of(out), **last_entry(top)}


signal.signal(signal.SIGTERM, signal.default_int_handler)
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    top = Path(folder)
    (top / "home").mkdir()
    (top / "work").mkdir()
    if check["files"]:
        shutil.copytree(check["files"], top / "work", dirs_exist_ok=True)
    os.chdir(top / "work")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = check["port"] or free.getsockname()[1]
    # In a box, the user's own home, proxy and settings must neither be read nor changed.
    for name in [name for name in os.environ if name.startswith("XDG_") or name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ.update(
        check["env"],
        HOME=str(top / "home"),
        HF_HOME=str(top / "home" / "huggingface"),
        HF_HUB_OFFLINE="1",
        PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        PORT=str(port),
        SERVER_LOG=str(top / "server.log"),
    )
    print(json.dumps(outcome(top, port)))
