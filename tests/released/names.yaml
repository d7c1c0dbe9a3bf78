# The public names of commit e2cdeae, by module. README.md explains the notation.
gpubox:
  __version__: value
gpubox.assets: {}
gpubox.assets.cifar:
  cifar10: (named=...)
gpubox.assets.convert:
  Weights: value
  convert: (folder, name, destination)
gpubox.assets.download:
  SILENCE_SECONDS: value
  download: (source, destination, silence=...)
gpubox.assets.model:
  GGUF_STRING: value
  model: (named=...)
  hub_model: ()
  model_for_older_releases: ()
  download_checked: (source, folder)
gpubox.backends:
  BACKENDS: value
  GPU_BACKENDS: value
  VENDOR_BACKENDS: value
  builtin_stacks: ()
  parse_arch: (text)
  Backend: gpubox.backends.base.Backend
  GpuBackend: gpubox.backends.base.GpuBackend
  Cpu: gpubox.backends.cpu.Cpu
  Cuda: gpubox.backends.cuda.Cuda
  OpenCl: gpubox.backends.portable.OpenCl
  Rocm: gpubox.backends.rocm.Rocm
  Vulkan: gpubox.backends.portable.Vulkan
gpubox.backends.base:
  Backend:
    __init__: ()
    stacks: ()
    settings: (stack)
    parts: (stack, archs, python)
    known_torch: (stack)
    llama_releases: (origin)
    default_stack: (origin)
    archs: (stack)
    why_not: (stack, arch)
    runs_as: (stack, card)
    torch_builds: (stack)
    faults: (stack)
    pythons: (stack)
    why_not_python: (stack, python)
    target: (stack, arch_name, archs, python)
    __values__: name
  Drivers:
    __init__: (oldest=..., paired=...)
    __values__: oldest paired
  GpuBackend:
    __bases__: [gpubox.backends.base.Backend]
    __init__: ()
    parse_arch: (text)
    parse_card: (text)
    known_cards: ()
    is_used_by: (archs, needs)
    code_runs_on: (code, card)
    ptx_runs_on: (ptx, card)
    driver_for_ptx: (version)
    oldest_driver: (needs)
    serves: (built_for, card)
    settings_for: (archs, card)
    mask: (indexes)
    drivers: (stack)
    has_bf16: (arch)
    cards: ()
    apptainer_flags: ()
    run_flags: (engine, groups)
    __values__: vendor pci_vendors device_mask mask_order user_masks hiding_gpus has_software_device torch_version_key driver_libraries driver_symbols runtime_libraries kernel_libraries opened_libraries opaque_libraries host_variables login_check distrobox_settings passing_remedy apptainer_flag node_check apptainer_prefix sampler
gpubox.backends.cpu:
  Cpu:
    __bases__: [gpubox.backends.base.Backend]
    __init__: ()
    stacks: ()
    known_torch: (stack)
    settings: (stack)
    parts: (stack, archs, python)
    __values__: name
gpubox.backends.cuda:
  FIRST_WITH_BF16: value
  SAMPLER: value
  Cuda:
    __bases__: [gpubox.backends.base.GpuBackend]
    __init__: ()
    stacks: ()
    settings: (stack)
    parse_arch: (text)
    archs: (stack)
    known_torch: (stack)
    torch_builds: (stack)
    faults: (stack)
    why_not: (stack, arch)
    parts: (stack, archs, python)
    code_runs_on: (code, card)
    ptx_runs_on: (ptx, card)
    driver_for_ptx: (version)
    oldest_driver: (needs)
    parse_card: (text)
    known_cards: ()
    is_used_by: (archs, needs)
    serves: (built_for, card)
    drivers: (stack)
    has_bf16: (arch)
    cards: ()
    run_flags: (engine, groups)
    __values__: name vendor pci_vendors device_mask mask_order user_masks hiding_gpus torch_version_key driver_libraries driver_symbols runtime_libraries kernel_libraries opened_libraries opaque_libraries host_variables login_check distrobox_settings passing_remedy apptainer_flag node_check sampler
gpubox.backends.portable:
  Portable:
    __bases__: [gpubox.backends.base.GpuBackend]
    __init__: (root=...)
    stacks: ()
    settings: (stack)
    is_used_by: (archs, needs)
    cards: ()
    apptainer_flags: ()
    run_flags: (engine, groups)
    __values__: has_software_device login_check api_libraries passing_remedy
  Vulkan:
    __bases__: [gpubox.backends.portable.Portable]
    __init__: (root=...)
    parts: (stack, archs, python)
    __values__: name vendor pci_vendors api_libraries host_variables hiding_gpus
  OpenCl:
    __bases__: [gpubox.backends.portable.Portable]
    __init__: (root=...)
    llama_releases: (origin)
    parts: (stack, archs, python)
    __values__: name vendor pci_vendors api_libraries host_variables hiding_gpus
gpubox.backends.rocm:
  BUILDER: value
  BUILDER_COMPILER: value
  TORCH_KERNEL_DATA: value
  DEBIAN_KERNEL_DATA: value
  OVERRIDE: value
  WITHOUT_BF16: value
  SAMPLER: value
  override_version: (gfx)
  Rocm:
    __bases__: [gpubox.backends.base.GpuBackend]
    __init__: (root=...)
    stacks: ()
    settings: (stack)
    llama_releases: (origin)
    known_torch: (stack)
    torch_builds: (stack)
    parse_arch: (text)
    parse_card: (text)
    known_cards: ()
    is_used_by: (archs, needs)
    code_runs_on: (code, card)
    archs: (stack)
    why_not: (stack, arch)
    runs_as: (stack, card)
    settings_for: (archs, card)
    topology_version: (arch)
    integrated_versions: ()
    has_bf16: (arch)
    parts: (stack, archs, python)
    cards: ()
    run_flags: (engine, groups)
    __values__: name vendor pci_vendors device_mask user_masks hiding_gpus torch_version_key runtime_libraries kernel_libraries host_variables login_check passing_remedy apptainer_flag node_check apptainer_prefix sampler
gpubox.benchmark: {}
gpubox.benchmark.baseline:
  PROBES: value
  CHECK_SECONDS: value
  SECRETS: value
  BORROWED: value
  context: (target, locks)
  build: (engine, target, tree)
  check: (engine, image, target)
gpubox.benchmark.commands:
  START_RUNS: value
  STAGES: value
  measure: (matrix, runs)
  multiplied: (matrix, times)
gpubox.benchmark.cpu:
  PROBE: value
  TOKEN_RUNS: value
  SPEEDS: value
  STEPS: value
  measure: (matrix, runs, model, cifar10)
gpubox.benchmark.goals:
  Part: value
  Unit: value
  CUDA: value
  OTHER_CUDA: value
  HIP: value
  CPU: value
  OTHER_PYTHON: value
  LIBRARIES: value
  SCALE: value
  SCALED_TASKS: value
  Goal:
    __init__: (title, unit, against, limit, at_least=...)
    __values__: title unit against limit at_least
  BASELINE: value
  GOALS: value
gpubox.benchmark.page:
  PAGE: value
  CHART: value
  COLUMNS: value
  TEMPLATES: value
  MARK: value
  NOTES: value
  REACH: value
  Bar:
    __init__: (*, title, text, length, spread, met)
    __values__: title text length spread met
  write: (folder, measured)
  notes: (folder)
  documents: (measured, kept=...)
  foreign_file: (folder)
  table: (rows)
  amount: (value, unit)
gpubox.benchmark.results:
  FILE: value
  Amount: value
  Sample:
    __bases__: [pydantic.BaseModel]
    __init__: (*, median, least, most, runs)
    __values__: median least most runs
  sample: (*values)
  Row:
    __bases__: [pydantic.BaseModel]
    __init__: (*, id, ours, reference=...)
    __values__: id ours reference goal value met
  Profile:
    __bases__: [pydantic.BaseModel]
    __init__: (*, title, unit, shares)
    __values__: title unit shares
  profile: (title, unit, shares, most=...)
  this_machine: ()
  Measured:
    __bases__: [pydantic.BaseModel]
    __init__: (*, date=..., machine=..., conditions=..., rows, profiles=...)
    __values__: date machine conditions rows profiles
  Results:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version, parts)
    __values__: version parts rows
  read: (folder)
gpubox.benchmark.run:
  measure: (part, runs, engine, model, cifar10)
gpubox.benchmark.sandbox:
  GPUBOX: value
  PEAK: value
  SHOWN_LINES: value
  Run:
    __init__: (*, seconds, lines)
    __values__: seconds lines text peak_bytes
  Sandbox:
    __init__: (folder)
    bundled: (path)
    gpubox: (*arguments, matrix=..., codes=...)
    python: (code, *arguments, codes=...)
    __values__: folder
  sandbox: ()
  cold_podman: (folder)
gpubox.benchmark.sizes:
  WHEEL_STEP: value
  cuda: (engine, matrix)
  hip: (engine, matrix)
  conditions: (engine, image)
  shared_bytes: (found, other, locks)
gpubox.build: {}
gpubox.build.base_image:
  SLIM: value
  local_name: (base)
  ensure_base: (engine, base, net, log, shared=...)
gpubox.build.builder:
  UPPER_LAYERS_GB: value
  Built:
    __init__: (*, target, image, image_id=..., size_bytes=..., cached=..., rehearsal=..., notices=..., error=...)
    __values__: target image image_id size_bytes cached rehearsal notices error
  build: (engine, target, known_locks, shared=...)
  move_aliases: (engine, target, old, new)
gpubox.build.locking:
  is_locked: (target, known)
  ensure_locked: (target, known, net, announce)
  add_checkouts: (target, known, folder)
gpubox.build.log:
  STEP: value
  BUILDKIT_PREFIX: value
  NINJA: value
  TROUBLE: value
  HARMLESS: value
  CMAKE_MESSAGE_LINES: value
  KEPT_LINES: value
  SHOWN_LINES: value
  SHOWN_WIDTH: value
  BuildLog:
    __init__: (name, path, file, spinner)
    stage: (text)
    line: (text)
    failure: (what)
    __values__: path
  build_log: (name)
gpubox.build.relock:
  HUB: value
  Change:
    __init__: (lock, name, old, new)
    __values__: lock name old new
  Relocker:
    __init__: (known, net, update)
    lock: (target)
    __values__: changes
gpubox.build.shared:
  SharedCache:
    has: (key)
    fetch: (engine, key, name, log)
    offer: (engine, key, name, log)
    layers: (target)
gpubox.build.sources:
  INDEX_SECONDS: value
  check_wheels: (target, net)
  try_pull: (engine, reference, log)
  ensure_image: (engine, reference, key, log)
gpubox.clean:
  CACHED_STEP: value
  EMPTY_CACHE_MOUNT: value
  own_images: (engine)
  clean_engine: (engine)
  clean_cache: ()
gpubox.cli:
  namespace: value
  main: ()
gpubox.cluster: {}
gpubox.cluster.apptainer:
  GENERIC_JSON: value
  COLOUR: value
  NETWORKS: value
  program: ()
  scratch_parent: (usual=...)
  convert: (archive, origin, path, fast)
  unpack: (sif, folder)
  way_in: (images, home, binds, flags)
  environment: (enter)
gpubox.cluster.export:
  Exported:
    __init__: (*, target, path, report=..., image_id=..., level=..., size_bytes=..., error=...)
    __values__: target path report image_id level size_bytes error
  destination: (found, out)
  evidence: (found)
  export: (found, path, fast)
gpubox.cluster.job:
  NOT_IN_DIRECTIVES: value
  Job:
    __init__: (*, image, folder, command=..., interactive=..., name=..., gpus=..., exclusive=..., cpus=..., memory_mb=..., minutes=..., queue=..., account=..., after=..., binds=..., extra=..., setup=..., check=..., logs=...)
    file: (job_id, suffix)
    __values__: image folder command interactive name gpus exclusive cpus memory_mb minutes queue account after binds extra setup check logs verifies
  absolute: (name)
  count: (flag, text)
  job_id: (flag, text)
  word: (flag, text)
  megabytes: (text)
  minutes: (text)
  bind: (text)
  log_folder: (text)
  option: (text)
gpubox.cluster.lsf:
  STATES: value
  CANCELLED: value
  NOT_FOUND: value
  parse_status: (text)
  Lsf:
    __bases__: [gpubox.cluster.scheduler.Scheduler]
    __init__: ()
    resources: (job)
    batch_options: (job)
    submit: (job, script)
    launcher: (terminal)
    status: (job_id)
    __values__: name title directive submitter canceller id_variable id_pattern own_options refusal no_answer checks_parents
gpubox.cluster.records:
  LOG_END_BYTES: value
  LONGEST_PAUSE_SECONDS: value
  SILENCES_IN_A_ROW: value
  Record:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version=..., scheduler, id, name, submitted, image, command, log, report, status=...)
    as_json: ()
    __values__: version scheduler id name submitted image command log report status
  store: (record)
  stored: ()
  find: (job_id)
  forgotten_status: (scheduler, job_id)
  status_of: (scheduler, job_id)
  refresh: (record)
  await_end: (ask)
gpubox.cluster.scheduler:
  ANSWER_SECONDS: value
  LOG: value
  REPORT: value
  State: value
  Option: value
  Status:
    __bases__: [pydantic.BaseModel]
    __init__: (*, state, detail=..., exit_code=...)
    __values__: state detail exit_code ended result
  Scheduler:
    __init__: ()
    resources: (job)
    batch_options: (job)
    submit: (job, script)
    launcher: (terminal)
    status: (job_id)
    history: (job_id)
    options: (job)
    words: (job)
    directives: (job)
    need: (program)
    call: (*command, text=...)
    silent: (said)
    rejection: (said)
    interactive_command: (job, script, terminal)
    attend: (command)
    __values__: name title directive submitter canceller id_variable id_pattern own_options refusal no_answer checks_parents
gpubox.cluster.schedulers:
  SCHEDULERS: value
  detect: ()
gpubox.cluster.script:
  ENDED: value
  SAMPLE_SECONDS: value
  MOSTLY_IDLE: value
  quote: (text, always=...)
  render: (job, scheduler, backend, verify=...)
gpubox.cluster.sif:
  HEADER: value
  DESCRIPTOR: value
  MAGIC: value
  PARTITION: value
  MOST_OBJECTS: value
  MOST_JSON_BYTES: value
  ORIGIN: value
  CONFIG: value
  UNSAFE: value
  Origin:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version=..., target, image_id)
    __values__: version target image_id
  Sif:
    __init__: (*, path, labels, entrypoint, offset, origin)
    held_to: (matrix, named)
    __values__: path labels entrypoint offset origin target_name
  locate: (name)
  read: (path)
gpubox.cluster.slurm:
  STATES: value
  FORMATS: value
  parse_status: (text)
  Slurm:
    __bases__: [gpubox.cluster.scheduler.Scheduler]
    __init__: ()
    resources: (job)
    batch_options: (job)
    submit: (job, script)
    launcher: (terminal)
    status: (job_id)
    history: (job_id)
    __values__: name title directive submitter canceller id_variable id_pattern own_options refusal no_answer checks_parents
gpubox.cluster.submit:
  BACKEND_LABEL: value
  VerifyFlags:
    __init__: (*, target, model, cifar10, matrix)
    __values__: target model cifar10 matrix
  write_script: (job, scheduler, flags)
  prepare: (job, scheduler, flags)
  without_forgotten_parents: (job, scheduler)
  submit: (job, scheduler, text)
  wait: (record, scheduler)
  attend: (job, scheduler, text)
gpubox.console:
  out: value
  err: value
  PIPE_WIDTH: value
  note: (text, style=...)
  result: (text, style=...)
  live: (display)
  print_json: (document)
  table: (columns, rows)
  gigabytes: (size)
gpubox.doctor: {}
gpubox.doctor.advice:
  BUILD_ANYWAY: value
  Advice:
    __init__: (case, findings)
    __values__: case findings
  advise: (host, matrix, target=...)
  default_target: (host, matrix, doing=..., otherwise=...)
gpubox.doctor.amd_rules:
  STRIX_HALO: value
  BROKEN_MES: value
  BROKEN_FIRMWARE: value
  FIXED_KERNEL: value
  FIXED_OEM_KERNEL: value
  FIXED_OEM_BUILD: value
  MEMORY_PARAMETERS: value
  PAGES_PER_MIB: value
  kernel_driver: (case)
  overrides: (case)
  strix_halo: (case)
  integrated_memory: (case)
  RULES: value
gpubox.doctor.case:
  Case:
    __init__: (*, host, matrix, choice, cards, env, way)
    finding: (id, severity, message, **values)
    uses: (vendor)
    blocks: (vendor)
    __values__: host matrix choice cards env way
  Rule: value
  listed: (words)
  places: (settings)
gpubox.doctor.choice:
  PASSED_THROUGH: value
  INTEL_DRIVERS: value
  Choice:
    __init__: (*, gpu, target, fallback=..., with_newer_driver=...)
    __values__: gpu target fallback with_newer_driver
  choose: (host, matrix)
  for_gpu: (host, matrix, gpu)
  cards_for: (host, target)
  environment: (host, target)
gpubox.doctor.nvidia_rules:
  PODMAN_WITH_CDI: value
  PODMAN_WITH_NEW_CDI: value
  NEW_CDI: value
  PODMAN_THAT_MISSES_RUN: value
  FIRST_BLACKWELL: value
  CUDA_ERRORS: value
  kernel_driver: (case)
  driver_answers: (case)
  driver_age: (case)
  passing: (case)
  RULES: value
gpubox.doctor.output:
  GPU_KEYS: value
  WORDS: value
  as_json: (advice)
  show: (advice)
gpubox.doctor.page:
  INTRODUCTION: value
  SECTIONS: value
  page: ()
gpubox.doctor.rules:
  PLATFORM: value
  OPEN_TO_GROUP: value
  UNMAPPED_GID: value
  SMALL_SHARED_MEMORY_MIB: value
  OPEN_NVIDIA_NODES: value
  platform: (case)
  target: (case)
  masks: (case)
  groups: (case)
  engine_and_disk: (case)
  surroundings: (case)
  unknowns: (case)
  RULES: value
gpubox.doctor.suitability:
  CHAT_7B_GIB: value
  FINETUNE_7B_GIB: value
  Suitability:
    __init__: (*, native_bf16, chat_7b, finetune_7b)
    __values__: native_bf16 chat_7b finetune_7b
  suitability: (gpu)
  gib: (mib)
gpubox.doctor.ways:
  TOOLBOX_WITH_NVIDIA: value
  DISTROBOX_FOR_NVIDIA_OR_ROOT: value
  OPEN_TO_ALL: value
  Way:
    __init__: (name, command)
    __values__: name command
  nodes_behind_groups: (host, cards)
  toolbox_lacks_nvidia: (host)
  way_in: (host, target, cards)
gpubox.engines:
  KINDS: value
  Engines:
    __init__: (wanted)
    __iter__: ()
    first: ()
    named: (name)
    find: (reference, remedy)
    close: ()
  connect: (wanted=...)
  BuildRequest: gpubox.engines.base.BuildRequest
  Engine: gpubox.engines.base.Engine
  Image: gpubox.engines.base.Image
  Layer: gpubox.engines.base.Layer
  LayerCache: gpubox.engines.base.LayerCache
  Docker: gpubox.engines.docker.Docker
  Podman: gpubox.engines.podman.Podman
gpubox.engines.base:
  API_SECONDS: value
  PULL_START_SECONDS: value
  PULL_STARTED: value
  BROKEN_OFF: value
  Image:
    __init__: (*, id, tags, labels, size_bytes, entrypoint, env, layer_ids=...)
    __values__: id tags labels size_bytes entrypoint env layer_ids
  Layer:
    __init__: (instruction, size_bytes)
    __values__: instruction size_bytes
  LayerCache:
    __init__: (*, repository, writable, images)
    __values__: repository writable images
  BuildRequest:
    __init__: (*, context, tag=..., stage=..., args, labels, secrets, cache=...)
    __values__: context tag stage args labels secrets cache
  Engine:
    __init__: (cli)
    storage_dirs: ()
    prune_build_cache: ()
    close: ()
    image_id: (image)
    command: (*arguments, timeout=...)
    image: (reference)
    images: (label)
    built_at: (image)
    last_instruction: (image)
    layers: (image)
    remove_image: (reference)
    pull: (reference, on_line, flags=...)
    fetch: (repository, digest, name, on_status)
    tag: (image, reference)
    import_root: (archive, tag, image_labels)
    save: (reference, archive)
    load: (archive)
    build: (request, on_line)
    container: (image, flags, lifetime)
    mounted: (image)
    exported: (image)
    remove_container: (name)
    push: (image, repository, tag, on_status)
    drop_name: (image, reference)
    copy_image: (reference, destination, scratch)
    __values__: name group_passing storage_driver cli
  event_error: (event)
  event_progress: (event)
gpubox.engines.docker:
  BUILDX_NEEDED_FROM: value
  OWN_CACHE: value
  Docker:
    __bases__: [gpubox.engines.base.Engine]
    __init__: (cli)
    close: ()
    storage_dirs: ()
    image_id: (image)
    exported_config_digest: (image)
    prune_build_cache: ()
    __values__: name group_passing storage_driver
gpubox.engines.logins:
  on_loopback: (repository)
  allows_plain_http: (repository)
  certificate_dirs: (host)
  stored_logins: (repository)
  podman_login: (repository)
gpubox.engines.podman:
  START_SECONDS: value
  STEP_SECONDS: value
  IDLE_SECONDS: value
  Podman:
    __bases__: [gpubox.engines.base.Engine]
    __init__: (cli)
    close: ()
    mounted: (image)
    storage_dirs: ()
    remove_container: (name)
    prune_build_cache: ()
    __values__: name group_passing storage_driver
gpubox.errors:
  INTERRUPTED: value
  GpuboxError:
    __bases__: [builtins.Exception]
    __init__: (message, remedy=...)
    __str__: ()
    __values__: exit_code message remedy
  FailedError:
    __bases__: [gpubox.errors.GpuboxError]
    __init__: (message, remedy=...)
  InputError:
    __bases__: [gpubox.errors.GpuboxError]
    __init__: (message, remedy=...)
    __values__: exit_code
  MissingError:
    __bases__: [gpubox.errors.GpuboxError]
    __init__: (message, remedy=...)
    __values__: exit_code
  is_disk_full: (text)
  explained: (error)
gpubox.facts:
  TorchBuild:
    __bases__: [pydantic.BaseModel]
    __init__: (*, torch, torchvision, pythons)
    is_release: (version)
    __values__: torch torchvision pythons
  TorchWheels:
    __bases__: [gpubox.facts.TorchBuild]
    __init__: (*, torch, torchvision, pythons, pypi=..., cuda=..., numpy=...)
    __values__: pypi cuda numpy
  TorchFacts:
    __bases__: [pydantic.BaseModel]
    __init__: (*, wheels, conda)
    __values__: wheels conda
  Toolkit:
    __bases__: [pydantic.BaseModel]
    __init__: (*, driver, oldest_driver, newest_gcc, sm, nvml_header=...)
    __values__: driver oldest_driver newest_gcc sm nvml_header
  CudaFacts:
    __bases__: [pydantic.BaseModel]
    __init__: (*, toolkits, exact_only, embedded, oldest_drivers, ptx_drivers)
    __values__: toolkits exact_only embedded oldest_drivers ptx_drivers
  Releases:
    __bases__: [pydantic.BaseModel]
    __init__: (*, oldest=..., newest=...)
    __values__: oldest newest
  HipRelease:
    __bases__: [pydantic.BaseModel]
    __init__: (*, gfx, llama_cpp=...)
    __values__: gfx llama_cpp
  AmdRelease:
    __bases__: [gpubox.facts.HipRelease]
    __init__: (*, gfx, llama_cpp=..., builder, variant, torch)
    __values__: builder variant torch
  DebianRelease:
    __bases__: [gpubox.facts.HipRelease]
    __init__: (*, gfx, llama_cpp=..., suite, compiler, hipblas, rocblas)
    __values__: suite compiler hipblas rocblas
  Override:
    __bases__: [pydantic.BaseModel]
    __init__: (*, runs_as, fault=..., also=...)
    __values__: runs_as fault also
  AmdFacts:
    __bases__: [pydantic.BaseModel]
    __init__: (*, rocm, hip, llama_cpp_from, overrides, generic, elf_machines, hipblaslt_cards, families, integrated)
    __values__: rocm hip llama_cpp_from overrides generic elf_machines hipblaslt_cards families integrated
  LlamaFacts:
    __bases__: [pydantic.BaseModel]
    __init__: (*, default, oldest, ggml_options_from, reads_test_model_from, dynamic_backends_from, backend_files_from, llava_library_only_from)
    __values__: default oldest ggml_options_from reads_test_model_from dynamic_backends_from backend_files_from llava_library_only_from
  HubModel:
    __bases__: [pydantic.BaseModel]
    __init__: (*, repository, files)
    __values__: repository files
  Download:
    __bases__: [pydantic.BaseModel]
    __init__: (*, url, size_bytes, sha256)
    __values__: url size_bytes sha256
  AssetFacts:
    __bases__: [pydantic.BaseModel]
    __init__: (*, model, cifar10)
    __values__: model cifar10
  read: (name)
  torch: ()
  cuda: ()
  amd: ()
  llama_cpp: ()
  assets: ()
gpubox.files:
  Tree: value
  scratch: (parent=...)
  replacing: (path)
  exclusive: (what)
  sole_scratch: (parent)
  append_text: (path, text)
  write_text: (path, text)
  read_tree: (folder)
  write_tree: (folder, tree)
  tree_digest: (tree)
  file_digest: (path)
gpubox.findings:
  Severity: value
  STYLES: value
  UNPRINTABLE: value
  Finding:
    __init__: (id, severity, message, remedy=...)
    __str__: ()
    __values__: id severity message remedy
  printable: (text)
  with_remedy: (finding)
  show_with_remedy: (finding, show=...)
  errors: (findings)
gpubox.host:
  PCI_DEVICES: value
  GPU_CLASSES: value
  AMD: value
  INTEL: value
  NVIDIA: value
  COPYING_DRIVER: value
  COPYING_FACTOR: value
  GroupPassing: value
  Card:
    __init__: (*, id, name, arch)
    __values__: id name arch
  group_passing: (engine, rootless, runtime)
  wanted_engine: (named)
  pci_cards: (vendors, devices=...)
  device_flags: (names, groups, root)
gpubox.host.amd:
  KFD_NODES: value
  KEYS: value
  FRAME_BUFFERS: value
  MIB: value
  GIB: value
  gfx_name: (version)
  gpus: (machine, pci=...)
gpubox.host.commands:
  SECONDS: value
  MAX_OUTPUT: value
  Answer:
    __init__: (*, status, text=...)
    __values__: status text ok complaint
  Questions: value
  Pending: value
  Started: value
  ask: (commands)
  asking: (commands)
gpubox.host.containers:
  ENGINES: value
  TOOLS: value
  questions: (engine)
gpubox.host.machine:
  RECORD: value
  MAX_FILE: value
  MAX_ENTRIES: value
  ACL_ENTRY: value
  ACL_USER: value
  READ_WRITE: value
  Node:
    __bases__: [pydantic.BaseModel]
    __init__: (*, mode, gid, opens=..., own_acl=...)
    __values__: mode gid opens own_acl
  User:
    __bases__: [pydantic.BaseModel]
    __init__: (*, uid, groups)
    __values__: uid groups
  Record:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version=..., platform=..., user=..., env=..., commands=..., programs=..., free_gb=..., nodes=..., unreadable=..., folders=...)
    __values__: version platform user env commands programs free_gb nodes unreadable folders
  Machine:
    __init__: (root=...)
    read: (path, keep=..., hide=...)
    number: (path)
    driver: (device)
    exists: (path)
    names: (folder, pattern)
    node: (path)
    save: (folder)
    __values__: live root is_saved record
  check_root: (root)
  check_destination: (folder)
gpubox.host.model:
  Vendor: value
  DRIVERS: value
  version: (text)
  PciCard:
    __init__: (*, address, vendor, device, driver)
    __values__: address vendor device driver
  Gpu:
    __init__: (*, vendor, name, driver, arch=..., integrated=..., index=..., memory_mib=..., nodes=..., vram_mib=..., gtt_mib=..., mes_firmware=..., has_cwsr_size=...)
    __values__: vendor name driver arch integrated index memory_mib nodes vram_mib gtt_mib mes_firmware has_cwsr_size bound
  CdiSpec:
    __init__: (*, path, version, gone)
    __values__: path version gone
  Nvidia:
    __init__: (*, smi=..., driver=..., open_module=..., libraries=..., has_uvm=..., cuda_init=..., cdi_specs=..., has_toolkit=..., has_docker_hook=..., no_cgroups=..., has_char_links=...)
    __values__: smi driver open_module libraries has_uvm cuda_init cdi_specs has_toolkit has_docker_hook no_cgroups has_char_links
  Engine:
    __init__: (*, name, version, rootless, runtime, cgroup_driver, edition=..., copies_layers=..., free_gb=...)
    __values__: name version rootless runtime cgroup_driver edition copies_layers free_gb group_passing
  Setting:
    __init__: (*, name, value, place)
    __values__: name value place
  Host:
    __init__: (*, platform, distributions, kernel, kernel_parameters, wsl, secure_boot, selinux_denies_devices, memory_mib, shared_memory_mib, pci, gpus, nvidia, has_amdttm, firmware_package, nodes, has_dev, group_names, user, settings, home_pythons, engines, engine_faults, tools, unreadable)
    __values__: platform distributions kernel kernel_parameters wsl secure_boot selinux_denies_devices memory_mib shared_memory_mib pci gpus nvidia has_amdttm firmware_package nodes has_dev group_names user settings home_pythons engines engine_faults tools unreadable is_root engine
gpubox.host.nvidia:
  SMI: value
  CUDA_INIT: value
  FIELDS: value
  DRIVER_VERSION: value
  LIBRARY_FOLDERS: value
  CDI_FOLDERS: value
  CDI_PARTS: value
  CALL_CUDA_INIT: value
  questions: (machine, pci, wsl)
  ask_again: (answers)
  gpus: (machine, pci)
  software: (machine)
gpubox.host.read:
  PCI_DEVICES: value
  SECURE_BOOT: value
  START_UP_FILES: value
  START_UP_FOLDERS: value
  ASSIGNMENT: value
  CONDA_INIT: value
  FIRMWARE: value
  FIRMWARE_QUERIES: value
  MIB_BY_UNIT: value
  own_distributions: ()
  read_host: (machine, engine=..., asked=...)
gpubox.host.session:
  VARIABLES: value
  UNIQUE_ID: value
  PROGRAMS: value
  variables: ()
  take: (record, answers)
  engines: (record)
gpubox.images:
  Found:
    __init__: (engine, image, reference, target)
    __values__: engine image reference target
  of_target: (engines, target)
  in_engine: (engine, target)
  named: (matrix, names)
  by_reference: (engines, matrix, reference, targets)
  all_built: (engines, matrix)
  selected: (engines, matrix, targets)
gpubox.inspection: {}
gpubox.inspection.binaries:
  LIBRARY_NAME: value
  MAGICS: value
  READERS: value
  GGML_CPU: value
  RETURNS_ONE: value
  X86_FEATURE: value
  AMD_FEATURES: value
  AMD_SIGNS: value
  AMD_FEATURES_FROM_ABI: value
  read: (path, file)
  forms: (file)
gpubox.inspection.bundles:
  MAGIC: value
  COMPRESSED_MAGIC: value
  HEADER: value
  ENTRY: value
  COMPRESSION: value
  SIZES: value
  ZLIB: value
  ZSTD: value
  DEVICE_ID: value
  TABLE_BYTES: value
  STEP_BYTES: value
  Places: value
  modules: (section)
  with_forms: (section)
gpubox.inspection.contents:
  MAX_LINKS: value
  Module:
    __init__: (code, ptx=..., ptx_version=...)
    __values__: code ptx ptx_version
  Form:
    __init__: (arch, is_ptx, size_bytes)
    __values__: arch is_ptx size_bytes
  Binary:
    __init__: (*, path, modules=..., needs=..., rpath=..., runpath=..., executable_stack=..., glibc_minor=..., cpu_features=..., damage=...)
    __values__: path modules needs rpath runpath executable_stack glibc_minor cpu_features damage name folder code ptx
  DataFile:
    __init__: (*, library, folder, name, code=..., damage=...)
    __values__: library folder name code damage
  Contents:
    __init__: (*, is_system, is_one_file=..., top=..., env=..., binaries=..., data_files=..., links=..., texts=...)
    resolve: (path)
    binary: (path)
    __values__: is_system is_one_file top env binaries data_files links texts
gpubox.inspection.elf:
  MAGIC: value
  OUR_KIND: value
  EXECUTABLE: value
  NAME_BYTES: value
  SYMBOL: value
  STRUCTS: value
  SIZES: value
  Header: value
  Elf:
    __init__: (file)
    sections: (*names)
    at: (address)
    dynamic: (tag)
    dynamic_strings: ()
    exported: (prefix)
    __values__: executable_stack header
gpubox.inspection.fatbin:
  MAGIC: value
  HEADER: value
  ENTRY: value
  PTX: value
  CUBIN: value
  ZSTD: value
  OTHER_COMPRESSION: value
  THIS_ARCH_ONLY: value
  THIS_FAMILY_ONLY: value
  modules: (section)
  with_forms: (section)
gpubox.inspection.faults:
  NO_EXECUTABLE_STACK_FROM: value
  AVX2_FEATURES: value
  ASSIGNMENT: value
  driver_libraries: (survey)
  runtimes: (survey)
  second_runtime: (survey)
  glibc_minor: (survey)
  executable_stacks: (survey)
  cpu_variants: (program)
  native_cpu_code: (program, allowed=...)
  baked_in_variables: (survey)
  all_faults: (survey)
gpubox.inspection.fit:
  CPU_BUILD_REMEDIES: value
  LEAST_SHARE: value
  Gpu:
    __init__: (backend, arch, driver=...)
    __values__: backend arch driver
  known_gpus: (driver=...)
  runs_on: (survey, driver=...)
  judge: (survey, gpu)
  damaged: (binary, needed=...)
  cpu_build: (program)
  judge_program: (program, gpu)
  needed: (survey)
  helpers_without: (survey, gpu)
gpubox.inspection.kernel_data:
  BACKEND: value
  ROCBLAS: value
  HIPBLASLT: value
  AOTRITON: value
  FOLDERS: value
  CODE_OBJECT: value
  INDEX: value
  STARTS: value
  NAMED_TARGET: value
  place: (path)
  read: (name, file)
  DataFolder:
    __init__: (library, path, files)
    named_for: (card)
    lacks: (card)
    __values__: library path files targets
  folders: (contents)
gpubox.inspection.limits:
  MB: value
  GB: value
  FILES: value
  INDEX_BYTES: value
  WHEEL_BYTES: value
  WHEEL_DIRECTORY_BYTES: value
  FILE_BYTES: value
  HEADERS: value
  ENTRIES: value
  TABLE_BYTES: value
  DECOMPRESSED_BYTES: value
  ZSTD_WINDOW_BYTES: value
gpubox.inspection.loader:
  DEFAULT_FOLDERS: value
  Loader:
    __init__: (contents)
    search_path: (library=...)
    named: (pattern, folders)
    find: (name, search_path, near)
    load: (roots)
    __values__: contents
gpubox.inspection.programs:
  TORCH: value
  LLAMA: value
  PACKAGES: value
  CORES: value
  MEMBERS: value
  IN_PACKAGE: value
  DATA_OF: value
  Route:
    __init__: (*, backend, own, vendors, absent, in_system, data)
    __values__: backend own vendors absent in_system data
  Program:
    __init__: (*, name, folder, members, routes)
    __values__: name folder members routes
  RecipeRecord:
    __bases__: [pydantic.BaseModel]
    __init__: (*, name, device_code)
    __values__: name device_code
  Record:
    __bases__: [pydantic.BaseModel]
    __init__: (*, recipes=...)
    __values__: recipes
  backend_of: (binary)
  Survey:
    __init__: (contents)
    in_use: ()
    __values__: contents loader data binaries programs
  recipe_programs: (survey, recipe, glob)
gpubox.inspection.scan:
  SETTINGS: value
  DEVICE_CODE_NAME: value
  OTHER_USES: value
  ENTRY_BYTES: value
  scan_image: (engine, image)
  scan_path: (path)
gpubox.inspection.sources:
  IN_MEMORY_BYTES: value
  START_BYTES: value
  ZIP_ERRORS: value
  Opener: value
  File:
    __init__: (path, executable, open)
    __values__: path executable open
  Link:
    __init__: (path, to, hard=...)
    __values__: path to hard
  Entry: value
  of_file: (path)
  of_folder: (top, is_system)
  of_wheel: (path, scratch)
  of_tar: (pipe, scratch)
gpubox.inspection.verdict:
  Verdict:
    __init__: (*, top, files, needed, data, runs_on, arch, served, findings)
    __values__: top files needed data runs_on arch served findings
  decide: (survey, gpu, driver)
  as_json: (verdict)
  show: (verdict)
gpubox.inspection.window:
  DamagedError:
    __bases__: [builtins.Exception]
  Window:
    __init__: (file, start, size)
    part: (offset, size, what)
    after: (offset)
    head: (size)
    read: (offset, size, what)
    unpack: (layout, offset, what)
    past_padding: ()
    __values__: file start size
  check_limit: (count, limit, what)
gpubox.labels:
  TARGET: value
  INPUTS: value
  STAGE: value
  LOCAL_BASE: value
  REHEARSAL: value
  VERIFY: value
  RUNTIME: value
gpubox.levels:
  Level: value
  RequiredLevel: value
  reaches: (level, required)
gpubox.llama:
  DEPENDENCIES: value
  RUNTIME_LIBRARIES: value
  PACKAGING: value
  BUILD_TOOLS: value
  at_least: (version, other)
  has_backend_files: (version)
  has_dynamic_backends: (version)
  reads_test_model: (version)
  library_dir: (version)
  option: (version, name, value=...)
  source: (version)
  toolchain: (gcc)
  runtime_without_torch: (python)
  cmake_args: (version)
gpubox.locks:
  INSTALLER: value
  IMAGES: value
  CondaLine: value
  PipLine: value
  Model: value
  Lock:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version, request, conda=..., pip=...)
    __values__: version request conda pip
  ImageLock:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version, digests=...)
    __values__: version digests
  environments: (target)
  conda_request: (environment)
  Locks:
    __init__: (folder)
    find: (environment)
    stored: (name, model)
    with_digests: (target)
    save: (lock)
    write: (name, lock)
    __values__: folder digests
gpubox.matrix: {}
gpubox.matrix.load:
  MAX_TARGETS: value
  COMMON_KEYS: value
  BACKEND_KEYS: value
  load: (name=...)
gpubox.matrix.model:
  ALL_ARCHS: value
  Offer:
    __init__: (*, stack, backend, archs, arch_sets, pythons, pinned=...)
    archs_of: (arch_name)
    has_alias: (card)
    target: (arch_name, python)
    __values__: stack backend archs arch_sets pythons pinned arch_names default_python
  Choice:
    __init__: (stack, arch_name, python, recipes=...)
    __values__: stack arch_name python recipes name
  Matrix:
    __init__: (*, path, offers, arch_sets, groups, registry, require, locks, cookbook=...)
    target: (choice)
    target_without_digests: (choice)
    __values__: path offers arch_sets groups registry require locks cookbook choices
gpubox.matrix.recipe_targets:
  with_python: (matrix, choice, python)
  target: (matrix, choice)
gpubox.matrix.schema:
  NATIVE: value
  REGISTRY: value
  check_registry: (text)
  Name: value
  GroupName: value
  Python: value
  Release: value
  Arch: value
  ImageName: value
  Index: value
  Pythons: value
  Archs: value
  StackEntry:
    __bases__: [gpubox.validation.Section]
    __init__: (**data)
    __values__: origin archs pythons torch llama_cpp gcc base_image builder_image index runtime
  MatrixFile:
    __bases__: [gpubox.validation.Section]
    __init__: (**data)
    __values__: version stacks pythons arch_sets groups registry require
  json_schema: ()
gpubox.matrix.select:
  ANY_CARD: value
  MAX_SELECTOR: value
  MAX_NAME: value
  MAX_GROUP_DEPTH: value
  MAX_STEPS: value
  RECIPE_STEPS: value
  select: (matrix, selectors)
  everything: (matrix)
  held_to: (matrix, named, image, labelled)
  is_glob: (text)
  parse_python: (text)
  builtin_stack_with: (arch, near)
  distance: (origin, other)
  Selector:
    __init__: (matrix, _groups=..., _steps=...)
    expand: (text, within=...)
    __values__: matrix
  TooLargeError:
    __bases__: [gpubox.errors.InputError]
    __init__: (message, remedy=...)
gpubox.measure: {}
gpubox.measure.size:
  SMALLEST_DUPLICATE: value
  DEBIAN_LIST: value
  WHEEL_RECORD: value
  COMPILED: value
  Part:
    __init__: (name, size_bytes)
    __values__: name size_bytes
  Duplicate:
    __init__: (paths, size_bytes)
    __values__: paths size_bytes
  Breakdown:
    __init__: (*, packages, duplicates, other_gpus, python_bytes, bytecode_bytes)
    __values__: packages duplicates other_gpus python_bytes bytecode_bytes
  of_image: (found)
  break_down: (entries, target)
gpubox.measure.speed:
  Probe: value
  Figure:
    __init__: (*, name, unit, median, least, most)
    __values__: name unit median least most
  Speeds:
    __init__: (*, target, image, gpus=..., figures=..., error=...)
    __values__: target image gpus figures error
  measure: (found, inputs, device, runs)
gpubox.network:
  PROXIES: value
  PIP_KEYS: value
  OVERRIDES: value
  CA_VARIABLES: value
  UNREACHABLE: value
  REMEDY: value
  Network:
    __init__: (variables, network_file, ca_file)
    __values__: variables network_file ca_file secrets environ
  host_network: ()
gpubox.paths:
  PACKAGE: value
  INSTALLED: value
  BUNDLE: value
  COMMAND: value
  DEFAULT_MATRIX: value
  RECIPES: value
  PROBES: value
  SUITES: value
  cache_dir: ()
  data_dir: ()
  state_dir: ()
gpubox.pipeline: {}
gpubox.pipeline.bake:
  FILE: value
  MARK: value
  bake_file: (targets, locks)
  check_destination: (path)
gpubox.pipeline.cache:
  MOST_IMAGES: value
  RegistryCache:
    __init__: (images, selection)
    has: (key)
    fetch: (engine, key, name, log)
    offer: (engine, key, name, log)
    layers: (target)
gpubox.pipeline.ci:
  Result: value
  UNTOUCHED: value
  Outcome:
    __init__: (*, target, image, result, reason=..., built=..., verified=..., image_id=..., level=..., digest=..., release=..., error=...)
    __values__: target image result reason built verified image_id level digest release error
  Pipeline:
    __init__: (*, engines, repository, cache, locks, required, with_sbom, model, cifar10)
    run: (target)
    __values__: engines repository cache locks required with_sbom model cifar10
gpubox.pipeline.connection:
  SECONDS: value
  BUSY: value
  DOCKER_HUB: value
  Connection:
    __init__: (repository)
    request: (method, place, **options)
    refusal: (response)
    __values__: repository host
gpubox.pipeline.evidence:
  VERSION_KEY: value
  VERSION: value
  REPORT: value
  INPUTS: value
  SBOM: value
  CONFIG: value
  Evidence:
    __init__: (*, reports=..., sbom=..., inputs=...)
    with_report: (report)
    __values__: reports sbom inputs best current
  file_hashes: (context)
  read: (repository, digest, image_id)
  read_inputs: (repository, evidence)
  put_inputs: (repository, hashes)
  put_sbom: (repository, sbom)
  write: (repository, digest, evidence)
gpubox.pipeline.jobs:
  MOST_JOBS: value
  Job:
    __init__: (name, targets)
    __values__: name targets
  divide: (steps, most_jobs=..., most_compiles=...)
gpubox.pipeline.overview:
  Entry:
    __init__: (*, target, state, image=..., image_id=..., digest=..., created=..., size_bytes=..., layers=..., report=..., sbom=..., releases=..., error=...)
    __values__: target state image image_id digest created size_bytes layers report sbom releases error
  of_registry: (repository, matrix, targets)
  of_engine: (found)
gpubox.pipeline.page:
  WIDTH: value
  HEIGHT: value
  Grid:
    __init__: (backend, columns, rows)
    __values__: backend columns rows
  Curve:
    __init__: (points, top, first, last)
    __values__: points top first last
  html: (entries, source, now)
  markdown: (entries, source, now)
  grids: (entries)
  level: (entry)
  size: (count)
  age: (moment, now)
  curve: (losses)
gpubox.pipeline.plan:
  Action: value
  WORK: value
  NAMED_FILES: value
  Holdings:
    __init__: (*, release=..., candidate=..., withdrawn=...)
    __values__: release candidate withdrawn
  Step:
    __init__: (*, target, inputs, wheel, action, reason, image=...)
    __values__: target inputs wheel action reason image
  step: (repository, known_tags, target, locks, required)
  decide: (target, context, holdings, required, inputs_of)
gpubox.pipeline.promote:
  read_reports: (path)
  reported_candidates: (repository, matrix, given)
  is_current: (repository, target, locks)
  promote: (repository, target, given, required, dry)
gpubox.pipeline.published:
  Published:
    __init__: (*, manifest, image_id, labels, created, layers, evidence)
    __values__: manifest image_id labels created layers evidence digest inputs
  read: (repository, reference)
  image_id: (repository, manifest)
gpubox.pipeline.pull:
  LISTED: value
  Pulled:
    __init__: (*, target, image, source=..., digest=..., image_id=..., level=..., gpus=..., verified=..., sbom=..., error=...)
    __values__: target image source digest image_id level gpus verified sbom error
  locate: (repository, target, candidate)
  fetch: (engine, repository, target, image)
  pull: (engine, repository, target, candidate, folder)
gpubox.pipeline.registry:
  OCI_MANIFEST: value
  MANIFEST_TYPES: value
  Model: value
  Descriptor:
    __bases__: [pydantic.BaseModel]
    __init__: (*, mediaType, digest, size, annotations=..., platform=...)
    __values__: mediaType digest size annotations platform
  Body:
    __bases__: [pydantic.BaseModel]
    __init__: (*, schemaVersion=..., mediaType=..., config=..., layers=..., manifests=..., annotations=...)
    __values__: schemaVersion mediaType config layers manifests annotations
  Manifest:
    __init__: (content, media_type)
    __values__: content media_type digest body
  digest_of: (content)
  parse: (model, content, what)
  Repository:
    __init__: (name)
    tags: ()
    manifest: (reference)
    set_tag: (tag, manifest)
    blob: (descriptor)
    put_blob: (content, media_type)
    check_writable: ()
    __values__: name
gpubox.pipeline.releases:
  BOX_TOOLS: value
  Released:
    __init__: (*, target, image, image_id=..., level=..., gpus=..., digest=..., release=..., error=...)
    __values__: target image image_id level gpus digest release error
  objection: (target, image, report, required)
  check: (target, image, report, required)
  release: (repository, target, image, report, required)
  describe: (repository, target, image, report, numbered)
  numbered_tag: (name, known_tags, digest)
  roll_back: (repository, target, to, required, dry=...)
gpubox.pipeline.sbom:
  SYFT: value
  INSTALL_SECONDS: value
  SETTINGS: value
  syft: ()
  make: (found, name)
gpubox.pipeline.tags:
  LONGEST: value
  CANDIDATE: value
  Numbered:
    __init__: (number, short_digest, name)
    is_of: (digest)
    __values__: number short_digest name tag
  short: (digest)
  candidate: (name)
  withdrawn: (name, inputs)
  evidence: (digest)
  releases: (name, tags)
  names: (tags)
gpubox.pipeline.text:
  NOISE: value
  one_line: (text)
  instruction: (text)
  markdown_code: (text)
  markdown_table: (columns, rows)
gpubox.pipeline.upload:
  progress: (title)
  upload: (repository, found)
  attach: (repository, image, report, sbom, context)
gpubox.pipeline.workflows:
  PATH: value
  LABELS: value
  github_files: (own=...)
gpubox.processes:
  STOP_SECONDS: value
  INTERRUPTS: value
  child: (command, env=..., stderr=...)
  contained_descendants: (ancestor)
  uninterrupted: ()
gpubox.push:
  Pushed:
    __init__: (*, target, image, image_id=..., level=..., digest=..., release=..., sbom=..., error=...)
    __values__: target image image_id level digest release sbom error
  repository: (registry)
  evidence: (found, required)
  candidate_evidence: (found)
  reference: (registry, target, candidate=...)
  push: (found, registry, required, locks=..., candidate=..., with_sbom=...)
gpubox.quickstart:
  print_ways_in: (selector)
gpubox.recipes: {}
gpubox.recipes.context:
  SourceStage:
    __init__: (name, source, wheels)
    __values__: name source wheels
  Additions:
    __init__: (*, files, stages, copies, apt, env, locked, nvidia_wheels)
    __values__: files stages copies apt env locked nvidia_wheels
  has_nvidia_wheels: (target)
  source_folder: (number)
  additions: (target, known, stack_inputs)
  check_files: (check)
gpubox.recipes.cookbook:
  NAME: value
  Written:
    __init__: (name, folder, file)
    __values__: name folder file
  Cookbook:
    __init__: (folder, _read=...)
    misnamed: (target)
    get: (name)
    combined: (names)
    __values__: folder names
  conflict: (first, second, reason)
gpubox.recipes.fitting:
  Misfit:
    __bases__: [builtins.Exception]
  pythons: (offer, recipes)
  fit: (offer, arch_name, python, recipes)
gpubox.recipes.git:
  checkout: (source, revision, folder)
  archive: (source, commit)
gpubox.recipes.lock:
  METADATA: value
  PinLine: value
  Request:
    __bases__: [pydantic.BaseModel]
    __init__: (*, stack, pip=..., leave_out=..., sources=...)
    __values__: stack pip leave_out sources
  RecipeLock:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version, request, pip=..., commits=..., git=...)
    __values__: version request pip commits git
  name: (target)
  sources: (target)
  request: (target, known)
  find: (target, known)
  pinned_sources: (target, lock)
gpubox.recipes.model:
  Device: value
  RECORD: value
  Source:
    __init__: (*, git=..., ref=..., folder=..., subdirectory=..., extras=..., requirements=..., apt=..., build=..., gpu_compiler=...)
    __values__: git ref folder subdirectory extras requirements apt build gpu_compiler address
  Check:
    __init__: (*, id, device, run, server, port, expect, seconds, files, skip)
    __values__: id device run server port expect seconds files skip
  Recipe:
    __init__: (*, name, variant, pip, leave_out, sources, apt, env, files, device_code, checks, lacks, disk_gb)
    __values__: name variant pip leave_out sources apt env files device_code checks lacks disk_gb
gpubox.recipes.requirements:
  MAX_BYTES: value
  MAX_LINE: value
  MAX_INCLUDES: value
  GIT_URL: value
  REF: value
  INSIDE: value
  EXTRAS: value
  GIT_LINE: value
  FOLDER_LINE: value
  OPTION: value
  INDEX_OPTIONS: value
  NO_LOGIN: value
  git_url: (text)
  folder_at: (base, text)
  parse: (text, base)
  read: (path)
gpubox.recipes.resolver:
  STACKS_OWN: value
  NVIDIA_WHEELS: value
  PIN: value
  REMEDY: value
  Pin:
    __init__: (name, version, url, asked_by)
    __str__: ()
    __values__: name version url asked_by
  resolve: (target, known, net, earlier)
gpubox.recipes.schema:
  OWN_VARIABLES: value
  Line: value
  Shell: value
  Versions: value
  Inside: value
  HostPath: value
  AptPackages: value
  ImagePath: value
  Variable: value
  Value: value
  LibraryGlob: value
  Condition:
    __bases__: [gpubox.validation.Section]
    __init__: (*, backends=..., stacks=..., archs=..., python=..., torch=..., llama_cpp=...)
    __values__: backends stacks archs python torch llama_cpp
  SourceEntry:
    __bases__: [gpubox.validation.Section]
    __init__: (**data)
    __values__: git ref folder subdirectory extras requirements apt build gpu_compiler
  Contents:
    __bases__: [gpubox.validation.Section]
    __init__: (**data)
    __values__: pip requirements leave_out sources apt env files device_code
  Option:
    __bases__: [gpubox.recipes.schema.Contents]
    __init__: (**data)
    __values__: when without
  CheckEntry:
    __bases__: [gpubox.validation.Section]
    __init__: (**data)
    __values__: run expect server port files devices part seconds
  RecipeFile:
    __bases__: [gpubox.recipes.schema.Contents]
    __init__: (**data)
    __values__: version description needs conflicts choices checks disk_gb
  json_schema: ()
gpubox.recipes.trees:
  MAX_BYTES: value
  MAX_FILES: value
  MARKS: value
  read: (path, as_name)
gpubox.render:
  WHEEL_INPUTS: value
  IMAGE_TEMPLATES: value
  BOX_TEMPLATES: value
  Context:
    __init__: (files, wheel)
    __values__: files wheel inputs digest
  unofficial: (target)
  render: (target, locks)
  check_destination: (folder)
gpubox.running:
  WORKSPACE: value
  HUB_CACHE: value
  OWN_CACHE: value
  SHARED_MEMORY: value
  PASSED_ON: value
  PORT: value
  Request:
    __init__: (*, target, engine, with_gpu, env, ports, network, command)
    __values__: target engine with_gpu env ports network command
  published: (text)
  with_own_mask: (env, target)
  hub_cache: ()
  command_line: (request)
  run: (line)
gpubox.solve:
  PLATFORM: value
  NoSolution:
    __bases__: [gpubox.errors.FailedError]
    __init__: (message, remedy=...)
  solve: (environment, net, mirror=...)
  Uv:
    __init__: (name, python, index, net)
    hashed: (requirements, mode)
    resolve: (requirements, leave_out, preferred, without_dependencies)
    __values__: name python index net
gpubox.target:
  DEFAULT_PYTHON: value
  PYTHONS: value
  DEFAULT_GCC: value
  REPOSITORY: value
  CACHE_REPOSITORY: value
  REHEARSAL_REPOSITORY: value
  PYTORCH_INDEX: value
  PREFIX: value
  BACKEND_DIR: value
  Pairs: value
  RuntimeSource: value
  Stack:
    __init__: (*, name, origin, llama_cpp, gcc=..., runtime=..., torch=..., base_image=..., builder_image=..., index=...)
    __values__: name origin llama_cpp gcc runtime torch base_image builder_image index
  Environment:
    __init__: (*, name, python, conda=..., pip=..., conda_alone=..., pip_sources=..., extra_index=...)
    __values__: name python conda pip conda_alone pip_sources extra_index
  Base:
    __init__: (*, image, suite)
    __values__: image suite
  DEBIAN_12: value
  DEBIAN_13: value
  BASES: value
  KernelData:
    __init__: (*, root, folders, package=...)
    __values__: root folders package paths
  Parts:
    __init__: (*, torch=..., torchvision=..., toolkit=..., runtime, toolchain, base=..., builder_image=..., build_packages=..., packages=..., whole_toolkit=..., cmake_args=..., backend_marks=..., library_dirs=..., shared_runtime=..., kernel_data=..., files=..., env=..., install_gb, compile_gb)
    __values__: torch torchvision toolkit runtime toolchain base builder_image build_packages packages whole_toolkit cmake_args backend_marks library_dirs shared_runtime kernel_data files env install_gb compile_gb
  Alias:
    __init__: (*, card, env)
    __values__: card env
  Target:
    __init__: (*, name, stack, backend, archs, python, llama_cpp, llama_source, cmake_args, parts, index=..., alias=..., recipes=..., notices=...)
    name_for: (card)
    __values__: name stack backend archs python llama_cpp llama_source cmake_args parts index alias recipes notices tag recipes_gb image run_env
  target_name: (stack, arch, python, recipes=...)
  box_name: (target)
  site_packages: (python)
  python_specs: (python)
gpubox.tasks: {}
gpubox.tasks.bench:
  MAX_RUNS: value
  OUT: value
  bench: (c, target=..., device=..., runs=..., model=..., cifar10=..., engine=..., matrix=..., json=..., only=..., out=...)
gpubox.tasks.build:
  build: (c, target=..., engine=..., matrix=..., json=...)
gpubox.tasks.ci:
  plan: (c, target=..., registry=..., require=..., max_jobs=..., max_compiles=..., github_output=..., matrix=..., json=...)
  ci: (c, target=..., registry=..., require=..., sbom=..., cache=..., summary=..., cifar10=..., model=..., engine=..., matrix=..., json=...)
gpubox.tasks.cluster:
  export: (c, target=..., out=..., fast=..., engine=..., matrix=..., json=...)
  submit: (c, image=..., command=..., scheduler=..., gpus=..., exclusive=..., cpus=..., memory=..., time=..., queue=..., account=..., name=..., bind=..., scheduler_arg=..., setup=..., after=..., wait=..., interactive=..., check=..., logs=..., target=..., model=..., cifar10=..., matrix=..., json=...)
  jobs: (c, log=..., json=...)
  TASKS: value
gpubox.tasks.common:
  HELP: value
  ALL_BUILT: value
  RELEASE_GROUP: value
  DOCTORS_CHOICE: value
  ENGINE_WITH_IMAGE: value
  Item: value
  Outcome: value
  Word: value
  task: (**own_help)
  is_dry: (context)
  report_dry: (verb, things, json=...)
  choice: (flag, value, options)
  number: (flag, text, most)
  Batch:
    __init__: ()
    each: (items, work, failed)
    fail: (error)
    finish: ()
gpubox.tasks.doctor:
  MAX_LOG: value
  doctor: (c, root=..., save=..., engine=..., matrix=..., json=...)
  explain: (c, log=..., json=...)
gpubox.tasks.init:
  init: (c, ci=...)
gpubox.tasks.inspect:
  inspect: (c, image=..., path=..., arch=..., driver=..., engine=..., json=...)
gpubox.tasks.lock:
  lock: (c, target=..., update=..., matrix=..., json=...)
gpubox.tasks.manage:
  toolbox: (c, target=..., name=..., engine=..., matrix=...)
  clean: (c, engine=...)
gpubox.tasks.matrix:
  targets: (c, target=..., matrix=..., json=...)
gpubox.tasks.pipeline:
  TASKS: value
gpubox.tasks.push:
  push: (c, target=..., registry=..., engine=..., matrix=..., json=..., candidate=..., sbom=...)
gpubox.tasks.reference:
  page: ()
gpubox.tasks.registry_flags:
  REQUIRE: value
  chosen_registry: (flag, matrix)
  chosen_repository: (flag, matrix)
  required_level: (flag, matrix)
gpubox.tasks.releases:
  pull: (c, target=..., registry=..., candidate=..., evidence=..., engine=..., matrix=..., json=...)
  promote: (c, target=..., registry=..., report=..., require=..., current=..., matrix=..., json=...)
  rollback: (c, target=..., registry=..., to=..., matrix=..., json=...)
gpubox.tasks.render:
  render: (c, target=..., out=..., matrix=..., bake=...)
gpubox.tasks.report:
  report: (c, target=..., registry=..., local=..., out=..., summary=..., engine=..., matrix=..., json=...)
gpubox.tasks.run:
  run: (c, target=..., command=..., port=..., network=..., device=..., engine=..., matrix=...)
gpubox.tasks.size:
  SHOWN_ROWS: value
  size: (c, target=..., engine=..., matrix=..., json=...)
gpubox.tasks.verify:
  verify: (c, target=..., image=..., local=..., require=..., device=..., contents_only=..., cifar10=..., model=..., junit=..., engine=..., matrix=..., json=..., via=..., report=...)
  fetch: (c)
gpubox.templating:
  render: (template, /, **values)
  environment: (folder, **options)
gpubox.toolbox:
  OVERRIDE_FILE: value
  create: (engines, target, name)
gpubox.troubles:
  OTHER: value
  NOISE: value
  PIECE: value
  OVERLAP: value
  SHOWN_WIDTH: value
  Trouble:
    __bases__: [pydantic.BaseModel]
    __init__: (*, title, cause, doctor=..., signatures=..., remedy, values=..., sources=...)
    __values__: title cause doctor signatures remedy values sources
  Catalogue:
    __bases__: [pydantic.BaseModel]
    __init__: (*, install, host, image)
    __values__: install host image all
  catalogue: ()
  remedy: (id, distributions=..., **values)
  Sighting:
    __init__: (*, id, line, text)
    finding: ()
    __values__: id line text
  search: (log)
  explanation: (output)
gpubox.validation:
  EXPECTED: value
  number_or_text: value
  any_case: value
  one_or_more: value
  FormatVersion: value
  matching: (pattern, expected)
  Section:
    __bases__: [pydantic.BaseModel]
    __init__: (**data)
    key_names: ()
    schema_document: ()
  hint: (word, known)
  describe: (error, top)
gpubox.verify: {}
gpubox.verify.boxes:
  Tool: value
  HOST_ROOT: value
  START_SECONDS: value
  tool_environment: ()
  check_tool: (tool, found)
  box: (tool, found, with_gpu)
gpubox.verify.evidence:
  passing_report: (found, required, verb)
gpubox.verify.gpu:
  MASKS: value
  GpuPlan:
    __init__: (*, skip=..., fault=..., only=...)
    __values__: skip fault only runs
  Seen:
    __init__: (*, on_bus, cards, driver_error=...)
    __values__: on_bus cards driver_error
  look: (backend)
  plan: (backend, archs, seen)
gpubox.verify.output:
  STYLES: value
  MEANINGS: value
  NOT_IN_XML: value
  show: (report, path)
  as_json: (report, path, required)
  write_junit: (reports, required, path)
gpubox.verify.recipes:
  CHECK_FILES: value
  HUB_MODEL: value
  recipe_inputs: (target, with_workloads, scratch)
gpubox.verify.report:
  Check:
    __bases__: [pydantic.BaseModel]
    __init__: (*, id, status, detail, kind, seconds=..., gpus=..., losses=...)
    __values__: id status detail kind seconds gpus losses
  Report:
    __bases__: [pydantic.BaseModel]
    __init__: (*, version=..., target, image, image_id, suites, created, level, gpus, tried_gpu, limit, rehearsal=..., override=..., via=..., notices=..., checks)
    write: (path)
    shortfall: (required)
    __values__: version target image image_id suites created level gpus tried_gpu limit rehearsal override via notices checks failures
  level_of: (checks)
  suites_version: ()
  stored: (target, image_id)
  reported_images: (target)
  outlasts: (earlier, later)
  store: (report)
gpubox.verify.suites:
  SETTINGS_VARIABLE: value
  STARTED: value
  FINISHED: value
  Container:
    __bases__: [pydantic.BaseModel]
    __init__: (*, engine, name, labels, entrypoint, contents, enter=...)
    __values__: engine name labels entrypoint contents enter
  Via:
    __bases__: [pydantic.BaseModel]
    __init__: (*, tool, enter, env)
    __values__: tool enter env
  Settings:
    __bases__: [pydantic.BaseModel]
    __init__: (*, container, via=..., target, gpu, workloads, scripts, model, cifar10, why_no_cifar10, inputs=...)
    __values__: container via target gpu workloads scripts model cifar10 why_no_cifar10 inputs
  save_contents: (engine, image, scratch)
  save_unpacked_contents: (root, env, scratch)
  run_suites: (settings, scratch)
gpubox.verify.verifier:
  Device: value
  LIFETIME_SECONDS: value
  MOUNTS: value
  ISOLATION: value
  Inputs:
    __init__: (*, model=..., cifar10=..., why_no_cifar10=...)
    __values__: model cifar10 why_no_cifar10
  gather_inputs: (target, named_model, named_cifar10)
  container_flags: (target, sources, scratch)
  gpu_flags: (found, plan)
  verify_image: (found, inputs, device, tool=...)
  verify_sif: (sif, target, inputs, device)
  job_masks: (target, plan)
  check_local_python: (target)
  verify_local: (target, inputs, device)
  gpu_plan: (target, device)
gpubox.yaml_tree:
  MAX_BYTES: value
  MAX_NODES: value
  MAX_DEPTH: value
  NULLS: value
  Location: value
  Problem:
    __init__: (line, message)
    __values__: line message
  Node:
    __init__: (value, line)
    plain: ()
    trail: (location)
    line_of: (*location)
    without: (unwanted)
    __values__: value line
  read: (path)
  refusal: (path, problems)
