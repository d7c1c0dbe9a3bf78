"""How a recipe's check runs and is judged, with the real runner and this host's bash."""

import sys

import pytest

from gpubox.model.recipe import RecipeCheck
from gpubox.verify.recipes import request, verdict
from support import ROOT, run

MANY = "python -c 'for n in range(300): print(str(n) * 999)'"
ENDLESS = "python -c 'while True: print(\"5\" * 9999)'"


def judged(text, expect=None, server=None, seconds=60):
    entries = text if isinstance(text, str) else tuple(text)
    check = RecipeCheck(
        id="a",
        device="none",
        run=entries,
        server=server,
        port=None,
        expect=expect,
        seconds=seconds,
        files=(),
        skip=None,
    )
    runner = ROOT / "tests/image/scripts/run_check.py"
    return verdict(check, run(sys.executable, "-I", runner, request(check, None, {"LC_ALL": "C"})).stdout)


@pytest.mark.parametrize(
    ("entries", "detail"),
    [
        (
            ["cd /missing && python -m app", "echo done"],
            "entry 1 (`cd /missing && python -m app`): bash: line 1: cd: /missing: No such file or directory",
        ),
        (["echo old; echo older >&2", "! true", "echo done"], "entry 2 (`! true`): exit code 1"),
        (["true", "set +e\n(exit 3)", "true"], "entry 2 (`set +e ...`): exit code 3"),
        (["set +e +o pipefail", "false | cat; true"], "entry 2 (`false | cat; true`): exit code 1"),
        (["true", "echo why; false"], "entry 2 (`echo why; false`): why"),
        (["exit 0", "false"], "entry 1 (`exit 0`): it ended the shell, so the later entries did not run"),
        (["exec true", "false"], "entry 1 (`exec true`): it ended the shell"),
        (["if true; then", "fi"], "entry 1 (`if true; then`): bash: eval: line 2: syntax error"),
    ],
)
def test_each_entry_of_a_list_must_pass_and_the_one_that_fails_is_named(entries, detail):
    status, said = judged(entries)
    assert (status, said[: len(detail)]) == ("failed", detail)


def test_the_entry_that_hangs_is_named():
    assert judged(["true", "sleep 100"], seconds=1) == ("failed", "entry 2 (`sleep 100`): it did not end in 1 s")


def test_entries_share_one_shell():
    entries = ["mkdir a; cd a # a comment", "export A=1 PATH=/none; b=2", "f() { echo ${PWD##*/} $A $b $#; }", "f", ":"]
    assert judged(entries) == ("passed", "a 1 2 0")
    assert judged(["echo not today", "exit 77", "false"]) == ("skipped", "not today")
    assert judged(["true", "exit 0"]) == ("passed", "exit code 0")


@pytest.mark.parametrize(
    "text",
    [
        "seq 200000 | grep -q 5",
        "yes | head -1",
        "yes | cat | sed 1q",
        f"{MANY} | head -1",
        f"{ENDLESS} 2>&1 | grep -q 5",
        f"if {MANY} | grep -q 5; then true; else false; fi",
        "seq 200000 | grep -q 5 && touch a\ntest -e a",
        "! yes | grep -q y || exit 0; false",
        'first=$(seq 200000 | head -1); test "$first" = 1',
        "for n in $(seq 300); do printf '%999s\\n' $n; done | head -1",
        "python - <<'END' 2>&1 | grep -q 5\nfor n in range(300): print(n, 'a | b' * 999)\nEND",
        "seq 200000 >a; tail -n +1 a | grep -q 5",
        "{ seq 200000 >&2; } |& grep -q 5",
        "(sleep 100 & echo 5) | grep -q 5",
        "{ true & wait; echo 5; } | grep -q 5",
        "sleep 100 & jobs -p | grep -x $!; echo $! | grep -x $!",
        "f() { yes | head -1; }; export -f f; bash -o pipefail -c f",
        'false | true | (exit 3) || test "${PIPESTATUS[*]}" = "1 0 3"',
        pytest.param("python -uc 'import time\nwhile 1: print(5); time.sleep(.1)' | head -1", marks=pytest.mark.long),
    ],
)
def test_a_reader_that_has_read_enough_fails_no_pipe(text):
    assert judged(text)[0] == "passed"


@pytest.mark.parametrize(
    "text",
    [
        "false | cat",
        "seq 200000 | grep -q x",
        "! seq 200000 | grep -q 5",
        "(seq 200000; exit 3) | grep -q 5",
        "python -c 'print(\"5\\n\" * 200000); raise ValueError' | grep -q 5",
        "{ false; echo 5; } | grep -q 5",
        "false | cat | head -1",
        "yes | { head -1; false; } | cat",
        "tail missing | cat",
        "sh -c 'kill -PIPE $$' | cat",
        "if (echo 5; exit 3) | grep -q 5; then true; else false; fi",
        pytest.param("(seq 200000; sleep 8; echo 5; exit 3) | grep -q 5", marks=pytest.mark.long),
    ],
)
def test_a_real_failure_in_a_pipe_fails(text):
    assert judged(text)[0] == "failed"


def test_a_servers_log_can_be_followed():
    server = 'yes ready | head -1; python -m http.server --bind 127.0.0.1 "$PORT"'
    assert judged('timeout 50 tail -f "$SERVER_LOG" | grep -m1 ready', server=server) == ("passed", "ready")


def test_expect_sees_all_of_the_output():
    text = "seq 100000; printf 'old\\rthe néedle is here\\n'; seq 100000"
    assert judged(text, expect="néedle") == judged([text, "echo done"], "néedle") == ("passed", "the néedle is here")
    assert judged(text, expect="thread") == ("failed", "it did not print 'thread': 100000")
    assert judged("true", expect="a") == ("failed", "it did not print 'a': exit code 0")
