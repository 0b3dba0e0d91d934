"""Computed files sit in a bounded cache, and eviction changes nothing that a reader can see."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from mounted import cached_files, wait_until
from reading import Reader, single_table

CACHE_FILES = 128
HELD_BYTES = 16 << 20
FILES = ["range/1969/data.csv", "data.parquet", "range/1969-04/data.xlsx", "chart.svg",
         "columns.csv", "changes.csv", "history.csv"]


@pytest.fixture
def latest(store, mount):
    Reader(store, mount).put(single_table())
    return mount / "d/latest"


def evict_everything(latest):
    for value in range(CACHE_FILES + 20):
        assert (latest / f"range/1969-03/where/count/{value}/data.parquet").stat().st_size


def read_from_daemon(file):
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    file.seek(0)
    return file.read()


def test_the_cache_is_bounded(store, mount, latest):
    evict_everything(latest)
    wait_until(lambda: len(cached_files(store, mount)) == CACHE_FILES)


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


def test_a_selection_too_long_for_a_sheet_is_refused(store, mount):
    reader = Reader(store, mount)
    reader.put("time,x\n" + "2024-01-01,1\n" * 2 ** 20, "--set", "duplicates=keep")
    assert "every/" in reader.refusal("data.xlsx")
    assert reader.bytes("every/1d/data.xlsx").startswith(b"PK")
