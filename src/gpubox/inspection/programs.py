"""Finding torch and llama.cpp, and the libraries that each needs on a GPU."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import BaseModel, ValidationError

from gpubox.backends import GPU_BACKENDS, Judging
from gpubox.inspection import kernel_data, miopen
from gpubox.inspection.contents import Binary, Contents
from gpubox.inspection.kernel_data import DataFolder
from gpubox.inspection.loader import Loader
from gpubox.model.recipe import RECORD
from gpubox.util.errors import InputError

TORCH, LLAMA = "torch", "llama.cpp"
PACKAGES = {TORCH: "torch", LLAMA: "llama_cpp"}
# What every build has, and what may hold its kernels. llama.cpp's have moved from library to library.
CORES = {TORCH: r"libtorch_cpu\.so", LLAMA: r"libllama\.so"}
MEMBERS = {TORCH: r"libtorch_(cpu|cuda|cuda_cu|hip)\.so", LLAMA: r"lib(llama|ggml(-[\w-]+)?)\.so"}
IN_PACKAGE = re.compile(r".*/(?:site|dist)-packages/[^/]+(?=/)")
ARCHIVE_TARGET = re.compile(r"gfx[^/]*$")
DATA_OF = {"librocblas.so": kernel_data.ROCBLAS, "libhipblaslt.so": kernel_data.HIPBLASLT}


@dataclass(frozen=True, kw_only=True)
class Route:
    """One way in which a program reaches a GPU."""

    backend: Judging
    own: Binary
    # The vendor's libraries whose kernels it cannot do without, and the names of those that are not there.
    vendors: list[Binary]
    absent: list[str]
    # Whether it lies in a whole system, so that nothing else can bring those.
    in_system: bool
    # For each library that it loads and that keeps kernels in files, the folder with them.
    data: dict[str, DataFolder]


@dataclass(frozen=True, kw_only=True)
class Program:
    name: str
    # Its Python package, or else the folder of its first library.
    folder: str
    members: list[Binary]
    # Any one will do.
    routes: list[Route]
    # The model files of the MIOpen that it uses.
    models: miopen.Models | None = None


class RecipeRecord(BaseModel):
    name: str
    device_code: list[str]


class RecipesRecord(BaseModel):
    """What an image says of its recipes."""

    recipes: list[RecipeRecord] = []


def backend_of(binary: Binary) -> Judging | None:
    if binary.moved or any(module.is_emptied for module, _ in binary.modules):
        return kernel_data.BACKEND
    return next((b for b in GPU_BACKENDS.values() if b.is_used_by(binary.code + binary.ptx, binary.needs)), None)


class Survey:
    """The contents, with what follows from them for any card."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.loader = Loader(contents)
        self.data = kernel_data.folders(contents)
        self.binaries = [binary for _, binary in sorted(contents.binaries.items())]
        # The .kpack archives that count as a part of their libraries.
        self.claimed = {path for binary in self.binaries if binary.moved for path in binary.moved.archives}
        self.programs = [program for name in PACKAGES for program in self._find(name)] or self._others()
        self.programs += self._of_recipes()

    def _of_recipes(self) -> list[Program]:
        try:
            recipes = RecipesRecord.model_validate_json(self.contents.texts.get(RECORD, "{}")).recipes
        except ValidationError:
            raise InputError(f"The image's {RECORD} is damaged.", "Build the image again.") from None
        globs = [(recipe.name, f"site-packages/{glob}") for recipe in recipes for glob in recipe.device_code]
        return [program for name, glob in globs for program in recipe_programs(self, name, glob)]

    def _find(self, name: str) -> list[Program]:
        """One for each Python environment, and one for all that lies outside of them."""
        groups: dict[str, list[Binary]] = {}
        for binary in self.binaries:
            package = IN_PACKAGE.match(binary.path)
            if re.match(MEMBERS[name], binary.name) and (not package or package[0].endswith(f"/{PACKAGES[name]}")):
                groups.setdefault(package[0] if package else "", []).append(binary)
        if len(groups) > 1 and not any(re.match(CORES[name], binary.name) for binary in groups.get("", [])):
            # Backends that are loaded at run time, from a folder of their own.
            loose = groups.pop("", [])
            groups = {folder: members + loose for folder, members in groups.items()}
        return [self._program(name, folder, members) for folder, members in groups.items()]

    def _others(self) -> list[Program]:
        """With neither torch nor llama.cpp, there is no telling which library is a helper."""
        # A whole system has many files that no program on the GPU needs.
        own = [binary for binary in self.binaries if binary.path not in self.claimed]
        unread = [binary for binary in own if binary.damage and not self.contents.is_system]
        groups: dict[str, list[Binary]] = {}
        for binary in unread + [binary for binary in own if binary.modules]:
            # Of the archives that differ only in their target, any one will do.
            groups.setdefault(ARCHIVE_TARGET.sub("", binary.path) if binary.packed else binary.path, []).append(binary)
        return [self._program(members[0].name, "", members) for members in groups.values()]

    def _program(self, name: str, folder: str, members: list[Binary]) -> Program:
        routes = [self._route(backend, own) for own in members if (backend := backend_of(own))]
        of_members = (miopen.models(self.contents, own, self.loader.load([own])[0]) for own in members)
        models = next(filter(None, of_members), None)
        return Program(name=name, folder=folder or members[0].folder, members=members, routes=routes, models=models)

    def _route(self, backend: Judging, own: Binary) -> Route:
        loaded, absent = self.loader.load([own])
        vendors = {binary.path: binary for binary in loaded[1:] if re.match(backend.kernel_libraries, binary.name)}
        for binary in loaded[1:]:
            for opener, opened in backend.opened_libraries:
                if binary.name.startswith(opener):
                    vendors |= {one.path: one for one in self.loader.named(opened, [binary.folder]).values()}
        data = {
            library: self._data_of(library, binary)
            for binary in loaded
            for name, library in DATA_OF.items()
            if binary.name.startswith(name) and not self.contents.is_one_file
        }
        absent = [name for name in absent if re.match(backend.kernel_libraries, name)]
        in_system = self.contents.is_system
        return Route(
            backend=backend, own=own, vendors=[*vendors.values()], absent=absent, in_system=in_system, data=data
        )

    def _data_of(self, library: str, binary: Binary) -> DataFolder:
        beside = f"{binary.folder}/{library.lower()}"
        named = self.contents.env.get(f"{library.upper()}_TENSILE_LIBPATH")
        places = [self.contents.resolve(path) for path in ([named] if named else [f"{beside}/library", beside])]
        for folder in self.data:
            if folder.library == library and any(f"{folder.path}/".startswith(f"{place}/") for place in places):
                return folder
        return DataFolder(library, places[0], ())

    def in_use(self) -> list[Binary]:
        """What torch and llama.cpp load, each as if it came first."""
        loaded = (binary for program in self.programs for binary in self.loader.load(program.members)[0])
        return list({binary.path: binary for binary in loaded}.values())


def recipe_programs(survey: Survey, recipe: str, glob: str) -> list[Program]:
    """One for each library that matches, as each must fit. What these link to is torch's, and is judged with it."""
    name = f"{PurePosixPath(glob).name} of the recipe {recipe}"
    programs = []
    for own in (binary for binary in survey.binaries if PurePosixPath(binary.path).match(glob)):
        backend = backend_of(own)
        routes = [Route(backend=backend, own=own, vendors=[], absent=[], in_system=True, data={})] if backend else []
        programs.append(Program(name=name, folder=own.folder, members=[own], routes=routes))
    return programs or [Program(name=name, folder=glob, members=[], routes=[])]
