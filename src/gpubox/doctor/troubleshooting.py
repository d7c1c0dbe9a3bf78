"""docs/troubleshooting.md. Usage: python -m gpubox.doctor.troubleshooting"""

from collections.abc import Iterator

from gpubox.host.troubles import OTHER, Trouble, catalogue, remedy

INTRODUCTION = """\
# Troubleshooting

<!-- Made from src/gpubox/data/troubles.yaml. -->

[`doctor`](reference/doctor.md) finds the faults of a host, and `explain` finds these messages in a log. Both print
the remedy for your distribution. The entries are model-labelled from public threads, and no remedy has been tried on
a GPU.
"""
SECTIONS = {"host": "On the host", "image": "In an image or a build"}


def _entry(id: str, trouble: Trouble, shown: dict[str, str]) -> Iterator[str]:
    yield f"### {id}\n\n**{trouble.title}.** {trouble.cause}" + (" `doctor` checks this." if trouble.doctor else "")
    if trouble.signatures:
        yield "\n".join(["```text", *trouble.signatures.values(), "```"])
    variants = [OTHER] if isinstance(trouble.remedy, str) else list(trouble.remedy)
    lines = [(f"## {name}\n" if len(variants) > 1 else "") + remedy(id, [name]) for name in variants]
    block = "\n".join(["```sh", *lines, "```"])
    first = shown.setdefault(block, id)
    yield block if first == id or len(variants) == 1 else f"The remedy is that of [{first}](#{first})."
    if trouble.sources:
        yield f"Reports: {', '.join(trouble.sources)}."


def page() -> str:
    parts, shown = [INTRODUCTION.rstrip()], dict[str, str]()
    for name, heading in SECTIONS.items():
        parts.append(f"## {heading}")
        for id, trouble in getattr(catalogue(), name).items():
            parts += _entry(id, trouble, shown)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
