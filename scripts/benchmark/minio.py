"""A throwaway MinIO server on a free loopback port, for the benchmark, the tests and check-trino.

This module needs only the standard library.
"""

import hashlib
import hmac
import os
import shutil
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Self
from urllib.parse import quote
from xml.etree import ElementTree

from benchmark.servers import PATIENCE_SECONDS, free_port

KEY_ID = "analyst-key-id"
SECRET = "s3cr3t/of+the:analyst"
BUCKET = "lake"
REGION = "us-east-1"


def find_minio() -> Path:
    """Where scripts/deps installs it."""
    return Path(os.environ.get("MINIO") or Path.home() / ".cache/seriesfs/minio") / "bin/minio"


def sign(method: str, path: str, query: str, headers: dict[str, str]) -> str:
    """The Authorization header, by AWS's signature version 4."""
    names = sorted(headers)
    moment = headers["x-amz-date"]
    scope = f"{moment[:8]}/{REGION}/s3/aws4_request"
    request = "\n".join([method, path, query, *(f"{name}:{headers[name]}" for name in names), "",
                         ";".join(names), headers["x-amz-content-sha256"]])
    text = f"AWS4-HMAC-SHA256\n{moment}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    key = f"AWS4{SECRET}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return (f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, SignedHeaders={';'.join(names)}, "
            f"Signature={key.hex()}")


class MinIO:
    """As a context manager, it is running, and has an empty BUCKET."""

    program = "minio"
    path = find_minio()

    def __init__(self) -> None:
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = {"AWS_ENDPOINT_URL": self.endpoint, "AWS_REGION": REGION,
                            "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET,
                            "AWS_EC2_METADATA_DISABLED": "true"}

    @classmethod
    def is_installed(cls) -> bool:
        return cls.path.exists()

    def url(self, prefix: str) -> str:
        return f"s3://{BUCKET}/{prefix}"

    def storage_options(self) -> dict[str, str]:
        """For deltalake."""
        return {**self.environment, "AWS_ALLOW_HTTP": "true"}

    def request(self, method: str, key: str = "", query: str = "", body: bytes = b"") -> bytes:
        path = quote(f"/{BUCKET}/{key}")
        headers = {"host": f"127.0.0.1:{self.port}",
                   "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
                   "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())}
        headers["authorization"] = sign(method, path, query, headers)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, f"{path}?{query}", body, headers)
            reply = connection.getresponse()
            content = reply.read()
        finally:
            connection.close()
        if reply.status >= 300:
            raise OSError(f"{method} {path}: {reply.status} {content!r}")
        return content

    def get(self, key: str) -> bytes:
        return self.request("GET", key)

    def put(self, key: str, content: bytes) -> None:
        self.request("PUT", key, body=content)

    def remove(self, key: str) -> None:
        self.request("DELETE", key)

    def keys(self, prefix: str) -> list[str]:
        """All that start with `prefix`, in order."""
        found: list[str] = []
        while True:
            after = f"&start-after={quote(found[-1], safe='')}" if found else ""
            page = ElementTree.fromstring(
                self.request("GET", query=f"list-type=2&prefix={quote(prefix, safe='')}{after}"))
            found += [key.text or "" for key in page.iterfind("{*}Contents/{*}Key")]
            if page.findtext("{*}IsTruncated") != "true":
                return found

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="seriesfs-minio-"))
        environment = {"HOME": str(self.folder), "MINIO_ROOT_USER": KEY_ID,
                       "MINIO_ROOT_PASSWORD": SECRET, "MINIO_UPDATE": "off",
                       "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                [self.path, "server", "--address", f"127.0.0.1:{self.port}", self.folder / "data"],
                env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.request("PUT")
                return self
            except OSError:
                time.sleep(0.05)
        said = (self.folder / "log").read_text()
        self.__exit__()
        raise RuntimeError(f"MinIO did not start: {said}")

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)
