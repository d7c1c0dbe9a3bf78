# The file's name is the recipe's. Try it:
#
#     gpubox build --target cpu-example
#     gpubox verify --target cpu-example
version: 1
description: A recipe to start from

# Packages, git+ addresses and ./folders. torch and llama-cpp-python stay the stack's.
pip:
  - einops

# A project with a requirements file of its own:
# sources:
#   - git: https://example.org/your-team/app.git
#     ref: main
#     requirements: requirements.txt

# apt: [ffmpeg]

env:
  EXAMPLE_GREETING: hello

# Paths of yours start from this file's folder.
# files:
#   /etc/app/settings.toml: settings.toml

# `gpubox verify` runs each in the image, with no network.
checks:
  rearranges:
    run: python -c 'import einops, torch; print(einops.rearrange(torch.ones(2, 3), "a b -> b a").shape)'
    expect: "[3, 2]"
  # answers:
  #   server: app --port "$PORT"
  #   run: curl --fail --silent "http://localhost:$PORT/health"
