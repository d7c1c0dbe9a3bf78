"""The format of matrix.yaml. `python -m gpubox.matrix.schema` prints it as a JSON Schema."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    model_validator,
)

from gpubox import backends
from gpubox.levels import RequiredLevel
from gpubox.target import DEFAULT_GCC, DEFAULT_PYTHON, RuntimeSource

NATIVE = "'native' means the GPU of the build machine, which may have none"
_HOST = r"[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?"
REGISTRY = re.compile(rf"(localhost|{_HOST}\.{_HOST}|{_HOST}(?=:))(:[0-9]{{1,5}})?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*")


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text[:80]!r} is not {expected}")
        return text

    return AfterValidator(check)


def _arch(text: str) -> str:
    if text.lower() == "native":
        raise ValueError(f"{NATIVE}; name one, as in sm86 or gfx1100")
    if arch := backends.parse_arch(text):
        return arch
    raise ValueError(f"{text[:80]!r} is not an architecture, such as sm86 or gfx1100")


def _index(text: str) -> str:
    if "@" in text:
        raise ValueError("a user name or token would end up in the Dockerfile; put that address in PIP_EXTRA_INDEX_URL")
    if not re.fullmatch(r"https?://[\w.:/%+~-]{1,400}", text, re.ASCII):
        raise ValueError(f"{text[:80]!r} is not an index's address, such as https://mirror.example.org/whl/rocm6.4")
    return text.rstrip("/")


def check_registry(text: str) -> str:
    if len(text) > 200 or not REGISTRY.fullmatch(text.rstrip("/")):
        raise ValueError(
            f"{text[:80]!r} is not a registry: give a host and a lower-case path, with no https:// and no tag, "
            "as in ghcr.io/your-team"
        )
    return text.rstrip("/")


# An editor sees an unquoted 3.10 as a number.
_number_or_text = WithJsonSchema({"type": ["string", "number"]})
_any_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_one_or_more = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

Name = Annotated[str, _matching(r"[a-z][a-z0-9_.]{0,39}", "a name: up to 40 of a-z, 0-9, '.' and '_', and no hyphen")]
GroupName = Annotated[str, _matching(r"[a-z][a-z0-9_.-]{0,39}", "a name: up to 40 of a-z, 0-9, '.', '_' and '-'")]
Python = Annotated[str, _matching(r"3\.1[0-4]", "a Python from 3.10 to 3.14"), _number_or_text]
Release = Annotated[str, _matching(r"[0-9]{1,4}(\.[0-9]{1,4}){1,2}", "a version, such as 2.7.1"), _number_or_text]
Arch = Annotated[str, AfterValidator(_arch), _number_or_text]
# Both go into a Dockerfile, so they can hold nothing that it or a shell would act on.
ImageName = Annotated[
    str, _matching(r"\w[\w.:/@-]{0,254}", "an image's name, such as mirror.example.org/debian:12-slim")
]
Index = Annotated[str, AfterValidator(_index)]
Pythons = Annotated[list[Python], Field(min_length=1), _one_or_more]
Archs = Annotated[list[Arch], Field(min_length=1), _one_or_more]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, data: Any) -> Any:
        """`cpu:` with nothing after it is a stack with no settings, and so for each key."""
        if not isinstance(data, dict):
            return {} if data is None else data
        return {key: value for key, value in data.items() if value is not None or key not in cls.key_names()}

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class StackEntry(Section):
    origin: Name | None = Field(default=None, alias="from")
    """The built-in stack that a stack of your own starts from."""
    archs: Archs | None = None
    """The GPU architectures to offer. By default, all that the stack can be built for."""
    pythons: Pythons | None = None
    """In place of the matrix's list."""
    torch: Release | None = None
    """By default the newest release for the stack; for CUDA, the newest whose PyPI wheel has it."""
    llama_cpp: Release | None = None
    """The release of llama-cpp-python."""
    gcc: int = Field(default=DEFAULT_GCC, ge=12, le=99)
    """The major version of the gcc that compiles llama.cpp."""
    base_image: ImageName | None = None
    """In place of Debian's image, and of the same release."""
    builder_image: ImageName | None = None
    """In place of AMD's rocm/dev-ubuntu-22.04, and with the same ROCm."""
    index: Index | None = None
    """In place of PyTorch's index for the stack."""
    runtime: Annotated[RuntimeSource, _any_case] = "torch"
    """Whose ROCm libraries the image has: those of torch's wheel, or the builder's."""


class MatrixFile(Section):
    """What gpubox can build."""

    version: Annotated[Literal["1"], WithJsonSchema({"enum": [1, "1"]})]
    """The version of this format."""
    stacks: dict[Name, StackEntry | None]
    """In order of preference."""
    pythons: Pythons = [DEFAULT_PYTHON]
    """Each stack gets those that its torch has."""
    arch_sets: dict[Name, Archs] = {}
    """Several architectures in one image, under a name."""
    groups: dict[GroupName, Annotated[list[str], _one_or_more]] = {}
    """Names for --target. Each lists targets, globs and other groups."""
    registry: Annotated[str, AfterValidator(check_registry)] | None = None
    """`push` publishes <registry>/gpubox:<target>."""
    require: Annotated[RequiredLevel, _any_case] = "cpu"
    """The least level of evidence that `push` accepts."""


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **MatrixFile.model_json_schema()}
    return json.dumps(schema, indent=2)


if __name__ == "__main__":
    print(json_schema())
