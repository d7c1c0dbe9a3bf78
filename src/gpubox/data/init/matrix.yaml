# What gpubox can build here. `gpubox targets` lists the result, and `gpubox doctor` says which suits this host.
version: 1

# A target's name leaves out 3.12, as in cpu and cpu-py3.11.
pythons: [3.12]

# Keep those that you need. With no `archs`, a stack has all that it can.
# `doctor` takes the first that fits the card and the driver, so the newest torch comes first.
stacks:
  cpu:
  cuda13.2:
    archs: [sm75, sm80, sm86, sm89, sm90, sm120]
  cuda13.0:
    archs: [sm75, sm80, sm86, sm89, sm90, sm120]
  cuda12.8:
    archs: [sm75, sm80, sm86, sm89, sm90, sm120]
  cuda12.6:
    archs: [sm75, sm80, sm86, sm89, sm90]
  rocm6.4:
    archs: [gfx1030, gfx1100, gfx1201]

# Names for --target. A target ends with its recipes: gpubox's own, or those in recipes/.
groups:
  release: [cpu-example]

# `gpubox push` publishes <registry>/gpubox:<target>, if verify gave the image this level or a higher one.
# registry: ghcr.io/your-team
require: cpu
# zstd layers are smaller and unpack sooner than gzip's. Pulling them needs Podman, or Docker 23 or later.
compression: zstd
