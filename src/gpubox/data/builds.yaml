# Packages that are bound to torch or to a GPU toolkit. model/builds.py explains the keys.
packages:
  torchaudio:
    source: The wheels' metadata and DT_NEEDED.
    why: each build of it goes with one torch and one backend
    builds:
      - {backends: [cpu], torch: "==2.10.0", version: "==2.10.0", conda: "cpu*"}
      - {backends: [cpu], torch: "==2.9.1", version: "==2.9.1", conda: "cpu*"}
      - {backends: [cpu], torch: "==2.8.0", version: "==2.8.0", conda: "cpu*"}
      - {backends: [cpu], torch: "==2.7.1", version: "==2.7.1", conda: "cpu*"}
      - {backends: [cuda, rocm], torch: "==2.10.0", version: "==2.10.0", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.9.1", version: "==2.9.1", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.8.0", version: "==2.8.0", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.7.1", version: "==2.7.1", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.6.0", version: "==2.6.0", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.5.1", version: "==2.5.1", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.4.1", version: "==2.4.1", like_torch: true}
      - {backends: [cuda, rocm], torch: "==2.3.1", version: "==2.3.1", like_torch: true}
      - {backends: [cuda, rocm], torch: ">=2.11", version: "==2.11.0", like_torch: true}
  onnxruntime-gpu:
    source: microsoft/onnxruntime#29032.
    why: each release of it is for one major version of CUDA
    builds:
      - {backends: [cuda], toolkit: ">=12,<13", version: ">=1.19,<1.27"}
      - {backends: [cuda], toolkit: ">=13,<14", python: ">=3.11", version: ">=1.27"}
      - {backends: [cpu], instead: onnxruntime}
  ctranslate2:
    source: The wheels' strings.
    why: its wheels load the cuBLAS of CUDA 12
    builds:
      - {backends: [cuda], toolkit: ">=12,<13", version: ">=4.5"}
      - {backends: [cpu]}
  xformers:
    source: The wheels' metadata.
    why: each release of it has kernels for one torch, and for GPUs only
    builds:
      - {backends: [cuda], torch: "==2.10.0", version: "==0.0.34", like_torch: true}
      - {backends: [cuda], torch: "==2.7.1", toolkit: "==12.6", version: ">=0.0.31,<0.0.32"}
  triton:
    source: torch's metadata.
    why: it compiles kernels for a GPU
    builds:
      - {backends: [rocm], torch: ">=2", omit: torch brings it under another name}
      - {}
  flash-attn:
    source: Its setup.py.
    why: its kernels are for NVIDIA cards from sm80 on
    builds:
      - backends: [cuda]
        torch: ">=2.4"
        archs: [sm80, sm86, sm89, sm90, sm100, sm120]
        version: ">=2.7.4"
        compile:
          requires: [einops]
          build:
            - export FLASH_ATTENTION_FORCE_BUILD=TRUE
          wheels:
            - "https://github.com/Dao-AILab/flash-attention/releases/download/v{version}/flash_attn-{version}+cu{cuda_major}torch{torch_minor}cxx11abi{abi}-{cp}-{cp}-linux_x86_64.whl"

stack_packages: [nvidia-*-cu1?, nvidia-cublas, triton, pytorch-triton-rocm, cuda-toolkit, cuda-bindings]
plain_nvidia: [nvidia-ml-py, nvidia-ml-py3]
debian:
  opencv-python: [libgl1, libglib2.0-0]
  openai-whisper: [ffmpeg]
