# Written by gpubox. Delete this file to lock again.
version: 1
request:
  name: installer
  python: '3.11'
  pip:
  - py-rattler==0.30.0
pip:
- py-rattler==0.30.0 --hash=sha256:01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d
