# Written by gpubox. Delete this file to lock again.
version: 1
request:
  name: llama-cpp-python-0.3.38
  python: '3.12'
  pip_sources:
  - llama-cpp-python==0.3.38
pip:
- llama-cpp-python==0.3.38 --hash=sha256:0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f
