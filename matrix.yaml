# yaml-language-server: $schema=docs/matrix.schema.json
# What gpubox can build. `invoke targets` lists the result; docs/reference/matrix.md explains each key.
version: 1

# Each stack gets those that its torch has. A target's name leaves out the default, 3.12.
pythons: [3.10, 3.11, 3.12, 3.13, 3.14]

# In order of preference: `doctor` takes the first that fits the card and the driver, unless another is built already.
stacks:
  cpu:
  # The newest torch first.
  cuda13.2:
    archs: [sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
  cuda13.0:
    archs: [sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
  cuda12.8:
    archs: [sm70, sm75, sm80, sm86, sm89, sm90, sm100, sm120]
  cuda12.6:
    archs: [sm50, sm52, sm60, sm61, sm70, sm75, sm80, sm86, sm89, sm90]
  cuda12.4:
    archs: [sm50, sm52, sm60, sm61, sm70, sm75, sm80, sm86, sm89, sm90]
  cuda12.1:
    archs: [sm50, sm52, sm60, sm61, sm70, sm75, sm80, sm86, sm89, sm90]
  # With no `archs`, a stack has all that it can. docs/amd.md says which card takes which.
  rocm6.4:
  rocm7.2:
  rocm6.3:
  rocm6.2:
  rocm6.1:
  rocm6.0:
  rocm5.7:
  # AMD's wheels for each card. They also serve the cards that the stacks above lack.
  rocm10.2:
  # llama-cpp-python alone, with no torch.
  hip5.7:
  vulkan:
  opencl:
  # A stack of your own starts from one of those:
  # lab:
  #   from: cuda12.6
  #   torch: 2.9.1
  #   archs: [sm86]

# One image for a host with two kinds of card, such as cuda12.6-desk:
# arch_sets:
#   desk: [sm61, sm86]

# For --target: names, globs and other groups.
groups:
  release: [cpu, cuda12.6-sm90, cuda12.8-sm120]
  geforce: [cuda12.6-sm61, cuda12.6-sm75, cuda12.6-sm86, cuda12.6-sm89, cuda12.8-sm120]
  # The same cards with the newest torch that each can have. From sm75 on, that is meant for driver 595 or later.
  geforce-newest: [cuda12.6-sm61, cuda13.2-sm75, cuda13.2-sm86, cuda13.2-sm89, cuda13.2-sm120]
  radeon: [rocm6.4-gfx1030, rocm6.4-gfx1100, rocm6.4-gfx1101, rocm6.4-gfx1102, rocm6.4-gfx1200, rocm6.4-gfx1201]

# `push` publishes <registry>/gpubox:<target>, if verify gave the image this level or a higher one.
# registry: ghcr.io/your-team
require: cpu
