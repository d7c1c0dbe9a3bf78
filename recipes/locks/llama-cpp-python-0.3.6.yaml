# Written by gpubox. Delete this file to lock again. It is whole only if it ends with its end mark.
version: 1
request:
  name: llama-cpp-python-0.3.6
  python: '3.12'
  pip_sources:
  - llama-cpp-python==0.3.6
pip:
- llama-cpp-python==0.3.6 --hash=sha256:86e35a8888274466958e24201b856cd71c8def0ea72e14312be13da96c15c7a4
# end of lock
