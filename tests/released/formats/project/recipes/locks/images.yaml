# Written by gpubox. Delete this file to lock again.
version: 1
digests:
  127.0.0.1:37021/team/base:12: sha256:018e907cf652cf8dfa075057b90ac375830d41a429c4c2e8398ee2d04145db06
