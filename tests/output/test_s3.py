"""S3, through export --to delta:s3://, on a real MinIO and with faults on the way to it."""

import json
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmark.minio import KEY_ID, SECRET
from conftest import PATIENCE_SECONDS
from s3 import CUT_REPLY, LOSE_REPLY, LOSE_REQUEST, Proxy

KEYS = f"aws_access_key_id = {KEY_ID}\naws_secret_access_key={SECRET}\n"


class Bucket:
    """The Delta table that a test exports to."""

    def __init__(self, store, minio, prefix):
        self.store, self.minio, self.prefix, self.url = store, minio, prefix, minio.url(prefix)

    def export(self, *arguments):
        return json.loads(self.store.run("export", "d", "--to", f"delta:{self.url}", "--json",
                                         *arguments).stdout)

    def refusal(self, url=None):
        done = self.store.run("export", "d", "--to", f"delta:{url or self.url}", status=None)
        assert done.returncode in (1, 2)
        for secret in (KEY_ID, SECRET, "hunter2"):
            assert secret not in done.stderr + self.store.read("d/log.csv")
        return done.stderr

    def names(self):
        return [key.removeprefix(f"{self.prefix}/") for key in self.minio.keys(f"{self.prefix}/")]

    def data_files(self):
        return [name for name in self.names() if name.startswith("part-")]

    def read(self):
        table = pytest.importorskip("deltalake").DeltaTable(
            self.url, storage_options=self.minio.storage_options())
        return sorted(table.to_pyarrow_table()["x"].to_pylist())


@pytest.fixture
def bucket(store, minio, prefix):
    store.put("d", "time,x\n2024-03-01,1\n")
    return Bucket(store, minio, prefix)


def is_commit(request):
    return request.method == "PUT" and request.key.endswith(".json")


def error_reply(status, code, **headers):
    return status, headers, f"<Error><Code>{code}</Code><Message>hunter2</Message></Error>".encode()


def test_s3_keeps_the_promises_of_a_remote(seriesfs, minio, prefix):
    program = seriesfs.path.parent / "tests/test_remote"
    if not program.exists():
        pytest.skip("the unit tests are not built")
    subprocess.run([program, minio.url(f"{prefix}/a b")], check=True, timeout=PATIENCE_SECONDS)


def test_exports_are_read_from_the_bucket(store, bucket, s3_proxy):
    assert bucket.export()["to"] == f"delta:{bucket.url}"
    assert s3_proxy.connections == 1
    assert bucket.export()["files_kept"] == 1
    store.put("d", "time,x\n2024-03-02,2\n")
    bucket.export()
    assert bucket.read() == [1, 2]
    for file in store.path.iterdir():
        assert not file.is_file() or SECRET.encode() not in file.read_bytes()


def test_a_listing_goes_on_over_pages(bucket, s3_proxy):
    def small_pages(request):
        if request.key or "_delta_log" not in request.query:
            return None
        after = request.query.partition("start-after=")[2].replace("%2F", "/")
        rest = [key for key in bucket.minio.keys(f"{bucket.prefix}/_delta_log/") if key > after]
        return 200, {}, (f"<ListBucketResult><IsTruncated>{str(len(rest) > 1).lower()}"
                         f"</IsTruncated><Contents><Key>{rest[0]}</Key></Contents>"
                         "</ListBucketResult>").encode()

    bucket.export()
    s3_proxy.fault = small_pages
    assert [bucket.export()["delta_version"] for _ in range(3)] == [1, 2, 3]
    assert sum(map(is_commit, s3_proxy.requests)) == 4


def test_exports_at_once_each_add_their_version(bucket):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: bucket.export("--method", "append"), range(4)))
    assert sorted(result["delta_version"] for result in results) == [0, 1, 2, 3]
    assert bucket.read() == [1] * 4 and len(bucket.data_files()) == 4


def test_a_commit_of_another_engine_is_left_alone(bucket, s3_proxy):
    s3_proxy.fault = lambda request: (bucket.minio.put(request.key, b"{}") if is_commit(request)
                                      else None)
    assert "another writer changed the table" in bucket.refusal()
    assert bucket.minio.get(f"{bucket.prefix}/_delta_log/{0:020}.json") == b"{}"
    assert not bucket.data_files()


@pytest.mark.parametrize("fault", [
    LOSE_REQUEST, LOSE_REPLY, CUT_REPLY, error_reply(503, "SlowDown"),
    error_reply(409, "ConditionalRequestConflict")], ids=lambda fault: str(fault)[:16])
def test_each_request_may_fail_once(bucket, s3_proxy, fault):
    bucket.export()
    s3_proxy.reset_counts()
    s3_proxy.fault = lambda _: fault if len(s3_proxy.requests) % 2 else None
    assert bucket.export("--method", "append")["delta_version"] == 1
    assert bucket.read() == [1, 1]


def test_a_commit_whose_replies_are_all_lost_is_read_back(bucket, s3_proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    s3_proxy.fault = lambda request: LOSE_REPLY if is_commit(request) else None
    assert bucket.export("--method", "append")["delta_version"] == 0
    assert bucket.read() == [1]


def test_a_commit_that_may_exist_keeps_its_files(bucket, s3_proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    s3_proxy.fault = lambda request: LOSE_REPLY if request.key.endswith(".json") else None
    assert "history shows whether Delta version 0 was added" in bucket.refusal()
    assert bucket.read() == [1]


def test_a_server_that_would_overwrite_is_refused(bucket, s3_proxy):
    s3_proxy.ignores_conditions = True
    assert "does not obey If-None-Match" in bucket.refusal()
    assert not bucket.names()


def test_only_the_endpoint_is_contacted(bucket, s3_proxy, other_proxy, monkeypatch):
    other_proxy.start()
    for name in ("http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other_proxy.endpoint)
    s3_proxy.fault = lambda _: error_reply(307, "TemporaryRedirect", Location=other_proxy.endpoint)
    assert "redirects are not followed" in bucket.refusal()
    assert not other_proxy.connections


@pytest.mark.parametrize("reply, message", [
    (error_reply(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-1"}),
     "set AWS_REGION=eu-west-1"),
    ((404, {}, b"<html>hunter2"), "answered 404"),
    ((200, {}, b"<html>hunter2</html>"), "makes no sense"),
    ((200, {}, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
     "makes no sense"),
], ids=["region", "web server", "web page", "endless listing"])
def test_odd_replies_are_explained(bucket, s3_proxy, reply, message):
    s3_proxy.fault = lambda _: reply
    assert message in bucket.refusal()


@pytest.mark.parametrize("name, value, message", [
    ("AWS_SECRET_ACCESS_KEY", "hunter2", "SignatureDoesNotMatch"),
    ("AWS_SECRET_ACCESS_KEY", "", "there are no keys"),
    ("AWS_SESSION_TOKEN", "hunter2", "answered 40"),
    ("AWS_SESSION_TOKEN", "hunter2\r\nA: b", "control character"),
    ("AWS_ENDPOINT_URL", "http://me:hunter2@127.0.0.1:PORT", "must look like https://"),
    ("AWS_REGION", "hunter2/", "must look like eu-west-1"),
    ("AWS_PROFILE", "hunter2", "is in neither"),
])
def test_wrong_settings_are_explained(bucket, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value.replace("PORT", str(bucket.minio.port)))
    assert message in bucket.refusal()


@pytest.mark.parametrize("url, message", [
    ("s3://no-such-bucket/t", "create the bucket first"),
    ("s3://me:hunter2@lake/t", "and no more"),
    ("s3://lake/t?secret=hunter2", "and no more"),
    ("s3://lake/../t", "and no more"),
    ("gs://me:hunter2@lake/t", "local directory or s3://"),
])
def test_wrong_addresses_are_explained(bucket, url, message):
    assert message in bucket.refusal(url)


@pytest.mark.parametrize("profile, credentials, config", [
    ("", f"; mine\n[default]\r\n{KEYS}", ""),
    ("work", f"[default]\naws_access_key_id=x\n[work]\n{KEYS}",
     "[profile  work]\naws_access_key_id=y\ns3 =\n  region = nowhere/\n"),
    ("work", "", f"[profile work]\n{KEYS}[profile other]\naws_access_key_id=x\n"),
])
def test_keys_come_from_profiles(bucket, home, monkeypatch, profile, credentials, config):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", profile)
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text(credentials)
    (home / ".aws/config").write_text(config)
    assert bucket.export()["delta_version"] == 0


@pytest.fixture
def other_proxy(minio):
    with Proxy(minio) as proxy:
        yield proxy


def test_certificates_are_verified(bucket, other_proxy, home, monkeypatch):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", "cert"],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    other_proxy.socket = context.wrap_socket(other_proxy.socket, server_side=True)
    other_proxy.start()

    monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{other_proxy.server_port}")
    assert "set AWS_CA_BUNDLE" in bucket.refusal()
    monkeypatch.setenv("AWS_CA_BUNDLE", str(home / "cert"))
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"https://localhost:{other_proxy.server_port}")
    assert "subject name" in bucket.refusal()
    assert not other_proxy.requests
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3")
    assert bucket.export()["delta_version"] == 0
