"""Fixtures that run the real program on real stores and mounts.

$SERIESFS names the program (build/seriesfs by default), and $SERIESFS_SAMPLES a folder of outside
sample files. A sanitizer report from any process of a test, daemons included, fails that test.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 120
MEMORY_KIB = 256 * 1024

pytest_plugins = ["s3", "sql_servers", "syncing"]


def pytest_collection_modifyitems(config, items):
    """With $SERIESFS_BRIEF, each test runs only its last case. Those of input files run all."""
    if not os.environ.get("SERIESFS_BRIEF"):
        return
    last = {(item.path, item.originalname): item for item in items}
    kept = {*last.values(), *(item for item in items if item.path.parent.name == "input")}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


class Program:
    """Runs seriesfs, and checks its exit status unless status=None."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, text=True, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([self.path, *map(str, arguments)], capture_output=True,
                              encoding="utf-8" if text else None, timeout=PATIENCE_SECONDS,
                              **options)
        assert status in (None, done.returncode), (arguments, done.returncode, done.stderr)
        return done


class Store:
    """A store, driven by commands. It can stand wherever a path can."""

    def __init__(self, program, path):
        self.program = program
        self.path = path

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def run(self, command, *arguments, **options):
        return self.program(command, self.path, *arguments, **options)

    def put(self, dataset, content, *arguments, status=0):
        """Imports text or bytes, and returns the result or the refusal that --json prints."""
        data = content.encode() if isinstance(content, str) else content
        done = self.run("import", dataset, "-", "--json", *arguments, input=data, text=False,
                        status=None)
        assert status in (None, done.returncode), (done.stdout, done.stderr)
        return json.loads(done.stdout)

    def read_bytes(self, path):
        return self.run("cat", path, text=False).stdout

    def read(self, path):
        return self.read_bytes(path).decode()

    def size_bytes(self):
        return sum(file.stat().st_size for file in self.path.rglob("*") if file.is_file())


class Folder:
    """A dataset as its folder in a mount, which is made if need be."""

    def __init__(self, mount, name="demand"):
        self.path = mount / name
        self.path.mkdir(exist_ok=True)
        self.updates = self.path / "updates"
        self.rejected = self.path / "rejected"
        self.settings = self.path / "dataset.ini"

    def __truediv__(self, name):
        return self.path / name

    def drop(self, text, name="drop.csv"):
        (self.updates / name).write_text(text)

    def latest(self):
        return (self.path / "latest/data.csv").read_text()

    def versions(self):
        return len(os.listdir(self.path / "versions"))

    def log(self):
        with open(self.path / "log.csv", newline="") as file:
            return list(csv.DictReader(file))

    def results(self):
        return [entry["result"] for entry in self.log()]

    def reason(self, name):
        return (self.rejected / f"{name}.error.txt").read_text()


def is_mounted(path):
    """Also true of a mount whose daemon has died, unlike os.path.ismount()."""
    escaped = str(path).replace("\\", "\\134").replace(" ", "\\040")
    return f" {escaped} " in Path("/proc/self/mountinfo").read_text()


def processes_naming(path):
    """The ids of the seriesfs processes that have `path` among their arguments."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            words = (folder / "cmdline").read_bytes().split(b"\0")
        except OSError:
            continue
        if words[0].endswith(b"seriesfs") and os.fsencode(path) in words:
            found.append(int(folder.name))
    return found


def release_mount(program, point):
    """Unmounts whatever state it is in, and waits until the daemon has said its last."""
    if is_mounted(point):
        program("unmount", point, status=None)
    if is_mounted(point):
        subprocess.run(["fusermount3", "-uz", point], check=True)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while processes_naming(point):
        assert time.monotonic() < deadline, f"the daemon of {point} does not exit"
        time.sleep(0.005)


@pytest.fixture(autouse=True)
def sanitizer_reports(tmp_path_factory, monkeypatch):
    """Reports go to files, since a daemon has no standard error."""
    folder = tmp_path_factory.mktemp("sanitizer")
    monkeypatch.setenv("G_SLICE", "always-malloc")
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        monkeypatch.setenv(name, f"log_path={folder}/report", prepend=":")
    yield
    reports = [file.read_text(errors="replace") for file in folder.iterdir()]
    assert not reports, "\n".join(reports)


@pytest.fixture(scope="session")
def seriesfs():
    """The program: seriesfs("ls", store).stdout, or seriesfs(..., status=1).stderr."""
    path = Path(os.environ.get("SERIESFS", ROOT / "build/seriesfs")).resolve()
    assert path.exists(), f"{path} is not built"
    return Program(path)


@pytest.fixture
def store(seriesfs, tmp_path):
    """A store that the first import or mount creates."""
    return Store(seriesfs, tmp_path / "store")


@pytest.fixture
def mounter(seriesfs, sanitizer_reports):
    """mounter(store, point, *options) mounts, and sees to it that the mount goes away."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("/dev/fuse is not open to this user")
    points = []

    def mount_store(store, point, *options):
        points.append(point)
        seriesfs("mount", store, point, *options)
        return point

    yield mount_store
    for point in points:
        release_mount(seriesfs, point)


@pytest.fixture
def mount(mounter, store, tmp_path):
    """The path at which `store` is mounted."""
    return mounter(store, tmp_path / "data")


@pytest.fixture
def demand(mount):
    """An empty dataset in `mount`."""
    return Folder(mount)


@pytest.fixture
def small_disk(tmp_path):
    """A folder with 3 MiB of room. Ask for it before a mount, so that it outlasts that."""
    path = tmp_path / "disk"
    path.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", path]).returncode:
        pytest.skip("a small disk cannot be mounted")
    yield path
    subprocess.run(["umount", path], check=True)


@pytest.fixture
def public():
    """A folder that other users can enter, which pytest's own are not."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def true_memory(seriesfs):
    """For the tests that measure memory."""
    if re.search(rb"__[at]san_init", seriesfs.path.read_bytes()):
        pytest.skip("a sanitizer takes memory of its own")


@pytest.fixture(scope="session")
def samples():
    """The folder of outside sample files."""
    folder = os.environ.get("SERIESFS_SAMPLES")
    if not folder:
        pytest.skip("$SERIESFS_SAMPLES is not set")
    return Path(folder)
