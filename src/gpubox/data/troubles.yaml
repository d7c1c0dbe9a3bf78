# Known failures. `doctor` and `explain` take their remedies from here, and docs/troubleshooting.md is made from it.
#
#   title, cause   for the page and for `explain`
#   doctor         true if doctor can see it on the host
#   signatures     regular expressions for one line of a log, each with a line that it matches
#   remedy         shell, with the prose as comments; or that by distribution, with `other` for the rest
#   values         what stands in for the remedy's {names} where doctor has not filled them in
#   hides          failures whose vaguer messages this one also causes, so that a log with both shows only this
#   sources        public threads, as owner/repository#number
#
# {gpubox} is `invoke` or `gpubox`, and {install} is from the table below. No remedy has been tried on a GPU.
install:
  debian: sudo apt install
  fedora: sudo dnf install
  arch: sudo pacman -S
  suse: sudo zypper install
  other: "# With your package manager, install:"

host:
  groups:
    title: You may not open the GPU's device nodes
    cause: The nodes are open to one group only, and you are not in it, or the container has lost it.
    doctor: true
    signatures:
      'Unable to open /dev/kfd.*Permission denied': 'Unable to open /dev/kfd read-write: Permission denied'
      'NVML: Insufficient Permissions': 'Failed to initialize NVML: Insufficient Permissions'
    remedy: |
      sudo usermod -aG {groups} "$USER"
      # Then log out, and in again.
    values: {groups: "render,video"}
    sources: [containers/podman#25000, containers/ramalama#659]
  groups-dropped:
    title: The container loses the group that opens the GPU
    cause: >-
      Toolbx drops the host's groups. So does any rootless engine but Podman with crun and `--group-add keep-groups`,
      which distrobox and `run` pass. The nodes then show as `nogroup`.
    doctor: true
    remedy: |
      # On the host: for Podman, with distrobox or `{gpubox} run`.
      {install} crun
      # Or, for any way in, open the nodes to every local user:
      # {open_nodes}
    values:
      open_nodes: >-
        printf 'KERNEL=="%s", MODE="0666"\n' kfd 'renderD*' | sudo tee /etc/udev/rules.d/99-gpu.rules
        && sudo udevadm control --reload && sudo udevadm trigger
    sources: [containers/toolbox#1348, 89luca89/distrobox#1230]
  no-gpu-seen:
    title: The program sees no GPU
    cause: The container was not given the GPU, may not open it, or a variable hides it.
    signatures:
      'No (HIP|CUDA) GPUs are available': 'RuntimeError: No HIP GPUs are available'
      'no (ROCm|CUDA)-capable device is detected': 'failed to initialize ROCm: no ROCm-capable device is detected'
      'Tensile host: No devices found': 'rocBLAS error: Could not initialize Tensile host: No devices found'
    remedy: |
      # On the host:
      {gpubox} doctor
  no-driver:
    title: The card has no compute driver
    cause: nouveau or no driver at all owns an NVIDIA card, or the driver is loaded and cannot start it.
    doctor: true
    signatures:
      "couldn.t communicate with the NVIDIA driver": >-
        NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
      'nvml error: driver not loaded': 'nvidia-container-cli: initialization error: nvml error: driver not loaded'
      '^No devices were found': No devices were found
      'failed to initialize NVIDIA Management Library': 'Error: failed to initialize NVIDIA Management Library'
    remedy: &nvidia_driver
      ubuntu: sudo ubuntu-drivers install && sudo reboot
      debian: |
        # With non-free and non-free-firmware in your sources:
        sudo apt install linux-headers-amd64 nvidia-driver nvidia-smi libcuda1 && sudo reboot
      fedora: |
        # With RPM Fusion's nonfree repository:
        sudo dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda && sudo akmods && sudo reboot
      arch: |
        # For cards before Turing, take NVIDIA's legacy driver instead.
        sudo pacman -Syu nvidia-open nvidia-utils && sudo reboot
      other: "# Install NVIDIA's driver with its CUDA library, and reboot."
    sources: [containers/toolbox#1573]
  secure-boot:
    title: Secure Boot may refuse NVIDIA's module
    cause: The module is built on your machine, and is not signed with a key that the firmware trusts.
    doctor: true
    remedy: |
      # Turn Secure Boot off, or enrol the module's key with mokutil. Then install the driver again.
      systemctl reboot --firmware-setup
    sources: [gridhead/nvidia-auto-installer-for-fedora-linux#75]
  closed-module:
    title: A Blackwell card needs NVIDIA's open module
    cause: The proprietary module loads, and finds no device.
    doctor: true
    remedy:
      arch: sudo pacman -Syu nvidia-open && sudo reboot
      other: |
        # Install the driver whose package has "open" in its name.
        # In the firmware, turn on Resizable BAR and Above 4G Decoding.
    sources: [NVIDIA/open-gpu-kernel-modules#872]
  no-amdgpu:
    title: An AMD card has no compute driver
    cause: The kernel's `amdgpu` does not own the card, or does not offer it through `/dev/kfd`.
    doctor: true
    remedy:
      ubuntu: |
        sudo apt install linux-firmware "linux-modules-extra-$(uname -r)" && sudo modprobe amdgpu
        # If that does not help, `sudo dmesg | grep -iE 'amdgpu|kfd'` says why.
      other: |
        sudo modprobe amdgpu; sudo dmesg | grep -iE 'amdgpu|kfd'
        # Look for missing firmware, and for nomodeset or a blacklist in /proc/cmdline.
  passed-through:
    title: A card is reserved for a virtual machine
    cause: "`vfio-pci` owns it, so no container can use it."
    doctor: true
    remedy: "# Run gpubox in the virtual machine, or take the card out of vfio-pci's ids and reboot."
  old-driver:
    title: NVIDIA's driver is older than the image's CUDA
    cause: >-
      CUDA 12 needs driver 525, and CUDA 13 needs 580. Images that start from NVIDIA's own also ask for the driver
      that came with their CUDA.
    doctor: true
    signatures:
      'unsatisfied condition: cuda>=': 'nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8'
      'forward compatibility was attempted': 'Error 804: forward compatibility was attempted on non supported HW'
      'driver version is insufficient|driver on your system is too old': >-
        CUDA driver version is insufficient for CUDA runtime version
    remedy: *nvidia_driver
    sources: [ggml-org/llama.cpp#9665, theroyallab/tabbyAPI#324]
  driver-mismatch:
    title: NVIDIA's libraries and kernel module differ
    cause: >-
      The driver was updated with no reboot, or its CUDA library is not installed. If this shows only in a container,
      the image has driver libraries of its own.
    doctor: true
    signatures:
      'Driver/library version mismatch': 'Failed to initialize NVML: Driver/library version mismatch'
      'containerEdits for NVIDIA': 'Error: failed to get Container Device Interface containerEdits for NVIDIA'
      "couldn.t find libnvidia-ml": NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.
    remedy: *nvidia_driver
    sources: [NVIDIA/nvidia-container-toolkit#394, containers/toolbox#1694]
  no-uvm:
    title: nvidia_uvm is not loaded, or is stuck after a suspend
    cause: CUDA needs `/dev/nvidia-uvm`, and `nvidia-smi` does not.
    doctor: true
    signatures:
      'CUDA unknown error|failed to initialize CUDA: unknown error': >-
        ggml_cuda_init: failed to initialize CUDA: unknown error
    remedy: |
      # First end the programs that use CUDA.
      sudo modprobe --remove nvidia_uvm; sudo modprobe nvidia_uvm && nvidia-modprobe -c 0 -u
    sources: [pytorch/pytorch#49081, ollama/ollama#2934]
  fabric-manager:
    title: NVIDIA's fabric manager does not run
    cause: GPUs that are joined by NVSwitch do not start without it.
    doctor: true
    signatures:
      'system not yet initialized': 'Error 802: system not yet initialized'
    remedy: |
      # Install the fabric manager of your driver's version, and then:
      sudo systemctl enable --now nvidia-fabricmanager
    sources: [gpustack/gpustack#1254]
  no-toolkit:
    title: The engine cannot pass NVIDIA cards in
    cause: NVIDIA's Container Toolkit is not installed, or Docker has not been restarted since.
    doctor: true
    signatures:
      'could not select device driver .*gpu': 'could not select device driver "" with capabilities: [[gpu]]'
    remedy:
      debian: |
        from=https://nvidia.github.io/libnvidia-container key=/usr/share/keyrings/nvidia-container-toolkit.asc
        sudo curl -fsSL -o $key $from/gpgkey
        curl -fsSL $from/stable/deb/nvidia-container-toolkit.list | sed "s|^deb |deb [signed-by=$key] |" |
            sudo tee /etc/apt/sources.list.d/nvidia-container-toolkit.list
        sudo apt update && sudo apt install nvidia-container-toolkit
        {then}
      fedora: |
        sudo curl -fsSL -o /etc/yum.repos.d/nvidia-container-toolkit.repo \
            https://nvidia.github.io/libnvidia-container/stable/rpm/nvidia-container-toolkit.repo
        sudo dnf install nvidia-container-toolkit
        {then}
      other: |
        {install} nvidia-container-toolkit
        {then}
    values: {then: sudo systemctl restart docker}
    sources: [NVIDIA/nvidia-docker#1034]
  confined-docker:
    title: This Docker cannot reach the GPU
    cause: Docker from snap is confined, and Docker Desktop on Linux runs in a virtual machine.
    doctor: true
    remedy: |
      # gpubox takes Podman where both are there.
      {install} podman
    sources: [NVIDIA/nvidia-docker#1243, ROCm/container-toolkit#86]
  no-cdi-spec:
    title: Podman finds no CDI spec for the cards
    cause: >-
      There is none in `/etc/cdi`, or this Podman cannot read its version. Podman 5.5 has missed those in `/run/cdi`.
    doctor: true
    signatures:
      'unresolvable CDI devices': 'Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all'
    remedy: |
      sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml
    sources: [NixOS/nixpkgs#420638]
  cdi-too-new:
    title: The CDI spec is too new for Podman
    cause: Toolkit 1.19 writes CDI 0.7.0, which Podman 4.9 rejects. Podman 5.1 is said to be the first to take it.
    doctor: true
    signatures:
      'unknown field \W*additionalGids': 'failed to parse CDI Spec: unknown field "additionalGids"'
    remedy: |
      for spec in {specs}; do
          sudo nvidia-ctk cdi generate --feature-flag no-additional-gids-for-device-nodes --output="$spec"
      done
      # Toolkit 1.18.2, or a newer Podman, also works.
    values: {specs: /etc/cdi/nvidia.yaml /var/run/cdi/nvidia.yaml}
    sources: [NVIDIA/nvidia-container-toolkit#1860, NVIDIA/nvidia-container-toolkit#1940]
  stale-cdi-spec:
    title: The CDI spec is that of another driver
    cause: It names files and device nodes that are gone.
    doctor: true
    signatures:
      'cannot stat \W*/\S*(nvidia|libcuda)': "crun: cannot stat '/usr/lib64/libEGL_nvidia.so.550.135'"
      'failed to stat CDI host device': failed to stat CDI host device "/dev/dri/renderD129"
    remedy: |
      for spec in {specs}; do sudo nvidia-ctk cdi generate --output="$spec"; done
    values: {specs: /etc/cdi/nvidia.yaml}
    sources: [containers/podman#26233]
  old-podman:
    title: Podman is too old for NVIDIA cards
    cause: CDI came with Podman 4.1, and Ubuntu 22.04 has 3.4.
    doctor: true
    signatures:
      'stat nvidia\.com/gpu\S* no such file': 'Error: stat nvidia.com/gpu=all: no such file or directory'
    remedy:
      debian: |
        sudo apt install docker.io docker-buildx && sudo usermod -aG docker "$USER"
        export GPUBOX_ENGINE=docker
      other: |
        # Update Podman, or install Docker and then:
        export GPUBOX_ENGINE=docker
  old-toolbox:
    title: This Toolbx does not pass NVIDIA cards in
    cause: It does so from 0.0.99.6 on, and never on WSL.
    doctor: true
    remedy: |
      # Take distrobox 1.5 or later, or:
      {gpubox} run
  no-cgroups:
    title: The container loses the GPU
    cause: >-
      The toolkit has `no-cgroups = true`, which suits only a rootless engine; or systemd took the devices away
      at a reload.
    doctor: true
    signatures:
      'NVML: Unknown Error': 'Failed to initialize NVML: Unknown Error'
    remedy: |
      sudo nvidia-ctk config --set nvidia-container-cli.no-cgroups=false --in-place
      sudo nvidia-ctk system create-dev-char-symlinks --create-all
      # Then start the container again.
    sources: [NVIDIA/nvidia-container-toolkit#48, NVIDIA/nvidia-container-toolkit#580]
  stale-override:
    title: HSA_OVERRIDE_GFX_VERSION is wrong
    cause: >-
      It is left from another card, or is not three numbers with dots; an empty one hides every GPU. It applies to
      all cards, and distrobox carries it into the box.
    doctor: true
    signatures:
      'Memory access fault by GPU.*\(nil\)': Memory access fault by GPU node-2 on address (nil)
    remedy: |
      unset {name}
      # Also remove it from {places}. gpubox's images set the one that your card needs.
    values: {name: HSA_OVERRIDE_GFX_VERSION, places: your shell's start-up files}
    sources: [ROCm/ROCm#5238, ollama/ollama#8851]
  unofficial-override:
    title: The card runs the code of a relative
    cause: AMD supports no override. One that works with one release of ROCm can hang with the next.
    doctor: true
    signatures:
      'HW Exception by GPU.*GPU Hang': 'HW Exception by GPU node-1 (Agent handle: 0x55d0) reason :GPU Hang'
    remedy: |
      {gpubox} verify --require gpu
      # If that fails, try an older rocm stack, or vulkan.
    sources: [ROCm/ROCm#4557, ollama/ollama#12111]
  other-gpus:
    title: Another GPU is beside the card
    cause: >-
      The runtime takes every GPU, and can crash on one for which the image has no code. An integrated GPU can show as
      much memory as the card.
    doctor: true
    remedy: |
      # `run`, `verify` and an AMD box's login do this for you.
      export {mask}
    values: {mask: ROCR_VISIBLE_DEVICES=0}
    sources: [ollama/ollama#3088, ROCm/rocm-cli#395]
  wrong-mask:
    title: A device mask hides the card
    cause: It names another GPU or none. `HIP_VISIBLE_DEVICES` counts only what `ROCR_VISIBLE_DEVICES` has left.
    doctor: true
    remedy: |
      unset {names}
      # Also remove that from {places}.
    values: {names: ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES, places: your shell's start-up files}
    sources: [unslothai/unsloth#7272]
  both-vendors:
    title: The host has GPUs of both vendors
    cause: An image serves one vendor. A card goes before an integrated GPU, and NVIDIA's before AMD's.
    doctor: true
    remedy: |
      # For the other one:
      {gpubox} build --target {target}
    values: {target: vulkan}
    sources: [containers/ramalama#822]
  already-built:
    title: An image that is here goes before a newer one
    cause: >-
      A first build takes long, so `doctor` stays with an image that suits the card. Once the preferred one is built,
      it takes that.
    doctor: true
    remedy: |
      # To move on:
      {gpubox} build --target {target}
    values: {target: cuda13.2-sm89}
  no-torch:
    title: No PyTorch stack has this card
    cause: No wheel in the matrix has code for it, and no override is known to work. llama.cpp may still run.
    doctor: true
    remedy: |
      # PyTorch on the CPU:
      {gpubox} build --target cpu
    sources: [instructlab/instructlab#3510, containers/ramalama#1482]
  no-target:
    title: The matrix has nothing for this host
    cause: It leaves out the stack or the architecture.
    doctor: true
    remedy: |
      # Add a stack that has the card, such as vulkan, to the matrix. This lists what it has:
      {gpubox} targets
  strix-firmware:
    title: Strix Halo's firmware is broken
    cause: linux-firmware 20251125, with MES 0x83, gives memory faults. 20260110 is reported to work.
    doctor: true
    signatures:
      'Memory access fault by GPU(?!.*\(nil\)).*Page not present': >-
        Memory access fault by GPU node-1 on address 0x7f20. Reason: Page not present or supervisor privilege.
    remedy:
      fedora: sudo dnf upgrade amd-gpu-firmware && sudo dracut --force && sudo reboot
      ubuntu: sudo apt install --only-upgrade linux-firmware && sudo reboot
      debian: sudo apt install --only-upgrade firmware-amd-graphics && sudo reboot
      arch: sudo pacman -Syu linux-firmware-amdgpu && sudo reboot
      other: "# Update linux-firmware to 20260110 or later, and reboot."
    sources: [ROCm/ROCm#5724, ROCm/ROCm#5747]
  strix-kernel:
    title: The kernel is too old for Strix Halo
    cause: >-
      One fix spans the kernel, from 6.18.4 or Ubuntu's OEM build 1018, and ROCm, from 7.2. Either half alone gives
      memory faults.
    doctor: true
    remedy:
      fedora: sudo dnf upgrade kernel && sudo reboot
      ubuntu: sudo apt install linux-oem-24.04d && sudo reboot
      arch: sudo pacman -Syu linux && sudo reboot
      other: "# Install kernel 6.18.4 or later, and reboot."
    sources: [ROCm/ROCm#5853]
  apu-memory:
    title: An integrated GPU may use only part of the memory
    cause: >-
      The kernel's `ttm.pages_limit`, in pages of 4096 bytes, sets the shared part. A misspelt parameter is ignored.
    doctor: true
    signatures:
      "unknown parameter .(gtt|pages?_)": "amdgpu: unknown parameter 'gtt_size' ignored"
    remedy:
      fedora: |
        # For {gib} GiB; leave some for the system.
        sudo grubby --update-kernel=ALL --args=ttm.pages_limit={pages} && sudo reboot
      debian: |
        # For {gib} GiB; leave some for the system.
        echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX ttm.pages_limit={pages}"' | sudo tee /etc/default/grub.d/ttm.cfg
        sudo update-grub && sudo reboot
      other: "# For {gib} GiB, add ttm.pages_limit={pages} to the kernel's command line, and reboot."
    values: {gib: "24", pages: "6291456"}
    sources: [noamsto/nix-amd-ai#42, ROCm/ROCm#5444]
  wsl-without-nvidia:
    title: WSL2 has no /dev/kfd
    cause: >-
      It reaches a GPU through `/dev/dxg`. The ROCm in PyTorch's wheels expects `/dev/kfd`, so gpubox's AMD images
      cannot work there.
    doctor: true
    signatures:
      'adding custom device \W*/dev/kfd|stat /dev/kfd: no such file': >-
        error gathering device information while adding custom device "/dev/kfd"
      'Found 0 rocprofiler agents': Found 0 rocprofiler agents and 2 HSA agents
    remedy: |
      # For an AMD card, take the DXG route of https://github.com/ROCm/librocdxg, or Linux itself.
      # For an NVIDIA card, install its Windows driver. For the CPU:
      {gpubox} build --target cpu
    sources: [ROCm/librocdxg#1, ROCm/ROCm#4864]
  selinux:
    title: SELinux keeps a confined container from the GPU
    cause: gpubox, Toolbx and distrobox turn the confinement off. A plain `podman run` does not.
    doctor: true
    signatures:
      'avc: +denied.*(kfd|nvidia|renderD)': 'avc:  denied  { read write } for name="kfd" dev="devtmpfs"'
    remedy: |
      # Pass --security-opt label=disable, or:
      sudo setsebool -P container_use_devices 1
    sources: [NVIDIA/nvidia-container-toolkit#33]
  shared-memory:
    title: /dev/shm is too small
    cause: PyTorch's data loaders pass batches through it. An engine gives 64 MB by default, and a box has the host's.
    doctor: true
    signatures:
      'DataLoader worker.*Bus error': 'DataLoader worker (pid 41) is killed by signal: Bus error.'
      'insufficient shared memory': This might be caused by insufficient shared memory (shm).
    remedy: |
      # For a plain container, pass --shm-size 8g. For a box:
      sudo mount -o remount,size=8G /dev/shm
    sources: [pytorch/pytorch#5040]
  shared-home:
    title: A box shares your home folder and its Pythons
    cause: >-
      The images ignore `~/.local` and another torch in `PYTHONPATH`, but a start-up file can still put another
      Python first.
    doctor: true
    remedy: |
      # In the box, this shows which one you get. `{gpubox} run` shares no home.
      python -c 'import sys; print(sys.prefix)'
    sources: [containers/toolbox#351, 89luca89/distrobox#677]
  no-engine:
    title: No container engine works
    cause: Neither Podman nor Docker is installed, or Docker's daemon does not run or is closed to you.
    doctor: true
    signatures:
      'connect to the Docker daemon': Cannot connect to the Docker daemon at unix:///var/run/docker.sock.
    remedy:
      debian: sudo apt install podman crun uidmap
      other: "{install} podman"
  low-disk:
    title: The disk is too full
    cause: A build needs several times the size of its image.
    doctor: true
    signatures:
      'No space left on device': 'tar: libtorch.so: Cannot write: No space left on device'
    remedy: |
      # This lists what `{gpubox} clean` would remove.
      {gpubox} clean --dry
  vfs-storage:
    title: The engine copies the whole image for each layer
    cause: Rootless Podman on Debian 12 takes the `vfs` driver unless told otherwise. `cpu` then needs over 40 GB.
    doctor: true
    remedy: |
      # For rootless Podman. The reset asks first, and then removes all your images and containers.
      podman system reset && mkdir -p ~/.config/containers &&
          printf '[storage]\ndriver = "overlay"\n' > ~/.config/containers/storage.conf
  no-zstd:
    title: The engine cannot unpack the image's zstd layers
    cause: >-
      A matrix with `compression: zstd` publishes such layers, and Docker before version 23 takes them for damaged.
    signatures:
      'failed to register layer.*invalid tar header': >-
        failed to register layer: Error processing tar file(exit status 1): archive/tar: invalid tar header
    remedy: |
      # Upgrade to Docker 23 or later, or have the image published with `compression: gzip`. Or take Podman:
      {gpubox} pull --engine podman
    sources: [huggingface/text-generation-inference#2980]
  save-zstd:
    title: Podman cannot save an image that it pulled with zstd layers
    cause: Docker's format, which `podman save` writes by default, has no name for zstd. gpubox's `export` is not affected.
    signatures:
      'zstd compression is not supported for docker images': >-
        Error during manifest conversion: zstd compression is not supported for docker images
    remedy: |
      podman save --format oci-archive --output image.tar localhost/gpubox:cpu
  other-platform:
    title: The images are for Linux on x86-64
    cause: There are none for aarch64, and no container can reach Metal.
    doctor: true
    signatures:
      'exec format error': 'exec /bin/bash: exec format error'
    remedy: |
      # In a Python that has PyTorch, llama-cpp-python and gpubox:
      gpubox verify --local --device gpu
  unknown:
    title: Something could not be read
    cause: The file is closed to you, the program gave no answer, or the folder of `--root` does not hold it.
    doctor: true
    remedy: |
      # On the host itself:
      {gpubox} doctor

image:
  no-amd-code:
    title: The image has no code for this AMD card
    cause: torch, llama.cpp and rocBLAS must each have the card's gfx target.
    signatures:
      '(HIP|ROCm) error: invalid device function': 'RuntimeError: HIP error: invalid device function'
      'hipErrorNoBinaryForGpu|No compatible code objects found': 'No compatible code objects found for: gfx1152'
      'TensileLibrary.*for GPU arch': >-
        rocBLAS error: Cannot read /opt/rocm/lib/rocblas/library/TensileLibrary.dat: Illegal seek for GPU arch : gfx1103
    remedy: &own_target |
      # This takes the target for your card.
      {gpubox} build
    sources: [ROCm/rocBLAS#1339, pytorch/pytorch#132570]
  no-nvidia-code:
    title: The image has no code for this NVIDIA card
    cause: Blackwell needs a torch for CUDA 12.8 or later, and those have dropped Pascal. A new driver does not help.
    signatures:
      'sm_\d+ is not compatible with the current PyTorch': >-
        CUDA capability sm_120 is not compatible with the current PyTorch installation
      'no kernel image is available': 'CUDA error: no kernel image is available for execution on the device'
    remedy: *own_target
    sources: [pytorch/pytorch#167244, pytorch/pytorch#172352]
  cpu-build:
    title: llama-cpp-python is built for the CPU
    cause: pip took a cached build, or CMake ignored a flag that has been renamed.
    signatures:
      'built without hardware acceleration': llama_cpp_python is built without hardware acceleration
      '\| BLAS = 0\b': AVX = 1 | AVX2 = 1 | BLAS = 0 | SSE3 = 1
      'not compiled with GPU offload': 'warning: not compiled with GPU offload support'
    remedy: *own_target
    sources: [abetlen/llama-cpp-python#576]
  wrong-torch:
    title: torch is the wrong build, or torchvision is for another
    cause: pip took the default wheel. "No NVIDIA driver" also shows where a container was not given the GPU.
    signatures:
      'Found no NVIDIA driver on your system': 'RuntimeError: Found no NVIDIA driver on your system.'
      'Torch not compiled with CUDA enabled': 'AssertionError: Torch not compiled with CUDA enabled'
      'operator torchvision::\w+ does not exist': 'RuntimeError: operator torchvision::nms does not exist'
    remedy: *own_target
    sources: [ROCm/pytorch#3109]
  missing-library:
    title: A library is missing or too old
    cause: The image lacks what the build linked, or the wheel is for another libc or another ROCm.
    signatures:
      '\blib(?!cuda\.so|nvidia-)[\w.+-]{1,60}: cannot open shared object': >-
        libhipblas.so.1: cannot open shared object file: No such file or directory
      '(GLIBC|GLIBCXX|CXXABI)_[\d.]+\W* not found': "libstdc++.so.6: version `GLIBCXX_3.4.29' not found"
    remedy: &look_inside |
      # This names the file at fault.
      {gpubox} inspect --image YOUR_IMAGE
    sources: [abetlen/llama-cpp-python#1507]
  no-libcuda:
    title: libcuda is absent
    cause: It belongs to the driver, and the engine adds it only to a container that is given the GPU.
    signatures:
      'libcuda\.so\.1\W* (cannot open|.*not found)': 'libcuda.so.1: cannot open shared object file'
      'undefined reference to \Wcu[A-Z]': "undefined reference to 'cuMemCreate'"
    remedy: |
      # In a build, link with -DGGML_CUDA_NO_VMM=ON. This prints the flags that pass the GPU in:
      {gpubox} run --dry
    sources: [ggml-org/llama.cpp#9392]
  driver-library:
    title: The image has driver libraries of its own
    cause: Those in `/usr/local/cuda/compat` win over the host's. gpubox's images have none.
    signatures:
      'unsupported display driver / cuda driver': system has unsupported display driver / cuda driver combination
    remedy: |
      # In that image:
      rm -rf /usr/local/cuda/compat && ldconfig
    sources: [ggml-org/llama.cpp#23111]
  second-runtime:
    title: A toolkit's libraries shadow torch's
    cause: "`LD_LIBRARY_PATH` leads to an older CUDA. distrobox carries the host's value into the box."
    signatures:
      'undefined symbol: __nvJitLink': 'libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4'
    remedy: unset LD_LIBRARY_PATH
    sources: [pytorch/pytorch#111469]
  kernel-data:
    title: rocBLAS or hipBLASLt lacks its data
    cause: The library was copied without the files for this card. From hipBLASLt, the message can be harmless.
    signatures:
      'Cannot read .*TensileLibrary(?!.*for GPU arch)': >-
        rocblaslt error: Cannot read /lib/TensileLibrary_lazy_gfx1201.dat: No such file or directory
    remedy: *look_inside
    sources: [ollama/ollama#11555]
  ptx-only:
    title: The driver cannot compile the image's PTX
    cause: The image has no machine code for the card, and its toolkit is newer than the driver.
    signatures:
      'PTX was compiled with an unsupported toolchain': >-
        CUDA error: the provided PTX was compiled with an unsupported toolchain
    remedy: *own_target
    sources: [ggml-org/llama.cpp#1648]
  native-cpu-code:
    title: The code is for another CPU
    cause: ggml compiles for the build machine by default.
    signatures:
      'Illegal instruction|\bSIGILL\b': Illegal instruction (core dumped)
    remedy: export CMAKE_ARGS="$CMAKE_ARGS -DGGML_NATIVE=OFF"  # and compile again
    sources: [ggml-org/llama.cpp#537]
  executable-stack:
    title: glibc refuses a library's executable stack
    cause: It does so from 2.41 on, and older ROCm wheels ask for one.
    signatures:
      'cannot enable executable stack': 'libamdhip64.so: cannot enable executable stack as shared object requires'
    remedy: patchelf --clear-execstack THE_LIBRARY
    sources: [easydiffusion/easydiffusion#1921]
  no-compiler:
    title: A kernel cannot be compiled at run time
    cause: MIOpen and Triton compile on first use, and need a C++ compiler with its headers.
    signatures:
      'HIPRTC_ERROR_COMPILATION': 'MIOpen(HIP): Error [Compile] HIPRTC_ERROR_COMPILATION (6)'
      "'(limits|type_traits)' file not found": "fatal error: 'limits' file not found"
      'Failed to find C compiler': 'RuntimeError: Failed to find C compiler.'
    remedy: |
      # In the image:
      apt-get install g++
    sources: [ROCm/MIOpen#2096, pytorch/pytorch#103417]
  libcuda-link:
    title: The linker finds no libcuda.so
    cause: Older Triton links with `-lcuda`, and WSL2 and older container toolkits bring only `libcuda.so.1`.
    signatures:
      'cannot find -lcuda\b': '/usr/bin/ld: cannot find -lcuda: No such file or directory'
    remedy: |
      # In the image. gpubox's CUDA images have this line.
      echo 'INPUT(-l:libcuda.so.1)' > "$(dirname "$(gcc -print-libgcc-file-name)")/libcuda.a"
    sources: [triton-lang/triton#8667]
  miopen-model:
    title: MIOpen lacks a model that its convolutions need
    cause: >-
      It loads gfx908's model for every card that has none of its own, and the image was pruned by the files' names.
      Recent releases log this and go on.
    signatures:
      'Unable to load (AI model )?file:.{0,300}tn\.model': >-
        MIOpen Error: src/conv/heuristics/ai_heuristics.cpp:39: Unable to load file:
        /opt/rocm/share/miopen/db/gfx908_metadata.tn.model
    remedy: |
      # Keep every *.model in share/miopen/db, whichever card it names. An image that is built now has them:
      {gpubox} build
    hides: [miopen-cache]
    sources: [ROCm/MIOpen#3588, ROCm/TheRock#3690]
  nvml-clash:
    title: NVIDIA's pynvml misleads torch for ROCm
    cause: torch 2.4 takes that module as a sign that AMD's amdsmi is installed. DeepSpeed and others bring it.
    signatures:
      "name 'amdsmi' is not defined": "NameError: name 'amdsmi' is not defined"
    remedy: pip uninstall pynvml nvidia-ml-py
    sources: [pytorch/pytorch#133259]
  no-rocminfo:
    title: bitsandbytes cannot run rocminfo
    cause: torch's wheel for ROCm lacks that program. bitsandbytes 0.49 then takes a Radeon's warp to be 64 wide.
    signatures:
      'Could not detect ROCm (GPU architecture|warp size)': >-
        Could not detect ROCm GPU architecture: [Errno 2] No such file or directory: 'rocminfo'
    remedy: |
      # The recipe `finetune` brings bitsandbytes with a rocminfo that fits torch's ROCm. Name your own stack and card:
      {gpubox} build --target rocm6.4-gfx1100-finetune
  miopen-cache:
    title: MIOpen cannot write its cache
    cause: The home folder is read-only, or shared between machines.
    signatures:
      'miopenStatusInternalError': 'RuntimeError: miopenStatusInternalError'
    remedy: export MIOPEN_USER_DB_PATH=/tmp/miopen MIOPEN_CUSTOM_CACHE_DIR=/tmp/miopen
    sources: [ROCm/MIOpen#1295]
  bitsandbytes:
    title: bitsandbytes has no library for this GPU
    cause: It picks a file by torch's CUDA or ROCm version, and that file is absent or does not load.
    signatures:
      'bitsandbytes was compiled without GPU support|CUDA Setup failed despite GPU': >-
        The installed version of bitsandbytes was compiled without GPU support
    remedy: python -m bitsandbytes  # says which file it wants; the recipe `finetune` brings the one for its stack
    sources: [bitsandbytes-foundation/bitsandbytes#112]
  new-model:
    title: The model is newer than llama.cpp
    cause: llama-cpp-python trails llama.cpp, and old ROCm stacks hold it further back.
    signatures:
      'unknown (model architecture|pre-tokenizer type)': "error loading model: unknown model architecture: 'qwen3'"
    remedy: |
      # Take a stack with a later llama-cpp-python, such as vulkan. This lists their versions:
      {gpubox} targets
    sources: [abetlen/llama-cpp-python#2008]
  gpu-memory:
    title: The GPU's memory is full
    cause: The model or the batch is too large, or another program holds the memory.
    signatures:
      '(CUDA|HIP) out of memory|(cuda|hip)Malloc failed: out of memory': 'torch.OutOfMemoryError: CUDA out of memory.'
    remedy: |
      # Take a smaller model, context or batch. This says what the card suits:
      {gpubox} doctor
  new-gcc:
    title: gcc is too new for nvcc
    cause: Each CUDA release accepts gcc up to one version.
    signatures:
      'unsupported GNU version': '#error -- unsupported GNU version! gcc versions later than 13 are not supported!'
    remedy: export CUDAHOSTCXX=g++-12  # and compile again
    sources: [ggml-org/llama.cpp#9205]
  native-architecture:
    title: nvcc was given no usable architecture
    cause: "`native` needs a GPU in the build, and an old nvcc does not know a new card."
    signatures:
      'Unsupported gpu architecture': "nvcc fatal : Unsupported gpu architecture 'compute_No CUDA devices found.'"
      'Compute capability \d+ used, use': Compute capability 121 used, use 121a or 121f
    remedy: export CMAKE_ARGS="$CMAKE_ARGS -DGGML_NATIVE=OFF -DCMAKE_CUDA_ARCHITECTURES=86"  # with your card's number
    sources: [ggml-org/llama.cpp#18426]
  compiler-killed:
    title: The compiler ran out of memory
    cause: One compiler process can take 2 GB, and the kernel has ended one.
    signatures:
      'Killed signal terminated program|died due to signal 9': >-
        c++: fatal error: Killed signal terminated program cc1plus
    remedy: |
      # Close other programs, or add swap, and build again. ccache keeps what was compiled.
      free -h
