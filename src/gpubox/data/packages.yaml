# What `verify` knows of Python packages' libraries. The patterns are regular expressions.

# For each backend: how people call its toolkit, and the starts of the names of the libraries that bind a package to it.
toolkits:
  cuda:
    name: CUDA
    libraries: lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|cufile|cutensor|npp|nvrtc|nvJitLink|nvjpeg|nvToolsExt|nccl|nvshmem)
    of_torch: lib(torch|c10)_cuda
    # These carry the toolkit's major version in their names.
    versioned: lib(?:cudart|cublas)\.so\.(?P<major>\d\d)
    # In a wheel's version, as in 2.4.1+cu121.
    local_version: cu\.?(?P<major>1\d)
  rocm:
    name: ROCm
    libraries: lib(amdhip64|hsa-runtime64|hip|roc|rccl|MIOpen|amd_comgr|amd_smi)
    of_torch: lib(torch|c10)_hip
    local_version: rocm(?P<major>\d+)

# What the host's driver brings.
driver_libraries: lib(cuda|nvcuvid|nvoptix|nvidia-(?!container)[\w-]+)\.so

# What an import says where there is no driver or no card. Sources: torch's c10/cuda/CUDAFunctions.cpp and
# torch/cuda/__init__.py, the CUDA runtime's error strings, pynvml, and Triton's runtime/driver.py.
no_driver:
  - (?:lib(?:cuda|nvcuvid|nvidia-[\w-]+))\.so[\d.]*(?:[:"']* cannot| not found)
  - Found no NVIDIA driver
  - No (?:CUDA|HIP) GPUs are available
  - CUDA driver version is insufficient|cudaErrorInsufficientDriver
  - no (?:CUDA|ROCm)-capable device is detected|(?:cuda|hip)ErrorNoDevice
  - NVML Shared Library Not Found|NVMLError_(?:LibraryNotFound|DriverNotLoaded)
  - 0 active drivers

# A package that works without a library, and loads it only for one feature.
plug_ins:
  # By its path.
  paths:
    - (?i)plug-?ins?(?![a-z])
    - (?i)/optional/|/qml/
    # torchaudio up to 2.8 tries these, and goes on without them.
    - torio_ffmpeg\d|torchaudio_(sox|ffmpeg)
    # torchao does the same with its kernels for single kinds of card.
    - /torchao/_C[_.]
    # comfy-kitchen has a backend for each vendor in one wheel, and takes the one that loads.
    - /comfy_kitchen/backends/
    # torchcodec loads this only to decode a HEIC picture.
    - libtorchcodec_heic
    # A build for one release of torch, which is loaded with that release alone, as in torch-c-dlpack-ext.
    - _torch2\d+[-_.][^/]*$
  # By what it needs: thread pools, cluster networks, and the runtimes of other accelerators.
  needs:
    - lib(tbb|mpi|oshmem|pmix|ibverbs|mlx5|rdmacm|fabric|uc[pst]|efa|gdrapi|doca_\w+)\.so
    # CuPy imports its bindings to these only where they are installed.
    - lib(cutensor|cusparseLt)\.so
    - lib(nvinfer\w*|nvonnxparser|openvino|sycl|ze_loader|svml|imf|intlc|irng|jvm)\.so

# Bindings that look for a library by themselves, by their own words for not finding it.
searched_libraries:
  sndfile library not found|libsndfile\.so: libsndfile1
  PortAudio library not found: libportaudio2
  failed to find libmagic: libmagic1
  Unable to find zbar shared library: libzbar0
  no library called "cairo: libcairo2
  MagickWand shared library not found: libmagickwand-dev
  Could not load libtorchcodec: ffmpeg
  cannot load MPI library: libopenmpi3
