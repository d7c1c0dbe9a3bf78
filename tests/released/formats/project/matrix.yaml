version: 1
pythons: ["3.11", "3.12"]
stacks:
  small:
    from: vulkan
    base_image: 127.0.0.1:37021/team/base:12
  lab:
    from: cuda12.6
    archs: [sm61, sm86]
    pythons: ["3.12"]
    torch: 2.6.0
    llama_cpp: 0.3.15
    gcc: 13
  amd:
    from: rocm6.4
    archs: [gfx1100]
    builder_image: mirror.example.org/rocm/dev-ubuntu-22.04:6.4-complete
    index: https://mirror.example.org/whl/rocm6.4
  whole:
    from: rocm6.4
    runtime: system
arch_sets:
  desk: [sm61, sm86]
groups:
  release: [small-own, lab-desk]
registry: registry.example.org/team
require: gpu
