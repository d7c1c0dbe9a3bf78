"""A torch extension as its authors would write it, with a kernel where torch is built for a GPU."""

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

if torch.version.cuda or torch.version.hip:
    extension = CUDAExtension("doubling", ["doubling.cpp", "kernel.cu"], define_macros=[("WITH_KERNEL", None)])
else:
    extension = CppExtension("doubling", ["doubling.cpp"])
setup(name="doubling", version="1.0", py_modules=[], ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
