"""Reading the bash in a recipe, and the warnings where a failure would be lost. The real bash is the judge."""

import random
import re
import subprocess

import pytest

from gpubox.matrix.cookbook import Cookbook
from gpubox.matrix.shell import syntax
from gpubox.matrix.shell.losses import ADVICE, losses
from gpubox.matrix.shell.pipes import DIRECT, RELAYED, guarded
from gpubox.util.errors import InputError
from support import ROOT, gpubox, mutated

FUNCTIONS = f"ok() {{ :; }}; bad() {{ return 3; }}; {RELAYED}() {{ :; }}; {DIRECT}() {{ :; }}; "

LOST = [
    ("bad && ok\necho done", 0, "and"),
    ("ok\nok &&\n  bad && ok; ok", 1, "and"),
    ("test -e /missing && echo found\nok", 0, "and"),
    ("bad && exit 0\ntrue", 0, "and"),
    ("bad && export A=1\nok", 0, "and"),
    ("if ok; then\n  bad && ok\nfi\nok", 1, "and"),
    ("for a in bad ok; do\n  $a && ok\ndone", 1, "and"),
    ("case a in\n  b) ok;;\n  a|c) bad && ok;;\nesac\nok", 2, "and"),
    ("f() {\n  bad && ok\n  ok\n}\nf", 1, "and"),
    ("bad <<END && ok\nit's\nEND\nok", 0, "and"),
    ("echo 'é\n'; cat <<-'A' <<B\n\ta\n\tA\nb\nB\n! ok\nok", 6, "not"),
    ("! { ok; ok; } | ok\nok", 0, "not"),
    ("bad || echo failed", 0, "or"),
    ("bad &", 0, "job"),
    ("bad &\nwait", 0, "job"),
    ("bad &\nok & b=$!\nwait $b", 0, "job"),
    ("bad & a=$!\nok & b=$!\nwait $a $b", 2, "wait"),
    ("export A=$(bad)", 0, "declared"),
    ('f() {\n  local a="x`bad`"\n}\nf', 1, "declared"),
    ('echo "version $(bad)"', 0, "used"),
    ("for a in $(bad); do ok; done", 0, "used"),
    ("cat < <(bad)", 0, "process"),
    ("a=$(bad; ok)", 0, "unstopped"),
    ("(\n  bad\n  ok\n) || exit 1", 1, "unstopped"),
    ("f() {\n  bad\n  ok\n}\nf || exit 1", 1, "unstopped"),
    ("ok\nset +e\nbad\nok", 1, "errexit"),
    ("set +xo errexit; bad; ok", 0, "errexit"),
    ("set +o pipefail; bad | ok", 0, "pipefail"),
    ("trap 'ok; exit 0' EXIT; bad", 0, "trap"),
]
SOUND = [
    "ok\nok && ok # && a\n# the end",
    "ok\n! bad",
    "ok && exit 0\necho no\nexit 1",
    "ok && ok || exit 1\n! bad || exit 1\nok",
    'ok && ok || { echo "no: $(cat log)" >&2; cat log; exit 1; }\nok',
    "bad || true\na=$(bad; true)\nok",
    "ok \\\n  --flag \\\n  && ok",
    "cat <<'END'\na && b\n! c &\nset +e\nEND\nok",
    "python - <<END 2>&1 | ok\nprint(1 & 2) # it's\nEND\nok",
    "echo 'a && b' \"! c &\n\\\" && \" a\\&\\&b $'\\' &' ${a:-&&} a#b &>/dev/null\nok",
    "if ok && ! bad; then ok; elif ! ok; then ok; fi\nwhile bad && ok; do ok; done\nuntil ! bad; do ok; done\nok",
    "if ok; then ok && ok; else ! bad; fi",
    "(ok && ok)\nf() { ok && ok; }\nf\n{ ok && ok; } | ok\nok",
    '[ "$DEVICE" = gpu ] && flags=--gpu\n[[ -n $a && $b =~ ^(c|d)$ ]] && export B=1\n(( 1 && 2 ))\nok',
    "for n in $(seq 3); do ok && break; sleep 1; done\nbad && { echo found; exit 1; }\nok",
    "ok & a=$!\nok &\nwait $!\nwait $a",
    "sleep 1 &\nok &\nkill $!",
    'a=$(ok)\nexport a B="$(pwd)/b" C=$((1 + (2 & 3))) D=$(bad || echo no)\ntest "$(ok)" = ""',
    "set +e\nbad\ncode=$?\nset -e\ntest $code = 3",
    "ok && bad\ntest $? = 3",
    "set +x -- +e\na=(b 'c)' # d\n e)\nfor ((n = 0; n < 2; n++)); do ok; done\nfunction g { ok; }",
]


def bash(*arguments):
    return subprocess.run(["bash", "-eo", "pipefail", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(("text", "line", "why"), LOST)
def test_a_failure_that_bash_loses_is_warned_of(text, line, why):
    assert bash("-c", FUNCTIONS + text).returncode == 0
    assert [(loss.line, loss.advice) for loss in losses(text)] == [(line, ADVICE[why])]


@pytest.mark.parametrize("text", SOUND)
def test_no_false_alarm(text):
    assert not bash("-nc", text).stderr
    assert losses(text) == []


def test_what_is_printed_may_be_the_answer_to_an_expect():
    assert losses('ok && echo yes || echo no; echo "$(ok)"', heard=True) == []


def random_text(chance, depth=2):
    """Each @ is a command, and a line has at most one statement with them."""
    simple = ["@", "@", "@ 'a && b' \\\n  c", "@ | @", "@ 2>&1 |\n  @ |& @", "@ && @", "@ && @ || exit 1", "a=$(@ | @)"]
    simple += ["export a=$(@)", "@ &", "@ & wait $!", "@ <<'E' | @\n! a && b | \"\nE", "echo 'a | b' # c | d &"]
    nested = ["(\n%\n)", "{\n%\n}", "{\n%\n} | cat", "if true; then\n%\nfi", "case a in b|a)\n%\n;; esac", "a=$(\n%\n)"]
    nested += ["for n in 1; do\n%\ndone", "(\n%\n) || exit 1"]
    shapes = chance.choices(simple + nested if depth else simple, k=chance.randint(1, 3))
    return "\n".join(shape.replace("%", random_text(chance, depth - 1)) if "%" in shape else shape for shape in shapes)


def test_in_random_texts_each_lost_failure_has_a_warning_and_guarding_the_pipes_changes_nothing():
    chance, lost, unwarned = random.Random(14), 0, 0
    for _ in range(60):
        first, *rest = f"{random_text(chance)}\n@".split("@")
        failing = chance.randrange(len(rest))
        text = first + "".join(("bad" if n == failing else "ok") + part for n, part in enumerate(rest))
        plain, edited = (bash("-c", FUNCTIONS + one) for one in (text, guarded(text)))
        assert (edited.returncode, edited.stdout) == (plain.returncode, plain.stdout), text
        assert guarded(text).count(RELAYED) == len(re.findall(r"(ok|bad|1|'E'|\}) \|(?!\|)", text)), text
        found = losses(text)
        assert ADVICE["unreadable"] not in [loss.advice for loss in found], text
        assert found or plain.returncode, text
        lost, unwarned = lost + (plain.returncode == 0), unwarned + (not found)
    assert lost > 5 and unwarned > 5


def test_a_damaged_text_is_read_or_warned_of():
    chance, samples, unreadable = random.Random(14), [*SOUND, *(text for text, _, _ in LOST)], 0
    for _ in range(800):
        text = mutated(chance.choice(samples).encode(), chance, b"(){}[]$`'\"\\|&;<>!# \n").decode(errors="ignore")
        found = losses(text)
        assert all(0 <= loss.line <= text.count("\n") for loss in found), text
        assert guarded(text).count("\n") == text.count("\n")
        unreadable += ADVICE["unreadable"] in [loss.advice for loss in found]
    assert 100 < unreadable < 700
    for depth in (20, 60, 150, 2000):
        assert len(losses("( " * depth + "ok" + " )" * depth)) == (depth > 20)


def test_the_projects_own_scripts_can_be_read():
    scripts = [
        ROOT / "scripts/setup.sh",
        ROOT / "src/gpubox/render/scripts/build-source",
        *ROOT.glob("recipes/checks/*.sh"),
    ]
    for script in scripts:
        assert len(syntax.parse(script.read_text())) > 3
        assert not bash("-nc", guarded(script.read_text())).stderr


RECIPE = """\
version: 1
sources:
  - git: https://example.org/a.git
    build:
      - cmake . && make
      - make install
checks:
  text:
    run: |

      cd /missing && python -m app
      echo done
  list:
    run:
      - cd /missing && python -m app
      - app &
      - wait $!
      - &shared |
        echo start
        set +e
  folded:
    server: export A=$(app); app
    run: >
      ! app
      --flag; ls
  again: {run: *shared}
  broken:
    run: |
      ls
      fi
"""


def test_tasks_warn_once_with_the_file_and_the_line(tmp_path, matrix_file):
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/a.yaml").write_text(RECIPE)
    matrix = matrix_file("version: 1\nstacks: {cpu: , vulkan: }\ngroups: {mine: [cpu-a, vulkan-a]}")
    said = gpubox("render", "--target", "mine", "--matrix", matrix, "--out", tmp_path / "out").stderr
    assert re.findall(rf"^{tmp_path}/recipes/a\.yaml:(\d+): warning: `(.*?)`", said, re.MULTILINE) == [
        ("5", "cmake . && make"),
        ("11", "cd /missing && python -m app"),
        ("20", "set +e"),
        ("22", "export A=$(app)"),
        ("24", "! app --flag"),
        ("30", "fi"),
    ]


def test_gpuboxs_own_recipes_give_no_warning():
    cookbook = Cookbook(ROOT / "src/gpubox/data/init/recipes")
    assert {"example", "finetune"} <= set(cookbook.names)
    assert [warning for name in cookbook.names for warning in cookbook.get(name).warnings] == []


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ("! grep -q error log", ":4: YAML drops a !"),
        ("\n    - ls\n    - ! grep -q error log", ":6: YAML drops a !"),
        ("\n    - ls\n    - echo result: 1", ":6: checks.b.run: .* put the command in quotes"),
        ("\n    - [ -f a ]", ":5: checks.b.run: .* put the command in quotes"),
        ("[ -f a ]", ":4: checks.b.run: .* put the command in quotes"),
        ("[]", ":4: checks.b.run: expected at least one value"),
        ("[ls, '']", ":4: checks.b.run: .* at least 1 "),
        (str(["a" * 4000] * 3), ":4: checks.b.run: .* put it into a script"),
    ],
)
def test_a_run_that_yaml_would_change_or_that_is_no_command_is_refused(tmp_path, run, cause):
    (tmp_path / "a.yaml").write_text(f"version: 1\nchecks:\n  b:\n    run: {run}\n")
    with pytest.raises(InputError, match=cause):
        Cookbook(tmp_path).get("a")
