"""The package is a good guest in a program that has threads, signals and children."""

import fcntl
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import PATIENCE_SECONDS
from frames import assert_same

package = pytest.importorskip("seriesfs", reason="the Python package is not built")

ROWS = 50_000
FRAME = pd.DataFrame({"x": np.arange(ROWS) / 8, "word": np.resize(["a", "b"], ROWS)},
                     pd.date_range("2024", periods=ROWS, freq="min", name="time"))
inherited = None


@pytest.fixture
def frames(store):
    frames = package.Store(store)
    frames.write("d", FRAME)
    return frames


@pytest.fixture
def locked(frames):
    """Holds the store's writer lock, so that a write waits."""
    with open(Path(frames.path, "write.lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock


def test_other_threads_run_while_a_call_waits(frames, locked):
    threading.Timer(0.2, locked.close).start()
    assert frames.write("d", FRAME.iloc[:1].assign(x=-1.))["version"] == 2


def test_ctrl_c_stops_a_write_and_commits_nothing(frames, locked):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        frames.write("d", FRAME.assign(x=-1.))
    locked.close()
    assert_same(frames.read("d"), FRAME)


def test_threads_share_a_store(frames):
    def work(number):
        frames.write(f"t{number}", FRAME.iloc[number:])
        assert_same(frames.read(f"t{number}"), FRAME.iloc[number:])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(8)))


def append_row(number, frames=None):
    frames = frames or inherited
    frames.write("d", FRAME.iloc[:1].shift(-1 - number, "min"))
    return frames.read("d", version=1).x.sum()


def test_children_use_the_store_while_a_thread_of_the_parent_does(frames, store, seriesfs):
    global inherited
    inherited, stop = frames, threading.Event()

    def keep_busy():
        while not stop.is_set():
            assert frames.write("busy", frames.scan("d", version=1))["version"] in (1, None)
            assert len(frames.read("busy")) == ROWS

    with ThreadPoolExecutor(1) as thread, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
        busy = thread.submit(keep_busy)
        try:
            with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
                tasks = [(number, frames if number % 2 else None) for number in range(10)]
                sums = pool.starmap_async(append_row, tasks, 1).get(PATIENCE_SECONDS)
        finally:
            stop.set()
        busy.result()
    assert sums == [FRAME.x.sum()] * 10
    assert len(frames.read("d")) == ROWS + 10
    seriesfs("check", store)


def test_a_child_inherits_no_connection(frames):
    frames.read("d")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        files = pool.apply_async(open_files).get(PATIENCE_SECONDS)
    assert not [file for file in files if file.startswith(frames.path)]


def open_files():
    return [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]


def test_it_needs_neither_pandas_nor_fuse_to_copy_a_dataset(frames):
    script = """if True:
        import sys, seriesfs
        store = seriesfs.Store(sys.argv[1])
        store.write("copy", store.scan("d"))
        assert not {"pandas", "numpy"} & sys.modules.keys()
        assert "fuse" not in open("/proc/self/maps").read()
    """
    subprocess.run([sys.executable, "-c", script, frames.path], check=True,
                   timeout=PATIENCE_SECONDS)
    assert frames.read("copy").x.tolist() == FRAME.x.tolist()
