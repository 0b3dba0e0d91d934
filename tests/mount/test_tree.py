"""What a mount shows, and that `ls` and `cat` show the same."""

import errno
import json
import mmap
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Folder
from mounted import HEADER, fails_with, rows, shell, table

ENTRIES = ["at", "dataset.ini", "edit", "log.csv", "rejected", "reports", "tags", "updates",
           "versions"]


def test_a_new_dataset_has_its_folders_and_no_version(mount, demand):
    assert sorted(os.listdir(mount)) == ["README.txt", "demand", "status.csv"]
    assert "updates/" in (mount / "README.txt").read_text()
    assert sorted(os.listdir(demand.path)) == ENTRIES
    assert sorted(os.listdir(demand.updates)) == ["delete", "insert", "merge", "new", "replace"]
    assert os.listdir(demand.updates / "replace") == ["all"]
    assert not os.path.lexists(demand / "latest")
    assert os.listdir(demand / "reports") == os.listdir(demand / "versions") == demand.log() == []


def test_datasets_are_made_renamed_and_removed_as_folders(mount, demand):
    demand.drop(table(0, 3))
    with fails_with(errno.ENOTEMPTY):
        demand.path.rmdir()
    demand.path.rename(mount / "load")
    assert Folder(mount, "load").latest() == table(0, 3)
    Folder(mount, "spare").path.rmdir()
    with fails_with(errno.EACCES):
        (mount / ".Trash-0").mkdir()
    with fails_with(errno.EACCES):
        (mount / "stray.csv").write_text(HEADER)
    assert sorted(os.listdir(mount)) == ["README.txt", "load", "status.csv"]


def test_every_version_stays_and_says_what_it_is(demand):
    demand.drop(table(0, 3), "first.csv")
    demand.drop(table(2, 2, value=50), "second.csv")
    assert os.readlink(demand / "latest") == "versions/2"
    assert (demand / "versions/1/data.csv").read_text() == table(0, 3)
    assert demand.latest() == table(0, 2) + rows(2, 2, value=50)
    info = json.loads((demand / "latest/info.json").read_text())
    assert {name: info[name] for name in ("version", "source", "rows", "added", "changed")} == {
        "version": 2, "source": "second.csv", "rows": 4, "added": 1, "changed": 1}
    assert (info["first_time"], info["last_time"]) == ("2024-01-01 00:00:00", "2024-01-01 00:03:00")
    assert [column["name"] for column in info["columns"]] == ["time", "load"]
    for name in ("0", "3", "01", "+1", "x"):
        assert not (demand / "versions" / name).exists()


def test_versions_cannot_be_changed_even_by_rm_rf(mount, demand):
    demand.drop(table(0, 3))
    data = demand / "versions/1/data.csv"
    for change in (lambda: data.write_text("x"), lambda: os.truncate(data, 0), data.unlink,
                   lambda: os.utime(data), lambda: data.rename(demand.updates / "x.csv"),
                   lambda: os.open(data, os.O_RDONLY | os.O_TRUNC),
                   data.parent.rmdir, (demand / "latest").unlink, (demand / "log.csv").unlink):
        with fails_with(errno.EACCES):
            change()
    assert shell("rm -rf data/*", mount.parent).returncode != 0
    assert demand.latest() == table(0, 3)
    assert "[dataset]" in demand.settings.read_text()


def test_any_offset_and_mmap_give_the_right_bytes(demand, store):
    expected = table(0, 60_000).encode()
    store.put("demand", expected)
    path = demand / "latest/data.csv"
    assert path.stat().st_size == len(expected)
    chance = random.Random(1)
    spans = [(chance.randrange(len(expected)), chance.randrange(300_000)) for _ in range(60)]
    with open(path, "rb") as file, ThreadPoolExecutor(6) as pool:
        parts = pool.map(lambda span: os.pread(file.fileno(), span[1], span[0]), spans)
        assert list(parts) == [expected[start:start + size] for start, size in spans]
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            assert mapped[:] == expected


def test_an_open_file_keeps_its_content_and_a_changed_one_has_a_new_inode(demand):
    demand.drop(table(0, 3))
    with open(demand / "latest/data.csv") as data:
        demand.drop(table(3, 3))
        assert (demand / "latest/data.csv").stat().st_ino != os.fstat(data.fileno()).st_ino
        assert data.read() == table(0, 3)


def test_each_version_has_its_own_second(demand):
    for value in range(5):
        demand.drop(table(0, 1, value))
    seconds = [int((demand / f"versions/{n}/data.csv").stat().st_mtime) for n in range(1, 6)]
    assert seconds == sorted(set(seconds))


def test_a_long_log_is_exact_at_every_length(demand):
    for count in range(1, 140):
        demand.drop(table(count, 1))
        assert (demand / "log.csv").stat().st_size == len((demand / "log.csv").read_bytes())
    assert [entry["version"] for entry in demand.log()] == [str(n) for n in range(1, 140)]


def test_no_log_cell_is_a_formula_and_each_entry_is_one_line(demand, store):
    demand.drop(table(0, 1), "=cmd().csv")
    store.put("demand", table(1, 1), "-m", "@SUM(A1)\nmore")
    with pytest.raises(OSError):
        demand.drop(HEADER + "2024-02-01,x\n2024-02-02,y\n", "-bad.csv")
    log = demand.log()
    assert [entry["source"] for entry in log[::2]] == ["'=cmd().csv", "'-bad.csv"]
    assert log[1]["message"].startswith("'@SUM(A1); more")
    assert len((demand / "log.csv").read_text().splitlines()) == 4


def test_tags_are_links(demand, store):
    demand.drop(table(0, 1))
    demand.drop(table(1, 1))
    done = shell("ln -s ../versions/1 tags/final && ln -s latest tags/now && "
                 'ln -s "$PWD/versions/1" tags/old && ln -sfn ../versions/2 tags/final',
                 demand.path)
    assert done.returncode == 0, done.stderr
    assert {tag.name: os.readlink(tag) for tag in (demand / "tags").iterdir()} == {
        "final": "../versions/2", "now": "../versions/2", "old": "../versions/1"}
    assert store.read("demand/tags/old/data.csv") == table(0, 1)
    (demand / "tags/old").unlink()
    with fails_with(errno.ENOENT):
        (demand / "tags/later").symlink_to("../versions/3")
    assert sorted(os.listdir(demand / "tags")) == ["final", "now"]


def test_at_finds_the_version_that_was_newest(mount, store):
    store.put("old", table(0, 1), "--at", "2020-01-01")
    store.put("old", table(1, 1), "--at", "2021-01-01")
    at = mount / "old/at"
    assert os.readlink(at / "2020-06-01") == "../versions/1"
    assert os.readlink(at / "2021-01-01T00:30+01:00") == "../versions/1"
    assert os.readlink(at / "2021-01-01T00:30") == "../versions/2"
    assert not (at / "2019").exists() and not (at / "soon").exists() and not os.listdir(at)


def test_computed_files_are_found_but_not_listed(demand, store):
    demand.drop(table(0, 5))
    assert sorted(os.listdir(demand / "latest")) == ["data.csv", "info.json"]
    part = "latest/range/2024-01-01T00:01..2024-01-01T00:03/data.csv"
    assert (demand / part).read_text() == store.read(f"demand/{part}") == table(1, 2)
    reports = sorted((demand / "reports").iterdir())
    assert [report.name for report in reports] == [
        "changes.csv", "chart.svg", "columns.csv", "data.arrow", "data.parquet", "data.xlsx",
        "gaps.csv"]
    for report in reports:
        assert 0 < report.stat().st_size == len(report.read_bytes())
    assert not (demand / "latest/columns/lod").exists()
    assert "lod" in store.run("cat", "demand/latest/columns/lod/data.csv", status=1).stderr


def test_ls_and_cat_agree_with_the_mount(seriesfs, mount, demand, store):
    demand.drop(table(0, 3))
    for folder, _, files in os.walk(mount):
        path = os.path.relpath(folder, mount)
        if "updates" not in path:
            assert store.run("ls", path).stdout.split() == os.listdir(folder)
            for name in files:
                with open(f"{folder}/{name}", "rb") as file:
                    printed, read = store.read_bytes(f"{path}/{name}"), file.read()
                assert len(printed) == len(read) and (printed == read or path == "demand/edit")
    assert seriesfs("cat", mount, "demand/latest/data.csv").stdout == table(0, 3)
    assert "folder" in store.run("cat", "demand/latest", status=1).stderr
    assert '"demand"' in store.run("ls", "demnad", status=1).stderr


def test_a_command_shows_in_the_mount_at_once(mount, store):
    assert not (mount / "demand").exists()
    for count in (1, 2):
        store.put("demand", table(0, count))
        assert (mount / "demand/latest/data.csv").read_text() == table(0, count)
    assert (mount / "demand/versions/1").exists()
    store.run("prune", "demand", "--keep", "1")
    assert not (mount / "demand/versions/1").exists()
    store.run("remove", "demand", "--yes")
    assert not (mount / "demand").exists()
    store.put("demand", table(7, 1))
    assert (mount / "demand/versions/1/data.csv").read_text() == table(7, 1)


def test_df_shows_the_disk_of_the_store(mount, store):
    assert shutil.disk_usage(mount).total == shutil.disk_usage(store).total


def test_a_long_listing_of_versions_gives_each_its_own_status(demand):
    for number in range(300):
        demand.drop(table(number, 1))
    listed = {entry.name: entry.stat() for entry in os.scandir(demand / "versions")}
    assert sorted(map(int, listed)) == list(range(1, 301))
    assert len({status.st_ino for status in listed.values()}) == 300
    for name in ("1", "129", "300"):
        rows_file = demand / "versions" / name / "data.csv"
        assert listed[name].st_mtime_ns == rows_file.stat().st_mtime_ns
