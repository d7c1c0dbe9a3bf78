"""The report page in headless Chromium."""

from datetime import datetime, timedelta, timezone

import pytest
from markdown_it import MarkdownIt

from browser import chromium
from gpubox.engines import Layer
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.publish import report_page
from gpubox.publish.overview import ImageEntry
from support import ROOT, made_up_report

NOW = datetime(2026, 1, 10, tzinfo=timezone.utc)
MARKUP = """"'></code></svg><script>document.title='run'</script><img src=x> **b** [a](b) `c` \\| | &amp; {{7*7}}"""
TOO_WIDE = "document.documentElement.scrollWidth > 375"
# The lowest ratio between a text and what is behind it, as WCAG defines it.
CONTRAST = """(() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
    .reduce((sum, c, at) => sum + c * [.2126, .7152, .0722][at], .05);
  const fill = e => getComputedStyle(e).backgroundColor;
  const behind = e => fill(e) == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : fill(e);
  return Math.min(...[...document.querySelectorAll('body *')]
    .filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e))).map(r => Math.max(r, 1 / r)));
})()"""


def texts(selector):
    return f"[...document.querySelectorAll({selector!r})].map(e => e.textContent.trim().replace(/\\s+/g, ' '))"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def made_up_entries(text):
    kinds = [("gpu", "passed"), ("cpu", "passed"), ("inspected", "passed"), ("cpu", "failed")]
    targets = select(load(ROOT / "matrix.yaml"), ["cuda12.6-sm??", "cuda12.8-sm120", "rocm6.2-gfx1032", "cpu"])
    entries = []
    for number, target in enumerate(targets[:-1]):
        report = made_up_report(kinds[number % 4], ("gpu", "skipped"), gpus=[text], notices=[text], limit=text)
        report.checks[0].detail = report.checks[0].id = text
        report.checks[0].losses = [2.0, float("nan"), 1.0, 0.5]
        entries += [
            ImageEntry(
                target=target,
                state="release",
                image=f"registry.example/team/gpubox:{target.tag}",
                image_id="sha256:" + "a" * 64,
                created=NOW - timedelta(days=3),
                size_bytes=3_000_000_000,
                layers=[Layer(text, 2_990_000_000), Layer("COPY bin", 10_000_000)],
                report=report,
            )
        ]
    return [*entries, ImageEntry(target=targets[-1], state="unreadable", error=text)]


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "page.html").write_text(report_page.html(made_up_entries(text), text, NOW))
        return tmp_path / "page.html"

    return write


def test_it_shows_what_the_registry_holds(team, podman, tab):
    team.build(podman, "card-sm50", megabytes=2)
    team.ci(podman, "--target", "card-sm50")
    team.build(podman, "one", level=None)
    team.run("push", "--candidate", "--no-sbom", "--target", "one", engine=podman)
    team.run("report", "--target", "card-sm50,release", env={"PATH": "/nonexistent"})
    tab.open(team.folder / "gpubox-report.html", 1200, "light")
    card, one, two = tab.value(texts(".grid a"))
    assert card.startswith("card-sm50 cpu 2 MB, ")
    assert one.startswith("one unverified candidate, 1 kB")
    assert two == "two missing"
    assert tab.value(texts("pre"))[0] == f"toolbox create --image {team.repository}:card-sm50 gpubox-card-sm50"
    assert tab.value("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    assert "| `card-sm50` | `release` | `cpu` |" in (team.folder / "gpubox-report.md").read_text()

    local = team.json("report", "--local", "--target", "card-sm50", engine=podman)
    assert [(image["state"], image["level"]) for image in local["images"]] == [("local", "cpu")]


def test_the_grid_the_layers_and_the_curve(tab, written):
    tab.open(written("plain"), 1200, "light")
    assert tab.value(texts(".grid thead th"))[-7:] == ["sm89", "sm90", "sm120", "stack", "gfx1032", "stack", "any"]
    assert tab.value(texts(".grid tbody th")) == ["cuda12.6", "cuda12.8", "rocm6.2", "cpu"]
    assert tab.value(texts(".grid a"))[0] == "cuda12.6-sm50 gpu 3.00 GB, 3 days old"
    assert tab.value(texts(".layers li"))[:2] == ["2.99 GB plain", "10 MB COPY bin"]
    points = tab.value("[...document.querySelector('polyline').points].map(point => [point.x, point.y])")
    assert points == [[0, 0], [150, 50], [300, 75]]
    assert "HSA_OVERRIDE_GFX_VERSION" in tab.value("document.body.innerText")


def test_text_stays_text_and_the_page_needs_nothing_else(tab, written):
    count = "document.querySelectorAll('*').length"
    tab.open(written("plain"), 1200, "light")
    elements = tab.value(count)
    tab.open(path := written(MARKUP), 1200, "light")
    assert (tab.value(count), tab.value("document.title"), tab.requests()) == (
        elements,
        "gpubox images",
        [path.as_uri()],
    )
    assert tab.value(texts(".checks .dim"))[0] == tab.value("document.querySelector('.layers code').title") == MARKUP


def test_text_stays_text_in_markdown():
    def parsed(text):
        tokens = MarkdownIt("commonmark").enable("table").parse(report_page.markdown(made_up_entries(text), text, NOW))
        return [part for token in tokens for part in token.children or [token] if part.type != "text"]

    marked = parsed(MARKUP + "\n\n# \x1b[2J")
    assert [token.type for token in marked] == [token.type for token in parsed("plain")]
    assert sum("<script>" in token.content and "{{7*7}}" in token.content for token in marked) > 10


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_reads_on_a_phone(tab, written, scheme):
    tab.open(written("long" * 100), 375, scheme)
    assert not tab.value(TOO_WIDE)
    assert tab.value("[...document.links].every(link => link.getBoundingClientRect().right < 375)")
    assert tab.value(CONTRAST) >= 4.5
    red = tab.value("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
    assert (red < 128) == (scheme == "dark")

    tab.value("document.body.style.overflowWrap = 'normal'; document.body.style.color = '#7a7a7a'")
    assert tab.value(TOO_WIDE)
    assert tab.value(CONTRAST) < 4.5
