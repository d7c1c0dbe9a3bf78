"""Using a released path or name warns at the caller's line. Each case has a Python of its own."""

import re
import sys

import pytest

from support import run


def warned(tmp_path, code):
    """The line and the deprecated name of each warning that a script's author sees by default."""
    (tmp_path / "user.py").write_text(code)
    printed = run(sys.executable, "user.py", cwd=tmp_path).stderr
    return re.findall(r"user\.py:(\d+): DeprecationWarning: gpubox\.(\S+) is deprecated", printed)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("from gpubox.errors import InputError; assert InputError is gpubox.InputError", ["errors"]),
        ("assert gpubox.target.Target is gpubox.Target", ["target"]),
        (
            "import gpubox.pipeline.plan as old, gpubox.publish.plan as new; assert old is new",
            ["pipeline", "pipeline.plan"],
        ),
        ("from gpubox.render import render; assert callable(render)", ["render.render"]),
        ("from gpubox.host.model import *; assert Engine is EngineInfo", ["host.model.Engine"]),
        ("import pickle; assert pickle.loads(b'cgpubox.target\\nTarget\\n.') is gpubox.Target", ["target"]),
    ],
)
def test_an_old_name_is_the_new_thing_and_warns(tmp_path, line, names):
    # `from package import name` asks for the name twice.
    assert list(dict.fromkeys(warned(tmp_path, f"import gpubox\n{line}\n"))) == [("2", name) for name in names]


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ImportError):
        from gpubox.render import rendre  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import gpubox.nothing  # noqa: F401


def test_gpubox_itself_uses_no_old_name():
    code = """
import gpubox, importlib, pkgutil
names = [module.name for module in pkgutil.walk_packages(gpubox.__path__, "gpubox.")]
print(len([importlib.import_module(name) for name in names if not name.endswith("__main__")]))
"""
    assert int(run(sys.executable, "-W", "error:gpubox:DeprecationWarning", "-c", code).stdout) > 100
