"""Fixtures for a MinIO server of the tests' own, started once, and for faults on the way to it."""

import os
import threading
import uuid
from collections import namedtuple
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmark.minio import BUCKET, MinIO, sign

# `key` is within the bucket, and is empty for a listing.
Request = namedtuple("Request", "method key query headers body")
LOSE_REQUEST, LOSE_REPLY, CUT_REPLY = "lose the request", "lose the reply", "cut the reply"


@pytest.fixture(scope="session")
def minio_server():
    if not MinIO.is_installed():
        pytest.skip("MinIO is not installed; scripts/deps --tools installs it")
    with MinIO() as server:
        yield server


@pytest.fixture
def minio(minio_server, home, monkeypatch):
    """The server, with the only AWS settings that programs see. Tests share its bucket."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in minio_server.environment.items():
        monkeypatch.setenv(name, value)
    return minio_server


@pytest.fixture
def prefix():
    """A folder of the bucket for this test alone: minio.url(prefix)."""
    return uuid.uuid4().hex


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def setup(self):
        super().setup()
        self.server.connections += 1

    def forward(self, request):
        """Signs it again without the condition, if that is to be ignored."""
        headers = dict(request.headers)
        headers.pop("expect", None)
        if self.server.ignores_conditions and headers.pop("if-none-match", None):
            headers = {name: headers[name]
                       for name in ("host", "x-amz-date", "x-amz-content-sha256")}
            headers["authorization"] = sign(request.method, self.path, "", headers)
        upstream = HTTPConnection("127.0.0.1", self.server.target.port)
        upstream.request(request.method, self.path, request.body, headers)
        reply = upstream.getresponse()
        answer = reply.status, dict(reply.getheaders()), reply.read()
        upstream.close()
        return answer

    def serve(self):
        path, _, query = self.path.partition("?")
        request = Request(self.command, path.removeprefix(f"/{BUCKET}/"), query,
                          {name.lower(): value for name, value in self.headers.items()},
                          self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.server.requests.append(request)
        fault = self.server.fault(request)
        self.close_connection = isinstance(fault, str)
        if fault == LOSE_REQUEST:
            return
        status, headers, body = fault if isinstance(fault, tuple) else self.forward(request)
        self.server.bodies.append(len(request.body) + len(body))
        if fault == LOSE_REPLY:
            return
        self.send_response_only(status)
        headers.pop("Transfer-Encoding", None)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:len(body) // 2] if fault == CUT_REPLY else body)

    do_GET = do_PUT = do_DELETE = serve


class Proxy(ThreadingHTTPServer):
    """Stands between programs and MinIO.

    `fault(request)` is asked first, and may wait or act. It returns None to pass the request on,
    LOSE_REQUEST, LOSE_REPLY, CUT_REPLY, or (status, headers, body) to answer in the server's place.
    """

    request_queue_size = 128

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.target = target
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda request: None
        self.ignores_conditions = False
        self.thread = threading.Thread(target=self.serve_forever, args=[0.01], daemon=True)
        self.reset_counts()

    def start(self):
        self.thread.start()

    def __exit__(self, *_):
        if self.thread.is_alive():
            self.shutdown()
        self.server_close()

    def reset_counts(self):
        self.requests, self.bodies, self.connections = [], [], 0

    def bytes_moved(self):
        """Both ways, without headers."""
        return sum(self.bodies)

    def handle_error(self, request, client_address):
        """Programs get killed, and hang up."""


@pytest.fixture
def s3_proxy(minio, monkeypatch):
    """A Proxy, which programs now take for their endpoint."""
    with Proxy(minio) as proxy:
        proxy.start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
        yield proxy
