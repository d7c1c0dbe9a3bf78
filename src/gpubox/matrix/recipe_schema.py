"""The format of a recipe. `python -m gpubox.matrix.recipe_schema` prints it as a JSON Schema."""

# pydantic copies defaults, and ruff cannot see that these are its models.
# ruff: noqa: RUF012
import json
import re
from pathlib import Path
from typing import Annotated

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema, model_validator

from gpubox.backends import BACKENDS, GPU_BACKENDS, builtin_stacks
from gpubox.locks import requirements
from gpubox.matrix.schema import Arch, GroupName, Name
from gpubox.model.recipe import CheckDevice
from gpubox.util.validation import FormatVersion, Section, any_case, hint, matching, number_or_text, one_or_more

# The image's Python and its libraries are found through these.
OWN_VARIABLES = ("PATH", "PYTHONHOME", "PYTHONNOUSERSITE")


def _folder(info: ValidationInfo) -> Path:
    assert isinstance(info.context, Path)
    return info.context


def _requirement(text: str, info: ValidationInfo) -> str:
    requirements.parse(text, _folder(info))
    return text


def _requirements_file(text: str, info: ValidationInfo) -> str:
    requirements.read(_folder(info) / text)
    return text


def _project_folder(text: str, info: ValidationInfo) -> str:
    return requirements.folder_at(_folder(info), text)


def _host_path(text: str, info: ValidationInfo) -> str:
    path = _folder(info) / Path(text).expanduser()
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"there is no {str(path)[:200]!r}; paths start from the recipe's folder")
    return str(path.resolve())


def _versions(text: str) -> str:
    """3.11 stands for all of its patch releases."""
    spelt_out = f"=={text}.*" if re.fullmatch(r"[0-9]+\.[0-9]+", text) else f"=={text}" if text[:1].isdigit() else text
    try:
        return str(SpecifierSet(spelt_out[:200]))
    except InvalidSpecifier:
        raise ValueError(f"{text[:80]!r} is not a version or a range, such as 3.11 or '>=2.6,<3'") from None


def _variable(name: str) -> str:
    if name in OWN_VARIABLES:
        raise ValueError(f"{name} is the image's own; put programs in /usr/local/bin")
    patterns = filter(None, (backend.host_variables for backend in GPU_BACKENDS.values()))
    if any(re.match(pattern, f"{name}=0") for pattern in patterns):
        raise ValueError(f"{name} suits one host only; set it when you start the container")
    return name


def _one_line(text: str) -> str:
    if len(text) > 2000 or re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", text):
        raise ValueError(f"{text[:80]!r} is not one line of up to 2,000 characters")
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
            raise ValueError(f"{text[:80]!r} is unknown; {hint(text, known)}")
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
]
ModuleOrPackage = Annotated[str, matching(r"\w[\w.-]{0,199}", "a module's or a package's name")]
Reason = Annotated[Line, BeforeValidator(_reason), WithJsonSchema({"type": "string", "minLength": 1})]
LibraryGlob = Annotated[str, matching(r"([\w.*/+-]|\{backend\}|\{toolkit\}){1,200}", "a glob below site-packages")]


class Condition(Section):
    backends: Annotated[list[Annotated[str, _among(list(BACKENDS)), any_case]], one_or_more] = []
    stacks: Annotated[list[Annotated[str, _among(list(builtin_stacks())), any_case]], one_or_more] = []
    """Built-in stacks, which also stand for those that start from them."""
    archs: Annotated[list[Arch], one_or_more] = []
    """Each architecture of the target must be among these."""
    python: Versions | None = None
    torch: Versions | None = None
    llama_cpp: Versions | None = None


class SourceEntry(Section):
    git: Annotated[str, AfterValidator(requirements.git_url)] | None = None
    ref: Annotated[str, matching(requirements.REF, "a branch, tag or commit"), number_or_text] | None = None
    folder: Annotated[Line, AfterValidator(_project_folder)] | None = None
    """In place of `git`."""
    subdirectory: Inside | None = None
    extras: Annotated[list[Annotated[str, matching(r"\w[\w.-]{0,60}", "an extra's name")]], one_or_more] = []
    requirements: Annotated[list[Inside], one_or_more] = []
    """Requirements files in the project."""
    apt: AptPackages = []
    """For the build alone."""
    build: Annotated[list[Shell], one_or_more] = []
    """Shell lines that run in the project before its wheel is made."""
    gpu_compiler: bool = False
    """Build with the compilers that the stack's llama.cpp gets."""

    @model_validator(mode="after")
    def _one_place(self) -> "SourceEntry":
        if bool(self.git) == bool(self.folder) or (self.folder and self.ref):
            raise ValueError("give either `git`, with any `ref`, or `folder`")
        return self


class RecipeContents(Section):
    pip: Annotated[list[Annotated[str, AfterValidator(_requirement)]], one_or_more] = []
    """Packages, git+ addresses and ./folders."""
    requirements: Annotated[list[Annotated[Line, AfterValidator(_requirements_file)]], one_or_more] = []
    """Requirements files."""
    leave_out: Annotated[list[Annotated[str, matching(r"\w[\w.-]{0,99}", "a package's name")]], one_or_more] = []
    """Packages that are not added or changed, whatever asks for them."""
    sources: list[SourceEntry] = []
    """Projects that are built into wheels."""
    apt: AptPackages = []
    env: dict[Variable, Value] = {}
    files: dict[ImagePath, HostPath] = {}
    """Paths in the image, each with a file or folder of yours."""
    device_code: Annotated[list[LibraryGlob], one_or_more] = []
    """Libraries that must have code for the card."""
    excuse: dict[ModuleOrPackage, Reason] = {}
    """Modules and packages whose faults do not fail `verify`, each with the reason."""


class Option(RecipeContents):
    when: Condition = Condition()
    without: Line | None = None
    """The reason why such a target comes without this part."""


class CheckEntry(Section):
    run: Entries
    """A text for bash, or a list of which each entry must pass. Exit code 0 passes, and 77 skips."""
    expect: Line | None = None
    """Text that it must print."""
    server: Shell | None = None
    """Started first, and stopped afterwards."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """Where the server listens, if not on $PORT."""
    files: Annotated[list[HostPath], one_or_more] = []
    """Copied into the folder in which it runs."""
    devices: Annotated[list[Annotated[CheckDevice, any_case]], Field(min_length=1), one_or_more] = ["cpu"]
    part: Name | None = None
    """The choice that it is about. It is skipped in a target that comes without that."""
    seconds: int = Field(default=600, ge=1, le=3600)


class RecipeFile(RecipeContents):
    """What a recipe adds to a stack, and the checks that prove it."""

    version: FormatVersion
    """The version of this format."""
    description: Line = ""
    needs: Condition = Condition()
    conflicts: dict[Name, Line] = {}
    """Other recipes, each with the reason."""
    choices: dict[Name, Annotated[list[Option], Field(min_length=1)]] = {}
    """Parts that differ by target. Each takes its first option that fits."""
    checks: dict[GroupName, CheckEntry] = Field(default={}, max_length=20)
    disk_gb: int = Field(default=1, ge=0, le=1000)
    """What building it takes, beyond the stack."""


def json_schema() -> str:
    return json.dumps(RecipeFile.schema_document(), indent=2)


if __name__ == "__main__":
    print(json_schema())
