# Written by gpubox. Delete this file to lock again. It is whole only if it ends with its end mark.
version: 2
request:
  stack: c2a724b9db2ea78c
  pip:
  - cmake
  - ninja
  - uv
pip:
- cmake==4.5.2 --hash=sha256:5e0d6b0a0e2a1feef1d9e6d5b902cc50778adffd5f1b0117981a50da08cb01cb
- ninja==1.13.2 --hash=sha256:65a24341b5ac09fcadcc37082660be40a94174e51a937fabf6e2cae26225fa2c
- uv==0.13.15 --hash=sha256:58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28
# end of lock
