"""Recipes with applications, and a stand-in for the Hugging Face hub."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import yaml

from gpubox.matrix.load import load
from gpubox.matrix.select import select
from support import run

COMMIT = "c0ffee" * 6 + "abcd"
HUB_TOKEN = "hf_staysOutOfAllOutput"
HUB_FILES = {"config.json": b'{"size": 3}', "weights/a.bin": b"first", "weights/b.bin": b"second", "README.md": b"hi"}


def target_with(folder, stack="cpu", **recipes):
    """Writes a matrix and these recipes, and returns the target that has them all, with the matrix."""
    (folder / "recipes").mkdir(exist_ok=True)
    (folder / "matrix.yaml").write_text("version: 1\nstacks: {cpu: , cuda12.6: }\n")
    for name, content in recipes.items():
        text = content if isinstance(content, str) else yaml.safe_dump({"version": 1, **content})
        (folder / "recipes" / f"{name}.yaml").write_text(text)
    matrix = load(folder / "matrix.yaml")
    [target] = select(matrix, ["-".join([stack, *recipes])])
    return target, matrix


def committed(folder):
    """Makes the folder a repository, and returns its address."""
    for arguments in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "a"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments, cwd=folder)
    return folder.as_uri()


class Hub(BaseHTTPRequestHandler):
    """It has team/open and team/gated. The paths and headers are those that huggingface_hub's source reads."""

    def do_GET(self):
        path = unquote(self.path.partition("?")[0])
        asked = re.fullmatch(r"/api/models/(\w+/\w+)/revision/(\w+)()|/(\w+/\w+)/resolve/(\w+)/(.+)", path)
        repository, revision, name = (part for part in asked.groups() if part is not None) if asked else ("", "", "")
        if repository not in ("team/open", "team/gated"):
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if revision != COMMIT:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if not name:
            listed = {"id": repository, "sha": COMMIT, "siblings": [{"rfilename": one} for one in HUB_FILES]}
            return self.answer(200, {}, json.dumps(listed).encode())
        if repository == "team/gated" and self.headers["Authorization"] != f"Bearer {HUB_TOKEN}":
            return self.answer(401, {"X-Error-Code": "GatedRepo"})
        etag = f'"{hashlib.sha256(HUB_FILES[name]).hexdigest()}"'
        return self.answer(200, {"X-Repo-Commit": COMMIT, "ETag": etag}, HUB_FILES[name])

    do_HEAD = do_GET

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
