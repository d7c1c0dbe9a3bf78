"""No message, JSON document or log shows a password or a token that an address holds."""

import random

import pytest

from gpubox.build.log import build_log
from gpubox.host import troubles
from gpubox.util.errors import InputError
from gpubox.util.text import excerpt, masked
from support import gpubox, mutated

SECRET = "hunter2Zq"
WHEEL = "foo-1.0-py3-none-any.whl"
WITH_SECRETS = {
    "https://me:{}@example.org/simple": "https://****@example.org/simple",
    "https://{}@example.org/simple": "https://****@example.org/simple",
    "https://{}:x-oauth-basic@example.org/a": "https://****@example.org/a",
    "https://:{}@example.org": "https://****@example.org",
    "https://me@example.org:{}@example.org/a": "https://****@example.org/a",
    "https://me:a/b@{}@example.org/a": "https://****@example.org/a",
    "https://me:a#b?{}@example.org/a": "https://****@example.org/a",
    "http://me:{}@proxy/": "http://****@proxy/",
    "http://me:{}@[::1]:3128": "http://****@[::1]:3128",
    "foo @ git+https://me:{}@example.org/a/b.git@v1": "foo @ git+https://****@example.org/a/b.git@v1",
    "'me:{}@registry.example.org/team'": "'****@registry.example.org/team'",
    "proxy me:{}@10.0.0.1:3128 fails": "proxy ****@10.0.0.1:3128 fails",
    "`https://example.org/a?private_token={}`": "`https://example.org/a?private_token=****`",
    "(https://example.org/a?v=1&sig={}#sha256=ab).": "(https://example.org/a?v=****&sig=****#sha256=ab).",
    "foo@https://example.org/a?{}": "foo@https://example.org/a?****",
    "https://example.org?{}==": "https://example.org?****",
    "retries exceeded with url: /a/b?key={} (Caused by": "retries exceeded with url: /a/b?key=**** (Caused by",
    "https://example.org/t/ab-{}-0123456789/conda-forge": "https://example.org/t/****/conda-forge",
    "no file '/a/https:/{0}@example.org/b?c={0}'": "no file '/a/https:/****@example.org/b?c=****'",
    "'https://me:{}' is not a package": "'https://****' is not a package",
    "'foo @ https://{}' is not a package": "'foo @ https://****' is not a package",
}
HARMLESS = [
    "git+https://example.org/a/b.git@v1.2#subdirectory=c",
    "git+https://example.org:8443/a/b.git@release.one",
    "ssh://git@example.org/a/b.git and git@example.org:a/b.git@v1",
    "localhost:5000/gpubox:cpu@sha256:0123 debian:12-slim@sha256:0123",
    "http://127.0.0.1:8000, http://[::1]:8000/v1, 'http://localhost' and http://localhost:$PORT/v1",
    "https://${TOKEN}@example.org/a?key=${KEY} https://me:${TOKEN}@example.org",
    "docker://debian:bookworm and 'docker://ubuntu'",
    "did you mean 'cpu'? Is it in /opt/app? Write to someone@example.org",
    "undefined symbol: std::sort@GLIBCXX_3.4",
    "/usr/lib/libcuda.so.? and sm8?",
]


@pytest.mark.parametrize(("text", "expected"), WITH_SECRETS.items())
def test_a_secret_is_masked_once_and_for_all(text, expected):
    assert masked(text.format(SECRET)) == masked(expected) == expected


@pytest.mark.parametrize("text", HARMLESS)
def test_other_text_stays(text):
    assert masked(text) == text


@pytest.mark.parametrize("text", WITH_SECRETS)
def test_no_cut_shows_the_start_of_a_secret(text):
    assert not any(SECRET[:3] in excerpt(text.format(SECRET), length) for length in range(80))


def test_masking_takes_any_text():
    chance = random.Random(16)
    for _ in range(2000):
        noise = mutated(chance.choice([*HARMLESS, *WITH_SECRETS]).encode(), chance, b":/@?&=#' ").decode()
        assert SECRET not in masked(f"{noise} https://me:{SECRET}@example.org/a?b={SECRET} {noise}")


def test_an_error_of_the_api_holds_no_secret():
    error = InputError(f"https://me:{SECRET}@example.org", f"https://example.org/?key={SECRET}")
    assert SECRET not in f"{error} {error!r} {error.message} {error.remedy}"


def test_a_builds_log_and_its_failure_hold_no_secret(capsys):
    with build_log("cpu") as log:
        log.line(f"STEP 2/3: RUN pip install {'x' * 65} https://{SECRET}@example.org/{WHEEL}")
        log.line(f"ERROR: HTTP error 403 while getting https://example.org/{WHEEL}?private_token={SECRET}")
        failure = str(log.failure("The build"))
    assert "private_token=****" in failure
    assert SECRET[:3] not in failure + log.path.read_text() + capsys.readouterr().err


@pytest.mark.parametrize("padding", [0, 150, 500])
def test_a_line_that_explain_quotes_holds_no_secret(padding):
    failure = "RuntimeError: HIP error: invalid device function"
    [found] = troubles.search(f"https://{SECRET * 20}@example.org {'x' * padding} {failure} /a?key={SECRET}")
    assert failure in found.text
    assert SECRET[:3] not in found.text


LOGINS = [f"me:{SECRET}@", f"{SECRET}@", f"{SECRET}.{'x' * 200}@"]


@pytest.mark.parametrize("login", LOGINS)
def test_a_refused_matrix_shows_no_secret(matrix_file, login):
    matrix = matrix_file(
        f"version: 1\nregistry: {login}example.org/team\nrequire: https://{login}example.org\n"
        f"stacks:\n  rocm6.4:\n    index: https://{login}example.org/whl\n    torch: https://{login}example.org\n"
        f"  rocm6.3:\n    index: https://example.org/whl?key={SECRET}\n"
    )
    done = gpubox("targets", "--matrix", matrix, "--json", expect=2)
    assert "has 5 mistakes" in done.stdout
    assert SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize("login", LOGINS)
def test_a_refused_flag_shows_no_secret(login):
    done = gpubox("promote", "--registry", f"{login}example.org/team", "--json", expect=2)
    assert "podman login" in done.stderr
    assert SECRET not in done.stdout + done.stderr
