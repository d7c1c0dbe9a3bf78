"""Print this Python, and which of the named modules it has. Usage: find_stack.py MODULE=PACKAGE..."""

import importlib.metadata
import importlib.util
import json
import platform
import sys


def found(module, package):
    """A package whose files are gone still counts, as it is broken and not absent."""
    spec = importlib.util.find_spec(module)
    folder = next(iter((spec and spec.submodule_search_locations) or ()), None)
    try:
        return {"folder": folder, "version": importlib.metadata.version(package)}
    except importlib.metadata.PackageNotFoundError:
        return {"folder": folder} if folder else None


packages = {module: found(module, package) for module, package in (name.split("=") for name in sys.argv[1:])}
present = {module: package for module, package in packages.items() if package}
print(json.dumps({"python": sys.executable, "version": platform.python_version(), "packages": present}))
