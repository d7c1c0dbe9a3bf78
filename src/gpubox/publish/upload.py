"""Uploading an image under its candidate tag, with the evidence that there is for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from rich.spinner import Spinner
from rich.text import Text

from gpubox.build.images import Found
from gpubox.publish import evidence, published, tags
from gpubox.publish.published import Published
from gpubox.registry.repository import Repository
from gpubox.render.context import Context
from gpubox.util import console
from gpubox.util.errors import FailedError
from gpubox.verify.report import Report


@contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    console.note(title, "bold")
    spinner = Spinner("dots")
    with console.live(spinner):
        yield lambda status: spinner.update(text=Text(status))


def send(repository: Repository, found: Found, tag: str) -> str:
    """The engine's part alone. Returns the manifest's digest."""
    with progress(f"{found.target.tag}: pushing to {repository.name}") as on_status:
        return repository.push_from(found.engine, found.image, tag, on_status)


def upload(repository: Repository, found: Found) -> Published:
    """An image that is there keeps its digest, and so its evidence. Another engine might compress it differently."""
    name, image_id = found.target.tag, found.engine.image_id(found.image)
    candidate = tags.candidate(name)
    for tag in (name, candidate):
        manifest = repository.manifest(tag)
        if manifest and published.image_id(repository, manifest) == image_id:
            repository.set_tag(candidate, manifest)
            digest = manifest.digest
            break
    else:
        digest = send(repository, found, candidate)
    # A push that was killed leaves it.
    found.engine.drop_name(found.image, f"{repository.name}:{candidate}")
    # The image is read by digest, since another machine may move the tag.
    image = published.read(repository, digest)
    if not image or image.image_id != image_id:
        raise FailedError(
            f"{repository.name}@{digest} is not the image {image_id} that was pushed, so its report would not hold.",
            "The engine or the registry converted it. Build it with gpubox, and push again.",
        )
    return image


def attach(
    repository: Repository, image: Published, report: Report | None, sbom: bytes | None, context: Context | None
) -> Published:
    """Adds to the evidence that the image has."""
    added = {"sbom": evidence.put_sbom(repository, sbom)} if sbom else {}
    if context and context.digest == image.inputs:
        added["inputs"] = evidence.put_inputs(repository, evidence.file_hashes(context))
    known = evidence.read(repository, image.digest, image.image_id)
    more = replace(known, sbom=added.get("sbom", known.sbom), inputs=added.get("inputs", known.inputs))
    more = more.with_report(report) if report else more
    if more != known:
        evidence.write(repository, image.digest, more)
    return replace(image, evidence=more)
