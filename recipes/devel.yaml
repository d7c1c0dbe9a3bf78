# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: The stack's nvcc or hipcc, with CMake, Ninja and uv
needs:
  torch: ">=2"
# With this key, `verify` also compiles a torch extension, reads its GPU code, and runs it.
compilers: true
pip: [cmake, ninja, uv]
apt: make
disk_gb: 2
choices:
  cmake:
    # The CMake files of these releases predate CMake 4.
    - when: {stacks: [rocm5.7, rocm6.0, rocm6.1, rocm6.2, rocm6.3, rocm6.4]}
      pip: cmake<4
    - {}
checks:
  cmake:
    devices: none
    run: python cmake_project.py
    files: checks/cmake_project.py
  uv:
    devices: none
    run: python uv_keeps_torch.py
    files: checks/uv_keeps_torch.py
