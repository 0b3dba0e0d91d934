"""Nobody waits for somebody else's computed file, and a reader that is killed ends at once."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import PATIENCE_SECONDS, Store, processes_naming
from mounted import cached_files, shell, table, thread_files, wait_until

LARGE = "t,v\n" + "2024-01-01,1\n" * 600_000 + "2025-01-01,2\n"
LARGE_CHARTS = ["d/latest/every/1y/agg/min/chart.svg", "d/latest/every/1y/agg/max/chart.svg"]
HANDLED = [signal.SIGALRM, signal.SIGCHLD, signal.SIGWINCH, signal.SIGHUP]
STAT_WITH_HANDLERS = f"""
import os, signal, sys
for number in {list(map(int, HANDLED))}:
    signal.signal(number, lambda *_: None)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
print(os.stat(sys.argv[1]).st_size)
"""


def held_threads(point):
    """Those that sleep in an open() that makes a file. proc(5) describes the line."""
    making = os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_CLOEXEC
    calls = [line.split() for line in thread_files(point, "syscall")]
    return sum(call[3:5] == [hex(making), hex(0o600)] for call in calls)


@pytest.fixture
def hold(store, mount, mounter, tmp_path):
    """`with hold(readers) as futures` calls each, and holds up the thread that makes its file.

    That must not be a CSV file, which is made in memory.
    For a moment, the way to the store's scratch folder leads through a mount that is stopped.
    """
    if not list(thread_files(mount, "syscall")):
        pytest.skip("this user may not see where a thread waits")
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
    def holding(readers):
        with ThreadPoolExecutor(len(readers)) as threads:
            os.kill(keeper, signal.SIGSTOP)
            try:
                wait_until(lambda: all(") T " in text for text in thread_files(gate, "stat")))
                futures = []
                for reader, folder in zip(readers, "ab"):
                    lead_through(gate / folder)
                    futures.append(threads.submit(reader))
                    wait_until(lambda: held_threads(mount) == len(futures))
                lead_through(real)
                yield futures
            finally:
                os.kill(keeper, signal.SIGCONT)
    return holding


def test_making_files_stalls_no_other_request_and_no_commit(store, mount, hold):
    store.put("d", "t,v\n2024-01-01,1\n")
    with hold([(mount / f"d/versions/1/data.{kind}").read_bytes
               for kind in ("parquet", "xlsx")]) as held:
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
    store.put("d", LARGE, "--set", "duplicates=keep")
    first, second, third = (mount / f"d/latest/every/1y/agg/{name}"
                            for name in ("min/chart.svg", "max/chart.svg", "count/data.csv"))
    with ThreadPoolExecutor(1) as thread, hold([first.read_bytes, second.read_bytes]):
        waiting = thread.submit(third.read_text)
        for count in range(1, 50):
            assert (mount / f"d/latest/range/2025/every/{count}y/data.csv").stat().st_size
        assert not waiting.done()
    assert waiting.result() == "t,v\n2024-01-01,600000\n2025-01-01,1\n"


def makers(mount):
    return list(thread_files(mount, "comm")).count("compute\n")


@pytest.fixture
def start():
    """start(*words) runs a program, and kills it at the end if need be."""
    started = []

    def run(*words):
        started.append(subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate(timeout=PATIENCE_SECONDS)


def ending(process, number):
    process.send_signal(number)
    return process.wait(PATIENCE_SECONDS)


def test_another_dataset_always_gets_a_turn(store, mount, hold):
    for name in "de":
        store.put(name, LARGE, "--set", "duplicates=keep")
    with hold([(mount / path).read_bytes for path in LARGE_CHARTS]):
        assert "600000" in shell("cat e/latest/every/1y/agg/count/data.csv", mount).stdout


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_reader_ends_and_so_does_its_work(store, mount, hold, start, number):
    store.put("d", table(0, 10))
    path = mount / "d/latest/data.xlsx"
    with hold([lambda: start(sys.executable, "-c", STAT_WITH_HANDLERS, path)]) as [started]:
        assert ending(started.result(), number) == -number
        time.sleep(0.3)  # at least as long as work outlives its last reader
    wait_until(lambda: not makers(mount))
    assert not cached_files(store, mount)
    assert path.read_bytes() == store.read_bytes("d/latest/data.xlsx")


@pytest.mark.parametrize("is_killed_later", [False, True])
def test_a_handled_signal_does_not_disturb_a_reader(store, mount, hold, start, is_killed_later):
    store.put("d", table(0, 10))
    path = mount / "d/latest/data.xlsx"
    with hold([lambda: start(sys.executable, "-c", STAT_WITH_HANDLERS, path)]) as [started]:
        reader = started.result()
        for number in HANDLED:
            reader.send_signal(number)
            time.sleep(0.03)  # lets the daemon see each by itself
        if is_killed_later:
            assert ending(reader, signal.SIGKILL) == -signal.SIGKILL
            return
    assert reader.communicate(timeout=PATIENCE_SECONDS) == (b"%d\n" % path.stat().st_size, b"")


def test_a_second_reader_gets_the_file_when_the_first_leaves(store, mount, hold, start):
    store.put("d", table(0, 10))
    path = mount / "d/latest/data.parquet"
    with hold([lambda: start("cat", path)]) as [first]:
        second = start("cat", path)
        assert ending(first.result(), signal.SIGKILL) == -signal.SIGKILL
    assert second.communicate()[0] == store.read_bytes("d/latest/data.parquet")


def test_a_reader_can_leave_while_it_waits_its_turn(store, mount, hold, start):
    store.put("d", LARGE, "--set", "duplicates=keep")
    with hold([(mount / path).read_bytes for path in LARGE_CHARTS]):
        reader = start("cat", mount / "d/latest/history.csv")
        wait_until(lambda: makers(mount) == 3)
        assert ending(reader, signal.SIGKILL) == -signal.SIGKILL
        wait_until(lambda: makers(mount) == 2)


def test_a_reader_can_leave_while_a_saved_file_waits_to_commit(store, demand, start):
    demand.drop(table(0, 1))
    assert demand.versions() == 1
    with open(store.path / "write.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        demand.drop(table(1, 1), "second.csv")
        for words in (["cat", demand / "latest/data.csv"], ["ls", demand.path]):
            reader = start(*words)
            wait_until(lambda: ") S " in Path(f"/proc/{reader.pid}/stat").read_text())
            time.sleep(0.05)  # by when the daemon has most likely taken the request
            assert ending(reader, signal.SIGKILL) == -signal.SIGKILL
    assert demand.latest() == table(0, 2)
