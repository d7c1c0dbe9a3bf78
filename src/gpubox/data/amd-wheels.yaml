# ROCm as AMD publishes it from 7.14 on: as wheels, with the GPU code of each card in wheels of its own.
# "TheRock" is ROCm/TheRock at 89553ce3, and "kpack" is shared/kpack in ROCm/rocm-systems. No wheel itself was seen.

# The hosts of AMD's indexes, with those below them. Sources: TheRock RELEASES.md, and the page named under `releases`.
hosts: [repo.amd.com, rocm.nightlies.amd.com]

# These have ROCm's version. `rocm` is a source package, whose extras name the others.
# Source: TheRock build_tools/packaging/python/templates/rocm, setup.py and _dist_info.py.
sdk: [rocm, rocm-sdk-core, rocm-sdk-libraries, rocm-sdk-devel, rocm-profiler]

# What else torch requires of AMD. Sources: TheRock external-builds/pytorch/build_prod_wheels.py, which names its Triton
# plain `triton`; kpack python/rocm_kpack/wheel_splitter.py.
others: [triton, rocm-bootstrap]

# The extra device-gfx1100 of the package on the right brings the wheel on the left, with -gfx1100 after its name.
# Sources: TheRock RELEASES.md, and .github/workflows/multi_arch_build_portable_linux_pytorch_wheels.yml.
devices: {rocm-sdk-device: rocm, amd-torch-device: torch, amd-torchvision-device: torchvision}

# The ends of further such names: the families that share AOTriton's kernels, and targets that no stack offers.
# Source: TheRock build_tools/packaging/python/rocm_whl_next_ownership.yaml.
more_devices: [gfx11, gfx110x, gfx115x, gfx12-0, gfx900, gfx906, gfx90c, gfx1250]

# Stable releases, oldest first.
#   hip      what torch.version.hip starts with
#   gfx      the targets on the stable index
#   torch    newest first; a target gets the first that has its Python
#
# Sources: "Install PyTorch for ROCm" in AMD's AI ecosystem docs, whose newest release is 10.2.0 (December 2026), for
# torch; rocm_whl_next_ownership.yaml for the targets, of which gfx900, gfx906 and gfx90c are in nightly builds only.
# The index, torchvision and HIP's version are from public projects that install this release.
# gfx1250 is left out, as it is not known which llama.cpp has kernels for it.
releases:
  "10.2":
    version: "10.2.0"
    hip: "7.17"
    index: https://stable.repo.amd.com/rocm/whl-next
    gfx: [
      gfx908, gfx90a, gfx942, gfx950, gfx1010, gfx1011, gfx1012, gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035,
      gfx1036, gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201,
    ]
    torch:
      - {torch: "2.15.0", torchvision: "0.29.2", pythons: ["3.11", "3.12", "3.13", "3.14"]}
      - {torch: "2.14.0", torchvision: "0.29.0", pythons: ["3.10", "3.11", "3.12", "3.13", "3.14"]}
    # As for every HIP 7.
    llama_cpp: {oldest: "0.3.16"}
