"""conda's environment.yml: its Python, its pip part, and those of its packages that pip has too."""

import re
from pathlib import Path

import yaml
from packaging.specifiers import SpecifierSet

from gpubox.locks import requirements
from gpubox.locks.dependencies import pip_file
from gpubox.locks.dependencies.reading import Reading, check_size, texts, together, within
from gpubox.model import facts
from gpubox.model.recipe import Wants
from gpubox.model.target import PYTHONS

NAMES = ("environment.yml", "environment.yaml")
# channel::name=version=build
SPEC = re.compile(r"(?:[\w./-]+::)?(?P<name>[\w.-]+)\s*(?P<version>[<>=!~]*\s*\d[^=\s]*(?:(?<=[<>!])=[^=\s]*)*)?.*")


def wants(path: Path, reading: Reading) -> Wants:
    check_size(path)
    known = facts.read("conda-names.yaml")
    pip_names = {name: name for name in known["same"]} | known["renamed"]
    found, unmapped = [], []
    with within(path.name):
        for entry in _entries(path):
            if isinstance(entry, dict):
                found.append(pip_file.of_lines(texts(entry["pip"] or []), path, reading))
            elif not (spec := SPEC.fullmatch(entry.strip())):
                unmapped.append(entry)
            elif (name := spec["name"].lower()) == "python":
                found.append(_python(spec["version"] or "", path))
            elif name in pip_names:
                line = str(requirements.parse(pip_names[name] + _specifier(spec["version"] or ""), path.parent))
                # Such a pin says which torch its authors had, as a lock file's does.
                found.append(Wants(packages=(line,), pins=(line,) if line.startswith("torch") else ()))
            elif not requirements.is_among(name, known["in_the_image"]):
                unmapped.append(name)
    if unmapped:
        note = f"{path.name} has conda packages that are not taken: {', '.join(unmapped)}."
        found.append(Wants(notes=(f"{note} List those that the project needs under `pip:` or `apt:` in the recipe.",)))
    return together(found)


def _entries(path: Path) -> list[str | dict[str, object]]:
    try:
        # As conda reads them, 3.10 and `no` are texts.
        data = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"this is not YAML: {' '.join(str(error).split())[:200]}") from None
    if not isinstance(data, dict) or not isinstance(data.get("dependencies"), list):
        raise ValueError("expected a list under `dependencies`")
    return list(data["dependencies"])


def _specifier(text: str) -> str:
    """For conda, =1.2 stands for every 1.2.x."""
    text = text.replace(" ", "")
    if "|" in text:
        return ""
    found = re.fullmatch(r"=?(\d[\w.]*?)\.?\*?", text)
    if not found:
        return text
    return f"=={found[1]}" if found[1].count(".") > 1 else f"=={found[1]}.*"


def _python(version: str, path: Path) -> Wants:
    """An image has the newest patch release of its Python."""
    wanted = _specifier(re.sub(r"^=*\s*(\d+\.\d+)[\d.*]*$", r"=\1", version))
    if any(f"{python}.99" in SpecifierSet(wanted) for python in PYTHONS):
        return Wants(pythons=((wanted, path.name),) if wanted else ())
    return Wants(notes=(f"{path.name} asks for Python {wanted}, and images have {PYTHONS[0]} to {PYTHONS[-1]}.",))
