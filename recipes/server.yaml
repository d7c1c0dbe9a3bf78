# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: llama-cpp-python's OpenAI-compatible server, with the official client
pip:
  - llama-cpp-python[server]
  - openai
checks:
  chat:
    devices: [cpu, gpu]
    server: >-
      python -m llama_cpp.server --model "$MODEL" --host 127.0.0.1 --port "$PORT" --n_ctx 512
      --n_gpu_layers "$([ "$DEVICE" = gpu ] && echo -1 || echo 0)" --chat_format chat_template.default
    run: python ask_server.py --offloaded
    files: checks/ask_server.py
