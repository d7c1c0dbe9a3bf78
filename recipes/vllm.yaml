# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: The vLLM release that fits the stack's torch
needs:
  backends: cuda
  archs: [sm70, sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]
pip: openai
device_code: [vllm/_C*.so, vllm/_moe_C*.so]
disk_gb: 12
choices:
  # Each release pins one torch, and its wheel has one major version of CUDA. Source: the wheels' metadata.
  release:
    - when: {torch: 2.13.0, stacks: cuda13.0, python: ">=3.11"}
      pip: vllm==0.32.0
    - when: {torch: 2.11.0, stacks: cuda13.0}
      pip: vllm==0.26.0
    - when:
        torch: 2.10.0
        stacks: &cuda12 [cuda12.6, cuda12.8]
        python: <3.14
        archs: &from_turing [sm75, sm80, sm86, sm89, sm90, sm100, sm120]
      pip: [vllm==0.19.1, transformers<5]
    - when: {torch: 2.9.1, stacks: *cuda12, python: <3.14, archs: *from_turing}
      pip: vllm==0.16.0
    # These predate transformers 5, and set no upper bound.
    - when: {torch: 2.8.0}
      pip: [vllm==0.11.0, transformers<5]
    - when: {torch: 2.7.1}
      pip: [vllm==0.10.1.1, transformers<5]
    - when: {torch: 2.6.0, python: <3.13}
      pip: [vllm==0.8.5.post1, transformers<4.54]
    - when: {torch: 2.5.1}
      pip: [vllm==0.7.3, transformers<4.54]
checks:
  imports:
    devices: none
    run: python vllm_imports.py
    files: checks/vllm_imports.py
  serve:
    devices: gpu
    server: >-
      vllm serve "$HF_MODEL" --host 127.0.0.1 --port "$PORT" --dtype half --max-model-len 512
      --gpu-memory-utilization 0.5 --enforce-eager
    run: python ask_server.py
    files: checks/ask_server.py
