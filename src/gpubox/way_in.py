"""The lines that get a user into an image. quickstart ends with them."""

import shlex
import shutil
import sys

from gpubox import engines, images, paths
from gpubox.backends import GPU_BACKENDS
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.render import box_name, unofficial
from gpubox.verify.report import stored


def run_line(found: images.Found) -> str:
    engine, backend = found.engine, GPU_BACKENDS.get(found.target.backend)
    report = stored(found.target.name, engine.image_id(found.image))
    # An engine refuses the GPU flags on a host with no GPU.
    on_gpu = report is not None and report.level == "gpu"
    return shlex.join(
        [
            *(engine.name, "run", "--rm", "-it", "--security-opt", "label=disable"),
            *(backend.run_flags(engine.name, engine.group_passing) if backend and on_gpu else []),
            *(word for setting in found.target.run_env for word in ("--env", "=".join(setting))),
            # Where the probes look for the model and the data.
            *("-v", f"{paths.cache_dir()}:/root/.cache/gpubox:ro"),
            found.reference,
        ]
    )


def main(selector: str) -> None:
    with engines.connect() as available:
        for target in select(load(), [selector]):
            probe = "debug-pytorch" if target.parts.torch else "debug-llama"
            print(f"\nTo get into {target.tag}, and then try `chat-gguf` or `{probe}`:\n")
            print(f"    {run_line(images.of_target(available, target))}")
            if target.alias:
                print(f"\n{unofficial(target)}")
            if shutil.which("toolbox"):
                print("\nOr as a toolbox, with your home folder:\n")
                print(f"    .venv/bin/invoke toolbox --target {target.tag} && toolbox enter {box_name(target)}")


if __name__ == "__main__":
    main(sys.argv[1])
