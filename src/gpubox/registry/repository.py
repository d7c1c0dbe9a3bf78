"""Tags, manifests and blobs, by the OCI distribution API. The engines move most layers; this reads and names."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, TypeVar

import requests
from pydantic import BaseModel, StringConstraints, ValidationError

from gpubox.engines import Engine, Image
from gpubox.registry.connection import Connection
from gpubox.util.errors import FailedError, GpuboxError, MissingError
from gpubox.util.retries import PassingError, patiently

OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
OCI_CONFIG = "application/vnd.oci.image.config.v1+json"
MANIFEST_TYPES = (
    OCI_MANIFEST,
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)

Model = TypeVar("Model", bound=BaseModel)
Result = TypeVar("Result")


class Descriptor(BaseModel):
    mediaType: str
    digest: Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]
    size: int
    annotations: dict[str, str] | None = None
    platform: dict[str, object] | None = None


class Body(BaseModel):
    """The body of a manifest or, if it has `manifests`, of an index."""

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


@dataclass(frozen=True)
class _FileBody:
    """A request's body that starts anew each time that it is sent, as after a new login."""

    path: Path

    def __len__(self) -> int:
        return self.path.stat().st_size

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while chunk := file.read(1 << 20):
                yield chunk


def is_zstd(layer: Descriptor) -> bool:
    return layer.mediaType.endswith("zstd")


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
        self._has_images = False

    @property
    def answered(self) -> bool:
        return self._connection.answered

    def tags(self, likely: str | None = None) -> list[str]:
        """A repository that is not there has none. That is not believed of one that showed an image, or that has the
        tag `likely`: release numbers and rollbacks are known from this list alone."""

        def whole_list() -> list[str]:
            found = self._listed_tags()
            if found is None or (not found and (self._has_images or (likely and self.manifest(likely)))):
                raise PassingError(f"{self.name} has images, and the registry does not list them", "Try again later.")
            return found

        return patiently(whole_list)

    def _listed_tags(self) -> list[str] | None:
        """None if a later page is missing."""
        found: dict[str, None] = {}
        place: str | None = "tags/list?n=1000"
        while place:
            if not (response := self._connection.request("GET", place)).ok:
                return None if found else []
            page = parse(_TagList, response.content, f"The list of tags of {self.name}").tags or []
            more = response.links.get("next", {}).get("url")
            place = more if set(page) - found.keys() else None
            found.update(dict.fromkeys(page))
        return list(found)

    def manifest(self, reference: str) -> Manifest | None:
        """The manifest that a tag or a digest names."""
        accept = {"Accept": ", ".join(MANIFEST_TYPES)}
        response = self._connection.request("GET", f"manifests/{reference}", headers=accept)
        if not response.ok:
            return None
        if reference.startswith("sha256:"):
            self._check(response.content, reference)
        self._has_images = True
        return Manifest(response.content, response.headers.get("Content-Type", OCI_MANIFEST))

    def of_image(self, top: Manifest) -> Manifest | None:
        """With containerd's store, Docker pushes an index of the image and its provenance."""
        members = [one for one in top.body.manifests or [] if (one.platform or {}).get("architecture") == "amd64"]
        return self.manifest(members[0].digest) if members else top

    def layers(self, reference: str) -> list[Descriptor]:
        """Those of the image that a tag or a digest names."""
        top = self.manifest(reference)
        own = top and self.of_image(top)
        return own.body.layers if own else []

    def set_tag(self, tag: str, manifest: Manifest) -> None:
        """One request, so the tag is at all times either the old image or the new one."""
        self._must("PUT", f"manifests/{tag}", data=manifest.content, headers={"Content-Type": manifest.media_type})

    def blob(self, descriptor: Descriptor) -> bytes:
        content = self._must("GET", f"blobs/{descriptor.digest}").content
        self._check(content, descriptor.digest)
        return content

    def blob_start(self, descriptor: Descriptor, length: int) -> bytes:
        """A registry may ignore the range, so the rest is not read."""

        def read() -> bytes:
            headers = {"Range": f"bytes=0-{length - 1}"}
            with self._must("GET", f"blobs/{descriptor.digest}", headers=headers, stream=True) as response:
                try:
                    return bytes(next(response.iter_content(length), b""))
                except requests.RequestException:
                    raise PassingError(f"The answer of {self.name} broke off", "Try again later.") from None

        return patiently(read)

    def has_blob(self, digest: str) -> bool:
        return self._connection.request("HEAD", f"blobs/{digest}").ok

    def put_blob(self, content: bytes, media_type: str) -> Descriptor:
        self._put(content, digest := digest_of(content))
        return Descriptor(mediaType=media_type, digest=digest, size=len(content))

    def put_file(self, path: Path, digest: str) -> None:
        self._put(_FileBody(path), digest)

    def _put(self, content: bytes | _FileBody, digest: str) -> None:
        headers = {"Content-Type": "application/octet-stream"}

        # An upload's address serves once, so each try starts another.
        def upload() -> None:
            if not self.has_blob(digest):
                place = self._start_upload()
                done = self._connection.request_once(
                    "PUT", place, params={"digest": digest}, data=content, headers=headers
                )
                if not done.ok:
                    raise self._connection.refusal(done)

        patiently(upload)

    def push_from(self, engine: Engine, image: Image, tag: str, on_status: Callable[[str], None]) -> str:
        return self._transfer(lambda: engine.push(image, self.name, tag, on_status))

    def pull_into(self, engine: Engine, digest: str, name: str, on_status: Callable[[str], None]) -> Image:
        # Such an engine would download the whole image, and then say "invalid tar header".
        if not engine.unpacks_zstd and any(map(is_zstd, self.layers(digest))):
            raise MissingError(
                f"{self.name}@{digest} has zstd layers, which this {engine.name} is too old to unpack.",
                "Upgrade to Docker 23 or later, or pass --engine podman. "
                "Or have it published again with `compression: gzip` in the matrix.",
            )
        return self._transfer(lambda: engine.fetch(self.name, digest, name, on_status))

    def _transfer(self, by_engine: Callable[[], Result]) -> Result:
        def attempt() -> Result:
            try:
                return by_engine()
            except PassingError:
                self._wait_for_answer()
                raise

        try:
            return patiently(attempt)
        except FailedError:
            # Once more, since engines misname causes: after a 503 to its first request, Docker blames the login.
            self._wait_for_answer()
            return patiently(attempt)

    def _wait_for_answer(self) -> None:
        """An engine does not pass Retry-After on. A request of gpubox's own waits as the registry asks."""
        if self.answered:
            with suppress(FailedError):
                self._connection.request("GET", "/v2/")

    def check_writable(self) -> None:
        """Starts an upload and gives it up, which finds a bad login before a long build does."""
        upload = self._start_upload()
        with suppress(GpuboxError):
            self._connection.request_once("DELETE", upload)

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
