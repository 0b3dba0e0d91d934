"""The five things that a writer is promised, through a real mount."""

import errno
import os
import signal
import subprocess
import sys
import threading

import pytest
from conftest import Folder, is_mounted
from mounted import HEADER, fails_with, rows, shell, signal_daemon, table, wait_until


def test_one_file_is_one_version_however_often_it_is_closed(demand):
    fd = os.open(demand.updates / "x.csv", os.O_WRONLY | os.O_CREAT)
    os.write(fd, HEADER.encode())
    for i in range(50):
        os.write(fd, rows(i, 1).encode())
        os.close(os.dup(fd))
        if i == 3:
            os.fsync(fd)
    assert demand.versions() == 0
    os.close(fd)
    assert demand.results() == ["committed"] and demand.latest() == table(0, 50)


def test_a_long_loop_is_one_version(demand, tmp_path):
    (tmp_path / "rows").write_text(table(0, 5000))
    shell('while read -r line; do echo "$line" >&3; done < rows 3> data/demand/updates/x.csv',
          tmp_path)
    assert demand.results() == ["committed"] and demand.latest() == table(0, 5000)


def test_an_error_at_one_close_is_not_final(demand):
    text = table(0, 3).encode()
    fd = os.open(demand.updates / "x.csv", os.O_WRONLY | os.O_CREAT)
    os.write(fd, text[:-12])
    with fails_with(errno.EBADMSG):
        os.close(os.dup(fd))
    os.write(fd, text[-12:])
    os.close(fd)
    assert demand.results() == ["committed"]


@pytest.mark.parametrize("text", [table(0, 20_000) + "2024-06-01 00:00:00,high\n",
                                  "time,lode\n" + rows(0, 20_000)], ids=["cell", "header"])
def test_a_refused_file_fails_cp_and_is_kept_whole(demand, tmp_path, text):
    demand.drop(table(0, 1))
    (tmp_path / "x.csv").write_text(text)
    done = shell("cp x.csv data/demand/updates/", tmp_path)
    assert done.returncode == 1 and os.strerror(errno.EBADMSG) in done.stderr
    assert (demand.rejected / "x.csv").read_text() == text
    assert "high" in demand.reason("x.csv") or "lode" in demand.reason("x.csv")
    assert demand.results() == ["committed", "rejected"]
    assert not (demand.updates / "x.csv").exists()


def test_a_wrong_header_fails_the_write_of_a_tool_that_ignores_close(demand):
    demand.drop(table(0, 1))
    done = shell("{ echo time,lode; echo 2024-02-01,1; echo 2024-02-02,2; } > x.csv",
                 demand.updates)
    assert done.returncode == 1
    assert (demand.rejected / "x.csv").read_text() == "time,lode\n2024-02-01,1\n2024-02-02,2\n"


@pytest.mark.parametrize("echo, values", [("echo", "11233"), ("echo", "1222"), ("/bin/echo", "11")])
def test_lines_that_repeat_after_a_refused_write_are_all_kept(demand, echo, values):
    demand.drop(table(0, 1))
    lines = ["time,lode", *(f"2024-02-01,{value}" for value in values)]
    shell(f"for line in {' '.join(lines)}; do {echo} $line; done > x.csv", demand.updates)
    assert (demand.rejected / "x.csv").read_text().split() == lines


def test_a_refused_write_that_is_tried_again_is_kept_once(demand):
    demand.drop(table(0, 1))
    with open(demand.updates / "x.csv", "wb", buffering=0) as file:
        file.write(b"time,lode\n")
        for _ in range(3):
            with fails_with(errno.EBADMSG):
                file.write(b"2024-02-01,1\n")
        with fails_with(errno.EBADMSG):
            file.close()
    assert (demand.rejected / "x.csv").read_text() == "time,lode\n2024-02-01,1\n"


def test_a_file_overtaken_by_a_commit_is_checked_again(demand, store):
    fd = os.open(demand.updates / "insert/x.csv", os.O_WRONLY | os.O_CREAT)
    os.write(fd, table(0, 2).encode())
    os.fsync(fd)
    store.put("demand", table(0, 2, value=50))
    os.close(fd)
    assert demand.results() == ["committed", "rejected"]
    assert demand.latest() == table(0, 2, value=50)


def test_a_writer_sees_its_write_beside_slow_readers(mount, demand, store):
    store.put("big", table(0, 100_000))
    stop = threading.Event()

    def read_uncached():
        with open(mount / "big/latest/data.csv", "rb", buffering=0) as file:
            while not stop.is_set():
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_WILLNEED)
                os.pread(file.fileno(), 1 << 20, 1 << 20)

    readers = [threading.Thread(target=read_uncached) for _ in range(16)]
    for reader in readers:
        reader.start()
    try:
        for count in range(1, 60):
            demand.drop(table(count, 1), f"{count}.csv")
            assert os.readlink(demand / "latest") == f"versions/{count}"
    finally:
        stop.set()
        for reader in readers:
            reader.join()


def test_drops_and_commands_follow_in_order(seriesfs, demand, tmp_path):
    (tmp_path / "big.csv").write_text(table(0, 100_000))
    (tmp_path / "small.csv").write_text(table(0, 1, value=50))
    done = shell(f"cp big.csv small.csv data/demand/updates/ && cp big.csv data/demand/updates/"
                 f" && {seriesfs.path} ls store demand/versions", tmp_path)
    assert done.stdout.split() == ["1", "2", "3"]
    assert [entry["source"] for entry in demand.log()] == ["big.csv", "small.csv", "big.csv"]


def test_a_writer_may_read_the_dataset_that_it_is_writing(demand):
    demand.drop(table(0, 2))
    shell("{ head -1 latest/data.csv; sed -n 3s/2024/2025/p latest/data.csv; } > updates/x.csv",
          demand.path)
    assert demand.latest() == table(0, 2) + rows(1, 1).replace("2024", "2025")


WRITER = """
import os, sys, threading
fd = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
thread = threading.Thread(target=os.write, args=(fd, sys.argv[2].encode()))
thread.start()
thread.join()
print(flush=True)
os._exit(int(input()))
"""


def start_writer(path, text):
    """It has written whole lines, and ends without closing the file when it is told a status."""
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path, text], text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, "3", "0"])
def test_a_writer_that_is_killed_or_fails_commits_nothing(demand, ending):
    writer = start_writer(demand.updates / "x.csv", table(0, 5))
    if isinstance(ending, str):
        writer.communicate(ending)
    else:
        writer.send_signal(ending)
        writer.communicate()
    if ending == "0":
        assert demand.latest() == table(0, 5)
    else:
        assert demand.results() == ["rejected"] and "incomplete" in demand.reason("x.csv")
        assert (demand.rejected / "x.csv").read_text() == table(0, 5)


def test_a_killed_writer_spoils_a_shell_group_and_a_scratch_file(demand):
    dying = r"""sh -c 'printf "2024-01-01,1\n"; kill -9 $$'"""
    shell(f"{{ echo time,load; {dying}; echo 2024-01-03,3; }} > group.csv", demand.updates)
    done = shell(f"{{ echo time,load; {dying}; }} > .part; mv .part moved.csv", demand.updates)
    assert done.returncode == 1
    assert demand.results() == ["rejected", "rejected"]


def test_a_pipeline_cut_by_head_is_no_death(demand):
    shell("{ echo time,load; yes 2024-01-01,1 | head -1; grep -s x /dev/null; } > x.csv",
          demand.updates)
    assert demand.results() == ["committed"]


POOL = """
import multiprocessing, sys
with open(sys.argv[1], "w") as file:
    file.write("time,load\\n")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        file.writelines(pool.map("2024-01-{:02},1\\n".format, range(1, 21)))
        pool.apply_async(__import__("time").sleep, (99,))
"""


def test_a_pool_that_terminates_its_workers_spoils_nothing(demand):
    for number in range(5):
        subprocess.run([sys.executable, "-c", POOL, demand.updates / f"{number}.csv"], check=True)
    assert demand.results() == ["committed"] + ["unchanged"] * 4


def test_a_producer_that_is_terminated_before_its_first_write_spoils_the_file(demand):
    shell("{ echo time,load; echo 2024-01-01,1; sh -c 'kill $$'; } > x.csv", demand.updates)
    assert demand.results() == ["rejected"]


def test_recovery_offers_nothing_that_is_committed_or_unchanged(mounter, store, mount, demand):
    for name, first in (("log.csv", 0), ("resent.csv", 10), ("open.csv", 20)):
        demand.drop(table(first, 1), name)
    with fails_with(errno.EBADMSG), open(demand.updates / "log.csv", "a") as file:
        file.write("2024-02-01 00:00:00,high\n")
    for _ in range(3):
        demand.drop(table(10, 2), "resent.csv")
    demand.drop(table(20, 1, value=50), "fix.csv")
    demand.drop("litter", ".DS_Store")
    shell("rm rejected/*; mv dataset.ini dataset.ini~", demand.path, check=True)
    writers = [start_writer(demand.settings, ""),
               start_writer(demand.updates / "open.csv", rows(21, 1))]
    signal_daemon(mount, signal.SIGKILL)
    for writer in writers:
        writer.communicate("0")

    mounter(store, mount)
    assert sorted(os.listdir(demand.rejected)) == ["open.csv", "open.csv.error.txt"]
    (demand.rejected / "open.csv").rename(demand.updates / "open.csv")
    assert demand.latest() == table(0, 1) + rows(10, 2) + rows(20, 1, value=50) + rows(21, 1)


def test_two_writers_on_one_name_never_mix(demand):
    path = demand.updates / "x.csv"
    first, early = (os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) for _ in range(2))
    os.write(first, table(0, 3).encode())
    with fails_with(errno.EBUSY):
        open(path, "w")
    with fails_with(errno.EBUSY):
        os.write(early, table(9, 1).encode())
    os.close(first)
    with fails_with(errno.EBUSY):
        os.write(early, table(9, 1).encode())
    os.close(early)
    assert demand.results() == ["committed"] and demand.latest() == table(0, 3)


def test_rival_writers_lose_no_update(demand):
    done = shell("for w in 1 2 3 4 5 6; do (for d in 1 2 3 4 5; do "
                 r'printf "time,load\n2024-0$w-0$d,1\n" > $w.csv; done) & done; wait',
                 demand.updates)
    assert done.stderr == "" and demand.results() == ["committed"] * 30
    assert len(demand.latest().splitlines()) == 31


def test_a_killed_daemon_loses_no_file(mounter, store, mount, demand):
    demand.drop(table(0, 2), "seen.csv")
    demand.drop(table(5, 2), ".closed")
    with open(demand.updates / "seen.csv", "a") as file:
        file.write(rows(2, 1))
    assert demand.versions() == 2
    writer = start_writer(demand.updates / "open.csv", table(7, 2))
    demand.drop(table(9, 2), "racing.csv")
    signal_daemon(mount, signal.SIGKILL)
    writer.communicate("0")

    assert is_mounted(mount)
    mounter(store, mount)
    kept = {path.name: path.read_text() for path in demand.rejected.iterdir()
            if not path.name.endswith(".error.txt")}
    raced = kept.pop("racing.csv", None)
    assert kept == {".closed": table(5, 2), "open.csv": table(7, 2)}
    assert demand.latest() == table(0, 3) + ("" if raced == table(9, 2) else rows(9, 2))
    assert os.listdir(store.path / "spool") == []


def test_sigterm_finishes_closed_files_and_keeps_open_ones(mount, demand, store):
    writer = start_writer(demand.updates / "open.csv", table(0, 2, value=50))
    demand.drop(table(0, 100_000))
    signal_daemon(mount, signal.SIGTERM)
    writer.communicate("0")
    assert not is_mounted(mount)
    assert store.read("demand/latest/data.csv") == table(0, 100_000)
    assert store.read("demand/rejected/open.csv") == table(0, 2, value=50)


@pytest.mark.parametrize("by_command", [True, False])
def test_an_unmount_commits_what_was_closed(seriesfs, mount, store, by_command):
    Folder(mount).drop(table(0, 100_000))
    if by_command:
        seriesfs("unmount", mount)
    else:
        subprocess.run(["fusermount3", "-u", mount], check=True)
    assert store.run("ls", "demand/versions").stdout == "1\n"
    wait_until(lambda: os.listdir(store.path / "spool") == [])
