"""What Debian's registry does not show: tokens, pages, waits and damage. The servers are mocks on loopback."""

import base64
import json
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import docker
import pytest

from gpubox.engines import Image
from gpubox.engines.podman import Podman
from gpubox.publish import published
from gpubox.registry.repository import MANIFEST_TYPES, Repository, digest_of
from gpubox.util import retries
from gpubox.util.errors import FailedError, MissingError
from registries import PASSWORD, USER, write_login
from support import serving

BASIC = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


@pytest.fixture
def mock(tmp_path, monkeypatch):
    """`answer` gets a request, and returns its status, headers and body."""
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "auth.json"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    def serve(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

            do_HEAD = do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        return serving(Handler)

    return serve


def repository_at(url):
    return Repository(f"{urlsplit(url).netloc}/team/gpubox")


def test_tokens_pages_and_uploads_to_another_host(mock, tmp_path):
    stored = []

    def storage(request):
        stored.append((request.headers.get("Authorization"), request.body, parse_qs(urlsplit(request.path).query)))
        return 201, {}, b""

    def registry(request):
        given = request.headers.get("Authorization")
        if request.path.startswith("/token"):
            asked = parse_qs(urlsplit(request.path).query or request.body.decode())
            known = given == BASIC or asked.get("refresh_token") == ["refresh"]
            return (200, {}, {"token": asked["scope"][0]}) if known else (401, {}, {})
        needed = "Bearer repository:team/gpubox:pull" + (",push" if request.command == "POST" else "")
        if not (given or "").startswith(needed):
            return 401, {"WWW-Authenticate": f'Bearer realm="{url}/token",service="test",scope="a:b:c,d"'}, {}
        if request.command != "GET":
            return (202, {"Location": f"{other}/upload?state=1"}, b"") if request.command == "POST" else (404, {}, b"")
        if "last=" in request.path:
            return 200, {}, {"tags": ["b"]}
        return 200, {"Link": '</v2/team/gpubox/tags/list?last=a>; rel="next"'}, {"tags": ["a"]}

    with mock(storage) as other, mock(registry) as url:
        host = urlsplit(url).netloc
        write_login(tmp_path / "auth.json", host, "out of date")
        with pytest.raises(FailedError, match="login"):
            repository_at(url).tags()
        write_login(tmp_path / "config.json", host)
        repository = repository_at(url)
        assert repository.tags() == ["a", "b"]
        repository.put_blob(b"data", "text/plain")
        assert stored == [(None, b"data", {"state": ["1"], "digest": [digest_of(b"data")]})]
        (tmp_path / "config.json").write_text(json.dumps({"auths": {host: {"identitytoken": "refresh"}}}))
        assert repository_at(url).tags() == ["a", "b"]


def test_an_index_is_read_through_and_damage_is_refused(mock):
    held = {}

    def put(document, **more):
        content = json.dumps(document).encode()
        held[digest_of(content)] = content
        return {"mediaType": "any", "digest": digest_of(content), "size": len(content), **more}

    def registry(request):
        content = held.get(request.path.rsplit("/", 1)[1])
        return (200, {"Content-Type": MANIFEST_TYPES[2]}, content) if content else (404, {}, {})

    config = put({"history": [{"created_by": "ENV", "empty_layer": True}, {"created_by": "RUN"}]})
    members = [
        put({"config": put({})}, platform={"architecture": "unknown"}),
        put({"config": config, "layers": [put("layer")]}, platform={"architecture": "amd64"}),
    ]
    index = put({"manifests": members})["digest"]
    with mock(registry) as url:
        repository = repository_at(url)
        image = published.read(repository, index)
        assert (image.digest, image.image_id, image.layers[0].instruction) == (index, config["digest"], "RUN")

        evidence = f"{index.replace(':', '-')}.evidence"
        damage = [
            (evidence, b'{"annotations": {"io.gpubox.evidence.version": "2"}}', "newer gpubox"),
            (evidence, b"<html>Sign in</html>", "cannot be read"),
            (config["digest"], b"{}", "does not have that digest"),
        ]
        for name, content, cause in damage:
            held[name] = content
            with pytest.raises(FailedError, match=cause):
                published.read(repository, index)


@pytest.fixture
def waits(monkeypatch):
    """They are noted, and not waited."""
    noted = []
    monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=noted.append))
    return noted


def in_turn(*answers):
    """For the list of tags. The last one lasts."""
    left = list(answers)
    return lambda request: (left.pop(0) if left[1:] else left[0]) if "tags" in request.path else (404, {}, {})


LISTED = (200, {}, {"tags": ["a"]})


def test_it_waits_as_long_as_it_is_asked_to(mock, waits):
    asked = ["7", formatdate(time.time() + 100, usegmt=True), "soon"]
    with mock(in_turn(*((429, {"Retry-After": text}, {}) for text in asked), LISTED)) as url:
        assert repository_at(url).tags() == ["a"]
    assert waits == [7, pytest.approx(70, abs=30), retries.WAIT_SECONDS[2]]


@pytest.mark.parametrize(
    ("answer", "cause", "retried"),
    [
        ((503, {"Retry-After": "3600"}, {}), "a wait of over 120 s", False),
        ((522, {}, b"<html>"), "answers 522.*tried 5 times", True),
        ((200, {"Content-Length": "99"}, b'{"tags": ['), "broke off", True),
    ],
)
def test_an_error_that_lasts_is_exit_3(mock, waits, answer, cause, retried):
    with mock(in_turn(answer)) as url, pytest.raises(MissingError, match=cause):
        repository_at(url).tags()
    assert waits == [*retries.WAIT_SECONDS] * retried


def test_a_missing_page_does_not_shorten_the_list(mock, waits):
    first = (200, {"Link": '</v2/team/gpubox/tags/list?last=a>; rel="next"'}, {"tags": ["a"]})
    with mock(in_turn(first, (404, {}, {}), first, (200, {}, {"tags": ["b"]}))) as url:
        assert repository_at(url).tags() == ["a", "b"]


def test_a_cookie_is_not_sent_back(mock):
    """Harbor would refuse the write, and `push` would take that for a refusal of the evidence."""
    with mock(
        lambda request: (403 if request.headers["Cookie"] else 200, {"Set-Cookie": "sid=1; Path=/"}, LISTED[2])
    ) as url:
        assert repository_at(url).tags() == ["a"]


def test_a_newer_podmans_early_failure_of_a_push_is_tried_again(mock, waits):
    """From 4.6 it answers 500, with no `message`. Here the mock is the engine's API."""
    failure = (500, {}, {"errorDetail": {"message": "received unexpected HTTP status: 503"}})
    found = {"Id": "abc", "Size": 0}

    class Newer(Podman):
        def __init__(self):
            pass

        def _client(self):
            return docker.APIClient(url, "1.41")

    image = Image(id="abc", tags=[], labels={}, size_bytes=0, entrypoint=[], env={})
    api = mock(lambda request: failure if "/push" in request.path else (200, {}, found))
    with api as url, pytest.raises(MissingError, match=r"status: 503 \(tried 5 times"):
        repository_at(url).push_from(Newer(), image, "one", print)
