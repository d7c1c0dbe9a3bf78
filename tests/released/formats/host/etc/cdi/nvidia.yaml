cdiVersion: 0.5.0
kind: nvidia.com/gpu
path: /dev/nvidia0
hostPath: /usr/lib64/libcuda.so.580.95.05
