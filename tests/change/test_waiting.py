"""Nobody waits for a change that is stopped, and a long change is not outrun."""

import fcntl
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import PATIENCE_SECONDS, Folder
from mounted import HEADER, rows, table, wait_until


@pytest.fixture
def start(store):
    """Starts a command on the store, and sees to it that it ends."""
    processes = []

    def start_command(command, *arguments):
        words = [store.program.path, command, store, *map(str, arguments)]
        processes.append(subprocess.Popen(words, stdout=subprocess.DEVNULL))
        return processes[-1]

    yield start_command
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def big(mount, store):
    """Version 2 changes every value of version 1."""
    store.put("big", table(0, 30_000))
    store.put("big", table(0, 30_000, 5))
    return Folder(mount, "big")


@contextmanager
def writer_lock(store):
    with open(store.path / "write.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def stop(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text())


def resume(process):
    process.send_signal(signal.SIGCONT)
    return process.wait(PATIENCE_SECONDS)


def is_working(process):
    """Threads start with the first rows that are decoded."""
    return len(list(Path(f"/proc/{process.pid}/task").iterdir())) > 1


@contextmanager
def first_place(store):
    """Heads the first dataset's queue. Gives a function that waits until it has that length."""
    place = store.path / "scratch/turn.1.1"

    def has_length(length):
        place.touch()
        return len(list(place.parent.glob("turn.1.*"))) == length

    place.touch()
    yield lambda length: wait_until(lambda: has_length(length))
    place.unlink()


@pytest.mark.parametrize("command", ["retract", "revert"])
def test_a_stopped_change_holds_up_nobody_and_then_keeps_their_work(store, mount, big, start,
                                                                    command):
    with writer_lock(store):
        process = start(command, "big", 2 if command == "retract" else 1)
        wait_until(lambda: is_working(process))
        stop(process)
    tiny = Folder(mount, "tiny")
    tiny.drop(table(0, 1))
    big.drop(table(30_000, 1))
    assert tiny.latest() == table(0, 1)
    assert big.latest() == table(0, 30_000, 5) + rows(30_000, 1)

    assert resume(process) == 0
    assert big.latest() == table(0, 30_001 if command == "retract" else 30_000)
    assert big.versions() == 4


def test_changes_that_wait_for_a_dataset_take_turns_in_order(store, big, start, tmp_path):
    (tmp_path / "feed.csv").write_text(table(30_000, 1))
    with first_place(store) as wait_for_length:
        retract = start("retract", "big", 2)
        wait_for_length(2)
        feed = start("import", "big", tmp_path / "feed.csv")
        wait_for_length(3)
        assert big.versions() == 2
    assert (retract.wait(PATIENCE_SECONDS), feed.wait(PATIENCE_SECONDS)) == (0, 0)
    assert [entry["action"] for entry in big.log()[2:]] == ["retract", "update"]
    assert not list((store.path / "scratch").iterdir())


def test_a_stopped_change_loses_its_turn(store, big, start):
    with first_place(store) as wait_for_length:
        retract = start("retract", "big", 2)
        wait_for_length(2)
        with writer_lock(store):
            stop(retract)
    big.drop(HEADER + rows(30_000, 1))
    assert big.versions() == 3
    assert resume(retract) == 0
    assert big.latest() == table(0, 30_001)
