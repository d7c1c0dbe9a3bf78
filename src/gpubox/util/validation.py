"""What the formats that users write share: strict sections, and pydantic's errors in plain words."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails

from gpubox.util.text import excerpt
from gpubox.util.yaml_tree import Trimmed

EXPECTED = {
    "string_type": "one value",
    "list_type": "a list, as in [a, b]",
    "too_short": "at least one value",
    "dict_type": "lines of `key: value`",
    "model_type": "lines of `key: value`",
}


class _OneOrMore(BeforeValidator):
    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        as_list = handler(schema)
        return {"anyOf": [as_list, as_list["items"]]}


# An editor sees an unquoted 3.10 as a number.
number_or_text = WithJsonSchema({"type": ["string", "number"]})
any_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
keeps_spaces = BeforeValidator(lambda value: value.whole if isinstance(value, Trimmed) else value)
one_or_more = _OneOrMore(lambda value: [value] if isinstance(value, str) else value)
FormatVersion = Annotated[Literal["1"], WithJsonSchema({"enum": [1, "1"]})]


def matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{excerpt(text)!r} is not {expected}")
        return text

    return AfterValidator(check)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)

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

    @classmethod
    def schema_document(cls) -> dict[str, Any]:
        return {"$schema": "https://json-schema.org/draft/2020-12/schema", **cls.model_json_schema()}


def hint(word: str, known: Iterable[str]) -> str:
    options = list(known)
    close = difflib.get_close_matches(word[:80].lower(), options, n=1)
    return f"did you mean {close[0]!r}?" if close else f"the choices are {', '.join(options)}"


def describe(error: ErrorDetails, top: type[Section]) -> str:
    keys = [step for step in error["loc"] if isinstance(step, str) and step != "[key]"]
    place = ".".join(excerpt(key, 40) if key.isprintable() else repr(excerpt(key, 40)) for key in keys) or "the file"
    if error["type"] == "extra_forbidden":
        return f"unknown key {excerpt(keys[-1])!r}; {hint(keys[-1], _section_at(top, error['loc'][:-1]).key_names())}"
    if error["type"] == "missing":
        return f"the key {place!r} is missing" + ("; add `version: 1`" if place == "version" else "")
    if keys == ["version"]:
        return "this gpubox reads format version 1; a later version needs a newer gpubox"
    if error["type"] == "literal_error":
        return f"{place}: expected {error['ctx']['expected']}, not {excerpt(str(error['input']))!r}"
    if error["type"] in EXPECTED:
        return f"{place}: expected {EXPECTED[error['type']]}"
    return f"{place}: {error['msg'].removeprefix('Value error, ')}"


def _section_at(section: type[Section], location: Sequence[str | int]) -> type[Section]:
    """Steps that are no key of a section are the user's names, or places in a list."""
    for step in location:
        field = section.model_fields.get(str(step))
        section = next(iter(_sections_in(field.annotation)), section) if field else section
    return section


def _sections_in(annotation: Any) -> list[type[Section]]:
    inner = [section for argument in get_args(annotation) for section in _sections_in(argument)]
    return inner or ([annotation] if isinstance(annotation, type(Section)) else [])
