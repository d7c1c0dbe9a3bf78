# Written by gpubox. Delete this file to lock again. It is whole only if it ends with its end mark.
version: 1
request:
  name: llama-cpp-python-0.3.15
  python: '3.12'
  pip_sources:
  - llama-cpp-python==0.3.15
pip:
- llama-cpp-python==0.3.15 --hash=sha256:a2cf42935a9ff9e55804db01d6827b4862d7ab10ae72ea8e38b7d180d2c640f3
# end of lock
