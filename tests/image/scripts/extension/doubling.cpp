#include <torch/extension.h>

void double_on_gpu(float *values, int count);

at::Tensor doubled(const at::Tensor &input) {
    auto output = input.contiguous().clone();
    float *values = output.data_ptr<float>();
#ifdef WITH_KERNEL
    if (output.is_cuda()) {
        double_on_gpu(values, output.numel());
        return output;
    }
#endif
    for (int64_t at = 0; at < output.numel(); at++) values[at] *= 2;
    return output;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("doubled", &doubled); }
