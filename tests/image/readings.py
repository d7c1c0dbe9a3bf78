"""What the checks of packages and of the system read from the image."""

import json
import signal

from box import WORKLOAD_SECONDS

from gpubox.verify.packages import imports
from gpubox.verify.packages.inventory import STACK, Inventory
from gpubox.verify.packages.known import known

IMPORT_SECONDS, ALL_IMPORTS_SECONDS = 120, 1800
# A shell adds this to the number of the signal that ended a program.
KILLED = 128
TRIALS = (
    "standard_library certificates temporary_files cache_folders home_folder text_encoding locales time_zones loader "
    "library_search commands localhost name_servers new_process image_files"
)
TORCH_TRIALS = "data_loader numpy_bridge process_group"


def inventory(box):
    toolkit = box.settings.backend and known().toolkits.get(box.settings.backend.name)
    arguments = ("|".join(STACK.values()), (toolkit and toolkit.versioned) or "")
    return Inventory.model_validate(box.script("list_packages.py", *arguments, seconds=WORKLOAD_SECONDS))


def cause_of_death(result):
    if result.code == KILLED + signal.SIGALRM:
        return f"no end in {IMPORT_SECONDS} s"
    if result.code - KILLED in signal.valid_signals():
        return f"a crash ({signal.strsignal(result.code - KILLED)})"
    return f"the end of the process, with exit code {result.code}: {result.last_words}"


def import_errors(box, found):
    # An extension of torch's finds its libraries only if torch is imported first.
    first = ["torch"] if any(library.uses_torch for package in found.packages for library in package.libraries) else []

    def importer(names):
        script = [box.python, f"{box.settings.scripts}/try_imports.py", str(IMPORT_SECONDS), *first, *names]
        # Through a shell, so that death by a signal has one exit code in every engine.
        result = box.run("sh", "-c", '"$@"; exit', "sh", *script, seconds=ALL_IMPORTS_SECONDS)
        lines = [json.loads(line) for line in result.out.splitlines() if line.startswith('{"module"')]
        assert len(lines) >= len(first), f"`import torch` fails with {cause_of_death(result)}"
        errors = {line["module"]: line["errors"] for line in lines[len(first) :]}
        return errors | {name: [cause_of_death(result)] for name in names[len(errors) :][:1]}

    return imports.import_all(list(imports.modules_of(found)), importer)


def system(box, with_torch):
    """torch's trials have a process of their own, as a damaged torch may kill it."""
    found = box.script("try_system.py", *TRIALS.split())
    try:
        return found | (box.script("try_system.py", *TORCH_TRIALS.split()) if with_torch else {})
    except AssertionError as error:
        return found | {
            name: {"works": False, "detail": f"torch ends Python: {error}"} for name in TORCH_TRIALS.split()
        }
