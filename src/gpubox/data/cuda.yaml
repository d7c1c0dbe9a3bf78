# Sources: spack/spack-packages packages/cuda/package.py and build_systems/cuda.py; ollama docs/gpu.mdx.
# `newest_gcc` is the newest that conda-forge's nvcc package accepts, which for 12.4 is below NVIDIA's 13.
# `driver` is the branch that came with the toolkit. `oldest_driver` runs our images too, as they hold machine code;
# from 12.8 on, llama.cpp compresses that in a way which needs 550.
toolkits:
  "12.1": {driver: 530, oldest_driver: 525, newest_gcc: 12, sm: &to_hopper [50, 52, 60, 61, 70, 75, 80, 86, 89, 90]}
  "12.4": {driver: 550, oldest_driver: 525, newest_gcc: 12, sm: *to_hopper}
  "12.6": {driver: 560, oldest_driver: 525, newest_gcc: 13, sm: *to_hopper}
  "12.8": {driver: 570, oldest_driver: 550, newest_gcc: 14, sm: [50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 120]}
  # llama.cpp needs only nvml.h, and loads the library from the driver. 13.0's own package could
  # not be locked, so the header is that of 13.1.
  "13.0":
    driver: 580
    oldest_driver: 580
    newest_gcc: 15
    sm: &from_turing [75, 80, 86, 89, 90, 100, 103, 120, 121]
    nvml_header: "13.1"
  # The nvcc of 13.2.0 and 13.2.1 miscompiles llama.cpp's kernels for IQ1_S, IQ2_S and IQ3_S, so that such models write
  # nonsense (ggml-org/llama.cpp#28581; unslothai/unsloth#4849). What 13.0 compiles runs with the libraries of 13.2.
  "13.2": {driver: 595, oldest_driver: 580, newest_gcc: 15, sm: *from_turing, compiler: "13.0"}

# llama.cpp turns 12x into 12xa, which runs on that architecture alone (ggml-cuda/CMakeLists.txt).
exact_only: [120, 121]

# Jetson's parts share no machine code with their neighbours. Source: pytorch torch/cuda/__init__.py.
embedded: [53, 62, 72, 87, 101, 110]

# The oldest branch of the driver for each major version of CUDA.
oldest_drivers: {11: 450, 12: 525, 13: 580}
# For each version of PTX, the branch that came with the first toolkit to write it. Sources: NVIDIA/cccl
# cuda/std/__cccl/ptx_isa.h; the installers' names in spack's packages/cuda/package.py.
ptx_drivers: {
  "7.0": 450, "7.1": 455, "7.2": 460, "7.3": 465, "7.4": 470, "7.5": 495, "7.6": 510, "7.7": 515, "7.8": 520,
  "8.0": 525, "8.1": 530, "8.2": 535, "8.3": 545, "8.4": 550, "8.5": 555, "8.6": 565, "8.7": 570, "8.8": 575,
  "9.0": 580, "9.1": 590, "9.2": 595,
}
