"""The compatibility facts in data/, typed."""

from functools import cache
from typing import Any

import yaml
from pydantic import BaseModel

from gpubox.paths import PACKAGE


class TorchBuild(BaseModel):
    torch: str
    torchvision: str
    pythons: list[str]

    def is_release(self, version: str) -> bool:
        """2.7 stands for its last patch release."""
        return f"{self.torch}.".startswith(f"{version}.")


class TorchWheels(TorchBuild):
    pypi: str
    cuda: dict[str, list[int]]


class TorchFacts(BaseModel):
    wheels: list[TorchWheels]
    conda: list[TorchBuild]


class Toolkit(BaseModel):
    newest_gcc: int
    sm: list[int]
    nvml_header: str | None = None


class CudaFacts(BaseModel):
    toolkits: dict[str, Toolkit]
    exact_only: list[int]


class LlamaFacts(BaseModel):
    default: str
    reads_test_model_from: str
    dynamic_backends_from: str
    backend_files_from: str


class HubModel(BaseModel):
    repository: str
    # SHA-256 by file name.
    files: dict[str, str]


class Download(BaseModel):
    url: str
    size_bytes: int
    sha256: str


class AssetFacts(BaseModel):
    model: HubModel
    cifar10: Download


def _read(name: str) -> Any:
    return yaml.load((PACKAGE / "data" / name).read_bytes(), yaml.CSafeLoader)


@cache
def torch() -> TorchFacts:
    return TorchFacts.model_validate(_read("torch.yaml"))


@cache
def cuda() -> CudaFacts:
    return CudaFacts.model_validate(_read("cuda.yaml"))


@cache
def llama_cpp() -> LlamaFacts:
    return LlamaFacts.model_validate(_read("llama_cpp.yaml"))


@cache
def assets() -> AssetFacts:
    return AssetFacts.model_validate(_read("assets.yaml"))
