"""Tags, manifests and blobs, by the OCI distribution API. The engines move images; this reads and names them."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeVar

import requests
from pydantic import BaseModel, StringConstraints, ValidationError

from gpubox.errors import FailedError, GpuboxError
from gpubox.pipeline.connection import Connection

OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
MANIFEST_TYPES = (
    OCI_MANIFEST,
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)

Model = TypeVar("Model", bound=BaseModel)


class Descriptor(BaseModel):
    mediaType: str
    digest: Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]
    size: int
    annotations: dict[str, str] | None = None
    platform: dict[str, object] | None = None


class Body(BaseModel):
    """Of a manifest, or with `manifests`, of an index."""

    schemaVersion: int = 2
    mediaType: str | None = None
    config: Descriptor | None = None
    layers: list[Descriptor] = []
    manifests: list[Descriptor] | None = None
    annotations: dict[str, str] | None = None


class _TagList(BaseModel):
    tags: list[str] | None


@dataclass(frozen=True)
class Manifest:
    """The very bytes, so that another tag gets the same digest."""

    content: bytes
    media_type: str

    @property
    def digest(self) -> str:
        return digest_of(self.content)

    @cached_property
    def body(self) -> Body:
        return parse(Body, self.content, f"The manifest {self.digest}")


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def parse(model: type[Model], content: bytes, what: str) -> Model:
    try:
        return model.model_validate_json(content)
    except ValidationError:
        raise FailedError(
            f"{what} cannot be read.",
            "A newer gpubox may have written it, or a proxy answered in the registry's place.",
        ) from None


class Repository:
    def __init__(self, name: str) -> None:
        self.name = name
        self._connection = Connection(name)

    def tags(self) -> list[str]:
        found: dict[str, None] = {}
        place: str | None = "tags/list?n=1000"
        while place and (response := self._connection.request("GET", place)).ok:
            page = parse(_TagList, response.content, f"The list of tags of {self.name}").tags or []
            more = response.links.get("next", {}).get("url")
            place = more if set(page) - found.keys() else None
            found.update(dict.fromkeys(page))
        return list(found)

    def manifest(self, reference: str) -> Manifest | None:
        """By tag or digest."""
        accept = {"Accept": ", ".join(MANIFEST_TYPES)}
        response = self._connection.request("GET", f"manifests/{reference}", headers=accept)
        if not response.ok:
            return None
        if reference.startswith("sha256:"):
            self._check(response.content, reference)
        return Manifest(response.content, response.headers.get("Content-Type", OCI_MANIFEST))

    def set_tag(self, tag: str, manifest: Manifest) -> None:
        """One request, so the tag is at all times either the old image or the new one."""
        self._must("PUT", f"manifests/{tag}", data=manifest.content, headers={"Content-Type": manifest.media_type})

    def blob(self, descriptor: Descriptor) -> bytes:
        content = self._must("GET", f"blobs/{descriptor.digest}").content
        self._check(content, descriptor.digest)
        return content

    def put_blob(self, content: bytes, media_type: str) -> Descriptor:
        digest = digest_of(content)
        if not self._connection.request("HEAD", f"blobs/{digest}").ok:
            headers = {"Content-Type": "application/octet-stream"}
            self._must("PUT", self._start_upload(), params={"digest": digest}, data=content, headers=headers)
        return Descriptor(mediaType=media_type, digest=digest, size=len(content))

    def check_writable(self) -> None:
        """Starts an upload and gives it up, which finds a bad login before a long build does."""
        upload = self._start_upload()
        with suppress(GpuboxError):
            self._connection.request("DELETE", upload)

    def _start_upload(self) -> str:
        response = self._must("POST", "blobs/uploads/")
        if "Location" not in response.headers:
            raise self._connection.refusal(response)
        return response.headers["Location"]

    def _must(self, method: str, place: str, **options: object) -> requests.Response:
        response = self._connection.request(method, place, **options)
        if not response.ok:
            raise self._connection.refusal(response)
        return response

    def _check(self, content: bytes, digest: str) -> None:
        if digest_of(content) != digest:
            raise FailedError(
                f"What {self.name} gives for {digest} does not have that digest.",
                "The registry's storage is damaged, or a proxy answered in its place.",
            )
