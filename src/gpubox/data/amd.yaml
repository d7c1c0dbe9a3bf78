# AMD's ROCm, oldest first.
#   builder      the tag of rocm/dev-ubuntu-22.04; 24.04's glibc is newer than that of the images' base
#   variant      the name of PyTorch's index, and the wheels' local version
#   gfx          what the release's rocBLAS has kernels for
#   torch        torch releases on that index, newest first, with the code in each wheel
#   llama_cpp    the range of llama-cpp-python that compiles with it
#
# Sources: ROCm/ROCm-docker dev/Dockerfile-ubuntu-22.04; ROCm/rocBLAS CMakeLists.txt; ROCm/ROCm#4625 (no gfx900 or
# gfx906 from 6.4 on); astral-sh/uv crates/uv-torch/src/backend.rs; llama.cpp ggml/src/ggml-hip/CMakeLists.txt.
rocm:
  "5.7":
    builder: "5.7"
    variant: rocm5.7
    gfx: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, gfx1100, gfx1101, gfx1102]
    torch: {"2.3.1": [gfx900, gfx906, gfx908, gfx90a, gfx1030, gfx1100]}
    llama_cpp: {newest: "0.3.15"}
  "6.0":
    builder: "6.0.2"
    variant: rocm6.0
    gfx: &vega_to_rdna3 [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101, gfx1102]
    torch: {"2.4.1": &to_gfx1100 [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100]}
    llama_cpp: {newest: "0.3.15"}
  "6.1":
    builder: "6.1.2"
    variant: rocm6.1
    gfx: *vega_to_rdna3
    torch:
      "2.6.0": [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101]
      "2.4.1": *to_gfx1100
    llama_cpp: {newest: "0.3.36"}
  "6.2":
    builder: "6.2.4"
    variant: rocm6.2.4
    gfx: *vega_to_rdna3
    torch:
      "2.7.1": &vega_to_rdna4 [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
    llama_cpp: {newest: "0.3.36"}
  "6.3":
    builder: "6.3.4"
    variant: rocm6.3
    gfx: *vega_to_rdna4
    torch: {"2.9.1": *vega_to_rdna4, "2.8.0": *vega_to_rdna4, "2.7.1": *vega_to_rdna4}
  "6.4":
    builder: "6.4.4"
    variant: rocm6.4
    gfx: [gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
    torch: {"2.9.1": *vega_to_rdna4, "2.8.0": *vega_to_rdna4}
  "7.2":
    builder: "7.2.1"
    variant: rocm7.2
    gfx: &rocm7 [gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1102, gfx1150, gfx1151, gfx1200, gfx1201]
    torch: {"2.14.1": *rocm7}
    llama_cpp: {oldest: "0.3.16"}

# Debian's ROCm. Source: the packages, and their lists of files.
hip:
  "5.7":
    suite: trixie
    compiler: /usr/bin/clang++-17
    hipblas: libhipblas0
    rocblas: librocblas0
    gfx: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, gfx1100, gfx1101, gfx1102]
    llama_cpp: {newest: "0.3.15"}

# The first llama-cpp-python with llama.cpp's support for a card, by the dates of its commits.
llama_cpp_from: {gfx1200: "0.3.9", gfx1201: "0.3.9", gfx950: "0.3.21"}

# Cards that run another's code under HSA_OVERRIDE_GFX_VERSION, where a stack lacks their own. AMD supports none of it.
# Sources: ollama docs/gpu.mdx; llama.cpp docs/build.md; ROCm/ROCm#2527, #2774 and #3015.
overrides:
  gfx90c: {runs_as: gfx900, also: {HSA_ENABLE_SDMA: "0"}}
  gfx1010: {runs_as: gfx1030, fault: "has been broken since ROCm 5.3"}
  gfx1011: {runs_as: gfx1010}
  gfx1012: {runs_as: gfx1010}
  gfx1031: {runs_as: gfx1030}
  gfx1032: {runs_as: gfx1030}
  gfx1033: {runs_as: gfx1030}
  gfx1034: {runs_as: gfx1030}
  gfx1035: {runs_as: gfx1030}
  gfx1036: {runs_as: gfx1030, fault: "is reported to crash"}
  gfx1101: {runs_as: gfx1100}
  gfx1102: {runs_as: gfx1100, fault: "is unreliable, as the card has fewer registers"}
  gfx1103: {runs_as: gfx1100, fault: "is reported to hang"}
  gfx1150: {runs_as: gfx1100, fault: "is unreliable"}
  gfx1151: {runs_as: gfx1100, fault: "is not confirmed to work"}

# What to call a GPU whose driver gives no name. Sources: ROCm/ROCm docs/reference/gpu-arch-specs.rst; llvm-project
# llvm/docs/AMDGPUUsage.rst. gfx942 counts as a card, although the MI300A is integrated.
families: {
  gfx803: Polaris or Fiji, gfx900: Vega 10, gfx906: Vega 20, gfx908: Instinct MI100, gfx90a: Instinct MI200,
  gfx942: Instinct MI300, gfx950: Instinct MI350, gfx1010: Navi 10, gfx1011: Navi 12, gfx1012: Navi 14,
  gfx1030: Navi 21, gfx1031: Navi 22, gfx1032: Navi 23, gfx1034: Navi 24, gfx1100: Navi 31, gfx1101: Navi 32,
  gfx1102: Navi 33, gfx1200: Navi 44, gfx1201: Navi 48,
}
integrated: {
  gfx902: Raven, gfx909: Raven 2, gfx90c: Renoir or Cezanne, gfx1013: Cyan Skillfish, gfx1033: Van Gogh,
  gfx1035: Rembrandt, gfx1036: Raphael, gfx1037: Mendocino, gfx1103: Phoenix, gfx1150: Strix Point,
  gfx1151: Strix Halo, gfx1152: Krackan Point, gfx1153: Krackan Point 2,
}

# The processors that each generic target covers, and the number of each in a code object's ELF flags.
# Source: llvm-project llvm/docs/AMDGPUUsage.rst.
generic:
  gfx9-generic: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c]
  gfx9-4-generic: [gfx940, gfx941, gfx942, gfx950]
  gfx10-1-generic: [gfx1010, gfx1011, gfx1012, gfx1013]
  gfx10-3-generic: [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  gfx11-generic: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153]
  gfx12-generic: [gfx1200, gfx1201]
elf_machines: {
  0x2a: gfx803, 0x2c: gfx900, 0x2d: gfx902, 0x2e: gfx904, 0x2f: gfx906, 0x30: gfx908, 0x31: gfx909, 0x3f: gfx90a,
  0x32: gfx90c, 0x40: gfx940, 0x4b: gfx941, 0x4c: gfx942, 0x4f: gfx950, 0x33: gfx1010, 0x34: gfx1011, 0x35: gfx1012,
  0x42: gfx1013, 0x36: gfx1030, 0x37: gfx1031, 0x38: gfx1032, 0x39: gfx1033, 0x3e: gfx1034, 0x3d: gfx1035,
  0x45: gfx1036, 0x41: gfx1100, 0x46: gfx1101, 0x47: gfx1102, 0x44: gfx1103, 0x43: gfx1150, 0x4a: gfx1151,
  0x55: gfx1152, 0x58: gfx1153, 0x48: gfx1200, 0x4e: gfx1201, 0x49: gfx1250, 0x51: gfx9-generic,
  0x5f: gfx9-4-generic, 0x52: gfx10-1-generic, 0x53: gfx10-3-generic, 0x54: gfx11-generic, 0x59: gfx12-generic,
}

# Where torch takes hipBLASLt by default. Source: pytorch aten/src/ATen/Context.cpp.
hipblaslt_cards: [gfx90a, gfx942, gfx950, gfx1200, gfx1201]

# From which ROCm on MIOpen loads a model to choose a convolution's kernel, whose model serves every card, and from
# when a card has its own. Source: ROCm/MIOpen src/conv/heuristics/ai_heuristics.cpp, at each release's tag.
miopen_models: {since: [5, 7], shared: gfx908, own_from: {gfx90a: [6, 1], gfx942: [6, 2]}}

# This torch for ROCm takes NVIDIA's module pynvml, which both packages bring, as a sign that AMD's amdsmi is there.
# Sources: torch/cuda/__init__.py of 2.3.1, 2.4.1 and 2.5.0; pytorch/pytorch#133259.
nvml_clash:
  torch: [2, 4]
  packages: [pynvml, nvidia-ml-py]
  effect: makes torch 2.4 for ROCm raise NameError when it counts the GPUs
