"""Run a recipe's check in an empty folder, after its server. Prints what came of it. The argument is JSON."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

check = json.loads(sys.argv[1])
deadline = time.monotonic() + check["seconds"]


@contextlib.contextmanager
def started(line, stdout, stderr):
    process = subprocess.Popen(
        ["bash", "-eo", "pipefail", "-c", line],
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


def end_of(path):
    return path.read_bytes()[-20_000:].decode(errors="replace")


def outcome(top, port):
    log, out, err = (top / name for name in ("server.log", "out", "err"))
    with contextlib.ExitStack() as stack:
        if check["server"]:
            if listening(port):
                return {"fault": f"another program listens on port {port}", "err": ""}
            server = stack.enter_context(
                started(check["server"], stack.enter_context(log.open("w")), subprocess.STDOUT)
            )
            while not listening(port):
                if server.poll() is not None:
                    return {"fault": f"the server ended with exit code {server.returncode}", "err": end_of(log)}
                if time.monotonic() > deadline:
                    return {"fault": f"nothing listens on port {port} after {check['seconds']} s", "err": end_of(log)}
                time.sleep(0.1)
        command = stack.enter_context(started(check["run"], *(stack.enter_context(p.open("w")) for p in (out, err))))
        try:
            code = command.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return {"fault": f"it did not end in {check['seconds']} s", "err": end_of(err)}
        return {"fault": None, "code": code, "out": end_of(out), "err": end_of(err)}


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
