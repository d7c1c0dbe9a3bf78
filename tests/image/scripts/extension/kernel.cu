// This header needs those of cuBLAS, cuSPARSE and cuSOLVER. On ROCm, torch translates the file to HIP.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>

__global__ void double_each(float *values, int count) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count) values[at] *= 2;
}

void double_on_gpu(float *values, int count) {
    double_each<<<(count + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(values, count);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
}
