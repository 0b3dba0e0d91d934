"""Kills, rival writers, long lives and large files. scripts/endure runs these at full size.

$SERIESFS_EFFORT multiplies the work, and $SERIESFS_SEED chooses the moments of the kills.
"""

import errno
import hashlib
import itertools
import os
import random
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from conftest import MEMORY_KIB, Store, processes_naming
from mounted import HEADER, rows, signal_daemon, table, wait_until

EFFORT = int(os.environ.get("SERIESFS_EFFORT", 1))
SEED = int(os.environ.get("SERIESFS_SEED", 1))


def delivery(number):
    """Overwrites rows all over the dataset with its number, and adds a row of its own."""
    marks = "".join(f"{rows(minute, 1)[:19]},{number}\n" for minute in range(0, 20_000, 500))
    return HEADER + marks + f"{rows(20_000 + number, 1)[:19]},{number}\n"


def deliveries_in(text):
    """The numbers of the deliveries in a data.csv, which must hold the last of them whole."""
    values = [int(line[20:]) for line in text.splitlines()[1:]]
    assert set(values[:20_000:500]) == {values[-1]}
    return values[20_000:]


class Victim:
    """Writes and reads a mount until it dies, and remembers what it was promised."""

    def __init__(self, demand):
        self.demand = demand
        self.numbers = itertools.count(1)
        self.closed = set()
        self.seen = {}

    def write(self):
        with suppress(OSError):
            for number in self.numbers:
                self.demand.drop(delivery(number), f"{number}.csv")
                self.closed.add(number)

    def read(self):
        with suppress(OSError):
            while True:
                version = os.readlink(self.demand / "latest")
                self.seen.setdefault(version, None)
                self.seen[version] = (self.demand / version / "data.csv").read_text()

    def verify(self):
        for version, text in self.seen.items():
            found = (self.demand / version / "data.csv").read_text()
            assert text in (None, found)
        committed = deliveries_in(self.demand.latest())
        assert len(committed) == self.demand.versions() - 1
        for number in self.closed - set(committed):
            assert (self.demand.rejected / f"{number}.csv").read_text() == delivery(number)
        self.seen.clear()


def test_a_killed_daemon_loses_no_seen_version_and_tears_none(mounter, store, mount, demand):
    moments = random.Random(SEED)
    demand.drop(table(0, 20_000))
    demand.drop(delivery(0))
    victim = Victim(demand)
    for _ in range(10 * EFFORT):
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(job) for job in (victim.write, victim.read, victim.read)]
            time.sleep(moments.uniform(0, 0.05))
            signal_daemon(mount, signal.SIGKILL)
        for job in jobs:
            job.result()
        mounter(store, mount)
        victim.verify()
    print(f"{demand.versions()} versions, {len(os.listdir(demand.rejected)) // 2} files recovered")
    store.run("check")


class Rivals:
    """Each writer counts up in two rows of its own, which lie in different segments."""

    WRITERS = 16
    FAR = 19_000

    def __init__(self, store, demand):
        self.store = store
        self.demand = demand
        self.done = [1] * self.WRITERS
        self.over = threading.Event()
        demand.drop(HEADER + "".join(line[:19] + ",1\n" for line in rows(0, 20_000).splitlines()))

    def write(self, writer):
        for count in range(2, 2 + 4 * EFFORT):
            text = HEADER + "".join(f"{rows(minute, 1)[:19]},{count}\n"
                                    for minute in (writer, self.FAR + writer))
            if writer % 2:
                self.store.put("demand", text)
            else:
                self.demand.drop(text, f"{writer}-{count}.csv")
            self.done[writer] = count

    def read_once(self, path):
        promised = list(self.done)
        version = self.demand / os.readlink(self.demand / "latest")
        try:
            lines = (version / path).read_text().splitlines()[1:]
        except OSError as error:
            # Pruned. The kernel may know the name until that command returns, so ask for a listing.
            assert error.errno in (errno.ENOENT, errno.EIO)
            assert version.name not in os.listdir(version.parent)
            return
        assert len(lines) == 20_000
        near, far = ([int(line[20:]) for line in lines[first:first + self.WRITERS]]
                     for first in (0, self.FAR))
        assert near == far, "a torn read"
        assert all(found >= least for found, least in zip(near, promised)), "a stale read"

    def read(self, reader):
        while not self.over.wait(0.02):
            self.read_once("data.csv" if reader % 4 else "columns/load/data.csv")

    def prune(self):
        while not self.over.wait(0.01):
            self.store.run("prune", "demand", "--keep", 2)

    def keep_up(self, folder):
        while not self.over.wait(0.05):
            self.store.run("check")
            copy = Store(self.store.program, folder / str(time.monotonic_ns()))
            self.store.run("backup", copy)
            copy.run("check")


def test_sixteen_writers_beside_sixteen_readers_and_upkeep(store, demand, tmp_path):
    rivals = Rivals(store, demand)
    with ThreadPoolExecutor(34) as pool:
        others = [pool.submit(rivals.read, reader) for reader in range(16)]
        others += [pool.submit(rivals.prune), pool.submit(rivals.keep_up, tmp_path)]
        try:
            list(pool.map(rivals.write, range(rivals.WRITERS)))
        finally:
            rivals.over.set()
    for job in others:
        job.result()
    rivals.read_once("data.csv")
    assert os.readlink(demand / "latest") == f"versions/{1 + rivals.WRITERS * 4 * EFFORT}"
    assert "rejected" not in demand.results()
    store.run("check")


def status_kib(process, field):
    return int(re.search(field + r":\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def forget_names(mount):
    """Has the kernel give back the inodes that it caches, as a lack of memory would. Needs root."""
    subprocess.run(["mount", "--internal-only", "-o", "remount", mount], capture_output=True)


def test_commits_and_reads_leak_nothing(true_memory, store, mount, demand):
    (daemon,) = processes_naming(mount)
    commits = 500 * EFFORT
    samples = []
    for number in range(commits):
        demand.drop(table(number % 500, 1, 1 + number), f"{number}.csv")
        assert rows(number % 500, 1, 1 + number) in demand.latest()
        assert (demand / "latest/changes.csv").stat().st_size
        (demand.updates / f"{number}.csv").unlink()
        if number % 100 == 0:
            forget_names(mount)
        if (number + 1) % (commits // 5) == 0:
            samples.append((status_kib(daemon, "RssAnon"), len(os.listdir(f"/proc/{daemon}/fd"))))
    print(f"the daemon's memory in KiB, and its descriptors: {samples}")

    (memory, descriptors), (last_memory, last_descriptors) = samples[1], samples[-1]
    # heap_tune() reserves 8 MiB at a time, which turns resident bit by bit in a long run.
    assert last_memory < memory + 1024 * min(EFFORT, 8) and last_descriptors < descriptors + 16
    wait_until(lambda: not os.listdir(store.path / "spool"))
    assert not os.listdir(store.path / "scratch")
    store.run("check")


def minute_line(minute):
    day, minute_of_day = divmod(minute, 1440)
    return (f"{2000 + day // 336}-{1 + day // 28 % 12:02}-{1 + day % 28:02} "
            f"{minute_of_day // 60:02}:{minute_of_day % 60:02}:00")


def readings(minute):
    """Nearly 1 KB, for ten stations."""
    noise = hashlib.shake_128(b"%d" % minute).hexdigest(260)
    digits = noise.translate(str.maketrans("0abcdef", "1234567"))
    time_text = minute_line(minute)
    return [f"{time_text},s{station},{digits[at:at + 3]}.{digits[at + 3:at + 6]},"
            f"{digits[at + 6:at + 13]},note {noise[at + 13:at + 52]}\n"
            for station, at in enumerate(range(0, 520, 52))]


def test_a_shuffled_file_imports_in_bounded_memory(true_memory, seriesfs, store, tmp_path):
    header = "time,station,x,y,note\n"
    expected = hashlib.md5(header.encode())
    path = tmp_path / "shuffled.csv"
    path.write_text(header)
    with open(path, "ab") as file, subprocess.Popen("shuf", stdin=subprocess.PIPE,
                                                    stdout=file) as shuffler:
        for minute in range(24_000 * EFFORT):
            lines = "".join(readings(minute)).encode()
            expected.update(lines)
            shuffler.stdin.write(lines)

    size = path.stat().st_size
    peak = subprocess.run(["/usr/bin/time", "-f", "%M", seriesfs.path, "import", store, "d", path,
                           "--set", "keys=station"], capture_output=True, check=True).stderr
    path.unlink()
    print(f"{size} bytes took {int(peak)} KiB")
    assert int(peak) < MEMORY_KIB
    with subprocess.Popen([seriesfs.path, "cat", store, "d/latest/data.csv"],
                          stdout=subprocess.PIPE) as reader:
        assert hashlib.file_digest(reader.stdout, "md5").digest() == expected.digest()
