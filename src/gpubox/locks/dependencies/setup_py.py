"""Reading a setup.py without running it, for one that imports torch and so cannot run on the host."""

import ast
import configparser
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gpubox.locks.dependencies import pip_file
from gpubox.locks.dependencies.reading import Reading, check_size, texts, together, within
from gpubox.model.recipe import Wants

FILE = "setup.py"


@dataclass
class SetupScript:
    path: Path

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        """One that this Python cannot parse is left to the build, which says why."""
        if self.path.is_file():
            check_size(self.path)
            with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return list(ast.walk(ast.parse(self.path.read_bytes())))
        return []

    @property
    def imports_torch(self) -> bool:
        modules = [alias.name for node in self._nodes if isinstance(node, ast.Import) for alias in node.names]
        modules += [node.module or "" for node in self._nodes if isinstance(node, ast.ImportFrom)]
        return any(module.partition(".")[0] == "torch" for module in modules)

    @property
    def has_kernels(self) -> bool:
        names = (getattr(node, "id", None) or getattr(node, "attr", None) for node in self._nodes)
        return "CUDAExtension" in names

    @property
    def _texts(self) -> set[str]:
        return {node.value for node in self._nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}

    def named_files(self) -> list[Path]:
        """The files that it may read: those that it names, and the modules of its own that it imports."""
        folder = self.path.parent
        modules = [node.module or "" for node in self._nodes if isinstance(node, ast.ImportFrom)]
        modules += [alias.name for node in self._nodes if isinstance(node, ast.Import) for alias in node.names]
        words = {text for text in self._texts if len(text) < 200 and text.isprintable() and not text.startswith("/")}
        words |= {f"{module.replace('.', '/')}.py" for module in modules}
        # A path is often put together from a folder's name and a file's.
        places = [folder, *(folder / word for word in words if word.strip(".") and (folder / word).is_dir())]
        found = (place / word for place in places for word in words)
        return sorted({path for path in found if path.suffix not in (".md", ".rst") and path.is_file()})

    def argument(self, name: str) -> Any:
        """The value that setup() gets, if it is written out. Ellipsis stands for one that is computed."""
        given = [node.value for node in self._nodes if isinstance(node, ast.keyword) and node.arg == name]
        calls = [
            node for node in self._nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")
        ]
        given = [value for value in given if any(value is one.value for call in calls for one in call.keywords)]
        if not given:
            return None
        value = given[-1]
        if isinstance(value, ast.Name):
            uses = [node for node in self._nodes if isinstance(node, ast.Name) and node.id == value.id]
            assigned = [node.value for node in self._nodes if isinstance(node, ast.Assign) and node.targets[0] in uses]
            # With a further use, it may be changed on the way.
            value = assigned[0] if len(uses) == 2 and assigned else value
        with suppress(ValueError):
            return ast.literal_eval(value)
        return ...

    def wants(self, reading: Reading) -> Wants:
        with within(FILE):
            config = configparser.RawConfigParser()
            with suppress(configparser.Error):
                config.read(self.path.with_suffix(".cfg"), encoding="utf-8-sig")
            listed = self.argument("install_requires") or config.get("options", "install_requires", fallback="")
            extras = self.argument("extras_require") or {}
            chosen = [... if extras is ... else extras.get(name, ...) for name in reading.extras]
            found = [self._part(lines, reading) for lines in (listed, *chosen)]
            if isinstance(python := self.argument("python_requires"), str):
                found.append(Wants(pythons=((python, FILE),)))
            return together(found)

    def _part(self, lines: object, reading: Reading) -> Wants:
        if lines is not ...:
            listed = lines.splitlines() if isinstance(lines, str) else texts(lines)
            return pip_file.of_lines([line.strip() for line in listed if line.strip()], self.path, reading)
        usual = self.path.with_name("requirements.txt")
        if usual.name in self._texts and usual.is_file():
            return pip_file.wants(usual, reading)
        note = (
            f"The {FILE} of {self.path.parent.name} computes requirements, and needs torch to run, "
            "so those are not locked. List them under `pip:` in the recipe; `verify` names any that is missing."
        )
        return Wants(notes=(note,))
