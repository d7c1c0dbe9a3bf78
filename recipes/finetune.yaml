# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: LoRA fine-tuning with transformers, peft and trl, and 8-bit and 4-bit models with bitsandbytes
needs:
  torch: ">=2.3"
conflicts:
  instructlab: InstructLab needs trl below 0.15
pip: [accelerate, datasets, peft, transformers, trl>=0.19]
disk_gb: 2
choices:
  transformers:
    - when: {torch: ">=2.6"}
    # Later releases need a newer torch, and do not all declare it.
    - pip: [transformers<5, trl<0.20, peft<0.18]

  # The cards are those that bitsandbytes' release workflow lists for each ROCm.
  bitsandbytes:
    - when: {backends: cpu}
      pip: &newest bitsandbytes==0.50.2
    - when: {archs: [sm60, sm61, sm70, sm75, sm80, sm86, sm89, sm90, sm100, sm103, sm120, sm121]}
      pip: *newest
      device_code: &library bitsandbytes/libbitsandbytes_{backend}{toolkit}.so
    - when: {backends: cuda}
      without: it has no code for cards before sm60
    - when:
        stacks: [rocm6.4, rocm7.2]
        archs: [gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1102, gfx1150, gfx1151, gfx1200, gfx1201]
      pip: *newest
      device_code: *library
    - when: {stacks: [rocm6.2, rocm6.3], archs: [gfx90a, gfx942, gfx1100, gfx1101]}
      pip: bitsandbytes==0.49.2
      device_code: *library
    - when: {stacks: [rocm6.4, rocm7.2]}
      device_code: *library
      sources:
        - &source
          git: https://github.com/bitsandbytes-foundation/bitsandbytes
          ref: 0.50.2
          gpu_compiler: true
          apt: [hipblaslt-dev, hipcub-dev, hiprand-dev, hipsparse-dev, rocprim-dev, rocrand-dev]
          # The library lands in the package's folder. Making the wheel then adds the one for the CPU.
          build:
            - cmake -G Ninja -B /tmp/hip -DCOMPUTE_BACKEND=hip -DBNB_ROCM_ARCH="$ARCHS"
              -DCMAKE_HIP_COMPILER=/opt/rocm/llvm/bin/clang++
            - cmake --build /tmp/hip
    - when: {stacks: [rocm6.2, rocm6.3]}
      device_code: *library
      sources: [{<<: *source, ref: 0.49.2}]
    - when: {stacks: rocm6.1}
      device_code: *library
      sources: [{<<: *source, ref: 0.48.2}]
    - when: {stacks: [rocm5.7, rocm6.0]}
      without: no release of it supports ROCm before 6.1
    # It takes its newest library for HIP 7, which has code for every card of this stack.
    - when: {stacks: rocm10.2}
      pip: *newest
      device_code: bitsandbytes/libbitsandbytes_rocm715.so

  # On ROCm, bitsandbytes runs rocminfo at import. Without it, it logs an error, and 0.49 takes every warp to be 64 wide.
  rocminfo:
    - when: {stacks: [rocm6.1, rocm6.2, rocm6.3, rocm6.4, rocm7.2]}
      files: {/usr/local/bin/rocminfo: files/rocminfo}
    - {}
checks:
  bitsandbytes:
    part: bitsandbytes
    devices: none
    run: python bnb_library.py
    files: checks/bnb_library.py
  lora:
    devices: [cpu, gpu]
    run: python lora.py "$HF_MODEL"
    files: checks/lora.py
  in-8-bits:
    part: bitsandbytes
    devices: [cpu, gpu]
    run: python quantized.py "$HF_MODEL" 8
    files: checks/quantized.py
  in-4-bits:
    part: bitsandbytes
    devices: [cpu, gpu]
    run: python quantized.py "$HF_MODEL" 4
    files: checks/quantized.py
