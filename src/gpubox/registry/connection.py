"""Requests to one repository of a registry, with the engines' logins and certificates."""

import base64
import re
import ssl
from functools import cached_property
from http.cookiejar import DefaultCookiePolicy
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from gpubox.engines import logins
from gpubox.util import network
from gpubox.util.errors import FailedError, GpuboxError, InputError, MissingError
from gpubox.util.retries import PassingError, patiently
from gpubox.util.text import excerpt

# The time allowed to connect, and that between two bytes.
SECONDS = (15, 120)
BUSY = (408, 429, *range(500, 600))
# The registry has lost an upload, or does not show it yet. That says nothing of what it takes.
LOST_UPLOAD = {"BLOB_UPLOAD_UNKNOWN", "BLOB_UPLOAD_INVALID", "MANIFEST_BLOB_UNKNOWN", "DIGEST_INVALID", "SIZE_INVALID"}
READS = ("GET", "HEAD")
DOCKER_HUB = {"docker.io": "registry-1.docker.io", "index.docker.io": "registry-1.docker.io"}


class RefusedError(FailedError):
    """The registry understood a request, and will not do it."""

    def __init__(self, message: str, remedy: str, response: requests.Response) -> None:
        super().__init__(message, remedy)
        self.status = response.status_code
        self.writing = response.request.method not in READS


class _Adapter(HTTPAdapter):
    """Trusts the system's CAs and the engines' for this host, besides those that requests has."""

    def __init__(self, host: str) -> None:
        self._host = host
        super().__init__()

    @cached_property
    def _context(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for folder in logins.certificate_dirs(self._host):
            try:
                for authority in folder.glob("*.crt"):
                    context.load_verify_locations(authority)
                for own in folder.glob("*.cert"):
                    context.load_cert_chain(own, own.with_suffix(".key"))
            except OSError as error:
                raise InputError(f"A certificate in {folder} cannot be used: {error}", "Replace it.") from None
        return context

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self._context} if host["scheme"] == "https" else pool


class Connection:
    def __init__(self, repository: str) -> None:
        self.repository = repository
        self.host, _, self._path = repository.partition("/")
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Adapter(self.host))
        # A proxy cannot reach this machine's loopback.
        self._session.trust_env = not logins.on_loopback(repository)
        # Harbor wants a CSRF token with each write that brings its cookie back.
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self._authorization: str | None = None
        # Whether the registry has ever answered, if only with an error.
        self.answered = False

    @cached_property
    def _root(self) -> str:
        # A server that expects TLS answers plain HTTP with 400.
        if (
            logins.allows_plain_http(self.repository)
            and self._send("GET", f"http://{self.host}/v2/").status_code != 400
        ):
            return f"http://{self.host}"
        return f"https://{DOCKER_HUB.get(self.host, self.host)}"

    def request(self, method: str, place: str, **options: Any) -> requests.Response:
        """`place` is below the repository, or an address that the registry gave. Of the errors, only 404 returns."""
        return patiently(lambda: self.request_once(method, place, **options))

    def request_once(self, method: str, place: str, **options: Any) -> requests.Response:
        url = urljoin(f"{self._root}/v2/{self._path}/", place)
        # Uploads may go to a storage service, which is not to see the login.
        own = _origin(url) == _origin(self._root)
        response = self._send(method, url, self._authorization if own else None, **options)
        if own and response.status_code in (401, 403):
            challenge = response.headers.get("WWW-Authenticate", "")
            for login in logins.stored_logins(self.repository) or [{}]:
                if authorization := self._answer(challenge, login, writing=method not in READS):
                    self._authorization = authorization
                    response = self._send(method, url, authorization, **options)
                    if response.status_code not in (401, 403):
                        break
        if not response.ok and response.status_code != 404:
            raise self.refusal(response)
        return response

    def refusal(self, response: requests.Response) -> GpuboxError:
        try:
            errors = response.json()["errors"]
            said = "; ".join(str(error["message"]) for error in errors)
            lost = any(error.get("code") in LOST_UPLOAD for error in errors)
        except (ValueError, KeyError, TypeError):
            said, lost = response.reason, False
        message = f"The registry answers {response.status_code} for {self.repository}: {excerpt(said, 300)!r}"
        if response.status_code in (401, 403):
            remedy = f"Check `podman login {self.host}`, or `docker login`, and that account's rights."
        elif response.status_code in BUSY or lost:
            return PassingError(message, "Try again later.", _asked_wait(response))
        else:
            remedy = "Check the registry's name, and that it lets you make this repository."
        return RefusedError(message, remedy, response)

    def _answer(self, challenge: str, login: dict[str, str], writing: bool) -> str | None:
        scheme, _, rest = challenge.partition(" ")
        pair = f"{login.get('username')}:{login.get('password')}".encode()
        basic = f"Basic {base64.b64encode(pair).decode()}" if "password" in login else None
        if scheme.lower() != "bearer":
            return basic
        fields = dict(re.findall(r'(\w+)="([^"]*)"', rest))
        realm = fields.get("realm") or ""
        if not realm.startswith(("https://", f"{urlsplit(self._root).scheme}://")):
            raise FailedError(
                f"{self.host} asks for the login at {excerpt(realm, 200)!r}, which has no TLS. It was not sent."
            )
        asked = {"service": fields.get("service"), "scope": f"repository:{self._path}:pull{',push' if writing else ''}"}
        if refresh := login.get("identitytoken"):
            form = {**asked, "grant_type": "refresh_token", "refresh_token": refresh, "client_id": "gpubox"}
            response = self._send("POST", realm, data=form)
        else:
            response = self._send("GET", realm, basic, params=asked)
        try:
            granted = response.json()
            return f"Bearer {granted.get('token') or granted['access_token']}"
        except (ValueError, KeyError, AttributeError):
            return None

    def _send(self, method: str, url: str, authorization: str | None = None, **options: Any) -> requests.Response:
        # This must be passed as `auth`, or requests would replace the header with what .netrc has.
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if authorization:
                request.headers["Authorization"] = authorization
            return request

        try:
            response = self._session.request(method, url, auth=sign, timeout=SECONDS, **options)
        except requests.RequestException as error:
            raise self._no_answer(error) from None
        # That may be no more than a TLS server's answer to plain HTTP.
        self.answered |= response.status_code != 400
        if response.status_code in BUSY:
            raise self.refusal(response)
        return response

    def _no_answer(self, error: requests.RequestException) -> MissingError:
        remedy = "Check the registry's name, and that this machine reaches it."
        if isinstance(error, requests.exceptions.ChunkedEncodingError):
            self.answered = True
            return PassingError(f"The answer of the registry {self.host} broke off", "Try again later.")
        dropped = re.search(r"connection (reset|aborted)|read timed out|\bEOF\b", str(error), re.IGNORECASE)
        cause = dropped or network.UNREACHABLE.search(str(error)) or re.search(r"timed out|\[SSL[^]]*]", str(error))
        message = f"The registry {self.host} cannot be reached: {cause[0].lower() if cause else type(error).__name__}"
        if isinstance(error, requests.exceptions.SSLError) and not dropped:
            return MissingError(
                message,
                f"Put its CA into /etc/containers/certs.d/{self.host}/ca.crt. "
                f"If it has no TLS, set GPUBOX_PLAIN_HTTP={self.host}.",
            )
        return PassingError(message, remedy, doubtful=not (self.answered or dropped))


def _asked_wait(response: requests.Response) -> float | None:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except InvalidHeader:
        return None


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
