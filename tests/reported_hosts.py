"""Hosts from public reports. `reported` holds what the source gives, and `invented` what a fixture needs beyond that.

What neither names is invented too, by hosts.py, as is every size of memory that has no comment.
"""

from dataclasses import dataclass, field

from hosts import Amd, Nvidia, cdi, docker, failed, ok, podman

WSL_KERNEL = "6.6.87.1-microsoft-standard-WSL2"
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
RTX_5090 = Nvidia("NVIDIA GeForce RTX 5090", "12.0", 32607, device="0x2b85")


@dataclass(kw_only=True)
class Reported:
    source: str
    reported: dict
    invented: dict = field(default_factory=dict)
    target: str | None
    env: dict = field(default_factory=dict)
    # The severity of each finding. No other may be an error or a warning.
    findings: dict = field(default_factory=dict)
    # Words that the advice must have.
    says: tuple = ()


HOSTS = {
    "H1": Reported(
        source="ROCm/rocm-cli#395",
        # 20464 and 20254 MiB are reported.
        reported={
            "gpus": [Amd("gfx1100", 20464), Amd("gfx1036", 512, 20254, bank=20254)],
            "system": "omarchy",
            "kernel": "7.1.9",
        },
        target="rocm6.4-gfx1100",
        env={"ROCR_VISIBLE_DEVICES": "0"},
        findings={"other-gpus": "note"},
    ),
    "H2": Reported(
        source="ollama/ollama#8473",
        reported={"gpus": [Amd("gfx1032", 8176)], "system": "ubuntu", "engine": docker()},
        invented={"node_group": "render", "member_of": ["render"]},
        target="rocm6.4-gfx1030",
        env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"},
        findings={"unofficial-override": "note"},
        says=("run --target rocm6.4-gfx1032",),
    ),
    "H3": Reported(
        source="instructlab/instructlab#3510",
        reported={"gpus": [Amd("gfx1103", 4096, 27900)], "system": "fedora", "kernel": "6.15.7"},
        target="rocm10.2-gfx1103",
    ),
    "H4": Reported(
        source="ROCm/rocBLAS#1398, ROCm/ROCm#2774",
        reported={"gpus": [Amd("gfx90c", 512, 15000)]},
        target="rocm6.3-gfx900",
        env={"HSA_OVERRIDE_GFX_VERSION": "9.0.0", "HSA_ENABLE_SDMA": "0"},
    ),
    "H5": Reported(
        source="ROCm/ROCm#5747",
        reported={
            "gpus": [Amd("gfx1151", 512, 64000)],
            "kernel": "6.17.9",
            "commands": {"firmware": ok("amd-gpu-firmware-20251125-1.fc43.noarch")},
        },
        target="rocm7.2-gfx1151",
        findings={"strix-firmware": "error", "strix-kernel": "warning"},
        says=("sudo dnf upgrade amd-gpu-firmware", "6.18.4"),
    ),
    "H6": Reported(
        source="noamsto/nix-amd-ai#42",
        # Both sizes are reported.
        reported={
            "gpus": [Amd("gfx1151", 4096, 98304)],
            "system": "nixos",
            "kernel": "7.1.0",
            "files": {"proc/cmdline": "ttm.pages_limit=25165824\n"},
        },
        target="rocm7.2-gfx1151",
        says=("96.0 GiB",),
    ),
    "H7": Reported(
        source="unslothai/unsloth#7307",
        reported={"gpus": [Amd("gfx1201", 32624), Amd("gfx1201", 32624), Amd("gfx1036", 2048)], "engine": docker()},
        target="rocm6.4-gfx1201",
        env={"ROCR_VISIBLE_DEVICES": "0,1"},
    ),
    "H8": Reported(
        source="ROCm/ROCm#3144",
        reported={
            "gpus": [Amd("gfx1100", 24560), Amd("gfx1101", 16368), Amd("gfx1102", 8176)],
            "system": "debian",
            "kernel": "6.7.12",
            "engine": podman("4.3.1"),
        },
        invented={"node_group": "render", "member_of": ["render"]},
        target="rocm6.4-gfx1100",
        env={"ROCR_VISIBLE_DEVICES": "0"},
        says=("arch_sets",),
    ),
    "H9": Reported(
        source="89luca89/distrobox#1230",
        reported={
            "gpus": [Amd("gfx1032", 8176)],
            "system": "ubuntu",
            "engine": podman("4.9.3", "runc"),
            "distrobox": "1.6.0.1",
        },
        # The report shows the box alone. This is a host that would give it, as is the runtime above.
        invented={"node_group": "render", "member_of": []},
        target="rocm6.4-gfx1030",
        env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"},
        findings={"groups": "error", "groups-dropped": "error"},
        says=("usermod -aG render", "apt install crun"),
    ),
    "H10": Reported(
        source="ROCm/ROCm#4864",
        reported={"gpus": [Amd("gfx1100")], "system": "ubuntu", "kernel": WSL_KERNEL, "wsl": True},
        target=None,
        findings={"wsl-without-nvidia": "error"},
        says=("/dev/dxg", "librocdxg"),
    ),
    "H11": Reported(
        source="containers/ramalama#1482",
        reported={"gpus": [Amd("gfx803", 8192)]},
        target="hip5.7-gfx803",
        findings={"no-torch": "warning"},
        says=('"fallback": "vulkan"',),
    ),
    "H12": Reported(
        source="pytorch/pytorch#167244",
        reported={"gpus": [RTX_5090] * 2, "driver": "570.124.06", "system": "ubuntu", "kernel": "6.8.0-64"},
        target="cuda12.8-sm120",
    ),
    # Its fault is in the image: test_explain.py has the message, and test_one_fault.py the image.
    "H13": Reported(
        source="ggml-org/llama.cpp#23111",
        reported={"gpus": [RTX_5090], "driver": "595.58.03", "system": "ubuntu", "engine": docker()},
        target="cuda13.2-sm120",
    ),
    "H14": Reported(
        source="theroyallab/tabbyAPI#324",
        reported={"driver": "550.144.03", "system": "ubuntu", "engine": docker()},
        invented={"gpus": [Nvidia()]},
        target="cuda12.4-sm86",
        findings={"old-driver": "note"},
    ),
    "H15": Reported(
        source="gridhead/nvidia-auto-installer-for-fedora-linux#75",
        reported={
            "gpus": [Nvidia(driver="nouveau", device="0x1f06")],
            "secure_boot": True,
            "commands": {"nvidia-smi": failed(NO_DRIVER)},
        },
        target=None,
        findings={"no-driver": "error", "secure-boot": "warning"},
        says=("nouveau", "akmod-nvidia", "Turn Secure Boot off"),
    ),
    "H16": Reported(
        source="NVIDIA/nvidia-container-toolkit#1860",
        reported={
            "system": "ubuntu",
            "engine": podman("4.9.3"),
            "files": {"etc/cdi/nvidia.yaml": cdi("0.7.0"), "var/run/cdi/nvidia.yaml": cdi("0.7.0")},
        },
        invented={"gpus": [Nvidia()], "toolbox": None},
        target="cuda13.0-sm86",
        findings={"cdi-too-new": "error"},
        says=("/etc/cdi/nvidia.yaml /var/run/cdi/nvidia.yaml", "no-additional-gids-for-device-nodes", "1.18.2"),
    ),
    "H17": Reported(
        source="containers/ramalama#655",
        # 11 GB is reported.
        reported={"gpus": [Nvidia("NVIDIA GeForce GTX 1080 Ti", "6.1", 11264)], "system": "gentoo"},
        # The report gives root:video and 0660 for /dev/dri/card*, and no mode for NVIDIA's own nodes.
        invented={"node_group": "video", "member_of": ["video"]},
        target="cuda12.6-sm61",
        findings={"groups-dropped": "note"},
        says=("--group-add keep-groups", '"name": "run"'),
    ),
    "H18": Reported(
        source="astral-sh/uv#14647",
        reported={"driver": "572.60", "wsl": True},
        invented={"gpus": [Nvidia()] * 2, "kernel": WSL_KERNEL, "system": "ubuntu", "engine": docker("Docker Desktop")},
        target="cuda12.8-sm86",
    ),
}
