version: 1
description: Every key of a recipe
needs:
  backends: [vulkan, cuda]
  stacks: [vulkan, cuda12.6]
  python: ">=3.11"
  llama_cpp: ">=0.3"
conflicts:
  jupyter: both want the same port
pip: [einops==0.7.0, cachetools]
requirements: [requirements.txt]
leave_out: [pyarrow, pandas]
sources:
  - git: https://git.example.org/tool.git
    ref: main
    subdirectory: python
    extras: [fast]
    requirements: [requirements.txt]
    apt: [make]
    build: [make generate]
    gpu_compiler: true
  - folder: app
apt: [jq]
env:
  APP_MODE: lab
files:
  /etc/app/settings.ini: settings.ini
device_code: [app/libkernels.so]
choices:
  kernels:
    - when:
        archs: [sm86]
        backends: [cuda]
        torch: ">=2.6"
      pip: [ninja]
    - without: it has no kernels for this card
checks:
  answers:
    run: curl --fail "http://localhost:8123/health"
    expect: ready
    server: app --port 8123
    port: 8123
    files: [settings.ini]
    devices: [cpu, gpu]
    part: kernels
    seconds: 30
disk_gb: 2
