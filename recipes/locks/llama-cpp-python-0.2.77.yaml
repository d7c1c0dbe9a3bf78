# Written by gpubox. Delete this file to lock again. It is whole only if it ends with its end mark.
version: 1
request:
  name: llama-cpp-python-0.2.77
  python: '3.12'
  pip_sources:
  - llama-cpp-python==0.2.77
pip:
- llama-cpp-python==0.2.77 --hash=sha256:5d2f87df941a72ad6d122c3ffd91d8fe58542db350bd169c07b025d625a26803
# end of lock
