"""Print every package that this Python sees: its requirements, its modules, and what its libraries lack.

Like all scripts here, it runs on Python 3.8 or later.
"""

import csv
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import mmap
import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

LIBRARY = re.compile(r"\.so(\.\d[\w.]*)?$")
MODULE = re.compile(r"([A-Za-z_]\w*)(\.py|(\.[\w-]+)?\.so)")
# Wheels ship these by accident, and people delete them to save space.
INCIDENTAL = re.compile(r"(tests?|testing|docs?|examples?|samples?|benchmarks?|scripts?|setup|conftest|build|bin)")
ELF_FOR_X86_64 = re.compile(rb"\x7fELF\x02\x01.{10}\x03\x00\x3e\x00", re.DOTALL)
TORCH_SYMBOL = re.compile(r"undefined symbol: (_Z[A-Z]*(?:2at|3c10|5torch|6caffe2)\d\w+|(?:aoti_)?torch_\w+)")
# dpkg answers for what is here, and installs no list of files.
OF_SYSTEM = "/usr/lib/python3/dist-packages"


def markers():
    """Those of PEP 508 that can differ between images."""
    return {
        "implementation_name": sys.implementation.name,
        "implementation_version": platform.python_version(),
        "python_full_version": platform.python_version(),
        "python_version": ".".join(platform.python_version_tuple()[:2]),
        "platform_python_implementation": platform.python_implementation(),
        "platform_machine": platform.machine(),
        "platform_system": platform.system(),
        "sys_platform": sys.platform,
    }


def readable(path):
    return os.access(path, os.R_OK)


def files_below(path):
    found = [Path(folder, name) for folder, _, names in os.walk(path) for name in names] or [path]
    return [str(file.relative_to(path.parent)) for file in found]


def modules_in(files):
    """What can be imported at the top, or else right below a namespace package such as `google`."""
    paths = [PurePosixPath(file) for file in files if MODULE.fullmatch(PurePosixPath(file).name)]
    packages = {path.parent for path in paths if path.name.startswith("__init__.")}
    found = set()
    for path in paths:
        parts = next((parent for parent in list(path.parents)[::-1] if parent in packages), None)
        parts = parts.parts if parts else path.parent.parts[:1] or (MODULE.fullmatch(path.name)[1],)
        if all(part.isidentifier() and not INCIDENTAL.fullmatch(part) for part in parts):
            found.add(".".join(parts))
    return found


def as_imported(site, files):
    """A package may put a folder of its own on sys.path, and what is in there goes by a shorter name."""
    inner = [entry[len(f"{site}/") :] + "/" for entry in sys.path if entry.startswith(f"{site}/")]
    return [next((file[len(folder) :] for folder in inner if file.startswith(folder)), file) for file in files]


def editable_modules(site, files):
    """Those that a path file or setuptools' finder brings from the project's own folder."""
    found = set()
    for file in files:
        if re.fullmatch(r"__editable__\w+_finder\.py", file) and readable(site / file):
            mapping = re.search(r"^MAPPING.*", (site / file).read_text(), re.MULTILINE)
            found.update(re.findall(r"'([\w.]+)': ", mapping[0] if mapping else ""))
    for folder in path_file_folders(site, files):
        found.update(path.parent.name for path in folder.glob("*/__init__.py"))
    return {name for name in found if name.replace(".", "").isidentifier() and not INCIDENTAL.fullmatch(name)}


def path_file_folders(site, files):
    # Further down, the same ending is that of torch's weights.
    paths = [site / file for file in files if re.fullmatch(r"[^/]+\.pth", file)]
    texts = [path.read_text(errors="replace") for path in paths if readable(path)]
    return [Path(line) for text in texts for line in text.splitlines() if line.startswith("/")]


def lost_files(site, files):
    code = [file for file in files if file.endswith(".py") or LIBRARY.search(file)]
    wanted = [file for file in code if not any(map(INCIDENTAL.fullmatch, PurePosixPath(file).parent.parts))]
    paths = [*(site / file for file in wanted), *path_file_folders(site, files)]
    return [os.path.normpath(path) for path in paths if not readable(path)]


def stranded_commands(site, files):
    """Each with the interpreter that it names and that is not there, as after an environment was moved."""
    found = {}
    for path in (site / file for file in files if re.fullmatch(r"(\.\./)+bin/[^/]+", file)):
        if readable(path) and path.is_file():
            with path.open("rb") as command:
                named = re.match(rb"#!(/\S+/python[\d.]*)\s", command.read(300))
            if named and not os.access(named[1], os.X_OK):
                found[path.name] = os.fsdecode(named[1])
    return found


def described(record):
    """A package from its dist-info or egg-info, and its files below the folder that holds it."""
    site, metadata = record.parent, importlib.metadata.PathDistribution(record)
    name, _, version = record.stem.partition("-")
    package = {"name": name, "version": version, "of_system": str(site) == OF_SYSTEM}
    if not readable(record):
        return dict(package, lost=[str(record)]), []
    if not any(metadata.read_text(file) for file in ("METADATA", "PKG-INFO", "")):
        return None, []
    files = [row[0] for row in csv.reader((metadata.read_text("RECORD") or "").splitlines()) if row]
    if files:
        modules = modules_in(file for file in as_imported(site, files) if not file.startswith("__editable__"))
        modules |= editable_modules(site, files)
    else:
        tops = (metadata.read_text("top_level.txt") or name).split()
        files = [
            file
            for top in tops
            for path in (site / top, site / f"{top}.py")
            if path.exists()
            for file in files_below(path)
        ]
        modules = modules_in(files)
    # conda moves and drops files after pip has listed them.
    by_conda = (metadata.read_text("INSTALLER") or "").strip() == "conda"
    package.update(
        name=metadata.metadata["Name"] or name,
        version=metadata.version or version,
        requires=metadata.requires or [],
        modules=sorted(modules),
        lost=[] if by_conda else lost_files(site, files),
        stranded=stranded_commands(site, files),
    )
    return package, files


def in_folder(site):
    """With what was copied into site-packages by hand, which has no record."""
    found = [
        described(record)
        for record in sorted([*site.glob("*.dist-info"), *site.glob("[!~]*.egg-info")])
        if not record.name.startswith("~")
    ]
    found = [(package, files) for package, files in found if package]
    if site.name.endswith("-packages") and str(site) != OF_SYSTEM:
        owned = {file.partition("/")[0] for _, files in found for file in files}
        for path in sorted(site.iterdir()):
            named = MODULE.fullmatch(path.name + (".py" if path.is_dir() else ""))
            if named and path.name not in owned and path.name != "__pycache__":
                files = files_below(path)
                package = {"name": named[1], "modules": sorted(modules_in(files))}
                found.append((dict(package, lost=[] if readable(path) else [str(path)]), files))
    for package, files in found:
        paths = (site / file for file in files if LIBRARY.search(file))
        package["libraries"] = [os.path.normpath(path) for path in paths if readable(path) and path.is_file()]
    return [package for package, _ in found]


def loader_variables():
    """A library gets torch's by their being loaded first, and conda's through the Python that loads it."""
    spec = importlib.util.find_spec("torch")
    folders = [Path(folder, "lib") for folder in (spec and spec.submodule_search_locations) or ()]
    # gpubox's images come from conda-forge too, but keep no conda-meta.
    if sys.base_prefix == "/opt/gpubox/env" or Path(sys.base_prefix, "conda-meta").is_dir():
        folders.append(Path(sys.base_prefix, "lib"))
    path = [*map(str, folders), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    return dict(os.environ, LD_LIBRARY_PATH=":".join(path), LC_ALL="C")


def linked(path, variables):
    def ldd(*flags):
        done = subprocess.run(["ldd", *flags, path], env=variables, capture_output=True, errors="replace")
        return done.stdout + done.stderr

    with Path(path).open("rb") as file:
        if not ELF_FOR_X86_64.match(file.read(20)):
            return {"path": path}
    text = ldd()
    uses_torch = re.search(r"^\s*lib(torch|c10)\w*\.so ", text, re.MULTILINE)
    return {
        "path": path,
        "missing": sorted(set(re.findall(r"(\S+) => not found", text))),
        "missing_versions": sorted(set(re.findall(r"version `(\S+)' not found \(", text))),
        "uses_torch": bool(uses_torch),
        "torch_symbols": TORCH_SYMBOL.findall(ldd("-r"))[:3] if uses_torch else [],
    }


def opened_by_name(path, pattern):
    """A library that is opened at run time is known only by its name among the file's strings."""
    if not pattern or not Path(path).stat().st_size:
        return []
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return sorted({found[0][:-1].decode() for found in re.finditer(pattern.encode() + b"\0", content)})


def main(judged_elsewhere, toolkit_names):
    packages, variables = {}, loader_variables()
    # The first is this script's folder. Of two packages with one name, Python takes the earlier.
    for folder in dict.fromkeys(Path(entry) for entry in sys.path[1:] if readable(entry) and Path(entry).is_dir()):
        for package in in_folder(folder):
            key = re.sub(r"[-_.]+", "-", package["name"]).lower()
            packages.setdefault(key if "version" in package else f"{key} by hand", package)

    with ThreadPoolExecutor(4) as pool:
        for key, package in packages.items():
            if re.fullmatch(judged_elsewhere, key):
                package["libraries"] = [{"path": path} for path in package["libraries"]]
            else:
                package["libraries"] = list(pool.map(lambda path: linked(path, variables), package["libraries"]))
                # NVIDIA's wheels are the toolkit, and gigabytes to search.
                for library in [] if key.startswith("nvidia-") else package["libraries"]:
                    library["opens"] = opened_by_name(library["path"], toolkit_names)
    tag = importlib.machinery.EXTENSION_SUFFIXES[0]
    print(json.dumps({"markers": markers(), "extension_suffix": tag, "packages": list(packages.values())}))


main(*sys.argv[1:])
