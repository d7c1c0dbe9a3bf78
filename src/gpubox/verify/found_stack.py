"""Finding the Python, torch and llama.cpp of an image that does not have gpubox's layout."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from pydantic import BaseModel

from gpubox.backends import GPU_BACKENDS, GpuBackend
from gpubox.inspection import fit
from gpubox.inspection.programs import IN_PACKAGE, PACKAGES, Program, Survey
from gpubox.model.findings import errors
from gpubox.model.target import Target
from gpubox.util.errors import FailedError
from gpubox.verify.packages.inventory import STACK

IN_ENVIRONMENT = re.compile(r"(.*)/lib(?:64)?/(python3(?:\.\d+t?)?)/(?:site|dist)-packages/(?:torch|llama_cpp)/")


class FoundPackage(BaseModel):
    folder: str | None
    version: str | None = None


class FoundStack(BaseModel):
    python: str
    version: str
    # Whichever of torch, torchvision and llama_cpp it has.
    packages: dict[str, FoundPackage]
    # That of torch, or else of llama.cpp. None where neither has GPU code.
    backend: str | None = None

    def programs(self, survey: Survey) -> list[Program]:
        """The programs that this Python loads. conda and Debian keep the libraries outside of the package."""
        found = []
        for name, module in PACKAGES.items():
            if package := self.packages.get(module):
                named = [program for program in survey.programs if program.name == name]
                folder = survey.contents.resolve(package.folder or "/")
                outside = [program for program in named if not IN_PACKAGE.match(program.members[0].path)]
                found += [program for program in named if program.folder == folder] or outside
        return found

    def serves(self, survey: Survey, gpu: fit.GpuKind) -> bool:
        return not any(errors(fit.judge_program(program, gpu)) for program in self.programs(survey))


def gpu_backend(target: Target | None, stack: FoundStack | None) -> GpuBackend | None:
    return GPU_BACKENDS.get(target.backend if target else (stack and stack.backend) or "")


def _pythons(survey: Survey) -> Iterator[str]:
    """The image's own choice first. An entrypoint may be what activates any of the others."""
    yield from ("python", "python3")
    for binary in survey.binaries:
        if found := IN_ENVIRONMENT.match(binary.path):
            yield from (posixpath.join(found[1], "bin", found[2]), posixpath.join(found[1], "bin", "python"), found[2])


def find_stack(run: Callable[[Sequence[str]], str], scripts: str, survey: Survey) -> FoundStack:
    """`run` gives the output of a command in the image. Both raise FailedError."""
    tried = []
    for python in dict.fromkeys(_pythons(survey)):
        try:
            printed = run([python, f"{scripts}/find_stack.py", *map("=".join, STACK.items())])
        except FailedError as error:
            tried.append(f"{python}: {error.message.splitlines()[-1][-150:]}")
            continue
        stack = FoundStack.model_validate_json(printed.splitlines()[-1])
        if stack.packages.keys() & PACKAGES.values():
            backends = (route.backend.name for program in stack.programs(survey) for route in program.routes)
            return stack.model_copy(update={"backend": next(backends, None)})
        tried.append(f"{stack.python} has neither")
    listed = "; ".join(dict.fromkeys(tried))
    raise FailedError(f"the image has no Python, of 3.8 or later, with torch or llama_cpp ({listed})")
