"""Small Python packages as pip leaves them in site-packages."""

from gpubox.model.target import site_packages
from stand_ins import below

SITE = site_packages("3.12")


def installed(name, code="", *, version="1.0", requires=(), libraries=(), files=None, gone=()):
    """One module of that name with its libraries. `gone` are files that the record lists and that are not there."""
    tree = {f"{name}/__init__.py": code.encode(), **below(name, list(libraries)), **(files or {})}
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {line}" for line in requires]
    record = {"METADATA": "\n".join(metadata), "RECORD": "".join(f"{path},,\n" for path in (*tree, *gone))}
    return below(
        SITE, tree | below(f"{name}-{version}.dist-info", {key: text.encode() for key, text in record.items()})
    )


def loads(library):
    return f"import ctypes\nctypes.CDLL(__path__[0] + '/{library}')\n"


def needing(parts, name, *needs):
    """A library that links to others, which stay behind."""
    return parts.library(name, *map(parts.library, needs))


def calling(parts, name, symbol, *needs):
    (source := parts.new("call.c")).write_text(f"void {symbol}(void); void call(void) {{ {symbol}(); }}")
    return parts.library(name, source, *needs)
