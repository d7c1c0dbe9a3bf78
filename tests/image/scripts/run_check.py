"""Run a recipe's check in an empty folder, after its server, or else start a recipe's application.

Prints what came of it. The argument is JSON.
"""

import contextlib
import json
import mmap
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KEPT_BYTES = 20_000
# The state of a listening socket in /proc/net/tcp, and the addresses there that other hosts cannot reach.
LISTENING, LOOPBACK = "0A", re.compile(r"(0{16}FFFF0000)?\w{6}7F|0{24}01000000")
HEALTH_SECONDS = 30
# An application that dies this soon after it is ready has not started.
STEADY_SECONDS = 1

RELAY = Path(__file__).absolute().with_name("relay.py")
check = json.loads(sys.argv[1])
deadline = time.monotonic() + check["seconds"]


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
                started(check["server"], stack.enter_context(log.open("w")), subprocess.STDOUT)
            )
            while not listening(port):
                if server.poll() is not None:
                    return {"fault": f"the server ended with exit code {server.returncode}", "err": end_of(log)}
                if time.monotonic() > deadline:
                    return {"fault": f"nothing listens on port {port} after {check['seconds']} s", "err": end_of(log)}
                time.sleep(0.1)
        outputs = [stack.enter_context(path.open("w")) for path in (out, err)]
        command = stack.enter_context(started(check["run"], *outputs))
        try:
            code = command.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return {"fault": f"it did not end in {check['seconds']} s", **last_entry(top)}
        expected = last_line_with(check["expect"], out)
        return {"fault": None, "code": code, "expected": expected, "all_out": end_of(out), **last_entry(top)}


def listeners():
    """Each port on which a program listens, and whether it can be reached from outside the container."""
    tables = filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6")))
    found = {}
    for fields in (line.split() for table in tables for line in table.read_text().splitlines()[1:]):
        if fields[3] == LISTENING:
            address, port = fields[1].split(":")
            found[int(port, 16)] = found.get(int(port, 16), False) or not LOOPBACK.fullmatch(address)
    return found


def why_unhealthy(top):
    with (top / "health.log").open("w") as log, started(check["health"], log, subprocess.STDOUT) as health:
        try:
            code = health.wait(max(1, min(HEALTH_SECONDS, deadline - time.monotonic())))
        except subprocess.TimeoutExpired:
            return "it does not end"
    return (end_of(top / "health.log").strip() or f"exit code {code}") if code else None


def application_outcome(top):
    log = top / "server.log"
    os.chdir(check["folder"] or ".")
    with log.open("w") as output, started(check["command"], output, subprocess.STDOUT) as application:
        while True:
            unhealthy = why_unhealthy(top) if check["health"] else None
            ready = not unhealthy and set(check["ports"][:1]) <= listeners().keys()
            with contextlib.suppress(subprocess.TimeoutExpired):
                application.wait(STEADY_SECONDS if ready else 0.2)
            if ready or application.returncode is not None or time.monotonic() > deadline:
                seen = {"code": application.returncode, "listeners": listeners()}
                return {**seen, "health": unhealthy, "log": end_of(log)}


def offer_models(cache):
    """Link the models into a cache of the hub's form, so that a program also finds them by name."""
    for model in check["models"]:
        repository = cache / "--".join(["models", *model["repository"].split("/")])
        snapshot = repository / "snapshots" / model["revision"]
        for name, path in model["files"].items():
            (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                (snapshot / name).symlink_to(path)
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs" / "main").write_text(model["revision"])
        if model["variable"]:
            os.environ[model["variable"]] = model["place"] or str(snapshot / model["subdirectory"])


signal.signal(signal.SIGTERM, signal.default_int_handler)
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    top = Path(folder)
    (top / "home").mkdir()
    (top / "work").mkdir()
    if check["files"]:
        shutil.copytree(check["files"], top / "work", dirs_exist_ok=True)
    os.chdir(top / "work")
    # In a box, the user's own home, proxy and settings must neither be read nor changed.
    for name in [name for name in os.environ if name.startswith("XDG_") or name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ.update(
        check["env"],
        HOME=str(top / "home"),
        HF_HOME=str(top / "home" / "huggingface"),
        HF_HUB_CACHE=str(top / "home" / "huggingface" / "hub"),
        HF_HUB_OFFLINE="1",
        PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    )
    # gpubox.matrix.shell.entries explains these.
    os.environ.update(__gpubox_top=str(top), __gpubox_python=sys.executable, __gpubox_relay=str(RELAY))
    offer_models(Path(os.environ["HF_HUB_CACHE"]))
    if "command" in check:
        print(json.dumps(application_outcome(top)))
    else:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = check["port"] or free.getsockname()[1]
        os.environ.update(PORT=str(port), SERVER_LOG=str(top / "server.log"))
        print(json.dumps(outcome(top, port)))
