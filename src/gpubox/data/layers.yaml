# The large packages that get layers of their own, by backend. Engines download layers side by side, but each in one
# stream. A package goes into the first layer whose pattern matches its whole name, written with hyphens. The others,
# with Python or torch, go into one last layer. Only names count, so that no new version moves a package.
# The sizes are unpacked, as `size` gives them for `cpu` and for `cuda12.6`.
cpu:
  conda:
    # 0.72 GB and 0.50 GB, which leaves 0.55 GB. These have no files for one Python, so every Python shares them.
    - mkl
    - libtorch|onednn
cuda:
  pip:
    # 1.4 GB, 1.3 GB and 1.1 GB, which leaves 1.8 GB.
    - nvidia-(cublas|cusolver|cusparse).*
    - nvidia-(cudnn|nccl).*
    - nvidia-.*|triton
rocm:
  pip:
    - (pytorch-)?triton(-rocm)?
