name: tests

# `pull_request` gives a fork's code no secret and a read-only token, and this runs on GitHub's machines only.
on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - name: Free disk space
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/share/swift /usr/local/.ghcup /opt/hostedtoolcache/CodeQL
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install gpubox
        run: python -m venv .venv && .venv/bin/pip install --constraint scripts/constraints.txt --editable '.[dev]'
      - run: .venv/bin/ruff check
      - run: .venv/bin/ruff format --check
      - run: .venv/bin/mypy --strict
      - run: .venv/bin/lint-imports
      # Root, because the tests start daemons and mount small disks. Root's cache gets the model and CIFAR-10.
      - run: sudo --set-home .venv/bin/gpubox fetch
      - run: >-
          sudo --set-home env "PATH=$PATH" CI=true
          GPUBOX_CIFAR10=/root/.cache/gpubox/cifar-10/cifar-10-binary.tar.gz scripts/test --engines
