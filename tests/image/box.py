"""The place where checks run: a container through testinfra, or the current Python."""

import json
import shlex
import subprocess
import sys
from dataclasses import dataclass

import pytest
import testinfra

from gpubox import paths

TIMED_OUT = 124
QUICK_SECONDS, WORKLOAD_SECONDS = 120, 600


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def last_words(self):
        lines = (self.err.strip() or self.out.strip()).splitlines()
        return lines[-1][:400] if lines else f"exit code {self.code}"


class Box:
    def __init__(self, settings, scratch):
        self.settings = settings
        self.scratch = scratch
        container = settings.container
        self.host = container and testinfra.get_host(f"{container.engine}://{container.name}")
        self.python = "python" if container else sys.executable
        self._probed = {}

    def run(self, *command, seconds=QUICK_SECONDS):
        if self.host:
            done = self.host.run(shlex.join(["timeout", "--kill-after=5", str(seconds), *command]))
            result = Result(done.rc, done.stdout, done.stderr)
        else:
            try:
                done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, cwd=self.scratch)
                result = Result(done.returncode, done.stdout, done.stderr)
            except subprocess.TimeoutExpired:
                result = Result(TIMED_OUT, "", "")
        assert result.code != TIMED_OUT, f"{shlex.join(command)[:80]} did not end in {seconds} s"
        return result

    def output(self, *command):
        result = self.run(*command)
        assert result.code == 0, result.last_words
        return result.out.strip()

    def script(self, name, *arguments):
        """What a file of scripts/ printed."""
        return json.loads(self.output(self.python, f"{self.settings.scripts}/{name}", *arguments).splitlines()[-1])

    def try_probe(self, name, *arguments):
        """Each run once, since a GPU check compares with the CPU's."""
        if (name, arguments) not in self._probed:
            command = [name] if self.host else [self.python, "-B", str(paths.PROBES / name)]
            self._probed[name, arguments] = self.run(*command, "--json", *arguments, seconds=WORKLOAD_SECONDS)
        result = self._probed[name, arguments]
        try:
            report = json.loads(result.out)
        except ValueError:
            pytest.fail(f"{name} gave no result (exit code {result.code}): {result.last_words}")
        assert report["ok"] == (result.code == 0), f"{name} ended with exit code {result.code}: {result.last_words}"
        return report

    def probe(self, name, device, *arguments):
        report = self.try_probe(name, "--device", device, *arguments)
        assert report["ok"], report["error"]
        return report
