"""Reading the frozen lists, and holding a JSON document to its keys."""

import re
from functools import cache
from pathlib import Path

import yaml

FOLDER = Path(__file__).parent


@cache
def listed(name):
    return yaml.load((FOLDER / f"{name}.yaml").read_text(), yaml.CSafeLoader)


def without_engine(folder):
    """Variables under which gpubox finds no program and no daemon."""
    return {"PATH": str(folder / "bin"), "GPUBOX_ENGINE": "podman", "DOCKER_HOST": f"unix://{folder}/none"}


def has_path(document, path):
    """Every object on the way must have the key. A null or an empty list is passed over, but proves nothing."""
    found = [document]
    for step in re.findall(r'"[^"]+"|\[]|[^.[]+', path):
        present = [value for value in found if value is not None]
        if not present or not all(isinstance(value, list if step == "[]" else dict) for value in present):
            return False
        if step in ("[]", "*"):
            found = [item for value in present for item in (value.values() if step == "*" else value)]
        elif all(step.strip('"') in value for value in present):
            found = [value[step.strip('"')] for value in present]
        else:
            return False
    return True


def assert_keys(case, document):
    """`case` is an entry of json.yaml."""
    lost = [path for path in listed("json")[case].split() if not has_path(document, path)]
    assert not lost, f"The JSON of `{case}` has lost {', '.join(lost)}"
