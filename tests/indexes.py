"""A package index on loopback for the real uv. Its wheels are empty stand-ins that have only their metadata."""

import io
import tarfile
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler

from packaging.utils import canonicalize_name

from support import serving


def _metadata(name, version, requires):
    return f"Metadata-Version: 2.4\nName: {name}\nVersion: {version}\n" + "".join(
        f"Requires-Dist: {line}\n" for line in requires
    )


def wheel(folder, name, version, *requires, tag="py3-none-any"):
    stem = f"{name.replace('-', '_')}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path := folder / f"{stem}-{tag}.whl", "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", _metadata(name, version, requires))
        archive.writestr(f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
        archive.writestr(f"{name.replace('-', '_')}.py", "")
    return path


def sdist(folder, name, version, *requires):
    stem, content = f"{name.replace('-', '_')}-{version}", _metadata(name, version, requires).encode()
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path := folder / f"{stem}.tar.gz", "w:gz") as archive:
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return path


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()


class NeedsToken(Quiet):
    def do_GET(self):
        return super().do_GET() if self.path.endswith("?private_token=SECRET") else self.send_error(401)


class Index:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def wheel(self, name, version, *requires, **tag):
        return wheel(self.folder / canonicalize_name(name), name, version, *requires, **tag)

    def sdist(self, name, version, *requires):
        return sdist(self.folder / canonicalize_name(name), name, version, *requires)

    def has(self, *pins):
        for pin in pins:
            self.wheel(*pin.split("=="))

    def address(self, path):
        return f"{self.url}/{path.relative_to(self.folder)}"


@contextmanager
def index_at(folder, handler=Quiet):
    folder.mkdir(parents=True, exist_ok=True)
    with serving(partial(handler, directory=folder)) as url:
        yield Index(folder, url)
