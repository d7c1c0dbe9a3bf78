"""The keys of an application: how they are read, what they render to, and the line that `run` makes of them."""

import json
import os
import random
import re
import shlex

import jsonschema
import pytest
import yaml

from gpubox.matrix import recipe_schema
from gpubox.render.additions import record
from gpubox.render.applications import labels, on_one_line
from gpubox.render.context import render
from gpubox.util.errors import InputError
from own_applications import COMMIT, target_with
from support import gpubox, mutated, run

GIT = {"git": "https://example.org/team/app.git"}
MODEL = {"repository": "team/open", "revision": COMMIT, "files": ["config.json"]}
WHOLE = {
    "sources": [{**GIT, "to": "/opt/app"}],
    "run": ["python prepare.py", "test -e ready"],
    "command": "python main.py --listen",
    "ports": [8188, 9000],
    "user": "app",
    "health": "/stats",
    "models": [{**MODEL, "to": "/opt/app/models", "variable": "WEIGHTS"}],
}
AWKWARD = 'echo "it\'s $HOME" `id` \\\n  {{ x }} é\n%post\nRUN false # \\'


def application(tmp_path, text):
    return target_with(tmp_path, app=f"version: 1\n{text}")[0].recipes[0].application


def rendered(tmp_path, **recipes):
    target, matrix = target_with(tmp_path, **recipes)
    return {name: content.decode() for name, content in render(target, matrix.locks).files.items()}


@pytest.mark.parametrize("text", ["8188", '"8188"', "[8188]", "[8188/tcp, 8188]", '["8188:8188"]'])
def test_a_port_as_people_type_it(tmp_path, text):
    assert application(tmp_path, f"ports: {text}").ports == (8188,)


def test_a_list_is_a_program_and_its_arguments(tmp_path):
    found = application(tmp_path, "command: [python, -c, print('a b'), 80, ' ']\nhealth: [CMD, test, -e, a b]")
    assert shlex.split(found.command) == ["python", "-c", "print('a b')", "80", " "]
    assert found.health_line == "test -e 'a b'"


@pytest.mark.parametrize(
    ("health", "is_path"),
    [("/", True), ("/v1/models?a=1&b", True), ("/opt/app/ready", False), ("/app/ok.sh", False), ("/ok --now", False)],
)
def test_health_is_a_path_or_a_shell_line(tmp_path, health, is_path):
    line = application(tmp_path, f"ports: [81, 82]\nhealth: {health}").health_line
    assert shlex.split(line)[-1] == f"http://localhost:81{health}" if is_path else line == health


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        *(
            ({"sources": [{**GIT, "to": place}]}, "the image needs")
            for place in ("/", "/usr", "/usr/lib/app", "/usr/src", "/opt/", "/opt/gpubox/app", "/workspace", "/tmp/app")
        ),
        ({"sources": [{**GIT, "to": "/opt/app/../gpubox"}]}, "not a plain path"),
        ({"sources": [{**GIT, "to": "/opt/app", "build": "make"}]}, "cannot have `build`; use the recipe's own `run`"),
        ({"sources": [{**GIT, "to": "/opt/app", "gpu_compiler": True}]}, "cannot have `gpu_compiler`"),
        ({"ports": 70000}, "not a TCP port"),
        ({"ports": "80, 81"}, "write several as in [8000, 8001]"),
        ({"ports": "9000:80"}, "`run --port 9000:80` chooses the host's"),
        ({"user": "a; reboot"}, "is not a user"),
        ({"command": ["python a.py", "python b.py"]}, "join several commands with &&"),
        ({"health": "/stats"}, "so the recipe needs `ports`"),
        ({"health": "http://localhost:80/stats", "ports": 80}, "write the path alone"),
        ({"models": [{**MODEL, "revision": "main"}]}, "a branch or a tag can move"),
        ({"models": [{**MODEL, "files": "../token"}]}, "is not a file's path"),
        ({"models": [{**MODEL, "to": "/usr/lib"}]}, "the image needs /usr"),
        ({"models": [{**MODEL, "variable": "MODEL"}]}, "gpubox sets MODEL"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, keys, said):
    with pytest.raises(InputError, match=rf"app\.yaml:\d+: .*{re.escape(said)}"):
        target_with(tmp_path, app=keys)


@pytest.mark.parametrize(
    ("recipes", "said"),
    [
        ({"a": {"command": "one"}, "b": {"ports": 80}}, "a and b conflict: each has a `command`"),
        (
            {"a": {"sources": WHOLE["sources"]}, "b": {"sources": [{**GIT, "ref": "v2", "to": "/opt/app/"}]}},
            "differ on /opt/app",
        ),
        ({"a": {"sources": WHOLE["sources"], "files": {"/opt/app": "a.yaml"}}}, "uses /opt/app for two things"),
        ({"a": {"env": {"WEIGHTS": "/x"}, "models": WHOLE["models"]}}, "uses WEIGHTS for two things"),
        ({"a": {"models": [MODEL]}, "b": {"models": [{**MODEL, "revision": "1" * 40}]}}, "team/open/config.json"),
    ],
)
def test_two_things_in_one_place_are_refused(tmp_path, recipes, said):
    with pytest.raises(InputError, match=said):
        target_with(tmp_path, **recipes)


def test_a_damaged_recipe_is_refused_or_rendered(tmp_path):
    text, generator, outcomes = yaml.safe_dump({"version": 1, **WHOLE}).encode(), random.Random(16), set()
    jsonschema.validate(yaml.safe_load(text), json.loads(recipe_schema.json_schema()))
    for _ in range(120):
        try:
            files = rendered(tmp_path, app=mutated(text, generator, b"[]{}:-/*$'\"\\ \n0a").decode())
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("rendered")
            assert not re.search(r"^(USER|ENTRYPOINT \[.+\])", files["Dockerfile"], re.MULTILINE)
    assert outcomes == {"refused", "rendered"}


def test_the_image_has_labels_and_stays_a_toolbox(tmp_path):
    files = rendered(tmp_path, app=WHOLE)
    found = labels(target_with(tmp_path, app=WHOLE)[0])
    assert json.loads(found.pop("io.gpubox.models")) == WHOLE["models"]
    assert found.pop("io.gpubox.health").endswith("http://localhost:8188/stats")
    assert {name.removeprefix("io.gpubox."): value for name, value in found.items()} == {
        "command": "python main.py --listen",
        "folder": "/opt/app",
        "ports": "8188,9000",
        "user": "app",
        "health-path": "/stats",
        "start-seconds": "300",
    }
    assert 'io.gpubox.command="python main.py --listen"' in files["Dockerfile"]
    instructions = re.findall(r"^(?:USER|ENTRYPOINT|CMD|EXPOSE|HEALTHCHECK) .*", files["Dockerfile"], re.MULTILINE)
    assert instructions == ["ENTRYPOINT []", 'CMD ["/bin/bash"]']
    assert "prepare.py" not in files["Dockerfile"] and "build-source" not in files["Dockerfile"]
    assert all("listens on 8188, 9000" in files[name] for name in ("distrobox.ini", "toolbox.sh", "apptainer.def"))


def test_an_application_is_copied_before_its_plug_in_and_the_recipes_files(tmp_path):
    sources = [{**GIT, "ref": "plug", "to": "/opt/app/nodes/x"}, *WHOLE["sources"]]
    files = rendered(tmp_path, app={"sources": sources, "files": {"/opt/app/own.yaml": "app.yaml"}, "command": "a"})
    places = re.findall(r'^COPY .*"(/opt/app.*)"\]', files["Dockerfile"], re.MULTILINE)
    assert places == ["/opt/app", "/opt/app/nodes/x", "/opt/app/own.yaml"]
    assert 'io.gpubox.folder="/opt/app"' in files["Dockerfile"]


def test_the_users_text_stays_text(tmp_path):
    plain = rendered(tmp_path, app={"command": "a", "health": "b", "run": "c"})
    files = rendered(tmp_path, app={"command": AWKWARD, "health": 'test "$A" = \\', "run": AWKWARD})
    for name in ("Dockerfile", "distrobox.ini", "toolbox.sh", "apptainer.def"):
        assert len(files[name].splitlines()) == len(plain[name].splitlines())
    assert r'io.gpubox.health="test \"\$A\" = \\"' in files["Dockerfile"]
    assert "{{" not in files["apptainer.def"]


def test_the_definition_and_the_start_script_run_the_command(tmp_path):
    files = rendered(tmp_path, app={"command": "printf '%s|' \"it's\" '{{{ x }}}' \\\n  é \"$@\"\necho 2"})
    for script in (files["config/start-application"], files["apptainer.def"].split("%runscript\n")[1].splitlines()[0]):
        assert run("sh", "-c", script, "sh", "a b").stdout.endswith("it's|{{{ x }}}|é|a b|2\n")


def test_any_text_does_the_same_on_one_line():
    generator = random.Random(16)
    texts = ["".join(generator.choices("\n\t\r\\'\"$`!é\u2028x0a ", k=12)) for _ in range(200)]
    lines = [on_one_line(f"printf '%s\\0' {shlex.quote(text)}") for text in texts]
    assert all(line.isprintable() for line in lines)
    assert run("bash", "-c", f"{{ {'; '.join(lines)}; }} | od -An -v -tx1").stdout.split() == [
        f"{byte:02x}" for text in texts for byte in f"{text}\0".encode()
    ]


@pytest.mark.parametrize(
    "change",
    [{"models": [{**WHOLE["models"][0], key: value}]} for key, value in (("revision", "1" * 40), ("files", "a"))]
    + [{"command": "other"}, {"health": "true"}, {"user": "root"}, {"ports": 81}],
)
def test_what_verify_goes_by_is_bound_to_the_report_like_a_check(tmp_path, change):
    before, after = (json.loads(record(target_with(tmp_path, app=keys)[0])) for keys in (WHOLE, WHOLE | change))
    assert before["recipes"][0]["checks"] != after["recipes"][0]["checks"]


def test_a_step_that_loses_a_failure_gets_a_warning(tmp_path):
    text = "version: 1\nrun:\n  - make && make install\n  - |\n    make && make check\n    ls\nhealth: a || echo no\n"
    warnings = target_with(tmp_path, app=text)[1].cookbook.get("app").warnings
    assert [re.search(r"yaml:(\d+): warning", warning)[1] for warning in warnings] == ["5", "7"]


@pytest.fixture
def run_line(tmp_path):
    def line(*flags, **changes):
        target_with(tmp_path, app={**WHOLE, "models": [], **changes})
        env = {"PATH": "/nonexistent", "GPUBOX_ENGINE": ""}
        printed = gpubox("run", "--dry", "--target", "cpu-app", "--engine", "docker", *flags, cwd=tmp_path, env=env)
        words = shlex.split(printed.stdout)
        names = ("--publish", "--workdir", "--user", "-c", "--env")
        return {name: [words[at + 1] for at, word in enumerate(words) if word == name] for name in names}

    return line


def test_run_starts_the_command_and_publishes_its_ports_on_loopback(run_line):
    line = run_line()
    assert not any(setting.startswith("HF_HOME") for setting in line.pop("--env"))
    assert line == {
        "--publish": ["127.0.0.1:8188:8188", "127.0.0.1:9000:9000"],
        "--workdir": ["/opt/app"],
        "--user": ["app"],
        "-c": [WHOLE["command"]],
    }
    line = run_line("--port", "80:8188", user=None)
    assert (line["--publish"], line["--user"]) == (["127.0.0.1:80:8188"], [f"{os.getuid()}:{os.getgid()}"])
    assert "HF_HOME=/cache/huggingface" in line["--env"]
    assert run_line("--network", "host")["--publish"] == []


@pytest.mark.parametrize(("flags", "command"), [(["--shell"], []), (["--command", "id"], ["id"])])
def test_a_shell_or_another_command_can_run_beside_the_application(run_line, flags, command):
    line = run_line(*flags)
    assert (line["-c"], line["--publish"], line["--workdir"]) == (command, [], ["/workspace"])
