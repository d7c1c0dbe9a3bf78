"""A second, empty engine takes a build's steps from the registry. The step writes noise, so a repeat would show."""

import uuid

import pytest

from gpubox import engines
from gpubox.build import clean
from gpubox.build.log import build_log
from gpubox.matrix.load import load
from gpubox.matrix.select import select
from gpubox.publish.cache import RegistryCache
from gpubox.registry.repository import Repository
from services import docker_daemon, need
from support import run

NOISE = """#include <stdio.h>
#include <sys/random.h>
int main(void) { long n; getrandom(&n, sizeof n, 0); fprintf(fopen("/noise", "w"), "%ld", n); }
"""
DOCKERFILE = 'FROM localhost/gpubox-cache:base\nLABEL io.gpubox.stage=image\nRUN ["/make-noise"]\nCOPY probe /probe\n'


@pytest.mark.parametrize("name", ["podman", "docker"])
def test_a_new_runner_repeats_only_the_changed_step(name, team, private_podman, short_dir, cleanup, monkeypatch):
    need("gcc")
    folder = team.folder / "context"
    folder.mkdir()
    run("gcc", "-static", "-x", "c", "-", "-o", folder / "make-noise", input=NOISE)
    run("tar", "-cf", team.folder / "base.tar", "-C", folder, "make-noise")
    (folder / "Dockerfile").write_text(DOCKERFILE)
    [target] = select(load(team.folder / "matrix.yaml"), ["one"])

    def on_a_new_runner(probe, cached):
        unique = uuid.uuid4().hex[:6]
        if name == "podman":
            runner = private_podman(team.folder / unique)
        else:
            runner = cleanup.enter_context(docker_daemon(short_dir / unique))
            run("install", "-D", team.folder / "auth.json", f"{runner.env['DOCKER_CONFIG']}/config.json")
        (folder / "probe").write_text(probe)
        cache = RegistryCache(Repository(team.repository), [target])
        with monkeypatch.context() as patch, engines.connect(name) as available, build_log("one") as log:
            for variable, value in runner.env.items():
                patch.setenv(variable, value)
            engine, base = available.first(), "localhost/gpubox-cache:base"
            if not cache.fetch(engine, "base", base, log):
                engine.import_root(team.folder / "base.tar", base, {})
                cache.offer(engine, "base", base, log)
            layers = cache.layers(target) if cached else None
            request = engines.BuildRequest(context=folder, tag="built:1", args={}, labels={}, secrets={}, cache=layers)
            assert engine.build(request, log.line), log.path.read_text()
            engine.push(engine.image("built:1"), team.repository, "one--candidate", log.line)
            # What came from the registry is gpubox's to clean.
            taken = {tag for tag in runner.tags() if "gpubox-cache" in tag} - {base}
            assert taken <= set(clean.own_images(engine))
        return runner.cli(
            "image", "inspect", "--format={{range .RootFS.Layers}}{{.}} {{end}}", "built:1"
        ).stdout.split()

    first, second = on_a_new_runner("old", cached=True), on_a_new_runner("new", cached=True)
    assert second[:2] == first[:2]
    assert second[2] != first[2]
    assert on_a_new_runner("new", cached=False)[1] != first[1]
