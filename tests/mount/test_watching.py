"""status.csv and `status` tell what is late or refused, and the log can be followed."""

import csv
import io
import json
import mmap
import os
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from conftest import PATIENCE_SECONDS, Folder


def row_aged(**age):
    return f"time,a\n{datetime.now(timezone.utc) - timedelta(**age):%Y-%m-%d %H:%M:%S},1\n"


def statuses(text):
    return {line["dataset"]: line for line in csv.DictReader(io.StringIO(text))}


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def follow():
    """follow(*words) starts a program whose lines can be read, and sees that it ends."""
    started = []

    def start(*words):
        started.append(subprocess.Popen(["timeout", str(PATIENCE_SECONDS), *map(str, words)],
                                        stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.wait()
        process.stdout.close()


def test_status_has_a_line_for_each_dataset(store, mount):
    store.put("fresh", row_aged(minutes=10), "--set", "expect=1h")
    store.put("old", "time,a\n2024-03-01,1\n2024-03-02,2\n")
    store.put("old", "time,a\n2024-03-02,3\n")
    Folder(mount, "=empty")
    text = (mount / "status.csv").read_text()
    assert text == store.read("status.csv") and len(text) == (mount / "status.csv").stat().st_size
    lines = statuses(text)
    assert list(lines) == ["'=empty", "fresh", "old"]
    assert [(line["version"], line["rows"], line["late"]) for line in lines.values()] == [
        ("", "0", "false"), ("1", "1", "false"), ("2", "2", "false")]
    assert lines["old"]["newest_time"] == "2024-03-02"
    assert lines["old"]["last_delivery"][:19] == Folder(mount, "old").log()[-1]["time"][:19]
    assert not lines["'=empty"]["last_delivery"]
    assert len(store.run("status").stdout.splitlines()) == 1 + 3
    assert [line["dataset"] for line in objects(store.run("status", "--json"))] == [
        "=empty", "fresh", "old"]


@pytest.mark.parametrize("rows, settings, due", [
    ("2024-03-01 10:00", ["expect=1h"], "2024-03-01 11:00:00Z"),
    ("2024-03-01 10:00", ["expect=1h", "delay=20m"], "2024-03-01 11:20:00Z"),
    ("2024-03-05", ["expect=1d", "delay=-2d"], "2024-03-04 00:00:00Z"),
    ("2024-03-31", ["expect=1d", "timezone=Europe/Berlin"], "2024-03-31 22:00:00Z"),
    ("2024-02-29", ["expect=1mo"], "2024-03-31 00:00:00Z"),
    ("2024-02-01", ["expect=1q"], "2024-05-01 00:00:00Z"),
])
def test_a_dataset_is_late_once_its_next_row_is_due(store, rows, settings, due):
    store.put("d", f"time,a\n{rows},1\n", *(f"--set={setting}" for setting in settings))
    done = store.run("status", "--json", status=1)
    assert [(line["due"], line["late"]) for line in objects(done)] == [(due, True)]
    assert "d needs attention" in done.stderr


def test_a_delay_or_a_new_row_ends_the_alarm(store):
    store.put("other", row_aged(days=9))
    store.put("d", row_aged(minutes=90), "--set", "expect=1h")
    assert "late since" in store.run("status", status=1).stdout
    assert "d " not in store.run("status", "other").stdout
    store.put("d", row_aged(minutes=90), "--set", "delay=2h")
    store.run("status")
    store.put("d", row_aged(minutes=5), "--set", "delay=")
    store.run("status")
    refusal = store.put("d", row_aged(), "--set=delay=x", status=None)
    assert "not a length of time" in refusal["message"]
    assert '"other"' in store.run("status", "othre", status=1).stderr


def test_refusals_wait_until_they_are_cleared(store, mount, demand):
    demand.drop("time,a\n2024-03-01,1\n")
    delivered = statuses((mount / "status.csv").read_text())["demand"]["last_delivery"]
    for name in ("one.csv", "two.csv"):
        with pytest.raises(OSError):
            demand.drop("time,a\n2024-03-02,1,2,3\n", name)
    line = statuses((mount / "status.csv").read_text())["demand"]
    assert (line["waiting"], line["last_delivery"]) == ("2", delivered)
    assert "2 in rejected/" in store.run("status", status=1).stdout
    for file in demand.rejected.iterdir():
        file.unlink()
    assert statuses((mount / "status.csv").read_text())["demand"]["waiting"] == "0"
    store.run("status")


def test_a_damaged_dataset_hides_no_other(store):
    store.put("bad", row_aged())
    store.put("good", row_aged())
    with sqlite3.connect(store.path / "store.db") as database:
        database.execute("UPDATE versions SET rows = 7 WHERE dataset = 1")
    database.close()
    lines = statuses(store.read("status.csv"))
    assert "damaged" in lines["bad"]["damage"] and lines["good"]["rows"] == "1"
    store.run("status", status=1)


def test_status_is_the_owners_alone_and_no_dataset_takes_its_name(store, mount):
    assert (mount / "status.csv").stat().st_mode & 0o777 == 0o400
    assert "store's own file" in store.put("status.csv", row_aged(), status=1)["message"]


def test_tail_follows_the_log(store, demand, follow):
    demand.drop("time,a\n2024-03-01,1\n", "first.csv")
    tail = follow("tail", "-n1", "-f", "-s0.02", demand / "log.csv")
    assert ",first.csv,committed,1," in tail.stdout.readline()
    demand.drop("time,a\n2024-03-02,1\n", "second.csv")
    assert ",second.csv,committed,2," in tail.stdout.readline()
    store.put("demand", "time,a\n2024-03-03,1\n", "-m", "x" * 10_000)
    assert "x" * 10_000 in tail.stdout.readline()


def test_an_open_log_grows(demand):
    with open(demand / "log.csv", "rb", buffering=0) as log:
        read = log.read()
        for day in range(1, 29):
            demand.drop(f"time,a\n2024-03-{day:02},1\n")
            whole = (demand / "log.csv").read_bytes()
            assert os.fstat(log.fileno()).st_size == len(whole)
            read += log.read()
            assert read == whole


def test_readers_of_a_growing_log_see_only_its_bytes(demand):
    def follow_log():
        with open(demand / "log.csv", "rb", buffering=0) as log:
            read = b""
            while not done.is_set():
                read += log.read(1 << 16)
            return read + log.readall(), os.fstat(log.fileno()).st_ino

    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(follow_log) for _ in range(4)]
        try:
            for value in range(60):
                demand.drop(f"time,a\n2024-03-01,{value}\n")
            with open(demand / "log.csv", "rb") as log, mmap.mmap(
                    log.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                whole = mapped[:], os.fstat(log.fileno()).st_ino
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [whole] * 4


def test_log_prints_all_datasets_in_order_of_time(store):
    for day, name in enumerate("baab", 1):
        store.put(name, f"time,a\n2024-03-0{day},1\n", "-m", f"line\nday {day}")
    entries = objects(store.run("log", "--json"))
    assert [(entry["dataset"], entry["version"]) for entry in entries] == [
        ("b", 1), ("a", 1), ("a", 2), ("b", 2)]
    assert entries[0]["message"] == "line\nday 1"
    assert objects(store.run("log", "a", "--json")) == entries[1:3]
    assert objects(store.run("log", "--json", "--since", entries[1]["time"])) == entries[2:]
    assert len(store.run("log").stdout.splitlines()) == 4


def test_log_follows_versions_refusals_and_new_datasets(seriesfs, store, follow):
    store.put("a", "time,a\n2024-03-01,1\n")
    log = follow(seriesfs.path, "log", store, "--follow", "--json", "--since", "2000-01-01")
    assert json.loads(log.stdout.readline())["version"] == 1
    store.put("a", "time,a\n2024-03-02,1,2,3\n", status=1)
    store.put("b", "time,a\n2024-03-01,1\n")
    entries = [json.loads(log.stdout.readline()) for _ in range(2)]
    assert [(entry["dataset"], entry["result"]) for entry in entries] == [
        ("a", "rejected"), ("b", "committed")]
    log.stdout.close()
    assert log.wait() == 0


def test_following_a_dataset_ends_when_it_is_removed(seriesfs, store, follow):
    store.put("a", "time,a\n2024-03-01,1\n")
    log = follow(seriesfs.path, "log", store, "a", "-f", "--json", "--since", "2000-01-01")
    log.stdout.readline()
    store.run("remove", "a", "--yes")
    assert json.loads(log.stdout.readline())["error"] == "not_found"
    assert log.wait() == 1
