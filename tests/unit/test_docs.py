"""The manual's links, commands and generated pages."""

import re
import shlex
import sys

import pytest

from gpubox.bench.benchmark import figures, results
from gpubox.cli import namespace
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"(?:^|[`($ /])(?:invoke|gpubox) ([a-z]+ --[^`|&#)\n]*)", re.MULTILINE)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in re.findall(r"\]\((?!https:)([^)]+)\)", path.read_text()) if not leads_somewhere(link)]


def unknown_flags(text):
    def flags(name):
        known = namespace.tasks[name].get_arguments() if name in namespace.tasks else []
        return {"--dry", *(f"--{'no-' if flag.default is True else ''}{flag.names[0]}" for flag in known)}

    lines = (shlex.split(line.rstrip("\\")) for line in COMMAND.findall(text))
    return [(name, word) for name, *words in lines for word in words if word[:2] == "--" and word not in flags(name)]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_pages_links_lead_somewhere_and_its_commands_have_their_flags(path):
    assert not broken_links(path)
    assert not unknown_flags(path.read_text())


def test_a_wrong_link_or_flag_is_found(tmp_path):
    (path := tmp_path / "a.md").write_text("# One, two\n[a](#one-two) [b](a.md#three) [c](b.md)")
    assert broken_links(path) == ["a.md#three", "b.md"]
    assert unknown_flags("invoke build --json --fast\n`gpubox bild --json`") == [
        ("build", "--fast"),
        ("bild", "--json"),
    ]


def test_the_reference_is_current():
    # In a process of its own, since Invoke gives a flag's help only once.
    assert (ROOT / "docs/reference.md").read_text() == run(sys.executable, "-m", "gpubox.cli.reference").stdout


def test_the_figures_page_is_that_of_the_measurements():
    documents = figures.documents(results.read(ROOT / "docs"), figures.notes(ROOT / "docs"))
    assert "figures.md" in documents
    for name, text in documents.items():
        assert (ROOT / "docs" / name).read_text() == text


def test_the_readme_repeats_figures_as_they_were_measured():
    section = (ROOT / "README.md").read_text().partition("## Figures")[2].partition("\n## ")[0]
    measured = (ROOT / "docs/figures.md").read_text()
    repeated = re.findall(r"(\d[\d.,]*) (GB|MB|s)\b", section)
    assert repeated and not [figure for figure in repeated if " " + " ".join(figure) not in measured]
