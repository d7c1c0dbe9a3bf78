import random
import subprocess

import pytest

from gpubox.build.log import build_log
from gpubox.host import troubles
from support import gpubox, gpubox_json, mutated

KNOWN = troubles.catalogue().all
EXAMPLES = [(id, line) for id, trouble in KNOWN.items() for line in trouble.signatures.values()]
LOG = "loading\nRuntimeError: HIP error: invalid device function\nagain: HIP error: invalid device function\n"


@pytest.mark.parametrize(("id", "line"), EXAMPLES)
def test_each_message_is_taken_for_its_own_failure_alone(id, line):
    assert [(found.id, found.line) for found in troubles.search(f"first\n{line}\nlast")] == [(id, 2)]


def test_a_shell_accepts_each_remedy_for_each_distribution():
    systems = ("ubuntu", *troubles.catalogue().install)
    remedies = {troubles.remedy(id, [system]) for id in KNOWN for system in systems}
    assert remedies and "" not in remedies
    for text in remedies:
        subprocess.run(["sh", "-n"], input=text, text=True, check=True)


@pytest.mark.parametrize(
    "saved",
    [
        LOG.encode(),
        LOG.replace("\n", "\r\n").encode("utf-8-sig"),
        LOG.encode("utf-16"),
        LOG.replace("HIP error:", "\x1b[31mHIP error:\x1b[0m").encode() + b"\xe9",
    ],
)
def test_a_log_as_people_save_it(tmp_path, saved):
    (tmp_path / "log").write_bytes(saved)
    [found] = gpubox_json("explain", "--log", tmp_path / "log")["findings"]
    assert (found["id"], found["line"], found["text"]) == ("no-amd-code", 2, LOG.splitlines()[1])


def test_standard_input_and_an_unknown_error():
    assert "invoke build" in gpubox("explain", input=LOG).stdout
    assert gpubox("explain", input="ZeroDivisionError: division by zero").stdout.startswith("Unknown")
    assert "empty" in gpubox("explain", input="", expect=2).stderr
    assert "over 32 MB" in gpubox("explain", "--log", "/dev/zero", expect=2).stderr


def test_a_message_is_found_anywhere_in_a_long_line():
    seeded = random.Random(1)
    for _ in range(50):
        log = "x" * 9000 + "\n" + "." * seeded.randrange(6000) + " no kernel image is available " + "." * 3000
        [found] = troubles.search(log)
        assert (found.line, "no kernel image is available" in found.text) == (2, True)


def test_damage_to_a_log_hides_no_failure_whose_line_is_whole():
    seeded = random.Random(2)
    for _ in range(100):
        examples = seeded.sample(EXAMPLES, 5)
        log = mutated("\n".join(line for _, line in examples).encode(), seeded).decode(errors="replace")
        lines, found = log.split("\n"), troubles.search(log)
        hidden = {id for sighting in found for id in KNOWN[sighting.id].hides}
        whole = {id for id, line in examples if line in lines} - hidden
        assert whole
        assert whole <= {sighting.id for sighting in found}
        # Damage can turn one failure's line into another's.
        on_whole_lines = {one.id for one in found if lines[one.line - 1] in (line for _, line in examples)}
        assert on_whole_lines <= {id for id, _ in examples}
        for sighting in found:
            assert sighting.text
            assert sighting.text in troubles.NOISE.sub("", lines[sighting.line - 1])


def test_a_failed_build_explains_its_own_output():
    with build_log("cuda") as log:
        log.line("#error -- unsupported GNU version! gcc versions later than 13 are not supported!")
        assert "[new-gcc]: gcc is too new for nvcc" in log.failure("The compile").remedy


@pytest.mark.parametrize(
    "said",
    [
        "MIOpen Error: /src/conv/heuristics/ai_heuristics.cpp:39: Unable to load file: {}_metadata.tn.model",
        "MIOpen Error: node:/src/conv/heuristics/ai_heuristics.cpp:142: Unable to load AI model file:{}.tn.model",
    ],
)
def test_a_missing_model_is_not_blamed_on_miopens_cache(said):
    line = said.format("/opt/gpubox/env/lib/python3.12/site-packages/torch/share/miopen/db//gfx908")
    assert [found.id for found in troubles.search(f"{line}\nRuntimeError: miopenStatusInternalError")] == [
        "miopen-model"
    ]
