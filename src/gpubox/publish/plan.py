"""What is left to do for a target, from its inputs and what the registry holds."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from gpubox.backends import GPU_BACKENDS
from gpubox.locks.locking import is_locked
from gpubox.locks.store import Locks
from gpubox.model.levels import Level
from gpubox.model.target import Compression, Target
from gpubox.publish import evidence, published, releases, tags
from gpubox.publish.published import Published
from gpubox.registry.repository import Repository
from gpubox.render.context import Context, render
from gpubox.util.text import one_line

# Each of the first three includes those after it. `wait` is for a GPU machine, and `hold` follows a rollback.
Action = Literal["build", "verify", "release", "wait", "hold", "none"]
WORK = ("build", "verify", "release")
NAMED_FILES = 4


@dataclass(frozen=True, kw_only=True)
class Holdings:
    release: Published | None = None
    candidate: Published | None = None
    # Whether a release with today's inputs was rolled back.
    withdrawn: bool = False


@dataclass(frozen=True, kw_only=True)
class Step:
    target: Target
    inputs: str
    wheel: str
    action: Action
    reason: str
    # The registry's image with today's inputs.
    image: Published | None = None


def step(
    repository: Repository,
    known_tags: Collection[str],
    target: Target,
    locks: Locks,
    required: Level,
    compression: Compression = "gzip",
) -> Step:
    def at(tag: str) -> Published | None:
        return published.read(repository, tag) if tag in known_tags else None

    context = render(target, locks)
    if not is_locked(target, locks):
        reason = "it has no lock yet, so its inputs are not final"
        return Step(target=target, inputs=context.digest, wheel=context.wheel, action="build", reason=reason)
    release = at(target.tag)
    done = (
        release and release.inputs == context.digest and _left(target, release, required, compression)[0] == "release"
    )
    holdings = Holdings(
        release=release,
        candidate=None if done else at(tags.candidate(target.tag)),
        withdrawn=tags.withdrawn(target.tag, context.digest) in known_tags,
    )
    return decide(
        target, context, holdings, required, lambda image: evidence.read_inputs(repository, image.evidence), compression
    )


def decide(
    target: Target,
    context: Context,
    holdings: Holdings,
    required: Level,
    inputs_of: Callable[[Published], dict[str, str]],
    compression: Compression = "gzip",
) -> Step:
    def result(action: Action, reason: str, image: Published | None = None) -> Step:
        return Step(
            target=target, inputs=context.digest, wheel=context.wheel, action=action, reason=reason, image=image
        )

    release, candidate = (
        image if image and image.inputs == context.digest else None for image in (holdings.release, holdings.candidate)
    )
    if release and holdings.withdrawn:
        # A rollback to the other compression stays.
        compression = min(release.compressions)
    if release and _left(target, release, required, compression)[0] == "release":
        return result("none", "up to date", release)
    if holdings.withdrawn and not release:
        return result("hold", "the release with these inputs was rolled back")
    if image := candidate or release:
        return result(*_left(target, image, required, compression), image)
    if holdings.release:
        return result("build", _changes(inputs_of(holdings.release), evidence.file_hashes(context)))
    return result("build", "the registry has no release of it")


def _left(target: Target, image: Published, required: Level, compression: Compression) -> tuple[Action, str]:
    if other := image.compressions - {compression}:
        return "verify", f"it has {min(other)} layers, and the matrix asks for {compression}"
    report = image.evidence.current
    if not report:
        return "verify", "its report is from other suites" if image.evidence.best else "it is uploaded with no report"
    if not (reason := releases.objection(target, image, report, required)):
        return "release", "its candidate is verified"
    if target.backend in GPU_BACKENDS and not releases.objection(target, image, report, "cpu"):
        return "wait", "it has level cpu, and waits for a GPU machine"
    return "verify", reason


def _changes(before: dict[str, str], now: dict[str, str]) -> str:
    changed = sorted(name for name in before | now if before.get(name) != now.get(name))
    if not before or not changed:
        return "its inputs differ from the release's"
    more = f" and {len(changed) - NAMED_FILES} more" if len(changed) > NAMED_FILES else ""
    return one_line(f"changed: {', '.join(changed[:NAMED_FILES])}{more}")
