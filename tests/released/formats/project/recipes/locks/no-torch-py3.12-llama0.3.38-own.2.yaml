# Written by gpubox. Delete this file to lock again.
version: 1
request:
  stack: 50bbc49ce1a835cb
  pip:
  - cachetools
  - einops==0.7.0
  - tomli-w
  leave_out:
  - pandas
  - pyarrow
  sources:
  - folder a5e8bd15e0d9d6fa
  - https://git.example.org/tool.git main python requirements.txt fast
pip:
- cachetools==8.0.5 --hash=sha256:bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6
- einops==0.7.0 --hash=sha256:0f3096f26b914f465f6ff3c66f5478f9a5e380bb367ffc6493a68143fbbf1fd1
- iniconfig==2.3.1 --hash=sha256:9121e2c1fdb355232495be3194c8dfe87ccc2d5dee45947b78e68f499790d7a7
- mdurl==0.1.2 --hash=sha256:84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
- tomli-w==1.2.0 --hash=sha256:188306098d013b691fcadc011abd66727d3c414c571bb01b1a174ba8c983cf90
commits:
  https://git.example.org/tool.git main: 643bdba4eacf274ea4092b273aae6b13768c2304
git:
- git+https://git.example.org/helper.git@54207ff0926d54647c75a3393abaaf72a6c16848
