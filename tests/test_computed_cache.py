"""Computed files sit in a bounded cache, and eviction changes nothing that a reader can see."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import processes_naming
from mounted import shell, wait_until
from reading import Reader, single_table

CACHE_FILES = 128
FILES = ["range/1969/data.csv", "data.parquet", "range/1969-04/data.xlsx", "chart.svg",
         "columns.csv", "changes.csv", "history.csv"]


@pytest.fixture
def latest(store, mount):
    Reader(store, mount).put(single_table())
    return mount / "d/latest"


def cached_files(store, mount):
    """The inodes of the daemon's nameless files in the store."""
    [daemon] = processes_naming(mount)
    inodes = set()
    for link in Path(f"/proc/{daemon}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            target = os.readlink(link)
            if target.startswith(str(store)) and target.endswith("(deleted)"):
                inodes.add(link.stat().st_ino)
    return inodes


def evict_everything(latest):
    for value in range(CACHE_FILES + 20):
        assert (latest / f"range/1969-03/where/count/{value}/data.csv").stat().st_size


def read_from_daemon(file):
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    file.seek(0)
    return file.read()


def test_the_cache_is_bounded(store, mount, latest):
    evict_everything(latest)
    assert len(cached_files(store, mount)) == CACHE_FILES


def test_an_evicted_file_comes_back_with_the_same_bytes(store, latest):
    sizes = [(latest / name).stat().st_size for name in FILES]
    evict_everything(latest)
    for name, size in zip(FILES, sizes):
        content = (latest / name).read_bytes()
        assert len(content) == size and content == store.read_bytes(f"d/latest/{name}"), name


def test_an_open_file_outlives_eviction_and_its_version(store, latest):
    with open(latest / "every/1d/data.csv", "rb", buffering=0) as file:
        content = read_from_daemon(file)
        store.put("d", "time,count\n2024-01-01,1\n", "--mode", "replace")
        store.run("prune", "d", "--keep", "1")
        evict_everything(latest)
        assert read_from_daemon(file) == content


def test_readers_that_come_at_once_share_one_file(store, mount, latest):
    with ThreadPoolExecutor(8) as threads:
        files = list(threads.map(lambda _: open(latest / "data.xlsx", "rb"), range(8)))
    assert len(cached_files(store, mount)) == 1
    assert len({file.read() for file in files}) == 1
    for file in files:
        file.close()


def waits_for_a_mount(point):
    [daemon] = processes_naming(point)
    for thread in Path(f"/proc/{daemon}/task").iterdir():
        with contextlib.suppress(OSError):
            if (thread / "wchan").read_text().startswith(("request_wait", "fuse_simple")):
                return True
    return False


@contextlib.contextmanager
def held_at_its_scratch_file(action, store, mount, gate):
    """Runs action, and holds up the first thread of the daemon that then makes a scratch file.

    For that one moment, the way to the scratch folder leads through a mount that is stopped.
    """
    scratch, real = store.path / "scratch", store.path / "real-scratch"
    [keeper] = processes_naming(gate)
    scratch.rename(real)
    scratch.symlink_to(gate / "d/../.." / real.relative_to(gate.parent))
    with ThreadPoolExecutor(1) as thread:
        os.kill(keeper, signal.SIGSTOP)
        try:
            wait_until(lambda: all("State:\tT" in status.read_text()
                                   for status in Path(f"/proc/{keeper}/task").glob("*/status")))
            future = thread.submit(action)
            wait_until(lambda: waits_for_a_mount(mount))
            scratch.unlink()
            scratch.symlink_to(real)
            yield future
        finally:
            os.kill(keeper, signal.SIGCONT)


def test_making_a_file_stalls_no_other_request_and_no_commit(store, mount, mounter, tmp_path):
    if Path(f"/proc/{processes_naming(mount)[0]}/wchan").read_text() == "0":
        pytest.skip("this kernel does not tell where a thread waits")
    gate = mounter(tmp_path / "other-store", tmp_path / "gate")
    (gate / "d").mkdir()
    store.put("d", "t,v\n2024-01-01,1\n")
    slow = mount / "d/versions/1/changes.csv"
    with held_at_its_scratch_file(slow.read_text, store, mount, gate) as held:
        done = shell(f"""set -e
            cat versions/1/data.csv versions/1/every/1y/agg/sum/data.csv
            test -s versions/1/chart.svg
            printf 't,v\\n2024-01-02,2\\n' > updates/drop.csv
            printf 't,v\\n2024-01-03,3\\n' | '{store.program.path}' import '{store}' d - >&2
            ls versions
            cat latest/changes.csv""", mount / "d")
        assert not held.done()
    assert done.stdout == ("t,v\n2024-01-01,1\n" * 2 + "1\n2\n3\n"
                           "_change,t,v\nadded,2024-01-03,3\n"), done.stderr
    assert held.result() == "_change,t,v\nadded,2024-01-01,1\n"


def test_a_selection_too_long_for_a_sheet_is_refused(store, mount):
    reader = Reader(store, mount)
    reader.put("time,x\n" + "2024-01-01,1\n" * 2 ** 20, "--set", "duplicates=keep")
    assert "every/" in reader.refusal("data.xlsx")
    assert reader.bytes("every/1d/data.xlsx").startswith(b"PK")
