# Written by gpubox. Delete this file to lock again.
version: 1
request:
  name: rocm6.4-torch2.9.1-py3.12
  python: '3.12'
  conda:
  - python=3.12
  - python_abi * *_cp312
  - pip
  - libgomp
  - libstdcxx
  pip:
  - torch==2.9.1+rocm6.4
  - torchvision==0.24.1+rocm6.4
  - diskcache
  - jinja2
  - numpy
  - typing-extensions
  extra_index: https://download.pytorch.org/whl/rocm6.4
conda:
- python 3.12.0 h0_0 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
pip:
- torch==2.9.1+rocm6.4 --hash=sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb --hash=sha256:cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc
