# Written by gpubox. Delete this file to lock again.
version: 1
request:
  name: toolchain-cuda12.6-gcc13
  python: '3.12'
  conda:
  - cuda-version=12.6
  - cuda-nvcc=12.6
  - cuda-cudart-dev
  - cuda-driver-dev
  - libcublas-dev
  - gcc_linux-64=13
  - gxx_linux-64=13
  - sysroot_linux-64=2.28
  - cmake
  - ninja
  - ccache
  - python=3.12
  - pip
  - scikit-build-core
  - wheel
  - patchelf
  conda_alone:
  - cuda-nvml-dev=12.6
conda:
- cuda-version 12.6 h0_0 dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd
