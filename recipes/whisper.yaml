# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: Speech to text with OpenAI's whisper command or with transformers, and torchaudio and FFmpeg to read sound
needs:
  torch: ">=2.3"
pip: [openai-whisper, soundfile, torchaudio, transformers]
# Whisper asks for Triton on every Linux, but uses it on a GPU only, where torch has brought its own.
leave_out: triton
# The second has the speech for the checks.
apt: [ffmpeg, pocketsphinx-testdata]
disk_gb: 2
choices:
  transformers:
    - when: {torch: ">=2.6"}
    # Later releases need a newer torch, and do not all declare it.
    - pip: transformers<5
  decoder:
    # From 2.9 on, torchaudio reads files through this package.
    - when: {torch: ">=2.9"}
      pip: torchcodec
    - {}
models:
  # By OpenAI, under Apache-2.0.
  - repository: openai/whisper-tiny
    revision: 169d4a4341b33bc18d8881c4b69c2e104e1cc0af
    files: ["*.json", merges.txt, model.safetensors]
    variable: WHISPER_TINY
checks:
  transformers:
    devices: [cpu, gpu]
    run: python whisper_transformers.py "$WHISPER_TINY"
    files: [checks/whisper_transformers.py, checks/speech.py]
  command:
    devices: [cpu, gpu]
    run: python whisper_command.py "$WHISPER_TINY"
    files: [checks/whisper_command.py, checks/speech.py]
