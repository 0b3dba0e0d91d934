"""Sample rows, and small helpers for the tests that work through a mount."""

import datetime
import os
import random
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from conftest import PATIENCE_SECONDS, processes_naming

HEADER = "time,load\n"


def rows(first, count, value=1):
    """Lines of data.csv, a minute apart."""
    start = datetime.datetime(2024, 1, 1)
    return "".join(f"{start + datetime.timedelta(minutes=i)},{value + i % 997}\n"
                   for i in range(first, first + count))


def table(first, count, value=1):
    return HEADER + rows(first, count, value)


def noise(seed, count=30_000):
    """A table that compresses badly, and shares no value with another."""
    values = random.Random(seed)
    return HEADER + "".join(f"{line[:19]},{values.getrandbits(40)}\n"
                            for line in rows(0, count).splitlines())


@contextmanager
def fails_with(*codes):
    with pytest.raises(OSError) as caught:
        yield
    assert caught.value.errno in codes, caught.value


def shell(script, cwd, **options):
    return subprocess.run(["bash", "-c", script], cwd=cwd, capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS, **options)


def vim(path, command):
    """A shell line that edits and saves with a backup, as a user would, and fails if that does."""
    return (f"vim -es -u NONE -N -c 'set writebackup backupskip=' -c '{command}' -c w "
            f"-c 'if &modified | cq | endif' -c q {path}")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def signal_daemon(point, number):
    """Returns once it has exited."""
    (daemon,) = processes_naming(point)
    os.kill(daemon, number)
    wait_until(lambda: not processes_naming(point))


def thread_files(point, name):
    """The text of that file in /proc, for each thread of the daemon."""
    (daemon,) = processes_naming(point)
    for file in Path(f"/proc/{daemon}/task").glob(f"*/{name}"):
        with suppress(OSError):
            yield file.read_text()


def wait_until_idle(point):
    """A drop's result is seen before the daemon has tidied up after it, and freed its room."""
    wait_until(lambda: all(") S " in text for text in thread_files(point, "stat")))


def cached_files(store, mount):
    """The inodes of the daemon's nameless files in the store."""
    [daemon] = processes_naming(mount)
    inodes = set()
    for link in Path(f"/proc/{daemon}/fd").iterdir():
        with suppress(FileNotFoundError):
            target = os.readlink(link)
            if target.startswith(str(store)) and target.endswith("(deleted)"):
                inodes.add(link.stat().st_ino)
    return inodes
