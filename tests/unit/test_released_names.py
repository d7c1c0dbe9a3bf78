"""Code that was written for the released version still imports, and its calls still bind."""

import dataclasses
import dis
import importlib
import inspect
import pkgutil
import sys
from functools import cache, reduce
from types import ModuleType

import pytest
import yaml

from support import ROOT, run

RELEASED = ROOT / "tests/released"
NAMES = yaml.safe_load((RELEASED / "names.yaml").read_text())
COMMANDS = yaml.safe_load((RELEASED / "commands.yaml").read_text())
ABSENT, ON_INSTANCES = object(), object()

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@cache
def parameters(text):
    """Python itself reads the frozen text, such as `(a, b=..., *, c)`."""
    return list(inspect.signature(eval(f"lambda {text[1:-1]}: None")).parameters.values())


def call_faults(text, function, skip_self=False):
    if not callable(function):
        yield "cannot be called"
        return
    old, new = parameters(text), list(inspect.signature(function).parameters.values())[skip_self:]
    by_name = {now.name: now for now in new}
    for place, was in enumerate(old):
        now = by_name.get(was.name)
        if was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            if all(other.kind != was.kind for other in new):
                yield f"lost {was}"
        elif now is None:
            yield f"lost the parameter {was.name}"
        elif now.kind not in (was.kind, now.POSITIONAL_OR_KEYWORD) or (
            was.kind != was.KEYWORD_ONLY and new.index(now) != place
        ):
            yield f"moved the parameter {was.name}"
        elif was.default is not was.empty and now.default is now.empty:
            yield f"now requires {was.name}"
    known = {was.name for was in old}
    for now in new:
        if now.name not in known and now.default is now.empty and now.kind not in (now.VAR_POSITIONAL, now.VAR_KEYWORD):
            yield f"now requires {now.name}"


def instance_names(cls):
    """Fields, and what the methods assign. The class itself has neither."""
    names = set(getattr(cls, "model_fields", ()))
    for base in cls.__mro__:
        names.update(inspect.get_annotations(base))
        for method in filter(inspect.isfunction, vars(base).values()):
            names.update(step.argval for step in dis.get_instructions(method) if step.opname == "STORE_ATTR")
    return names


def an_instance(cls):
    """Enough of one to ask its `__getattr__`."""
    if inspect.isabstract(cls):
        return next(filter(None, map(an_instance, cls.__subclasses__())), None)
    try:
        return cls()
    except (TypeError, ValueError):
        return object.__new__(cls)


def member(cls, name):
    if hasattr(cls, name):
        return getattr(cls, name)
    if name in instance_names(cls):
        return ON_INSTANCES
    return getattr(an_instance(cls), name, ABSENT) if hasattr(cls, "__getattr__") else ABSENT


def frozen_entry(path):
    module, _, name = path.rpartition(".")
    return NAMES.get(module, {}).get(name, {})


def members_of(frozen):
    """With the inherited ones, as a caller saw them."""
    members = {}
    for base in reversed(frozen.get("__bases__", [])):
        members |= members_of(frozen_entry(base))
    members |= dict.fromkeys(frozen.get("__values__", "").split(), "value")
    return members | {
        name: text for name, text in frozen.items() if name not in ("__bases__", "__init__", "__values__")
    }


def class_faults(frozen, cls):
    if not inspect.isclass(cls):
        yield "is not a class"
        return
    for base in frozen.get("__bases__", []):
        if not issubclass(cls, pkgutil.resolve_name(base)):
            yield f"is no longer a {base}"
    if frozen.get("__init__") == "(**data)":
        # pydantic shows a model's fields as its parameters only after the model's first use.
        required = (name for name, field in cls.model_fields.items() if field.is_required())
        yield from (f"now requires {name}" for name in required if name not in members_of(frozen))
    elif "__init__" in frozen:
        yield from call_faults(frozen["__init__"], cls)
    for name, text in members_of(frozen).items():
        found = member(cls, name)
        is_method = inspect.isfunction(inspect.getattr_static(cls, name, None))
        if found is ABSENT:
            yield f"lost the member {name}"
        elif text != "value":
            yield from (f"{name} {fault}" for fault in call_faults(text, found, is_method))
        elif is_method:
            yield f"{name} became a method"


def name_faults(frozen, found):
    if found is ABSENT:
        return ["is gone"]
    if isinstance(frozen, dict):
        return class_faults(frozen, found)
    if frozen.startswith("("):
        return call_faults(frozen, found)
    if frozen != "value":
        return class_faults(frozen_entry(frozen), found)
    return ["became a module"] if inspect.ismodule(found) else []


def module_faults(names, module):
    return [
        f"{name}: {fault}"
        for name, frozen in names.items()
        for fault in name_faults(frozen, getattr(module, name, ABSENT))
    ]


@pytest.mark.parametrize("path", NAMES)
def test_a_released_module_keeps_its_names(path):
    assert module_faults(NAMES[path], importlib.import_module(path)) == []
    # `import a.b` and then `a.b.name` goes through attributes, where a function could hide the module.
    package, *parts = path.split(".")
    assert inspect.ismodule(reduce(getattr, parts, sys.modules[package]))


@pytest.mark.parametrize("line", COMMANDS)
def test_a_released_python_m_line_runs(line, tmp_path):
    # With no programs on PATH, no engine is asked.
    printed = run(sys.executable, "-m", *line.split(), cwd=tmp_path, env={"PATH": str(tmp_path)}).stdout
    if line.endswith("choose"):
        # The choice depends on this host's cards.
        assert len(printed.split()) == 1
    else:
        assert COMMANDS[line] in printed


@pytest.mark.parametrize(
    ("now", "faults"),
    [
        (lambda a, b=1, *, c: None, []),
        (lambda a, b=1, new=2, *, also=3, c=4: None, []),
        (lambda a, renamed=1, *, c: None, ["lost the parameter b"]),
        (lambda a, new=2, b=1, *, c: None, ["moved the parameter b"]),
        (lambda a, *, b=1, c: None, ["moved the parameter b"]),
        (lambda a, b, *, c: None, ["now requires b"]),
        (lambda a, b=1, *, c, new: None, ["now requires new"]),
        ("text", ["cannot be called"]),
    ],
)
def test_a_changed_signature_is_noticed(now, faults):
    assert list(call_faults("(a, b=..., *, c)", now)) == faults


def test_a_lost_name_or_member_is_noticed():
    @dataclasses.dataclass
    class Card:
        name: str

        def size(self):
            pass

        def __getattr__(self, name):
            return {"served": lambda index: None}.get(name) or object.__getattribute__(self, name)

    module = ModuleType("made_up")
    module.Card = Card
    card = {
        "__bases__": ["builtins.Exception"],
        "__init__": "(name, arch)",
        "served": "(index)",
        "reset": "()",
        "__values__": "name arch size",
    }
    assert module_faults({"LIMIT": "value", "Card": card}, module) == [
        "LIMIT: is gone",
        "Card: is no longer a builtins.Exception",
        "Card: lost the parameter arch",
        "Card: lost the member arch",
        "Card: size became a method",
        "Card: lost the member reset",
    ]
