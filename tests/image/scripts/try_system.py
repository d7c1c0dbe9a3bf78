"""Try what a job needs of the system, and print the outcome of each trial. Usage: try_system.py TRIAL...

A trial returns what it saw, or raises what is wrong.
"""

import importlib
import importlib.util
import io
import json
import locale
import multiprocessing
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

# Each with the Debian package that a Python has to be compiled with.
COMPILED_MODULES = {
    "ssl": "libssl-dev",
    "zlib": "zlib1g-dev",
    "bz2": "libbz2-dev",
    "lzma": "liblzma-dev",
    "sqlite3": "libsqlite3-dev",
    "ctypes": "libffi-dev",
}
BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO")
SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")
CACHE_VARIABLES = (
    "XDG_CACHE_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
    "TORCH_HOME",
    "TRITON_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
)
COMMANDS = {"git": "--version", "curl": "--version", "wget": "--version", "ssh": "-V", "ffmpeg": "-version"}
# From the loader, and from site.py about a path file or a hook. Python starts all the same.
COMPLAINTS = ("ERROR: ld.so", "Error processing", "Error in sitecustomize")
WAIT_SECONDS = 60


class Fault(Exception):
    pass


class Absent(Exception):
    """What the trial is about is not in the image."""


def require(condition, message):
    if not condition:
        raise Fault(message)


def has(module):
    return importlib.util.find_spec(module) is not None


def standard_library():
    for name, package in COMPILED_MODULES.items():
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise Fault(f"Python has no {name} ({error}); compile it with {package} installed") from None
        except ImportError as error:
            raise Fault(f"Python's {name} cannot be imported: {error}") from None
    return ", ".join(COMPILED_MODULES)


def certificates():
    import ssl

    def count(place):
        """OpenSSL reads a folder's certificates only on demand, by these names."""
        if Path(place).is_dir():
            return sum(map(count, Path(place).glob("*.0")))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            context.load_verify_locations(place)
        except OSError:
            return 0
        return context.cert_store_stats()["x509"]

    for name in BUNDLE_VARIABLES:
        value = os.environ.get(name)
        require(not value or count(value), f"{name} is {value}, which holds no CA certificate that can be read")
    remedy = "install or reinstall ca-certificates"
    paths = ssl.get_default_verify_paths()
    own = count(paths.cafile or "/dev/null") or count(paths.capath or "/dev/null")
    require(own, f"Python finds no CA certificate in {paths.openssl_cafile}, so no HTTPS download can work; {remedy}")
    if has("certifi"):
        bundle = importlib.import_module("certifi").where()
        require(count(bundle), f"certifi has no CA certificate in {bundle}, so requests cannot use HTTPS")
    # conda's Python has a bundle of its own, which these do not read.
    users = ", ".join(name for name in ("git", "curl", "wget") if shutil.which(name, path="/usr/bin"))
    require(
        not users or any(map(count, SYSTEM_BUNDLES)),
        f"{SYSTEM_BUNDLES[0]} holds no CA certificate, so {users} cannot use HTTPS; {remedy}",
    )
    return f"{own} CA certificates for Python" + (f", and the system's for {users}" if users else "")


def temporary_files():
    for name in ("TMPDIR", "TEMP", "TMP"):
        value = os.environ.get(name)
        require(not value or Path(value).is_dir(), f"{name} is {value}, which is no folder")
    require(os.access("/tmp", os.W_OK), "/tmp cannot be written to; its mode should be 1777")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "file").write_text("text")
    return f"temporary files can be made in {tempfile.gettempdir()}"


def writable(path):
    return os.access(path, os.W_OK) if os.access(path, os.F_OK) else writable(path.parent)


def cache_folders():
    named = {name: os.environ[name] for name in CACHE_VARIABLES if os.environ.get(name, "").startswith("/")}
    for name, value in named.items():
        require(writable(Path(value)), f"{name} is {value}, where user {os.getuid()} cannot write")
    return f"{', '.join(named)} can be written to" if named else ""


def home_folder():
    """The checks get another HOME where the image's is of no use."""
    home = os.environ.get("GIVEN_HOME") or "/"
    require(writable(Path(home)), f"HOME is {home}, where user {os.getuid()} cannot keep caches")
    return ""


def text_encoding():
    uses = {
        "files": locale.getpreferredencoding(False),
        "file names": sys.getfilesystemencoding(),
        "output": sys.stdout.encoding,
    }
    for use, encoding in uses.items():
        require(
            encoding.lower().replace("-", "") == "utf8",
            f"Python takes {encoding} for {use}, and fails on other text; check LANG, LC_ALL and PYTHONIOENCODING",
        )
    return "UTF-8"


def locales():
    try:
        locale.setlocale(locale.LC_ALL, "")
    except locale.Error:
        named = ", ".join(f"{name}={value}" for name, value in os.environ.items() if name.startswith(("LANG", "LC_")))
        raise Fault(f"a locale is set that is not installed ({named}); use C.UTF-8") from None
    return "the locale is installed"


def time_zones():
    require(has("zoneinfo"), "this Python has no zoneinfo")
    require(importlib.import_module("zoneinfo").available_timezones(), "there are no time zones; install tzdata")
    return "time zones"


def loader():
    done = subprocess.run([sys.executable, "-c", ""], capture_output=True, errors="replace")
    complaints = [line for line in done.stderr.splitlines() if line.startswith(COMPLAINTS)]
    require(not complaints, f"every start of Python says: {' '.join(complaints)[:300]}")
    return "Python starts with no complaint"


def library_search():
    import ctypes.util

    require(ctypes.util.find_library("m"), "ctypes finds no library by name; run ldconfig")
    return "ctypes finds libraries"


def commands():
    present = [name for name in COMMANDS if shutil.which(name)]
    for name in present:
        done = subprocess.run([name, COMMANDS[name]], capture_output=True, errors="replace")
        require(done.returncode == 0, f"{name} does not start: {done.stderr.strip()[-300:]}")
    return f"{', '.join(present)} start" if present else ""


def localhost():
    try:
        socket.getaddrinfo("localhost", None)
    except OSError as error:
        raise Fault(f"localhost does not resolve ({error}); check /etc/nsswitch.conf") from None
    return "localhost resolves"


def name_servers():
    """The container has no network, so only the setting can be read. With none, glibc asks them."""
    settings = Path("/etc/nsswitch.conf")
    hosts = re.search(r"^\s*hosts:([^#\n]*)", settings.read_text() if settings.is_file() else "", re.MULTILINE)
    asks = not hosts or {"dns", "resolve"} & set(hosts[1].split())
    require(asks, f"{settings} has no `dns` among its `hosts`, so no download can find its server")
    return ""


def new_process():
    context = multiprocessing.get_context("spawn")
    queue = context.Queue()
    worker = context.Process(target=answer, args=(queue,), daemon=True)
    worker.start()
    worker.join(WAIT_SECONDS)
    require(worker.exitcode == 0 and queue.get(timeout=1) == worker.pid, "a spawned Python process does not answer")
    return "a spawned Python answers"


def answer(queue):
    queue.put(os.getpid())


def image_files():
    if not has("PIL"):
        raise Absent("the image has no Pillow")
    from PIL import Image

    for kind in ("JPEG", "PNG"):
        file = io.BytesIO()
        Image.new("L", (8, 8), 100).save(file, kind)
        require(Image.open(file).getpixel((4, 4)) == 100, f"Pillow reads a {kind} file wrongly")
    return "Pillow writes and reads JPEG and PNG"


def data_loader():
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    values = torch.arange(64 * 4096).reshape(64, -1)
    try:
        batches = [batch for (batch,) in DataLoader(TensorDataset(values), 8, num_workers=2, timeout=WAIT_SECONDS)]
    except Exception as error:
        raise Fault(f"a DataLoader with workers fails: {str(error).strip().splitlines()[-1]}") from None
    require(torch.equal(torch.cat(batches), values), "a DataLoader with workers gives wrong batches")
    return f"2 workers deliver {len(batches)} batches through shared memory"


def numpy_bridge():
    if not has("numpy"):
        raise Absent("the image has no numpy")
    import numpy
    import torch

    try:
        doubled = (torch.from_numpy(numpy.arange(4)) * 2).numpy().tolist()
    except (RuntimeError, TypeError) as error:
        raise Fault(f"torch {torch.__version__} cannot use numpy {numpy.__version__}: {error}") from None
    require(doubled == [0, 2, 4, 6], "tensors and numpy's arrays disagree")
    return f"tensors pass to and from numpy {numpy.__version__}"


def process_group():
    import torch
    import torch.distributed as distributed

    if not distributed.is_available():
        raise Absent("this torch has no torch.distributed")
    # The container has no other interface.
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    distributed.all_reduce(value := torch.ones(2))
    distributed.destroy_process_group()
    require(value.tolist() == [1, 1], "an all-reduce gives a wrong sum")
    return "a process group forms"


def outcome(trial):
    try:
        return {"works": True, "detail": globals()[trial]()}
    except Absent as absent:
        return {"works": True, "absent": True, "detail": str(absent)}
    except Fault as fault:
        return {"works": False, "detail": str(fault)}
    except Exception as error:
        return {"works": False, "detail": f"{trial.replace('_', ' ')}: {type(error).__name__}: {error}"}


if __name__ == "__main__":
    print(json.dumps({trial: outcome(trial) for trial in sys.argv[1:]}))
