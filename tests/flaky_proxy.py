"""A proxy before a real registry, which fails the requests that it is told to. Like hosted ones, it wants tokens."""

import http.client
import json
import socket
import struct
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from support import serving


@dataclass(frozen=True)
class Request:
    # From 0, since the last `fail`.
    number: int
    method: str
    path: str
    by_engine: bool


class Proxy:
    def __init__(self):
        self.counting = threading.Lock()
        self.fail(lambda _: None)

    def fail(self, fault_of):
        """`fault_of` gets a request, and returns None, a status, "drop", "lose the answer" or "cut the answer"."""
        self.fault_of, self.seen, self.failed = fault_of, [], []

    def fail_number(self, number, fault, lasting=False):
        self.fail(lambda request: fault if request.number == number or (lasting and request.number > number) else None)


@contextmanager
def proxy_before(registry):
    proxy = Proxy()

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            # The engines try TLS first.
            if self.rfile.peek(1)[:1] == b"\x16":
                self.rfile.read1()
                self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
            else:
                super().handle()

        def do_GET(self):
            body, by_engine = self.read_body(), "python-requests" not in self.headers["User-Agent"]
            with proxy.counting:
                proxy.seen.append(request := Request(len(proxy.seen), self.command, self.path, by_engine))
                if fault := proxy.fault_of(request):
                    proxy.failed.append(request)
            if isinstance(fault, int):
                self.reply(fault, {}, b"<html>Not now</html>")
            elif fault == "drop":
                self.reset()
            else:
                status, headers, content = self.answer(body)
                if fault == "lose the answer":
                    self.reset()
                else:
                    self.reply(status, headers, content, len(content) // 2 if fault else None)

        do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        def read_body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = b""
            while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                body += chunk
            return body

        def answer(self, body):
            if self.path.startswith("/token"):
                return 200, {}, json.dumps({"token": "granted"}).encode()
            if self.path.startswith("/v2/") and self.headers["Authorization"] != "Bearer granted":
                return 401, {"WWW-Authenticate": f'Bearer realm="http://{proxy.address}/token",service="test"'}, b""
            headers = {name: ", ".join(self.headers.get_all(name)) for name in self.headers}
            headers.pop("Transfer-Encoding", None)
            with closing(http.client.HTTPConnection(registry.address)) as onward:
                onward.request(self.command, self.path, body, headers)
                response = onward.getresponse()
                del response.headers["Transfer-Encoding"]
                return response.status, dict(response.headers), response.read()

        def reply(self, status, headers, content, cut_at=None):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content[:cut_at])

        def reset(self):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()

        def log_message(self, *_):
            pass

    with serving(Handler) as url:
        proxy.address = url.removeprefix("http://")
        yield proxy
