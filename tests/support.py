"""What the tests share."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

from gpubox.verify.report import Check, Report, level_of, suites_version

ROOT = Path(__file__).parent.parent
GPUBOX = str(Path(sys.executable).with_name("gpubox"))


def run(*command, env=None, check=True, cwd=ROOT, **options):
    done = subprocess.run(
        list(map(str, command)), env={**os.environ, **(env or {})}, cwd=cwd, capture_output=True, text=True, **options
    )
    assert not check or done.returncode == 0, f"{command}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done


def gpubox(*arguments, expect=0, **options):
    done = run(GPUBOX, *arguments, check=False, **options)
    assert done.returncode == expect, f"exit code {done.returncode}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    assert "Traceback" not in done.stderr
    return done


def gpubox_json(*arguments, **options):
    return json.loads(gpubox(*arguments, "--json", **options).stdout)


def in_a_thread(function, *arguments, **keywords):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments, **keywords).result()


def details(report, status):
    return {check["id"]: check["detail"] for check in report["checks"] if check["status"] == status}


def made_up_report(*checks, target="cpu", image_id="sha256:abc", **fields):
    """`checks` are (kind, status) pairs."""
    made = [
        Check(id=f"check-{n}", kind=kind, status=status, detail="made up", gpus=(["A card"] if kind == "gpu" else []))
        for n, (kind, status) in enumerate(checks)
    ]
    defaults = {
        "image": f"localhost/gpubox:{target}",
        "suites": suites_version(),
        "created": "2026-01-01T00:00:00+00:00",
        "gpus": [],
        "tried_gpu": any(kind == "gpu" and status != "skipped" for kind, status in checks),
        "limit": "there is no card",
    }
    return Report(target=target, image_id=image_id, level=level_of(made), checks=made, **{**defaults, **fields})


class Server(ThreadingHTTPServer):
    # uv opens many connections at once, and one that is turned away waits for a second.
    request_queue_size = 128


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    with Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def mutated(content, random, alphabet=bytes(range(256))):
    """A copy with a few bytes cut, changed or repeated."""
    result = bytearray(content)
    for _ in range(random.randint(1, 4)):
        start = random.randrange(len(result) + 1)
        end = start + random.randint(0, 12)
        noise = bytes(random.choices(alphabet, k=random.randint(1, 3)))
        result[start:end] = random.choice([b"", noise, result[start:end] * 2])
    return bytes(result)
