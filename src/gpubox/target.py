"""What is to be built: a stack as the matrix asks for it, and a target with everything decided."""

from dataclasses import dataclass

DEFAULT_PYTHON = "3.12"
# Every CUDA toolkit accepts it, and its libstdc++ is that of Debian 12.
DEFAULT_GCC = 12
REPOSITORY = "localhost/gpubox"
# Compiled wheels, and base images that were made locally.
CACHE_REPOSITORY = "localhost/gpubox-cache"

# Places in every image.
PREFIX = "/opt/gpubox/env"
BACKEND_DIR = "/opt/gpubox/backends"


@dataclass(frozen=True, kw_only=True)
class Stack:
    name: str
    # The built-in stack that this one is, or starts from.
    origin: str
    # None leaves the choice to the backend.
    torch: str | None
    llama_cpp: str
    gcc: int


@dataclass(frozen=True, kw_only=True)
class Environment:
    """Packages that are locked together. The name is that of the lock file."""

    name: str
    python: str
    conda: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    # Taken without their dependencies.
    conda_alone: tuple[str, ...] = ()
    pip_sources: tuple[str, ...] = ()
    extra_index: str | None = None


@dataclass(frozen=True, kw_only=True)
class Base:
    image: str
    # The Debian release to make locally where the image cannot be pulled.
    suite: str


DEBIAN_12 = Base(image="docker.io/library/debian:12-slim", suite="bookworm")


@dataclass(frozen=True, kw_only=True)
class Parts:
    """What a backend contributes to a target."""

    torch: str
    torchvision: str
    # The vendor's toolkit version, which torch must have been built with.
    toolkit: str | None
    runtime: Environment
    toolchain: Environment
    cmake_args: tuple[str, ...] = ()
    # The ggml library that holds the GPU's code.
    backend_library: str | None = None
    # Globs below site-packages: folders of the wheels' libraries that llama.cpp links against.
    library_dirs: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    # Disk space in GB that installing the runtime, and compiling llama.cpp, each take at their peak.
    install_gb: int
    compile_gb: int
    base: Base = DEBIAN_12


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    stack: str
    backend: str
    archs: tuple[str, ...]
    python: str
    llama_cpp: str
    llama_source: Environment
    cmake_args: tuple[str, ...]
    parts: Parts

    @property
    def image(self) -> str:
        return f"{REPOSITORY}:{self.name}"


def target_name(stack: str, arch: str | None, python: str) -> str:
    return "-".join(filter(None, [stack, arch, None if python == DEFAULT_PYTHON else f"py{python}"]))


def python_specs(python: str) -> tuple[str, ...]:
    """The conda specs of that CPython with pip, and never of its free-threaded build."""
    return (f"python={python}", f"python_abi * *_cp{python.replace('.', '')}", "pip")
