"""Input past a stated limit is refused, and a full disk is survived."""

import datetime
import errno
import gzip
import os
import re
import subprocess

import pytest
from conftest import MEMORY_KIB, Folder
from mounted import fails_with, noise, shell, table

MIB = 1 << 20
START = b"time,x\n2024-01-01,"


def wide(columns, cell=b"1"):
    names = b",".join(b"c%d" % i for i in range(columns))
    return b"time," + names + b"\n2024-01-01," + b",".join([cell] * columns) + b"\n"


def bomb(start, filler, mebibytes=100):
    return gzip.compress(start) + gzip.compress(filler * (MIB // len(filler))) * mebibytes


def capped_import(seriesfs, store, path):
    """Returns the exit status, the message and the peak memory. Ten seconds of work end it."""
    done = subprocess.run(["prlimit", "--cpu=10", f"--data={1 << 30}", "/usr/bin/time", "-qf", "%M",
                           seriesfs.path, "import", store, "d", path], capture_output=True)
    *message, peak = done.stderr.decode().splitlines()
    return done.returncode, "\n".join(message), int(peak)


PAST = {
    "cell": ("x.csv", lambda: START + b"a" * (MIB + 1) + b"\n", "1 MiB"),
    "row": ("x.csv", lambda: wide(5, b"a" * MIB), "4 MiB"),
    "columns": ("x.csv", lambda: wide(16_385), "16,?384"),
    "name": ("x.csv", lambda: b"time," + b"n" * 1025 + b"\n2024-01-01,1\n", "1,?024"),
    "endless line": ("x.csv.gz", lambda: bomb(START, b"a"), "MiB"),
    "endless quote": ("x.csv.gz", lambda: bomb(START + b'"', b"a\n"), "MiB|quote"),
    "endless fields": ("x.csv.gz", lambda: bomb(START, b","), "MiB|16,?384"),
    "expansion": ("x.csv.gz", lambda: bomb(START + b"1\n", b"2024-01-02,1234\n", 300), "200 times"),
    "nesting": ("x.jsonl", lambda: b'{"time":"2024-01-01","x":' + b"[" * MIB + b"}\n", "64"),
    "members": ("x.jsonl", lambda: b"".join(b'{"time":"2024-01-01","c%d":1}\n' % i
                                            for i in range(20_000)), "16,?384"),
}
WITHIN = {
    "cell": lambda: START + b"a" * MIB + b"\n",
    "row": lambda: wide(4, b"a" * (MIB - 8)),
    "columns": lambda: wide(16_383),
    "name": lambda: b"time," + b"n" * 1024 + b"\n2024-01-01,1\n",
}


@pytest.mark.usefixtures("true_memory")
@pytest.mark.parametrize("kind", PAST)
def test_input_past_a_limit_is_refused_quickly(seriesfs, store, tmp_path, kind):
    name, content, words = PAST[kind]
    (tmp_path / name).write_bytes(content())
    status, message, peak = capped_import(seriesfs, store, tmp_path / name)
    assert status == 1 and re.search(words, message) and peak < MEMORY_KIB, (message, peak)


@pytest.mark.usefixtures("true_memory")
@pytest.mark.parametrize("kind", WITHIN)
def test_input_at_a_limit_comes_back_whole(seriesfs, store, tmp_path, kind):
    (tmp_path / "x.csv").write_bytes(content := WITHIN[kind]())
    status, message, peak = capped_import(seriesfs, store, tmp_path / "x.csv")
    assert status == 0 and peak < MEMORY_KIB, (message, peak)
    assert store.read_bytes("d/latest/data.csv") == content


def test_a_long_name_and_too_many_keys_are_refused(store):
    assert "255" in store.put("n" * 256, table(0, 1), status=1)["message"]
    keys = "keys=" + ",".join(f"c{i}" for i in range(17))
    assert "16" in store.put("d", wide(20), "--set", keys, status=1)["message"]


def fill(disk, room):
    shell(f"cat /dev/zero >> filler; truncate -s -{room} filler", disk)


def free_bytes(disk):
    return os.statvfs(disk).f_bavail * os.statvfs(disk).f_frsize


@pytest.fixture
def cramped(small_disk, store):
    store.path = small_disk / "store"
    store.put("demand", table(0, 1))
    return store


def test_a_commit_that_fills_the_disk_gives_the_room_back(small_disk, cramped, mount, tmp_path):
    demand = Folder(mount)
    (tmp_path / "large.csv").write_text(noise(1, 120_000))
    fill(small_disk, 400_000)
    assert '"full"' in cramped.run("import", "demand", tmp_path / "large.csv", "--json",
                                   status=1).stdout
    assert free_bytes(small_disk) > 300_000
    demand.drop(table(1, 1))
    assert demand.latest() == table(0, 2)
    (small_disk / "filler").unlink()
    cramped.run("import", "demand", tmp_path / "large.csv")
    cramped.run("check")


def test_a_full_disk_fails_a_computed_file_but_no_stored_one(small_disk, cramped, mount):
    cramped.put("demand", text := noise(1))
    path = "demand/latest/range/2024/data.parquet"  # a small CSV file would stay in memory
    fill(small_disk, 100_000)
    with fails_with(errno.ENOSPC):
        (mount / path).read_bytes()
    assert Folder(mount).latest() == text and free_bytes(small_disk) > 90_000
    (small_disk / "filler").unlink()
    assert (mount / path).read_bytes() == cramped.read_bytes(path)


def test_a_store_on_a_full_disk_can_be_read_and_backed_up(small_disk, cramped, tmp_path):
    fill(small_disk, 0)
    assert cramped.read("demand/latest/data.csv") == table(0, 1)
    cramped.run("backup", tmp_path / "copy")


def test_a_prune_frees_a_nearly_full_disk(small_disk, cramped, tmp_path):
    for seed in range(8):
        (tmp_path / "x.csv").write_text(noise(seed))
        cramped.run("import", "demand", tmp_path / "x.csv")
    fill(small_disk, 120_000)
    cramped.run("prune", "demand", "--keep", 1)
    assert free_bytes(small_disk) > 1_000_000
    assert cramped.read("demand/latest/data.csv") == noise(7)


def test_a_backup_that_fills_its_disk_leaves_nothing(small_disk, store):
    store.put("demand", noise(1))
    fill(small_disk, 100_000)
    assert '"full"' in store.run("backup", small_disk / "copy", "--json", status=1).stdout
    assert not os.listdir(small_disk / "copy")
    (small_disk / "filler").unlink()
    store.run("backup", small_disk / "copy")


@pytest.mark.parametrize("key", ["time", "id"])
def test_many_new_columns_take_little_memory(seriesfs, store, tmp_path, true_memory, key):
    """The merge meets the first rows. The others stay as they are stored, but read as wide."""
    def capped(*arguments):
        done = subprocess.run(["/usr/bin/time", "-qf", "%M", seriesfs.path, arguments[0], store,
                               *arguments[1:]], capture_output=True, check=True)
        assert int(done.stderr.split()[-1]) < MEMORY_KIB // 2, arguments
        return done.stdout

    keys = [str(datetime.date(2000, 1, 1) + datetime.timedelta(days)) for days in range(16_000)]
    settings = ["--set=time=none", "--set=keys=id"] if key == "id" else []
    narrow = f"{key},x\n" + "".join(f"{name},1\n" for name in keys)
    store.put("d", narrow, *settings)
    names = "".join(f",c{number}" for number in range(2000))
    (tmp_path / "wide.csv").write_text(f"{key}{names}\n{keys[70]}{',2' * 2000}\n")

    capped("import", "d", tmp_path / "wide.csv", "--mode=merge")

    assert capped("cat", "d/latest/data.csv").decode() == f"{key},x{names}\n" + "".join(
        f"{name},1{(',2' if name == keys[70] else ',') * 2000}\n" for name in keys)
    assert capped("cat", "d/latest/changes.csv").count(b"\n") == 3
    assert capped("cat", "d/latest/history.csv").count(b"\n") == len(keys) + 2
    capped("check")
    capped("revert", "d", "1")
    assert store.read("d/latest/data.csv") == narrow
