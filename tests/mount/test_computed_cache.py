"""Computed files sit in a bounded cache, and eviction changes nothing that a reader can see."""

import contextlib
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import Store, processes_naming
from mounted import shell, table, thread_files, wait_until
from reading import Reader, single_table

CACHE_FILES = 128
HELD_BYTES = 16 << 20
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
        assert (latest / f"range/1969-03/where/count/{value}/data.parquet").stat().st_size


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


def test_small_csv_files_stay_in_memory_up_to_a_bound(store, mount):
    content = "t,v\n" + "".join(f"2024-01-01,{row:x>1000}\n" for row in range(3000))
    store.put("d", content, "--set", "duplicates=keep")
    for count, year in enumerate(range(2024, 2031), 1):
        assert (mount / f"d/latest/range/2024..{year + 1}/data.csv").read_text() == content
        assert len(cached_files(store, mount)) == max(count - HELD_BYTES // len(content), 0)


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_an_open_file_outlives_eviction_and_its_version(store, latest, name):
    with open(latest / "every/1d" / name, "rb", buffering=0) as file:
        content = read_from_daemon(file)
        store.put("d", "time,count\n2024-01-01,1\n", "--mode", "replace")
        store.run("prune", "d", "--keep", "1")
        evict_everything(latest)
        fresh = subprocess.check_output(["stat", "--cached=never", "-c%s", "-"], stdin=file)
        assert int(fresh) == len(content) and read_from_daemon(file) == content


def test_readers_that_come_at_once_share_one_file(store, mount, latest):
    with ThreadPoolExecutor(8) as threads:
        files = list(threads.map(lambda _: open(latest / "data.xlsx", "rb"), range(8)))
    assert len(cached_files(store, mount)) == 1
    assert len({file.read() for file in files}) == 1
    for file in files:
        file.close()


def held_threads(point):
    return sum(place.startswith(("request_wait", "fuse_simple"))
               for place in thread_files(point, "wchan"))


@pytest.fixture
def hold(store, mount, mounter, tmp_path):
    """`with hold(paths) as futures` reads these files, and holds up the threads that make them.

    They must not be CSV files, which are made in memory.
    For a moment, the way to the store's scratch folder leads through a mount that is stopped.
    """
    if set(thread_files(mount, "wchan")) <= {"0"}:
        pytest.skip("this kernel does not tell where a thread waits")
    other = Store(store.program, tmp_path / "other-store")
    for folder in "ab":  # not by mkdir, after which the kernel would know the name for a tick
        other.put(folder, table(0, 1))
    gate = mounter(other, tmp_path / "gate")
    [keeper] = processes_naming(gate)
    scratch, real = store.path / "scratch", store.path / "real-scratch"
    scratch.rename(real)
    scratch.symlink_to(real)

    def lead_through(folder):
        scratch.unlink()
        scratch.symlink_to(folder / os.path.relpath(real, folder))

    @contextlib.contextmanager
    def holding(paths):
        with ThreadPoolExecutor(len(paths)) as threads:
            os.kill(keeper, signal.SIGSTOP)
            try:
                wait_until(lambda: all(") T " in text for text in thread_files(gate, "stat")))
                futures = []
                for path, folder in zip(paths, "ab"):
                    lead_through(gate / folder)
                    futures.append(threads.submit(path.read_bytes))
                    wait_until(lambda: held_threads(mount) == len(futures))
                lead_through(real)
                yield futures
            finally:
                os.kill(keeper, signal.SIGCONT)
    return holding


def test_making_files_stalls_no_other_request_and_no_commit(store, mount, hold):
    store.put("d", "t,v\n2024-01-01,1\n")
    with hold([mount / "d/versions/1/data.parquet", mount / "d/versions/1/data.xlsx"]) as held:
        done = shell(f"""set -e
            cat versions/1/data.csv versions/1/every/1y/agg/sum/data.csv
            test -s versions/1/chart.svg
            printf 't,v\\n2024-01-02,2\\n' > updates/drop.csv
            printf 't,v\\n2024-01-03,3\\n' | '{store.program.path}' import '{store}' d - >&2
            ls versions
            cat latest/changes.csv""", mount / "d")
        assert not any(future.done() for future in held)
    assert done.stdout == ("t,v\n2024-01-01,1\n" * 2 + "1\n2\n3\n"
                           "_change,t,v\nadded,2024-01-03,3\n"), done.stderr
    assert held[0].result() == store.read_bytes("d/versions/1/data.parquet")


def test_a_third_large_file_waits_its_turn_and_a_small_one_does_not(store, mount, hold):
    store.put("d", "t,v\n" + "2024-01-01,1\n" * 600_000 + "2025-01-01,2\n",
              "--set", "duplicates=keep")
    first, second, third = (mount / f"d/latest/every/1y/agg/{name}"
                            for name in ("min/chart.svg", "max/chart.svg", "count/data.csv"))
    with ThreadPoolExecutor(1) as thread, hold([first, second]):
        waiting = thread.submit(third.read_text)
        for count in range(1, 50):
            assert (mount / f"d/latest/range/2025/every/{count}y/data.csv").stat().st_size
        assert not waiting.done()
    assert waiting.result() == "t,v\n2024-01-01,600000\n2025-01-01,1\n"


def test_a_selection_too_long_for_a_sheet_is_refused(store, mount):
    reader = Reader(store, mount)
    reader.put("time,x\n" + "2024-01-01,1\n" * 2 ** 20, "--set", "duplicates=keep")
    assert "every/" in reader.refusal("data.xlsx")
    assert reader.bytes("every/1d/data.xlsx").startswith(b"PK")
