# torch releases, newest first. `pypi` is the CUDA version of the wheel on PyPI; the other CUDA
# versions come from PyTorch's index. Under `cuda` is the machine code that each wheel holds.
# amd.yaml says which of these exist for ROCm. A row stays when its release gets a later patch, as locks may hold it.
#
# Sources: pytorch/test-infra tools/scripts/generate_binary_build_matrix.py on the release branches;
# pytorch/builder manywheel/build_cuda.sh; pytorch .ci/manywheel/build_env_setup.py.
# From 2.15 on, the facts are those of PyPI's wheels: their metadata, torch/version.py and ATen/cuda/CUDAConfig.h.
# Their builds for any other CUDA are left out, as none is confirmed.
# Not confirmed against a wheel: the architectures of 2.6.0.
wheels:
  - torch: "2.16.0"
    torchvision: "0.29.2"
    pythons: &from311 ["3.11", "3.12", "3.13", "3.14"]
    pypi: "13.2"
    cuda:
      "13.2": &turing_to_blackwell [75, 80, 86, 90, 100, 120]
  - torch: "2.15.0"
    torchvision: "0.29.2"
    pythons: *from311
    pypi: "13.2"
    cuda: {"13.2": *turing_to_blackwell}
  - torch: "2.14.1"
    torchvision: "0.29.1"
    pythons: &from310 ["3.10", "3.11", "3.12", "3.13", "3.14"]
    pypi: "13.0"
    cuda:
      "12.6": &maxwell_to_hopper [50, 60, 70, 75, 80, 86, 90]
      "13.0": *turing_to_blackwell
      "13.2": *turing_to_blackwell
  - torch: "2.13.0"
    torchvision: "0.28.0"
    pythons: *from310
    pypi: "13.0"
    cuda: {"12.6": *maxwell_to_hopper, "13.0": *turing_to_blackwell, "13.2": *turing_to_blackwell}
  - torch: "2.12.1"
    torchvision: "0.27.1"
    pythons: *from310
    pypi: "13.0"
    cuda: {"12.6": *maxwell_to_hopper, "13.0": *turing_to_blackwell, "13.2": *turing_to_blackwell}
  - torch: "2.11.0"
    torchvision: "0.26.0"
    pythons: *from310
    pypi: "13.0"
    cuda: {"12.6": *maxwell_to_hopper, "12.8": *turing_to_blackwell, "13.0": *turing_to_blackwell}
  - torch: "2.10.0"
    torchvision: "0.25.0"
    pythons: *from310
    pypi: "12.8"
    cuda:
      "12.6": *maxwell_to_hopper
      "12.8": &volta_to_blackwell [70, 75, 80, 86, 90, 100, 120]
      "13.0": *turing_to_blackwell
  - torch: "2.9.1"
    torchvision: "0.24.1"
    pythons: *from310
    pypi: "12.8"
    cuda: {"12.6": *maxwell_to_hopper, "12.8": *volta_to_blackwell, "13.0": *turing_to_blackwell}
  - torch: "2.8.0"
    torchvision: "0.23.0"
    pythons: &to313 ["3.10", "3.11", "3.12", "3.13"]
    pypi: "12.8"
    cuda: {"12.6": *maxwell_to_hopper, "12.8": *volta_to_blackwell}
  - torch: "2.7.1"
    torchvision: "0.22.1"
    pythons: *to313
    pypi: "12.6"
    cuda: {"12.6": *maxwell_to_hopper, "12.8": *turing_to_blackwell}
  - torch: "2.6.0"
    torchvision: "0.21.0"
    pythons: *to313
    pypi: "12.4"
    cuda: {"12.4": *maxwell_to_hopper, "12.6": *maxwell_to_hopper}
  - torch: "2.5.1"
    torchvision: "0.20.1"
    pythons: &to312 ["3.10", "3.11", "3.12"]
    pypi: "12.4"
    cuda: {"12.1": *maxwell_to_hopper, "12.4": *maxwell_to_hopper}
  - torch: "2.4.1"
    torchvision: "0.19.1"
    pythons: *to312
    pypi: "12.1"
    cuda: {"12.1": *maxwell_to_hopper, "12.4": *maxwell_to_hopper}
  # For ROCm 5.7 only. It was compiled against numpy 1.
  - torch: "2.3.1"
    torchvision: "0.18.1"
    pythons: *to312
    numpy: "<2"

# conda-forge's CPU builds, the preferred first. A target gets the first row that has its Python, and a later one only
# if its matrix or its recipes ask for that torch. Where torch's own torchvision is missing, a neighbour stands in.
# Sources: each row was solved against the channel; `requires` is from the installed torch's metadata.
conda:
  - torch: "2.13.0"
    torchvision: "0.28.0"
    pythons: ["3.11", "3.12"]
    requires: &from29 [filelock, typing-extensions>=4.10.0, sympy>=1.13.3, networkx>=2.5.1, jinja2, fsspec>=0.8.5]
  - {torch: "2.10.0", torchvision: "0.26.0", pythons: ["3.10", "3.11"], requires: *from29}
  - {torch: "2.10.0", torchvision: "0.25.0", pythons: ["3.12", "3.13", "3.14"], requires: *from29}
  - {torch: "2.12.1", torchvision: "0.27.1", pythons: ["3.11"], requires: *from29}
  - {torch: "2.9.1", torchvision: "0.24.1", pythons: *to313, requires: *from29}
  - torch: "2.8.0"
    torchvision: "0.23.0"
    pythons: ["3.10", "3.11", "3.13"]
    requires: &from27 [filelock, typing-extensions>=4.10.0, sympy>=1.13.3, networkx, jinja2, fsspec]
  - {torch: "2.8.0", torchvision: "0.24.0", pythons: ["3.12"], requires: *from27}
  - {torch: "2.7.1", torchvision: "0.22.0", pythons: ["3.11", "3.12", "3.13"], requires: *from27}
  - {torch: "2.7.1", torchvision: "0.23.0", pythons: ["3.10"], requires: *from27}
  - torch: "2.6.0"
    torchvision: "0.21.0"
    pythons: *to313
    requires: [filelock, typing-extensions>=4.10.0, "sympy>=1.13.1,!=1.13.2", networkx, jinja2, fsspec]
  - torch: "2.5.1"
    torchvision: "0.20.1"
    pythons: *to313
    requires: [filelock, typing-extensions>=4.8.0, "sympy>=1.13.1,!=1.13.2", networkx, jinja2, fsspec]
  - torch: "2.4.1"
    torchvision: "0.19.1"
    pythons: *to312
    requires: [filelock, typing-extensions>=4.8.0, sympy, networkx, jinja2, fsspec]

# The torch that each stack had by default in gpubox's first release. These never change: they tell a stored lock of an
# earlier default from one that a recipe or a matrix asked for, as the locks of that time do not say.
first_defaults: {
  cpu: "2.13.0", cpu-py3.10: "2.10.0", cpu-py3.13: "2.10.0", cpu-py3.14: "2.10.0",
  cuda12.1: "2.4.1", cuda12.4: "2.6.0", cuda12.6: "2.7.1", cuda12.8: "2.10.0", cuda13.0: "2.14.1",
  rocm5.7: "2.3.1", rocm6.0: "2.4.1", rocm6.1: "2.6.0", rocm6.2: "2.7.1", rocm6.3: "2.9.1", rocm6.4: "2.9.1",
  rocm7.2: "2.14.1",
}
