"""Recordings of real speech, and how near a transcript must come to what is said in them.

They are five sentences of Jane Austen's Sense and Sensibility, read for LibriVox. The CMU Sphinx project ships them
with their transcription, and Debian's package of that is pocketsphinx-testdata.
"""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

FOLDER = Path("/usr/share/pocketsphinx/test/data/librivox")
MOST_WRONG = 0.25
DEVICE = "cuda" if os.environ.get("DEVICE") == "gpu" else "cpu"


def recordings() -> dict[Path, str]:
    """Each with what is said in it."""
    lines = re.findall(r"<s>(.*)</s> \((.*)\)", (FOLDER / "transcription").read_text())
    return {FOLDER / f"{name}.wav": said for said, name in lines}


def words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def wrong_words(said: Sequence[str], heard: Sequence[str]) -> int:
    """How many must be added, dropped or changed."""
    row = list(range(len(heard) + 1))
    for count, word in enumerate(said, 1):
        above, row = row, [count]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def judge(said: Sequence[str], heard: Sequence[str]) -> None:
    total = sum(len(words(text)) for text in said)
    wrong = sum(wrong_words(words(ours), words(theirs)) for ours, theirs in zip(said, heard, strict=True))
    summary = f"{wrong} of {total} words differ on {DEVICE}; the last sentence is {''.join(heard[-1:]).strip()[:120]!r}"
    if not total or wrong > MOST_WRONG * total:
        sys.exit(f"the transcript is wrong: {summary}")
    print(summary)
