# Packages that are bound to torch or to a GPU toolkit, and which of their builds a target can take.
# The first row whose conditions hold is taken. With none, `lock` refuses and gives `why`. model/builds.py has the keys.
# "Needs" means a library's DT_NEEDED, and "code" the machine code and PTX in it. Nothing here was run on a GPU.
packages:
  torchaudio:
    source: >-
      The metadata, needs and _check_cuda_version of PyPI's wheels; pytorch/audio#4212. The conda rows were each
      imported beside their torch, with one Python. PyTorch's index is known from projects that install from it.
    why: each build of it goes with one backend, and up to 2.10 with one torch
    builds:
      - {backends: [cpu], torch: "==2.10.0", version: "==2.10.0", conda: "cpu*"}
      - {backends: [cpu], torch: "==2.9.1", python: "==3.12", version: "==2.9.1", conda: "cpu*"}
      # Unlike PyPI's, these builds cannot read a sound file with FFmpeg alone.
      - {backends: [cpu], torch: "==2.8.0", python: ">=3.11", version: "==2.8.0", conda: "cpu*", also: [torchcodec]}
      - {backends: [cpu], torch: "==2.7.1", python: ">=3.11", version: "==2.7.1", conda: "cpu*", also: [soundfile]}
      - {backends: [cpu], torch: "==2.6.0", python: "==3.11", version: "==2.6.0", conda: "cpu*", also: [soundfile]}
      - {backends: [cpu], torch: "==2.5.1", python: "<3.12", version: "==2.5.1", conda: "cpu*", also: [soundfile]}
      - {backends: [cpu], torch: "==2.4.1", python: "<3.12", version: "==2.4.1", conda: "cpu*", also: [soundfile]}
      # 2.11.1 is built with CUDA 13.2, and its import compares only the major version. 2.11.0 imports only with 13.0.
      - {backends: [cuda], toolkit: ">13.0,<14", torch: ">=2.11", version: ">=2.11.1,<2.12"}
      - {backends: [cuda], toolkit: &cuda13 ">=13,<14", torch: ">=2.11", version: ">=2.11,<2.12", prefer: "2.11.0"}
      # Known from projects that install from AMD's index.
      - {backends: [rocm], toolkit: "==10.2", torch: "==2.15.0", version: "==2.11.1", like_torch: true}
      - {backends: [rocm], toolkit: "==10.2", torch: "==2.14.0", version: "==2.11.0.3", like_torch: true}
      - {backends: &gpus [cuda, rocm], torch: ">=2.11", version: "==2.11.0", like_torch: true}
      - {backends: *gpus, torch: "==2.10.0", version: "==2.10.0", like_torch: true}
      - {backends: *gpus, torch: "==2.9.1", version: "==2.9.1", like_torch: true}
      - {backends: *gpus, torch: "==2.8.0", version: "==2.8.0", like_torch: true}
      - {backends: *gpus, torch: "==2.7.1", version: "==2.7.1", like_torch: true}
      - {backends: *gpus, torch: "==2.6.0", version: "==2.6.0", like_torch: true}
      - {backends: *gpus, torch: "==2.5.1", version: "==2.5.1", like_torch: true}
      - {backends: *gpus, torch: "==2.4.1", version: "==2.4.1", like_torch: true}
      - {backends: *gpus, torch: "==2.3.1", version: "==2.3.1", like_torch: true}

  # PyPI's wheels up to 0.13 decode on the CPU and need no GPU library, so they serve every backend.
  torchcodec:
    source: >-
      The table in the README of 1.0.0, and the needs of PyPI's wheels. They decoded sound beside each CPU
      torch from 2.7.1 to 2.12.1, with Debian 12's FFmpeg.
    why: up to 0.11 each release of it goes with one torch, and from 0.14 its wheels need CUDA 13
    builds:
      - {backends: [cuda], toolkit: *cuda13, torch: ">=2.11", version: ">=0.12"}
      - {torch: "==2.11.*", version: ">=0.11,<0.14"}
      - {torch: ">=2.12", version: ">=0.12,<0.14"}
      - {torch: "==2.10.*", version: "==0.10.*"}
      - {torch: "==2.9.*", version: ">=0.8,<0.10"}
      - {torch: "==2.8.*", version: ">=0.6,<0.8"}
      - {torch: "==2.7.*", version: ">=0.3,<0.6"}
      # These wheels predate the C++11 ABI, which conda-forge's torch and torch 2.6 for CUDA 12.6 have.
      - {backends: *gpus, toolkit: "!=12.6", torch: "==2.6.*", version: "==0.2.*"}
      - {backends: *gpus, torch: "==2.5.*", version: "==0.1.*"}
      - {backends: *gpus, torch: "==2.4.*", version: "==0.0.3"}

  # `version` ends at the last release that imports. `prefer` is the one whose optional kernels go with that torch.
  torchao:
    source: pytorch/ao#2919; unslothai/unsloth#6400; its releases were imported beside each CPU torch up to 2.10.
    why: its later releases do not import with an older torch, and none of them says so
    builds:
      - {torch: ">=2.12"}
      - {torch: "==2.11.*", prefer: "0.17.0"}
      - {torch: "==2.10.*", version: "<0.19", prefer: "0.16.0"}
      - {backends: [cuda], torch: "==2.9.*", version: "<0.18", prefer: "0.15.0"}
      - {backends: [cuda], torch: "==2.8.*", version: "<0.18", prefer: "0.13.0"}
      - {backends: [cuda], torch: "==2.7.*", version: "<0.18", prefer: "0.12.0"}
      - {backends: [cuda], torch: "==2.6.*", version: "<0.17", prefer: "0.12.0"}
      - {torch: ">=2.7", version: "<0.18"}
      - {torch: "==2.6.*", version: "<0.17"}
      - {torch: "==2.5.*", version: "<0.13"}
      - {torch: "<2.5", version: "<0.12"}

  torchtext:
    source: pytorch/text#2272. The metadata of its last wheel, 0.18.0, allows any later torch.
    why: its last release was compiled for torch 2.3, and does not import with a later one
    builds:
      - {torch: "==2.3.*", version: "==0.18.0"}

  # Its wheels on PyTorch's index have no local version, so a lock could not tell those for ROCm or CUDA 13 from PyPI's.
  xformers:
    source: The metadata, cpp_lib.json, needs and code of PyPI's wheels. 0.0.36 has no compiled code.
    why: its wheels have kernels for CUDA 12 and one torch each, and from torch 2.7 on for no card before sm75
    builds:
      - backends: [cuda]
        toolkit: &cuda12 ">=12,<13"
        torch: "==2.10.0"
        archs: &from_sm75 [sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
        version: ">=0.0.34,<0.0.36"
      - {backends: [cuda], toolkit: *cuda12, torch: ">=2.11", archs: *from_sm75, version: "==0.0.35"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.9.1", archs: *from_sm75, version: "==0.0.33.post2"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.8.0", archs: *from_sm75, version: "==0.0.32.*"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.7.1", archs: *from_sm75, version: "==0.0.31.*"}
      # torch 2.6 for CUDA 12.6 has another C++ ABI than PyPI's.
      - backends: [cuda]
        toolkit: "==12.4"
        torch: "==2.6.0"
        archs: &from_sm60 [sm60, sm61, sm70, sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
        version: ">=0.0.29.post2,<0.0.30"
      - {backends: [cuda], torch: "==2.5.1", archs: *from_sm60, version: ">=0.0.28.post3,<=0.0.29.post1"}
      - {backends: [cuda], torch: "==2.4.1", archs: *from_sm60, version: ">=0.0.28,<=0.0.28.post1"}

  triton:
    source: torch's metadata, which pins it. On PyPI, pytorch-triton-rocm ends at 2.1.0.
    why: torch brings its own
    builds:
      - {backends: [cuda]}
      - {backends: [rocm], torch: ">=2", omit: torch for ROCm brings it under another name}
      - &no_triton {omit: it compiles kernels only for a torch that has a GPU}
  pytorch-triton-rocm:
    source: As for triton. Projects that install torch 2.11 for ROCm list triton-rocm in its place.
    why: torch brings its own
    builds:
      - {backends: [rocm], torch: "<2.10"}
      - {backends: *gpus, torch: ">=2", omit: this torch brings it under another name}
      - *no_triton

  flash-attn:
    source: >-
      The setup.py and README of 2.5.8 to 2.8.3.post2; Dao-AILab/flash-attention#2299. Which prebuilt wheels exist is
      known from projects that install them. The build for ROCm was only read.
    why: its kernels are for NVIDIA's cards from sm80 on, and for AMD's Instinct cards from gfx90a on
    builds:
      # `prefer` is a release that has a prebuilt wheel for that torch.
      - &flash_attn
        backends: [cuda]
        toolkit: *cuda12
        torch: "==2.10.*"
        archs: &from_sm80 [sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
        version: ">=2.7.4,<3"
        prefer: "2.8.1"
        compile:
          requires: [einops]
          build:
            - export FLASH_ATTENTION_FORCE_BUILD=TRUE
            # Without its own -gencode flags, torch's extension builder follows TORCH_CUDA_ARCH_LIST.
            - &target_archs_only sed -i -E 's/cc_flag\.append\(.*\)$/pass/' setup.py
            # That builder also knows which C++ standard its headers need. From torch 2.14 on it is C++20.
            - &torchs_standard sed -i -E 's/"-std=c\+\+17",?//' setup.py
          wheels:
            - https://github.com/Dao-AILab/flash-attention/releases/download/v{version}/flash_attn-{version}+cu{cuda_major}torch{torch_minor}cxx11abi{abi}-{cp}-{cp}-linux_x86_64.whl
      - {<<: *flash_attn, toolkit: "", torch: ">=2.11", prefer: ""}
      - {<<: *flash_attn, toolkit: "", torch: ">=2.8", prefer: "2.8.3"}
      - {<<: *flash_attn, torch: "==2.7.*", version: ">=2,<3", prefer: "2.8.3"}
      - {<<: *flash_attn, torch: "<2.7", version: ">=2,<3", prefer: "2.7.4.post1"}
      - backends: [rocm]
        toolkit: ">=6"
        torch: ">=2.4"
        archs: [gfx90a, gfx942, gfx950]
        version: ">=2.7.4,<3"
        compile:
          requires: [einops]
          build:
            - export FLASH_ATTENTION_FORCE_BUILD=TRUE BUILD_TARGET=rocm GPU_ARCHS="$ARCHS"
            - *torchs_standard

  causal-conv1d:
    source: The setup.py and metadata of 1.5.0.post8 and 1.7.0. The build for ROCm was only read.
    why: its kernels are for NVIDIA's cards from sm70 on, and for ROCm from 6.1 on
    builds:
      - backends: [cuda]
        archs: &from_sm70 [sm70, sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
        compile:
          requires: &conv1d_requires [packaging, ninja]
          build: [export CAUSAL_CONV1D_FORCE_BUILD=TRUE, *target_archs_only, *torchs_standard]
          wheels:
            - https://github.com/Dao-AILab/causal-conv1d/releases/download/v{version}/causal_conv1d-{version}+cu{cuda_major}torch{torch_minor}cxx11abi{abi}-{cp}-{cp}-linux_x86_64.whl
      - backends: [rocm]
        toolkit: ">=6.1"
        torch: ">=2.4"
        version: ">=1.5"
        compile:
          requires: *conv1d_requires
          build:
            - export CAUSAL_CONV1D_FORCE_BUILD=TRUE
            - &hip_archs export HIP_ARCHITECTURES="${ARCHS//;/,}"
            - *torchs_standard

  mamba-ssm:
    source: The setup.py and metadata of 2.2.4, 2.3.1 and 2.3.2.post1. The build for ROCm was only read.
    why: its releases up to 2.3.1 can be built, for NVIDIA's cards from sm70 on and for ROCm from 6.1 on
    builds:
      # Later releases require tilelang and more, and `requires` must hold for every release of a row.
      - backends: [cuda]
        archs: *from_sm70
        version: "<2.3.2"
        compile:
          requires: &mamba_requires [triton, ninja, einops, transformers, packaging, setuptools>=61]
          build: [export MAMBA_FORCE_BUILD=TRUE, *target_archs_only, *torchs_standard]
          wheels:
            - https://github.com/state-spaces/mamba/releases/download/v{version}/mamba_ssm-{version}+cu{cuda_major}torch{torch_minor}cxx11abi{abi}-{cp}-{cp}-linux_x86_64.whl
      - backends: [rocm]
        toolkit: ">=6.1"
        torch: ">=2.4"
        version: ">=2.2.4,<2.3.2"
        compile:
          requires: *mamba_requires
          build: [export MAMBA_FORCE_BUILD=TRUE, *hip_archs, *torchs_standard]

  # These three leave their kernels out when the build sees no GPU.
  torch-scatter:
    source: The setup.py of 2.1.2. PyPI has source only.
    why: it is compiled against torch
    builds:
      - {backends: *gpus, torch: ">=2", compile: {build: &with_kernels [export FORCE_CUDA=1]}}
      - {backends: [cpu], compile: {build: &without_kernels [export FORCE_ONLY_CPU=1]}}
  torch-sparse:
    source: The setup.py of 0.6.18. PyPI has source only. It imports torch_scatter, and does not declare that.
    why: it is compiled against torch
    builds:
      - {backends: *gpus, torch: ">=2", compile: {requires: [scipy], build: *with_kernels}, also: [torch-scatter]}
      - {backends: [cpu], compile: {requires: [scipy], build: *without_kernels}, also: [torch-scatter]}
  torch-cluster:
    source: The setup.py of 1.6.3. PyPI has source only.
    why: it is compiled against torch
    builds:
      - {backends: *gpus, torch: ">=2", compile: {requires: [scipy], build: *with_kernels}}
      - {backends: [cpu], compile: {requires: [scipy], build: *without_kernels}}

  # It has no release for torch 2.15 or later yet.
  fbgemm-gpu:
    source: The table of releases in FBGEMM's manual, and the needs of PyPI's wheels.
    why: each release of it goes with one torch, with CUDA 12 up to torch 2.10 and CUDA 13 after it
    builds:
      - {backends: [cuda], toolkit: *cuda13, torch: "==2.14.*", version: "==1.9.*"}
      - {backends: [cuda], toolkit: *cuda13, torch: "==2.13.*", version: "==1.8.*"}
      - {backends: [cuda], toolkit: *cuda13, torch: "==2.12.*", version: "==1.7.*"}
      - {backends: [cuda], toolkit: *cuda13, torch: "==2.11.*", version: "==1.6.*"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.10.*", archs: *from_sm75, version: "==1.5.*"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.9.*", archs: *from_sm75, version: "==1.4.*"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.8.*", archs: *from_sm80, version: "==1.3.*"}
      - {backends: [cuda], toolkit: *cuda12, torch: "==2.7.*", archs: *from_sm70, version: "==1.2.*"}
      - {backends: [cuda], toolkit: "==12.4", torch: "==2.6.*", archs: *from_sm70, version: "==1.1.*"}
      - {backends: [cuda], torch: "==2.5.*", archs: *from_sm70, version: "==1.0.*"}
      - {backends: [cuda], torch: "==2.4.*", archs: *from_sm70, version: "==0.8.*"}
      - {backends: [cpu], torch: "==2.13.*", instead: fbgemm-gpu-cpu, version: "==1.8.*"}
      - {backends: [cpu], torch: "==2.12.*", instead: fbgemm-gpu-cpu, version: "==1.7.*"}
      - {backends: [cpu], torch: "==2.10.*", instead: fbgemm-gpu-cpu, version: "==1.5.*"}
      - {backends: [cpu], torch: "==2.9.*", instead: fbgemm-gpu-cpu, version: "==1.4.*"}
      - {backends: [cpu], torch: "==2.8.*", instead: fbgemm-gpu-cpu, version: "==1.3.*"}
      - {backends: [cpu], torch: "==2.7.*", instead: fbgemm-gpu-cpu, version: "==1.2.*"}

  bitsandbytes:
    source: The libraries and code in PyPI's wheels, and its release workflow, as in the recipe finetune.
    why: its wheels have no code for this card and toolkit, and the recipe finetune builds it for most of AMD's
    builds:
      - {backends: [cpu]}
      - {backends: [cuda], toolkit: ">13.0,<14", version: ">=0.50"}
      - {backends: [cuda], toolkit: *cuda13, version: ">=0.48"}
      - {backends: [cuda], archs: *from_sm60}
      # Its library for ROCm 7.15 has every card of AMD's wheels, and a later HIP falls back to it.
      - {backends: [rocm], toolkit: ">=10", version: ">=0.50.2"}
      - backends: [rocm]
        toolkit: ">=6.4"
        archs: [gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1150, gfx1151, gfx1200, gfx1201]
        version: ">=0.49.2"
      - {backends: [rocm], toolkit: ">=6.2", archs: [gfx90a, gfx942, gfx1100, gfx1101], version: "==0.49.*"}

  # Each release pins one torch. None pins 2.12.1, 2.14.1 or a later one, and those for 2.13 pin torchaudio 2.11.0.
  vllm:
    source: The metadata of PyPI's wheels, as in the recipe vllm.
    why: its wheels are for NVIDIA's cards and one torch each, with CUDA 12 up to torch 2.10 and CUDA 13.0 after it
    builds:
      - {backends: [cuda], toolkit: "==13.0", torch: "==2.13.0", version: ">=0.27"}
      - {backends: [cuda], toolkit: "==13.0", torch: "==2.11.0", version: ">=0.20"}
      - {backends: [cuda], toolkit: *cuda12, torch: "<=2.10.0", archs: *from_sm70, version: "<0.20"}

  flashinfer-python:
    source: Its README.
    why: its kernels are for NVIDIA's cards from sm75 on
    builds:
      - {backends: [cuda], archs: *from_sm75}

  sageattention:
    source: PyPI's 1.0.6, which holds only Triton kernels. Its later releases are not on PyPI.
    why: its kernels need a torch that has a GPU
    builds:
      - {backends: *gpus, torch: ">=2"}

  autoawq-kernels:
    source: The metadata, needs and code of its last wheel, 0.0.9, which allows any later torch.
    why: its last release was compiled for torch 2.5.1 with CUDA 12, and for cards from sm75 to sm90
    builds:
      - {backends: [cuda], torch: "==2.5.1", archs: [sm75, sm80, sm86, sm89, sm90], version: "==0.0.9"}

  onnxruntime-gpu:
    source: The needs and code of PyPI's wheels; microsoft/onnxruntime#29032. Releases before 1.19 need cuDNN 8.
    why: its wheels are for CUDA 12 (1.19 to 1.26, from sm52 on) and CUDA 13 (from 1.27, without sm103 or Python 3.10)
    builds:
      - {backends: [cuda], toolkit: *cuda12, archs: *from_sm60, version: ">=1.19,<1.27"}
      - backends: [cuda]
        toolkit: *cuda12
        archs: [sm52, sm60, sm61, sm70, sm75, sm80, sm86, sm89, sm90]
        version: ">=1.19,<1.21"
      - &onnx13
        backends: [cuda]
        toolkit: *cuda13
        python: ">=3.11"
        archs: [sm75, sm80, sm86, sm89, sm90, sm120]
        version: ">=1.27"
      # From 1.29 on it has no PTX, and of Blackwell's code only that of sm120.
      - {<<: *onnx13, archs: [sm75, sm80, sm86, sm89, sm90, sm100, sm120, sm121], version: ">=1.27,<1.29"}
      - {backends: &no_toolkit [cpu, vulkan, opencl], instead: onnxruntime}

  ctranslate2:
    source: The libraries that PyPI's wheels load by name, and their code. Releases before 4.5 load cuDNN 8.
    why: its wheels run on the CPU, or from 4.5 on with the cuBLAS of CUDA 12 and a card from sm60 on
    builds:
      - {backends: [cuda], toolkit: *cuda12, archs: *from_sm60, version: ">=4.5"}
      - {backends: *no_toolkit}

  # All of these have the module cupy. The one named cupy is source only.
  cupy-cuda12x: &cupy
    source: The needs of PyPI's wheels.
    why: its wheels are for NVIDIA's cards, and those for ROCm need a whole ROCm of one release
    builds:
      - {backends: [cuda], toolkit: *cuda12}
      - &cupy13 {backends: [cuda], toolkit: *cuda13, instead: cupy-cuda13x}
  cupy-cuda13x:
    <<: *cupy
    builds:
      - {backends: [cuda], toolkit: *cuda13}
      - &cupy12 {backends: [cuda], toolkit: *cuda12, instead: cupy-cuda12x}
  cupy-cuda11x: &other_cupy {<<: *cupy, builds: [*cupy12, *cupy13]}
  cupy: *other_cupy
  cupy-rocm-5-0: *other_cupy
  cupy-rocm-7-0: *other_cupy

  # All of these have the module faiss.
  faiss-gpu: &faiss
    source: The metadata, needs and code of faiss-gpu 1.15.1 and faiss-gpu-cu12 1.14.1.post1.
    why: its wheels are for CUDA 12, and for cards from sm70 on
    builds:
      - {backends: [cuda], toolkit: ">=12.6,<13", archs: *from_sm70}
      - backends: [cuda]
        toolkit: *cuda12
        archs: &sm70_to_sm89 [sm70, sm75, sm80, sm86, sm89]
        instead: faiss-gpu-cu12
      - &faiss_cpu {backends: *no_toolkit, instead: faiss-cpu}
  faiss-gpu-cu12:
    <<: *faiss
    builds:
      - {backends: [cuda], toolkit: *cuda12, archs: *sm70_to_sm89}
      - {backends: [cuda], toolkit: ">=12.6,<13", archs: *from_sm70, instead: faiss-gpu, version: ">=1.14.3"}
      - *faiss_cpu

  # The cuDNN and NCCL of the other major version would overwrite torch's, as their files have the same paths.
  jax-cuda12-plugin:
    source: The metadata of PyPI's wheels.
    why: it is for CUDA 12, as jax[cuda13] is for CUDA 13
    builds: [{backends: [cuda], toolkit: *cuda12}]
  jax-cuda13-plugin:
    source: The metadata of PyPI's wheels.
    why: it is for CUDA 13, as jax[cuda12] is for CUDA 12
    builds: [{backends: [cuda], toolkit: *cuda13}]

  tensorrt:
    source: Its metadata. It only requires tensorrt-cu12 up to 10.13.0, and tensorrt-cu13 from 10.13.2 on.
    why: it stands for tensorrt-cu12 up to 10.13.0, and for tensorrt-cu13 after that
    builds:
      - {backends: [cuda], toolkit: *cuda12, version: "<10.13.2"}
      - {backends: [cuda], toolkit: *cuda13, version: ">=10.13.2"}
  tensorrt-cu12:
    source: As for tensorrt.
    why: it is for CUDA 12, as tensorrt-cu13 is for CUDA 13
    builds: [{backends: [cuda], toolkit: *cuda12}]
  tensorrt-cu13:
    source: As for tensorrt.
    why: it is for CUDA 13, as tensorrt-cu12 is for CUDA 12
    builds: [{backends: [cuda], toolkit: *cuda13}]

# What only torch's GPU builds bring. Source: the stacks' locks, and torch's metadata for CUDA 11 and ROCm.
stack_packages: [
  nvidia-cublas, nvidia-cublas-cu1?, nvidia-cuda-cupti, nvidia-cuda-cupti-cu1?, nvidia-cuda-nvrtc, nvidia-cuda-nvrtc-cu1?,
  nvidia-cuda-runtime, nvidia-cuda-runtime-cu1?, nvidia-cudnn-cu1?, nvidia-cufft, nvidia-cufft-cu1?, nvidia-cufile,
  nvidia-cufile-cu1?, nvidia-curand, nvidia-curand-cu1?, nvidia-cusolver, nvidia-cusolver-cu1?, nvidia-cusparse,
  nvidia-cusparse-cu1?, nvidia-cusparselt-cu1?, nvidia-nccl-cu1?, nvidia-nvjitlink, nvidia-nvjitlink-cu1?,
  nvidia-nvshmem-cu1?, nvidia-nvtx, nvidia-nvtx-cu1?, cuda-toolkit, cuda-bindings, cuda-pathfinder,
  nvidia-cuda-cccl, triton, pytorch-triton, pytorch-triton-rocm, triton-rocm,
]

# These are pure Python.
plain_nvidia: [nvidia-ml-py, nvidia-ml-py3, nvidia-modelopt, nvidia-riva-client, nvidia-smi]

# Sources: the needs of the wheels' libraries for the first group, and the packages' own instructions for the others.
debian:
  # The headless builds of OpenCV need nothing.
  opencv-python: &opencv [libgl1, libglib2.0-0, libsm6, libxext6]
  opencv-contrib-python: *opencv
  mediapipe: [libegl1, libgles2]
  open3d: [libegl1, libgl1, libusb-1.0-0]
  pymeshlab: [libfontconfig1, libgl1, libopengl0]
  skia-python: [libegl1, libgl1]
  pyqt5-qt5: [libdbus-1-3, libfontconfig1, libgl1, libglib2.0-0]
  pyqt6-qt6: &qt6 [libdbus-1-3, libegl1, libfontconfig1, libgl1, libglib2.0-0, libxkbcommon0]
  pyside6-essentials: *qt6
  lightgbm: [libgomp1]
  paddlepaddle: [libgomp1]
  pyodbc: [libodbc2]
  torchcodec: [ffmpeg]
  # Libraries that a binding loads by name.
  cairocffi: [libcairo2]
  mpi4py: [libopenmpi3]
  phonemizer: [espeak-ng]
  pyopengl: [libegl1, libgl1]
  python-magic: [libmagic1]
  pyzbar: [libzbar0]
  sounddevice: [libportaudio2]
  wand: [libmagickwand-dev]
  weasyprint: [libharfbuzz-subset0, libpango-1.0-0, libpangoft2-1.0-0]
  # Programs that a package runs.
  ffmpeg-python: [ffmpeg]
  ffmpy: [ffmpeg]
  openai-whisper: [ffmpeg]
  pdf2image: [poppler-utils]
  pydub: [ffmpeg]
  pyrubberband: [rubberband-cli]
  pytesseract: [tesseract-ocr]
  sox: [sox]
  whisperx: [ffmpeg]
  # Headers for a package that the index has as source only.
  psycopg2: [libpq-dev]
  pyaudio: [portaudio19-dev]
  pycairo: [libcairo2-dev, pkg-config]
