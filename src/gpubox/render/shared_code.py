"""Modules of gpubox that also run inside a build. There they lie in a package of the same name, with nothing else."""

from gpubox.util import paths

# render/templates/steps/rocm/macros.j2 copies them.
SHARED = ("inspection/limits.py", "inspection/window.py", "inspection/offload.py", "render/slimming/[!_]*.py")


def scripts() -> dict[str, bytes]:
    found = sorted(path for pattern in SHARED for path in paths.PACKAGE.glob(pattern))
    return {f"scripts/gpubox/{path.relative_to(paths.PACKAGE)}": path.read_bytes() for path in found}
