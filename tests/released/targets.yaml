# What --target took in commit e2cdeae, with the default matrix.
listed: >-
  cpu-py3.10 cpu-py3.11 cpu cpu-py3.13 cpu-py3.14 cuda12.6-sm50-py3.10 cuda12.6-sm50-py3.11 cuda12.6-sm50
  cuda12.6-sm50-py3.13 cuda12.6-sm52-py3.10 cuda12.6-sm52-py3.11 cuda12.6-sm52 cuda12.6-sm52-py3.13 cuda12.6-sm60-py3.10
  cuda12.6-sm60-py3.11 cuda12.6-sm60 cuda12.6-sm60-py3.13 cuda12.6-sm61-py3.10 cuda12.6-sm61-py3.11 cuda12.6-sm61
  cuda12.6-sm61-py3.13 cuda12.6-sm70-py3.10 cuda12.6-sm70-py3.11 cuda12.6-sm70 cuda12.6-sm70-py3.13 cuda12.6-sm75-py3.10
  cuda12.6-sm75-py3.11 cuda12.6-sm75 cuda12.6-sm75-py3.13 cuda12.6-sm80-py3.10 cuda12.6-sm80-py3.11 cuda12.6-sm80
  cuda12.6-sm80-py3.13 cuda12.6-sm86-py3.10 cuda12.6-sm86-py3.11 cuda12.6-sm86 cuda12.6-sm86-py3.13 cuda12.6-sm89-py3.10
  cuda12.6-sm89-py3.11 cuda12.6-sm89 cuda12.6-sm89-py3.13 cuda12.6-sm90-py3.10 cuda12.6-sm90-py3.11 cuda12.6-sm90
  cuda12.6-sm90-py3.13 cuda12.8-sm70-py3.10 cuda12.8-sm70-py3.11 cuda12.8-sm70 cuda12.8-sm70-py3.13 cuda12.8-sm70-py3.14
  cuda12.8-sm75-py3.10 cuda12.8-sm75-py3.11 cuda12.8-sm75 cuda12.8-sm75-py3.13 cuda12.8-sm75-py3.14 cuda12.8-sm80-py3.10
  cuda12.8-sm80-py3.11 cuda12.8-sm80 cuda12.8-sm80-py3.13 cuda12.8-sm80-py3.14 cuda12.8-sm86-py3.10 cuda12.8-sm86-py3.11
  cuda12.8-sm86 cuda12.8-sm86-py3.13 cuda12.8-sm86-py3.14 cuda12.8-sm89-py3.10 cuda12.8-sm89-py3.11 cuda12.8-sm89
  cuda12.8-sm89-py3.13 cuda12.8-sm89-py3.14 cuda12.8-sm90-py3.10 cuda12.8-sm90-py3.11 cuda12.8-sm90 cuda12.8-sm90-py3.13
  cuda12.8-sm90-py3.14 cuda12.8-sm100-py3.10 cuda12.8-sm100-py3.11 cuda12.8-sm100 cuda12.8-sm100-py3.13
  cuda12.8-sm100-py3.14 cuda12.8-sm120-py3.10 cuda12.8-sm120-py3.11 cuda12.8-sm120 cuda12.8-sm120-py3.13
  cuda12.8-sm120-py3.14 cuda13.0-sm75-py3.10 cuda13.0-sm75-py3.11 cuda13.0-sm75 cuda13.0-sm75-py3.13
  cuda13.0-sm75-py3.14 cuda13.0-sm80-py3.10 cuda13.0-sm80-py3.11 cuda13.0-sm80 cuda13.0-sm80-py3.13 cuda13.0-sm80-py3.14
  cuda13.0-sm86-py3.10 cuda13.0-sm86-py3.11 cuda13.0-sm86 cuda13.0-sm86-py3.13 cuda13.0-sm86-py3.14 cuda13.0-sm89-py3.10
  cuda13.0-sm89-py3.11 cuda13.0-sm89 cuda13.0-sm89-py3.13 cuda13.0-sm89-py3.14 cuda13.0-sm90-py3.10 cuda13.0-sm90-py3.11
  cuda13.0-sm90 cuda13.0-sm90-py3.13 cuda13.0-sm90-py3.14 cuda13.0-sm100-py3.10 cuda13.0-sm100-py3.11 cuda13.0-sm100
  cuda13.0-sm100-py3.13 cuda13.0-sm100-py3.14 cuda13.0-sm103-py3.10 cuda13.0-sm103-py3.11 cuda13.0-sm103
  cuda13.0-sm103-py3.13 cuda13.0-sm103-py3.14 cuda13.0-sm120-py3.10 cuda13.0-sm120-py3.11 cuda13.0-sm120
  cuda13.0-sm120-py3.13 cuda13.0-sm120-py3.14 cuda13.0-sm121-py3.10 cuda13.0-sm121-py3.11 cuda13.0-sm121
  cuda13.0-sm121-py3.13 cuda13.0-sm121-py3.14 cuda12.4-sm50-py3.10 cuda12.4-sm50-py3.11 cuda12.4-sm50
  cuda12.4-sm50-py3.13 cuda12.4-sm52-py3.10 cuda12.4-sm52-py3.11 cuda12.4-sm52 cuda12.4-sm52-py3.13 cuda12.4-sm60-py3.10
  cuda12.4-sm60-py3.11 cuda12.4-sm60 cuda12.4-sm60-py3.13 cuda12.4-sm61-py3.10 cuda12.4-sm61-py3.11 cuda12.4-sm61
  cuda12.4-sm61-py3.13 cuda12.4-sm70-py3.10 cuda12.4-sm70-py3.11 cuda12.4-sm70 cuda12.4-sm70-py3.13 cuda12.4-sm75-py3.10
  cuda12.4-sm75-py3.11 cuda12.4-sm75 cuda12.4-sm75-py3.13 cuda12.4-sm80-py3.10 cuda12.4-sm80-py3.11 cuda12.4-sm80
  cuda12.4-sm80-py3.13 cuda12.4-sm86-py3.10 cuda12.4-sm86-py3.11 cuda12.4-sm86 cuda12.4-sm86-py3.13 cuda12.4-sm89-py3.10
  cuda12.4-sm89-py3.11 cuda12.4-sm89 cuda12.4-sm89-py3.13 cuda12.4-sm90-py3.10 cuda12.4-sm90-py3.11 cuda12.4-sm90
  cuda12.4-sm90-py3.13 cuda12.1-sm50-py3.10 cuda12.1-sm50-py3.11 cuda12.1-sm50 cuda12.1-sm52-py3.10 cuda12.1-sm52-py3.11
  cuda12.1-sm52 cuda12.1-sm60-py3.10 cuda12.1-sm60-py3.11 cuda12.1-sm60 cuda12.1-sm61-py3.10 cuda12.1-sm61-py3.11
  cuda12.1-sm61 cuda12.1-sm70-py3.10 cuda12.1-sm70-py3.11 cuda12.1-sm70 cuda12.1-sm75-py3.10 cuda12.1-sm75-py3.11
  cuda12.1-sm75 cuda12.1-sm80-py3.10 cuda12.1-sm80-py3.11 cuda12.1-sm80 cuda12.1-sm86-py3.10 cuda12.1-sm86-py3.11
  cuda12.1-sm86 cuda12.1-sm89-py3.10 cuda12.1-sm89-py3.11 cuda12.1-sm89 cuda12.1-sm90-py3.10 cuda12.1-sm90-py3.11
  cuda12.1-sm90 rocm6.4-gfx908-py3.10 rocm6.4-gfx908-py3.11 rocm6.4-gfx908 rocm6.4-gfx908-py3.13 rocm6.4-gfx908-py3.14
  rocm6.4-gfx90a-py3.10 rocm6.4-gfx90a-py3.11 rocm6.4-gfx90a rocm6.4-gfx90a-py3.13 rocm6.4-gfx90a-py3.14
  rocm6.4-gfx942-py3.10 rocm6.4-gfx942-py3.11 rocm6.4-gfx942 rocm6.4-gfx942-py3.13 rocm6.4-gfx942-py3.14
  rocm6.4-gfx1030-py3.10 rocm6.4-gfx1030-py3.11 rocm6.4-gfx1030 rocm6.4-gfx1030-py3.13 rocm6.4-gfx1030-py3.14
  rocm6.4-gfx1100-py3.10 rocm6.4-gfx1100-py3.11 rocm6.4-gfx1100 rocm6.4-gfx1100-py3.13 rocm6.4-gfx1100-py3.14
  rocm6.4-gfx1101-py3.10 rocm6.4-gfx1101-py3.11 rocm6.4-gfx1101 rocm6.4-gfx1101-py3.13 rocm6.4-gfx1101-py3.14
  rocm6.4-gfx1102-py3.10 rocm6.4-gfx1102-py3.11 rocm6.4-gfx1102 rocm6.4-gfx1102-py3.13 rocm6.4-gfx1102-py3.14
  rocm6.4-gfx1200-py3.10 rocm6.4-gfx1200-py3.11 rocm6.4-gfx1200 rocm6.4-gfx1200-py3.13 rocm6.4-gfx1200-py3.14
  rocm6.4-gfx1201-py3.10 rocm6.4-gfx1201-py3.11 rocm6.4-gfx1201 rocm6.4-gfx1201-py3.13 rocm6.4-gfx1201-py3.14
  rocm7.2-gfx908-py3.10 rocm7.2-gfx908-py3.11 rocm7.2-gfx908 rocm7.2-gfx908-py3.13 rocm7.2-gfx908-py3.14
  rocm7.2-gfx90a-py3.10 rocm7.2-gfx90a-py3.11 rocm7.2-gfx90a rocm7.2-gfx90a-py3.13 rocm7.2-gfx90a-py3.14
  rocm7.2-gfx942-py3.10 rocm7.2-gfx942-py3.11 rocm7.2-gfx942 rocm7.2-gfx942-py3.13 rocm7.2-gfx942-py3.14
  rocm7.2-gfx950-py3.10 rocm7.2-gfx950-py3.11 rocm7.2-gfx950 rocm7.2-gfx950-py3.13 rocm7.2-gfx950-py3.14
  rocm7.2-gfx1030-py3.10 rocm7.2-gfx1030-py3.11 rocm7.2-gfx1030 rocm7.2-gfx1030-py3.13 rocm7.2-gfx1030-py3.14
  rocm7.2-gfx1100-py3.10 rocm7.2-gfx1100-py3.11 rocm7.2-gfx1100 rocm7.2-gfx1100-py3.13 rocm7.2-gfx1100-py3.14
  rocm7.2-gfx1101-py3.10 rocm7.2-gfx1101-py3.11 rocm7.2-gfx1101 rocm7.2-gfx1101-py3.13 rocm7.2-gfx1101-py3.14
  rocm7.2-gfx1102-py3.10 rocm7.2-gfx1102-py3.11 rocm7.2-gfx1102 rocm7.2-gfx1102-py3.13 rocm7.2-gfx1102-py3.14
  rocm7.2-gfx1150-py3.10 rocm7.2-gfx1150-py3.11 rocm7.2-gfx1150 rocm7.2-gfx1150-py3.13 rocm7.2-gfx1150-py3.14
  rocm7.2-gfx1151-py3.10 rocm7.2-gfx1151-py3.11 rocm7.2-gfx1151 rocm7.2-gfx1151-py3.13 rocm7.2-gfx1151-py3.14
  rocm7.2-gfx1200-py3.10 rocm7.2-gfx1200-py3.11 rocm7.2-gfx1200 rocm7.2-gfx1200-py3.13 rocm7.2-gfx1200-py3.14
  rocm7.2-gfx1201-py3.10 rocm7.2-gfx1201-py3.11 rocm7.2-gfx1201 rocm7.2-gfx1201-py3.13 rocm7.2-gfx1201-py3.14
  rocm6.3-gfx900-py3.10 rocm6.3-gfx900-py3.11 rocm6.3-gfx900 rocm6.3-gfx900-py3.13 rocm6.3-gfx900-py3.14
  rocm6.3-gfx906-py3.10 rocm6.3-gfx906-py3.11 rocm6.3-gfx906 rocm6.3-gfx906-py3.13 rocm6.3-gfx906-py3.14
  rocm6.3-gfx908-py3.10 rocm6.3-gfx908-py3.11 rocm6.3-gfx908 rocm6.3-gfx908-py3.13 rocm6.3-gfx908-py3.14
  rocm6.3-gfx90a-py3.10 rocm6.3-gfx90a-py3.11 rocm6.3-gfx90a rocm6.3-gfx90a-py3.13 rocm6.3-gfx90a-py3.14
  rocm6.3-gfx942-py3.10 rocm6.3-gfx942-py3.11 rocm6.3-gfx942 rocm6.3-gfx942-py3.13 rocm6.3-gfx942-py3.14
  rocm6.3-gfx1030-py3.10 rocm6.3-gfx1030-py3.11 rocm6.3-gfx1030 rocm6.3-gfx1030-py3.13 rocm6.3-gfx1030-py3.14
  rocm6.3-gfx1100-py3.10 rocm6.3-gfx1100-py3.11 rocm6.3-gfx1100 rocm6.3-gfx1100-py3.13 rocm6.3-gfx1100-py3.14
  rocm6.3-gfx1101-py3.10 rocm6.3-gfx1101-py3.11 rocm6.3-gfx1101 rocm6.3-gfx1101-py3.13 rocm6.3-gfx1101-py3.14
  rocm6.3-gfx1102-py3.10 rocm6.3-gfx1102-py3.11 rocm6.3-gfx1102 rocm6.3-gfx1102-py3.13 rocm6.3-gfx1102-py3.14
  rocm6.3-gfx1200-py3.10 rocm6.3-gfx1200-py3.11 rocm6.3-gfx1200 rocm6.3-gfx1200-py3.13 rocm6.3-gfx1200-py3.14
  rocm6.3-gfx1201-py3.10 rocm6.3-gfx1201-py3.11 rocm6.3-gfx1201 rocm6.3-gfx1201-py3.13 rocm6.3-gfx1201-py3.14
  rocm6.2-gfx900-py3.10 rocm6.2-gfx900-py3.11 rocm6.2-gfx900 rocm6.2-gfx900-py3.13 rocm6.2-gfx906-py3.10
  rocm6.2-gfx906-py3.11 rocm6.2-gfx906 rocm6.2-gfx906-py3.13 rocm6.2-gfx908-py3.10 rocm6.2-gfx908-py3.11 rocm6.2-gfx908
  rocm6.2-gfx908-py3.13 rocm6.2-gfx90a-py3.10 rocm6.2-gfx90a-py3.11 rocm6.2-gfx90a rocm6.2-gfx90a-py3.13
  rocm6.2-gfx942-py3.10 rocm6.2-gfx942-py3.11 rocm6.2-gfx942 rocm6.2-gfx942-py3.13 rocm6.2-gfx1030-py3.10
  rocm6.2-gfx1030-py3.11 rocm6.2-gfx1030 rocm6.2-gfx1030-py3.13 rocm6.2-gfx1100-py3.10 rocm6.2-gfx1100-py3.11
  rocm6.2-gfx1100 rocm6.2-gfx1100-py3.13 rocm6.2-gfx1101-py3.10 rocm6.2-gfx1101-py3.11 rocm6.2-gfx1101
  rocm6.2-gfx1101-py3.13 rocm6.2-gfx1102-py3.10 rocm6.2-gfx1102-py3.11 rocm6.2-gfx1102 rocm6.2-gfx1102-py3.13
  rocm6.1-gfx900-py3.10 rocm6.1-gfx900-py3.11 rocm6.1-gfx900 rocm6.1-gfx900-py3.13 rocm6.1-gfx906-py3.10
  rocm6.1-gfx906-py3.11 rocm6.1-gfx906 rocm6.1-gfx906-py3.13 rocm6.1-gfx908-py3.10 rocm6.1-gfx908-py3.11 rocm6.1-gfx908
  rocm6.1-gfx908-py3.13 rocm6.1-gfx90a-py3.10 rocm6.1-gfx90a-py3.11 rocm6.1-gfx90a rocm6.1-gfx90a-py3.13
  rocm6.1-gfx942-py3.10 rocm6.1-gfx942-py3.11 rocm6.1-gfx942 rocm6.1-gfx942-py3.13 rocm6.1-gfx1030-py3.10
  rocm6.1-gfx1030-py3.11 rocm6.1-gfx1030 rocm6.1-gfx1030-py3.13 rocm6.1-gfx1100-py3.10 rocm6.1-gfx1100-py3.11
  rocm6.1-gfx1100 rocm6.1-gfx1100-py3.13 rocm6.1-gfx1101-py3.10 rocm6.1-gfx1101-py3.11 rocm6.1-gfx1101
  rocm6.1-gfx1101-py3.13 rocm6.0-gfx900-py3.10 rocm6.0-gfx900-py3.11 rocm6.0-gfx900 rocm6.0-gfx906-py3.10
  rocm6.0-gfx906-py3.11 rocm6.0-gfx906 rocm6.0-gfx908-py3.10 rocm6.0-gfx908-py3.11 rocm6.0-gfx908 rocm6.0-gfx90a-py3.10
  rocm6.0-gfx90a-py3.11 rocm6.0-gfx90a rocm6.0-gfx942-py3.10 rocm6.0-gfx942-py3.11 rocm6.0-gfx942 rocm6.0-gfx1030-py3.10
  rocm6.0-gfx1030-py3.11 rocm6.0-gfx1030 rocm6.0-gfx1100-py3.10 rocm6.0-gfx1100-py3.11 rocm6.0-gfx1100
  rocm5.7-gfx900-py3.10 rocm5.7-gfx900-py3.11 rocm5.7-gfx900 rocm5.7-gfx906-py3.10 rocm5.7-gfx906-py3.11 rocm5.7-gfx906
  rocm5.7-gfx908-py3.10 rocm5.7-gfx908-py3.11 rocm5.7-gfx908 rocm5.7-gfx90a-py3.10 rocm5.7-gfx90a-py3.11 rocm5.7-gfx90a
  rocm5.7-gfx1030-py3.10 rocm5.7-gfx1030-py3.11 rocm5.7-gfx1030 rocm5.7-gfx1100-py3.10 rocm5.7-gfx1100-py3.11
  rocm5.7-gfx1100 hip5.7-gfx803-py3.10 hip5.7-gfx803-py3.11 hip5.7-gfx803 hip5.7-gfx803-py3.13 hip5.7-gfx803-py3.14
  hip5.7-gfx900-py3.10 hip5.7-gfx900-py3.11 hip5.7-gfx900 hip5.7-gfx900-py3.13 hip5.7-gfx900-py3.14 hip5.7-gfx906-py3.10
  hip5.7-gfx906-py3.11 hip5.7-gfx906 hip5.7-gfx906-py3.13 hip5.7-gfx906-py3.14 hip5.7-gfx908-py3.10 hip5.7-gfx908-py3.11
  hip5.7-gfx908 hip5.7-gfx908-py3.13 hip5.7-gfx908-py3.14 hip5.7-gfx90a-py3.10 hip5.7-gfx90a-py3.11 hip5.7-gfx90a
  hip5.7-gfx90a-py3.13 hip5.7-gfx90a-py3.14 hip5.7-gfx1010-py3.10 hip5.7-gfx1010-py3.11 hip5.7-gfx1010
  hip5.7-gfx1010-py3.13 hip5.7-gfx1010-py3.14 hip5.7-gfx1030-py3.10 hip5.7-gfx1030-py3.11 hip5.7-gfx1030
  hip5.7-gfx1030-py3.13 hip5.7-gfx1030-py3.14 hip5.7-gfx1100-py3.10 hip5.7-gfx1100-py3.11 hip5.7-gfx1100
  hip5.7-gfx1100-py3.13 hip5.7-gfx1100-py3.14 hip5.7-gfx1101-py3.10 hip5.7-gfx1101-py3.11 hip5.7-gfx1101
  hip5.7-gfx1101-py3.13 hip5.7-gfx1101-py3.14 hip5.7-gfx1102-py3.10 hip5.7-gfx1102-py3.11 hip5.7-gfx1102
  hip5.7-gfx1102-py3.13 hip5.7-gfx1102-py3.14 vulkan-py3.10 vulkan-py3.11 vulkan vulkan-py3.13 vulkan-py3.14
  opencl-py3.10 opencl-py3.11 opencl opencl-py3.13 opencl-py3.14
unlisted: >-
  cuda12.6-all cuda12.8-all cuda13.0-all cuda12.4-all cuda12.1-all rocm6.4-all rocm7.2-all rocm6.3-all rocm6.2-all
  rocm6.1-all rocm6.0-all rocm5.7-all hip5.7-all cpu-finetune cpu-py3.11-instructlab cpu-jupyter cpu-server
  cuda12.6-sm90-vllm
# Each target, with the aliases that stood for it.
aliases:
  rocm6.4-gfx1030: rocm6.4-gfx1031 rocm6.4-gfx1032 rocm6.4-gfx1033 rocm6.4-gfx1034 rocm6.4-gfx1035
  rocm7.2-gfx1030: rocm7.2-gfx1031 rocm7.2-gfx1032 rocm7.2-gfx1033 rocm7.2-gfx1034 rocm7.2-gfx1035
  rocm6.3-gfx900: rocm6.3-gfx90c
  rocm6.3-gfx1030: rocm6.3-gfx1031 rocm6.3-gfx1032 rocm6.3-gfx1033 rocm6.3-gfx1034 rocm6.3-gfx1035
  rocm6.2-gfx900: rocm6.2-gfx90c
  rocm6.2-gfx1030: rocm6.2-gfx1031 rocm6.2-gfx1032 rocm6.2-gfx1033 rocm6.2-gfx1034 rocm6.2-gfx1035
  rocm6.1-gfx900: rocm6.1-gfx90c
  rocm6.1-gfx1030: rocm6.1-gfx1031 rocm6.1-gfx1032 rocm6.1-gfx1033 rocm6.1-gfx1034 rocm6.1-gfx1035
  rocm6.0-gfx900: rocm6.0-gfx90c
  rocm6.0-gfx1030: rocm6.0-gfx1031 rocm6.0-gfx1032 rocm6.0-gfx1033 rocm6.0-gfx1034 rocm6.0-gfx1035
  rocm6.0-gfx1100: rocm6.0-gfx1101
  rocm5.7-gfx900: rocm5.7-gfx90c
  rocm5.7-gfx1030: rocm5.7-gfx1031 rocm5.7-gfx1032 rocm5.7-gfx1033 rocm5.7-gfx1034 rocm5.7-gfx1035
  rocm5.7-gfx1100: rocm5.7-gfx1101
  hip5.7-gfx900: hip5.7-gfx90c
  hip5.7-gfx1010: hip5.7-gfx1011 hip5.7-gfx1012
  hip5.7-gfx1030: hip5.7-gfx1031 hip5.7-gfx1032 hip5.7-gfx1033 hip5.7-gfx1034 hip5.7-gfx1035
groups:
  release: cpu cuda12.6-sm90 cuda12.8-sm120
  geforce: cuda12.6-sm61 cuda12.6-sm75 cuda12.6-sm86 cuda12.6-sm89 cuda12.8-sm120
  radeon: rocm6.4-gfx1030 rocm6.4-gfx1100 rocm6.4-gfx1101 rocm6.4-gfx1102 rocm6.4-gfx1200 rocm6.4-gfx1201
