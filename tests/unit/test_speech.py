"""How the checks of the recipe whisper judge a transcript."""

import runpy

import pytest

from support import ROOT

judge = runpy.run_path(str(ROOT / "recipes/checks/speech.py"))["judge"]
SAID = ["mister brown went to the market", "it was a well known place"]


def test_spelling_and_one_slip_do_not_fail_a_transcript(capsys):
    judge(SAID, [" Mr. Brown went to the market.", "It was a well-known place!"])
    assert capsys.readouterr().out.startswith("1 of 12 words differ")


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        (SAID, ["", ""]),
        (SAID, SAID[::-1]),
        (SAID, [SAID[0], "place known well a was it"]),
        (SAID, [SAID[0], SAID[1] + " place" * 4]),
        ([], []),
    ],
)
def test_a_wrong_transcript_fails(said, heard):
    with pytest.raises(SystemExit, match="the transcript is wrong"):
        judge(said, heard)
