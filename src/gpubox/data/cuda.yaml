# Sources: spack/spack-packages packages/cuda/package.py and build_systems/cuda.py; ollama docs/gpu.mdx.
# `newest_gcc` is the newest that conda-forge's nvcc package accepts, which for 12.4 is below NVIDIA's 13.
toolkits:
  "12.1": {newest_gcc: 12, sm: &to_hopper [50, 52, 60, 61, 70, 75, 80, 86, 89, 90]}
  "12.4": {newest_gcc: 12, sm: *to_hopper}
  "12.6": {newest_gcc: 13, sm: *to_hopper}
  "12.8": {newest_gcc: 14, sm: [50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 120]}
  # llama.cpp needs only nvml.h, and loads the library from the driver. 13.0's own package could
  # not be locked, so the header is that of 13.1.
  "13.0": {newest_gcc: 15, sm: [75, 80, 86, 89, 90, 100, 103, 120, 121], nvml_header: "13.1"}

# llama.cpp turns 12x into 12xa, which runs on that architecture alone (ggml-cuda/CMakeLists.txt).
exact_only: [120, 121]
