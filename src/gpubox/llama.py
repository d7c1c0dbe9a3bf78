"""How each release of llama-cpp-python is built, whatever the backend."""

from packaging.version import Version

from gpubox import facts
from gpubox.target import BACKEND_DIR, DEFAULT_PYTHON, Environment

# The wheel is installed without a resolver, so its dependencies are locked with the stack.
DEPENDENCIES = ("diskcache", "jinja2", "numpy", "typing-extensions")


def why_not(version: str) -> str | None:
    oldest = facts.llama_cpp().reads_test_model_from
    if Version(version) >= Version(oldest):
        return None
    return (
        f"llama-cpp-python {version} cannot read the test model, so its image could not be verified; "
        f"the oldest release that can is {oldest}"
    )


def has_backend_files(version: str) -> bool:
    return Version(version) >= Version(facts.llama_cpp().backend_files_from)


def has_dynamic_backends(version: str) -> bool:
    return Version(version) >= Version(facts.llama_cpp().dynamic_backends_from)


def source(version: str) -> Environment:
    return Environment(
        name=f"llama-cpp-python-{version}",
        python=DEFAULT_PYTHON,
        pip_sources=(f"llama-cpp-python=={version}",),
    )


def toolchain(gcc: int) -> tuple[str, ...]:
    """The conda packages of every compile. The old sysroot keeps the wheel within the base's glibc."""
    compilers = (f"gcc_linux-64={gcc}", f"gxx_linux-64={gcc}", "sysroot_linux-64=2.28")
    packaging = (f"python={DEFAULT_PYTHON}", "pip", "scikit-build-core", "wheel", "patchelf")
    return (*compilers, "cmake", "ninja", "ccache", *packaging)


def cmake_args(version: str) -> tuple[str, ...]:
    common = (
        # Native means the build machine's CPU, and its GPU if it has one.
        "-DGGML_NATIVE=OFF",
        # A wheel cannot hold symlinks, so each versioned name would be one more copy.
        "-DCMAKE_PLATFORM_NO_VERSIONED_SONAME=ON",
    )
    if not has_dynamic_backends(version):
        return (*common, *(f"-DGGML_{feature}=ON" for feature in ("AVX", "AVX2", "FMA", "F16C")))
    return (
        *common,
        "-DLLAMA_OPENSSL=OFF",
        "-DGGML_BACKEND_DL=ON",
        "-DGGML_CPU_ALL_VARIANTS=ON",
        f"-DGGML_BACKEND_DIR={BACKEND_DIR}",
    )
