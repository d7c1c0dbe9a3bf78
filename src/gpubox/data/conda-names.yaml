# How the conda packages of an environment.yml are taken. A name that is not here is reported, and never guessed at,
# because the same name on pip's index may be a stranger's package.
# Source: each package's recipe on conda-forge, which names the project that it is built from.

same: [
  accelerate, cython, datasets, diffusers, einops, flask, ftfy, h5py, imageio, ipykernel, ipython, ipywidgets, joblib,
  jupyter, jupyterlab, librosa, lightning, matplotlib, networkx, ninja, nltk, notebook, numba, numpy, omegaconf,
  packaging, pandas, peft, pillow, protobuf, psutil, pyarrow, pytest, pytorch-lightning, pyyaml, regex, requests,
  safetensors, scikit-image, scikit-learn, scipy, seaborn, sentencepiece, sympy, tensorboard, timm, tokenizers,
  torchaudio, torchmetrics, torchvision, tqdm, transformers, wandb,
]
renamed:
  huggingface_hub: huggingface-hub
  matplotlib-base: matplotlib
  opencv: opencv-python
  py-opencv: opencv-python
  pytorch: torch
  pytorch-cpu: torch
  pytorch-gpu: torch
  typing_extensions: typing-extensions

# Globs for what the stack or the system stands in for.
in_the_image: [
  pip, setuptools, wheel, git, python_abi, cpuonly, pytorch-cuda, pytorch-mutex, cudatoolkit*, cuda, cuda-*, cudnn,
  nccl, libcu*, libnpp*, libnv*, mkl*, blas, intel-openmp, _*, libgcc*, libstdcxx*, libgomp, ld_impl_*,
  ca-certificates, openssl, ncurses, readline, sqlite, tk, tzdata, xz, zlib, bzip2, libffi, libuuid,
]
