"""CMake and Ninja build a library in the stack's language, and it loads."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import torch

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(trial LANGUAGES {language})
add_library(trial SHARED {file})
{more}
"""
KERNEL = "__global__ void kernel(float *value) { *value *= 2; }\n"
if torch.version.hip:
    language, file, source = "HIP", "trial.hip", f"#include <hip/hip_runtime.h>\n{KERNEL}"
    more = ""
elif torch.version.cuda:
    language, file, source = "CUDA", "trial.cu", f"#include <cublas_v2.h>\n{KERNEL}auto *used = cublasCreate;\n"
    more = "find_package(CUDAToolkit REQUIRED)\ntarget_link_libraries(trial CUDA::cublas)"
else:
    language, file, source, more = "CXX", "trial.cpp", "", ""

Path("CMakeLists.txt").write_text(PROJECT.format(language=language, file=file, more=more))
Path(file).write_text(source + 'extern "C" int answer() { return 42; }\n')
for arguments in (["-G", "Ninja", "-B", "build", *os.environ.get("CMAKE_ARGS", "").split()], ["--build", "build"]):
    done = subprocess.run(["cmake", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(f"CMake fails for {language}: {' '.join(done.stdout.split())[-340:]}")
if ctypes.CDLL("build/libtrial.so").answer() != 42:
    sys.exit("the library that CMake has built gives a wrong result")
print(f"CMake and Ninja build a {language} library, which loads")
