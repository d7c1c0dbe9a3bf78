# The tasks of commit e2cdeae, with their flags. README.md explains the notation.
bench:
  --target: {kind: list, default: []}
  --device: {kind: str, default: "auto"}
  --runs: {kind: str, default: "3"}
  --model: {kind: str, default: ""}
  --cifar10: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
  --only: {kind: list, default: []}
  --out: {kind: str, default: "bench"}
build:
  --target: {kind: list, default: []}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
ci:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --require: {kind: str, default: ""}
  --sbom: {kind: bool, default: true, also: [--no-sbom]}
  --cache: {kind: bool, default: true, also: [--no-cache]}
  --summary: {kind: str, default: ""}
  --cifar10: {kind: str, default: ""}
  --model: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
clean:
  --engine: {kind: str, default: ""}
doctor:
  --root: {kind: str, default: ""}
  --save: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
explain:
  --log: {kind: str, default: ""}
  --json: {kind: bool, default: false}
export:
  --target: {kind: list, default: []}
  --out: {kind: str, default: ""}
  --fast: {kind: bool, default: false}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
fetch: {}
init:
  --ci: {kind: str, default: ""}
inspect:
  --image: {kind: str, default: ""}
  --path: {kind: str, default: ""}
  --arch: {kind: str, default: ""}
  --driver: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --json: {kind: bool, default: false}
jobs:
  --log: {kind: str, default: ""}
  --json: {kind: bool, default: false}
lock:
  --target: {kind: list, default: []}
  --update: {kind: bool, default: false}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
plan:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --require: {kind: str, default: ""}
  --max-jobs: {kind: str, default: ""}
  --max-compiles: {kind: str, default: ""}
  --github-output: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
promote:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --report: {kind: list, default: []}
  --require: {kind: str, default: ""}
  --current: {kind: bool, default: false}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
pull:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --candidate: {kind: bool, default: false}
  --evidence: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
push:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
  --candidate: {kind: bool, default: false}
  --sbom: {kind: bool, default: true, also: [--no-sbom]}
render:
  --target: {kind: list, default: []}
  --out: {kind: str, default: "images"}
  --matrix: {kind: str, default: ""}
  --bake: {kind: bool, default: true, also: [--no-bake]}
report:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --local: {kind: bool, default: false}
  --out: {kind: str, default: "gpubox-report.html"}
  --summary: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
rollback:
  --target: {kind: list, default: []}
  --registry: {kind: str, default: ""}
  --to: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
run:
  --target: {kind: list, default: []}
  --command: {kind: str, default: ""}
  --port: {kind: list, default: []}
  --network: {kind: str, default: ""}
  --device: {kind: str, default: "auto"}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
size:
  --target: {kind: list, default: []}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
submit:
  --image: {kind: str, default: ""}
  --command: {kind: str, default: ""}
  --scheduler: {kind: str, default: ""}
  --gpus: {kind: str, default: ""}
  --exclusive: {kind: bool, default: false}
  --cpus: {kind: str, default: ""}
  --memory: {kind: str, default: ""}
  --time: {kind: str, default: ""}
  --queue: {kind: str, default: ""}
  --account: {kind: str, default: ""}
  --name: {kind: str, default: "gpubox"}
  --bind: {kind: list, default: []}
  --scheduler-arg: {kind: list, default: []}
  --setup: {kind: list, default: []}
  --after: {kind: list, default: []}
  --wait: {kind: bool, default: false}
  --interactive: {kind: bool, default: false}
  --check: {kind: bool, default: true, also: [--no-check]}
  --logs: {kind: str, default: ""}
  --target: {kind: str, default: ""}
  --model: {kind: str, default: ""}
  --cifar10: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
targets:
  --target: {kind: list, default: []}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
toolbox:
  --target: {kind: list, default: []}
  --name: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
verify:
  --target: {kind: list, default: []}
  --image: {kind: str, default: ""}
  --local: {kind: bool, default: false}
  --require: {kind: str, default: "inspected"}
  --device: {kind: str, default: "auto"}
  --contents-only: {kind: bool, default: false}
  --cifar10: {kind: str, default: ""}
  --model: {kind: str, default: ""}
  --junit: {kind: str, default: ""}
  --engine: {kind: str, default: ""}
  --matrix: {kind: str, default: ""}
  --json: {kind: bool, default: false}
  --via: {kind: str, default: ""}
  --report: {kind: str, default: ""}
