"""The kinds of value in a recipe, each with the check that it must pass."""

import re
from pathlib import Path
from typing import Annotated

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema

from gpubox.backends import BACKENDS, GPU_BACKENDS, builtin_stacks
from gpubox.locks import requirements
from gpubox.locks.dependencies import project
from gpubox.locks.dependencies.reading import Reading
from gpubox.util.text import excerpt
from gpubox.util.validation import any_case, hint, keeps_spaces, matching, number_or_text, one_or_more

# The image's Python and its libraries are found through these.
OWN_VARIABLES = ("PATH", "PYTHONHOME", "PYTHONNOUSERSITE")


def _folder(info: ValidationInfo) -> Path:
    assert isinstance(info.context, Path)
    return info.context


def _requirement(text: str, info: ValidationInfo) -> str:
    requirements.wanted(text, _folder(info))
    return text


def _requirements_file(text: str, info: ValidationInfo) -> str:
    path = requirements.located(_folder(info), text)
    project.file_wants(path, Reading(root=path.parent))
    return text


def _project_folder(text: str, info: ValidationInfo) -> str:
    path = requirements.located(_folder(info), text)
    if not path.is_dir():
        raise ValueError(f"there is no folder {excerpt(str(path), 200)!r}; paths start from the recipe's folder")
    return str(path.resolve())


def _host_path(text: str, info: ValidationInfo) -> str:
    path = requirements.located(_folder(info), text)
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"there is no {excerpt(str(path), 200)!r}; paths start from the recipe's folder")
    return str(path.resolve())


def _versions(text: str) -> str:
    """3.11 stands for all of its patch releases."""
    spelt_out = f"=={text}.*" if re.fullmatch(r"[0-9]+\.[0-9]+", text) else f"=={text}" if text[:1].isdigit() else text
    try:
        return str(SpecifierSet(spelt_out[:200]))
    except InvalidSpecifier:
        raise ValueError(f"{excerpt(text)!r} is not a version or a range, such as 3.11 or '>=2.6,<3'") from None


def _variable(name: str) -> str:
    if name in OWN_VARIABLES:
        raise ValueError(f"{name} is the image's own; put programs in /usr/local/bin")
    patterns = filter(None, (backend.host_variables for backend in GPU_BACKENDS.values()))
    if any(re.match(pattern, f"{name}=0") for pattern in patterns):
        raise ValueError(f"{name} suits one host only; set it when you start the container")
    return name


def _one_line(text: str) -> str:
    if len(text) > 2000 or re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", text):
        raise ValueError(f"{excerpt(text)!r} is not one line of up to 2,000 characters")
    return text


def _reason(value: object) -> object:
    if value is None or value == "":
        raise ValueError("give the reason, which the report shows")
    return value


def _entry(value: object) -> object:
    if isinstance(value, dict | list) or (isinstance(value, str) and value.startswith("-")):
        raise ValueError("YAML takes the `: ` or the brackets of this command for its own; put the command in quotes")
    return value


def _short_enough(entries: list[str]) -> list[str]:
    if sum(map(len, entries)) > 10_000:
        raise ValueError("this has over 10,000 characters; put it into a script, and name that under `files`")
    return entries


def _among(known: list[str]) -> AfterValidator:
    def check(text: str) -> str:
        if text not in known:
            raise ValueError(f"{excerpt(text)!r} is unknown; {hint(text, known)}")
        return text

    return AfterValidator(check)


Line = Annotated[str, AfterValidator(_one_line)]
Shell = Annotated[str, Field(min_length=1, max_length=5000), matching(r"[^\0]*", "a line for the shell")]
Entries = Annotated[
    list[Annotated[Shell, BeforeValidator(_entry)]],
    Field(min_length=1, max_length=100),
    AfterValidator(_short_enough),
    one_or_more,
]
Versions = Annotated[str, AfterValidator(_versions), number_or_text]
Inside = Annotated[str, matching(requirements.INSIDE, "a path inside the project")]
HostPath = Annotated[Line, AfterValidator(_host_path)]
# These go into a Dockerfile, so they can hold nothing that it or a shell would act on.
AptPackages = Annotated[
    list[Annotated[str, matching(r"[a-z0-9][a-z0-9+.-]{0,80}[a-z0-9+](=[\w.+:~-]{1,80})?", "a Debian package")]],
    one_or_more,
]
ImagePath = Annotated[str, matching(r"(/(?!\.\.?(/|$))[\w.+@ -]{1,100}){1,20}/?", "a plain path from /")]
Variable = Annotated[str, matching(r"[A-Za-z_]\w{0,99}", "a variable's name"), AfterValidator(_variable)]
Value = Annotated[
    Line,
    BeforeValidator(lambda value: "" if value is None else value),
    WithJsonSchema({"type": ["string", "number", "boolean", "null"]}),
    keeps_spaces,
]
ModuleOrPackage = Annotated[str, matching(r"\w[\w.-]{0,199}", "a module's or a package's name")]
Reason = Annotated[Line, BeforeValidator(_reason), WithJsonSchema({"type": "string", "minLength": 1})]
LibraryGlob = Annotated[str, matching(r"([\w.*/+-]|\{backend\}|\{toolkit\}){1,200}", "a glob below site-packages")]
BackendName = Annotated[str, _among(list(BACKENDS)), any_case]
StackName = Annotated[str, _among(list(builtin_stacks())), any_case]
RequirementLine = Annotated[str, AfterValidator(_requirement)]
RequirementsFile = Annotated[Line, AfterValidator(_requirements_file)]
ProjectFolder = Annotated[Line, AfterValidator(_project_folder)]
Names = Annotated[list[Annotated[str, matching(r"\w[\w.-]{0,60}", "an extra's or a group's name")]], one_or_more]
