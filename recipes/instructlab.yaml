# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: InstructLab's ilab, with the Python and llama-cpp-python that it pins
needs:
  python: 3.11
  torch: ">=2.6"
  llama_cpp: 0.3.6
pip:
  - instructlab==0.26.1
  # It is from May 2025, and sets no upper bounds on these.
  - transformers<4.52
  - click<8.2
  - langchain-community<0.4
  # It needs numpy 1, with which later releases do not import, although their metadata allows it.
  - pyarrow<26
disk_gb: 5
choices:
  # That llama.cpp predates ROCm 7 and CUDA 13.
  release:
    - when: {stacks: [cpu, cuda12.1, cuda12.4, cuda12.6, cuda12.8, rocm6.1, rocm6.2, rocm6.3, rocm6.4]}
checks:
  taxonomy:
    run: bash ilab_setup.sh && bash ilab_taxonomy.sh
    files: [checks/ilab_setup.sh, checks/ilab_taxonomy.sh, checks/qna.yaml]
  chat:
    devices: [cpu, gpu]
    server: >-
      bash ilab_setup.sh && ilab model serve --model-path "$MODEL" --backend llama-cpp --port "$PORT"
      --chat-template tokenizer --gpu-layers "$([ "$DEVICE" = gpu ] && echo -1 || echo 0)"
    run: >-
      ilab model chat --endpoint-url "http://127.0.0.1:$PORT/v1" --model "$MODEL" --temperature 0 --max-tokens 40
      --quick-question "What is the capital of France?"
    expect: Paris
    files: checks/ilab_setup.sh
