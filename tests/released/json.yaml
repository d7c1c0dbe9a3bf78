# The JSON that commit e2cdeae printed or rendered, as paths of keys. README.md explains the notation.
an error: >-
  error exit_code
bench: >-
  version parts.*.date parts.*.machine parts.*.conditions[] parts.*.rows[].id parts.*.rows[].ours.median
  parts.*.rows[].ours.least parts.*.rows[].ours.most parts.*.rows[].ours.runs parts.*.rows[].reference.median
  parts.*.rows[].reference.least parts.*.rows[].reference.most parts.*.rows[].reference.runs parts.*.profiles[].title
  parts.*.profiles[].unit parts.*.profiles[].shares.*
bench --dry: "[]"
bench --target: >-
  [].target [].image [].gpus[] [].figures[].name [].figures[].unit [].figures[].median [].figures[].least
  [].figures[].most [].error
bench --target --dry: "[]"
build: >-
  [].target [].image [].image_id [].size_bytes [].cached [].rehearsal [].notices[] [].error
build --dry: "[]"
ci: >-
  [].target [].image [].result [].reason [].built [].verified [].image_id [].level [].digest [].release [].error
ci --dry: "[]"
doctor: >-
  gpus[].vendor gpus[].name gpus[].arch gpus[].integrated gpus[].index gpus[].driver gpus[].memory_mib
  gpus[].native_bf16 gpus[].chat_7b gpus[].finetune_7b target alias fallback env.* engine way_in.name way_in.command
  findings[].id findings[].severity findings[].message findings[].remedy
doctor --dry: "[]"
explain: >-
  known findings[].id findings[].severity findings[].message findings[].remedy findings[].line findings[].text
export: >-
  [].target [].path [].report [].image_id [].level [].size_bytes [].error
export --dry: "[]"
inspect: >-
  files[].path files[].code[] files[].ptx[] files[].needed kernel_data[].path kernel_data[].library kernel_data[].code[]
  runs_on[] arch served findings[].id findings[].severity findings[].message findings[].remedy
inspect --dry: "[]"
jobs: >-
  [].scheduler [].id [].name [].submitted [].image [].command [].log [].report [].state [].detail [].exit_code
jobs --log: >-
  [].scheduler [].id [].name [].submitted [].image [].command [].log [].report [].state [].detail [].exit_code [].output
lock: >-
  [].lock [].name [].old [].new
lock --dry: "[]"
plan: >-
  version targets[].target targets[].image targets[].action targets[].reason targets[].inputs targets[].digest
  up_to_date[] matrix.include[].name matrix.include[].targets
promote: >-
  [].target [].image [].image_id [].level [].gpus[] [].digest [].release [].error
promote --dry: "[]"
pull: >-
  [].target [].image [].source [].digest [].image_id [].level [].gpus[] [].verified [].sbom [].error
pull --dry: "[]"
push: >-
  [].target [].image [].image_id [].level [].digest [].release [].sbom [].error
push --dry: "[]"
report: >-
  page summary images[].target images[].state images[].image images[].image_id images[].level images[].size_bytes
  images[].created images[].error
report --dry: "[]"
report --local: >-
  page summary images[].target images[].state images[].image images[].image_id images[].level images[].size_bytes
  images[].created images[].error
rollback: >-
  [].target [].image [].image_id [].level [].gpus[] [].digest [].release [].error
rollback --dry: "[]"
size: >-
  [].target [].image [].size_bytes [].layers[].instruction [].layers[].size_bytes [].packages[].name
  [].packages[].size_bytes [].duplicates[].paths[] [].duplicates[].size_bytes [].other_gpus[].name
  [].other_gpus[].size_bytes [].python_bytes [].bytecode_bytes
size --dry: "[]"
submit: >-
  scheduler id name submitted image command log report state detail exit_code
submit --dry: >-
  scheduler script
targets: >-
  [].name [].backend [].archs[] [].python [].torch [].torchvision [].llama_cpp [].alias [].env.* [].recipes[]
  [].notices[]
verify: >-
  [].version [].target [].image [].image_id [].suites [].created [].level [].gpus[] [].tried_gpu [].limit [].rehearsal
  [].override [].via [].notices[] [].checks[].id [].checks[].status [].checks[].detail [].checks[].kind
  [].checks[].seconds [].checks[].gpus[] [].checks[].losses[] [].report [].passed [].error
verify --dry: "[]"
docker-bake.json: >-
  // variable.GPUBOX_REPOSITORY.default group.default.targets[] target.*.context target.*.tags[]
  target.*.labels."io.gpubox.inputs"
recipes.json: >-
  version recipes[].name recipes[].device_code[] recipes[].without.* recipes[].checks
target.json: >-
  target gpu torch
# The probes, on the CPU.
bench-matmul: >-
  ok error device gpus[] dtypes.fp32 dtypes.fp16 dtypes.bf16 dtypes.*.size dtypes.*.gflops
chat-gguf: >-
  ok error model layers_offloaded layers_total gpus[] software_devices[] exchanges[].prompt exchanges[].answer answer
check-gpus: >-
  ok error devices[].id devices[].name devices[].status devices[].detail
debug-llama: >-
  ok error llama_cpp backends[] devices[].id devices[].name devices[].backend devices[].gpu devices[].software
  devices[].memory_bytes cpu_features[] model layers_offloaded layers_total gpus[] software_devices[]
  prompt_tokens_per_second tokens_per_second next_token_odds.*
debug-pytorch: >-
  ok error python torch location build architectures[] torchvision devices[].id devices[].name devices[].gpu
  devices[].arch devices[].memory_bytes devices[].native_bf16 devices[].can_compile checks[].device checks[].operation
  checks[].dtype checks[].tolerance checks[].status checks[].detail
train-cifar10: >-
  ok error dataset losses[] images_per_second curve[] device gpus[] train_images test_images seconds accuracy
  required_accuracy example.predicted example.label
