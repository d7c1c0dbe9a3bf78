# Written by gpubox. Delete this file to lock again. It is whole only if it ends with its end mark.
version: 1
request:
  name: llama-cpp-python-0.3.36
  python: '3.12'
  pip_sources:
  - llama-cpp-python==0.3.36
pip:
- llama-cpp-python==0.3.36 --hash=sha256:832db0699007f1be95a7e41ef12e88926b02ba836461e36a36372db2760c1a2e
# end of lock
