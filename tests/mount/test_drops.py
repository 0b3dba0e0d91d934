"""The drop folders, rejected/, scratch files, and saving dataset.ini."""

import errno
import gzip
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Folder
from mounted import HEADER, fails_with, rows, shell, table, vim, wait_until

BAD = HEADER + "2024-02-01 00:00:00,high\n"


@pytest.mark.parametrize("folder, sent, expected", [
    ("", "time,a,b\n2024-01-02,,9\n", "2024-01-01,1,2\n2024-01-02,,9\n"),
    ("merge", "time,b\n2024-01-01,9\n", "2024-01-01,1,9\n2024-01-02,3,\n"),
    ("insert", "time,b\n2024-01-02,9\n", "2024-01-01,1,2\n2024-01-02,3,9\n"),
    ("delete", "time\n2024-01-01\n", "2024-01-02,3,\n"),
    ("replace/all", "time,a,b\n2024-01-05,8,9\n", "2024-01-05,8,9\n"),
    ("replace/2024-01-02..", "time,a,b\n2024-01-05,8,9\n", "2024-01-01,1,2\n2024-01-05,8,9\n"),
])
def test_the_folder_says_what_a_file_means(demand, folder, sent, expected):
    demand.drop("time,a,b\n2024-01-01,1,2\n2024-01-02,3,\n")
    (demand.updates / folder / "x.csv").write_text(sent)
    assert demand.latest() == "time,a,b\n" + expected
    assert demand.log()[-1]["action"] == (folder.split("/")[0] or "update")


def test_a_clash_is_eexist(demand):
    demand.drop(table(0, 2))
    with fails_with(errno.EEXIST):
        demand.drop(table(1, 2, value=50), "insert/x.csv")
    assert "load" in demand.reason("x.csv")


def test_what_cannot_be_a_drop_is_refused_at_once_and_logged(demand):
    with fails_with(errno.EBADMSG):
        open(demand.updates / "x.ods", "w")
    with fails_with(errno.EACCES):
        (demand.updates / "march").mkdir()
    with fails_with(errno.EACCES):
        open(demand.updates / "replace/2024-13", "w")
    with fails_with(errno.EACCES):
        open(demand / "x.csv", "w")
    assert [(entry["source"], entry["result"]) for entry in demand.log()] == [
        ("x.ods", "rejected"), ("march", "rejected"), ("2024-13", "rejected")]


def test_a_rejected_file_goes_in_once_the_setting_is_fixed(demand):
    with pytest.raises(OSError):
        demand.drop("time,load\n01/02/2024,5\n", "x.csv")
    assert "time_format" in demand.reason("x.csv")
    with fails_with(errno.EBADMSG):
        (demand.rejected / "x.csv").rename(demand.updates / "x.csv")
    demand.settings.write_text("[input]\ntime_format = %d/%m/%Y\n")
    assert shell("mv rejected/x.csv updates/", demand.path).returncode == 0
    assert demand.latest() == "time,load\n2024-02-01,5\n"
    assert os.listdir(demand.rejected) == []


def test_no_rejected_file_replaces_another(demand):
    demand.drop(table(0, 1))
    newer = BAD.replace("high", "low")
    for text in (BAD, BAD, newer):
        with fails_with(errno.EBADMSG):
            demand.drop(text, "x.csv")
    assert (demand.rejected / "x.csv").read_text() == newer and "low" in demand.reason("x.csv")
    (older,) = demand.rejected.glob("x~*.csv")
    assert older.read_text() == BAD and "high" in demand.reason(older.name)
    assert shell("rm rejected/*", demand.path).returncode == 0
    assert os.listdir(demand.rejected) == []


def test_a_name_of_any_length_and_bytes_is_taken(demand):
    demand.drop(table(0, 1), "é" * 125 + ".csv")
    demand.drop(table(1, 1), os.fsdecode(b"\xff\n.csv"))
    with fails_with(errno.EBADMSG):
        demand.drop(BAD, "é" * 125 + ".csv")
    assert demand.results() == ["committed", "committed", "rejected"]
    assert len(os.listdir(demand.rejected)) == 2


def test_an_empty_file_is_logged_and_may_be_continued(demand):
    demand.drop("", "x.csv")
    demand.drop(HEADER, "x.csv")
    assert demand.results() == ["skipped", "skipped"]
    with open(demand.updates / "x.csv", "a") as file:
        file.write(rows(0, 2))
    assert demand.latest() == table(0, 2)


def test_appended_rows_do_not_replay_earlier_ones(demand):
    demand.drop(table(0, 2), "logger.csv")
    demand.drop(table(0, 1, value=50), "fix.csv")
    with fails_with(errno.EBADMSG), open(demand.updates / "logger.csv", "a") as file:
        file.write(BAD.removeprefix(HEADER))
    assert (demand.rejected / "logger.csv").read_text() == table(0, 2) + BAD.removeprefix(HEADER)
    with open(demand.updates / "logger.csv", "a") as file:
        file.write(rows(2, 1))
    assert demand.latest() == table(0, 1, value=50) + rows(1, 2)


@pytest.mark.parametrize("rule, kept", [("keep", "123"), ("first", "1"), ("last", "3"),
                                        ("refuse", "1")])
def test_an_appended_row_that_repeats_a_key_follows_duplicates(demand, rule, kept):
    demand.settings.write_text(f"[dataset]\nduplicates = {rule}\n")
    demand.drop(table(0, 20000) + "2025-01-01 00:00:00,1\n", "logger.csv")
    demand.drop(table(0, 1, value=50), "fix.csv")
    shell("for n in 2 3; do echo 2025-01-01 00:00:00,$n >> logger.csv; done", demand.updates)
    assert demand.latest() == (table(0, 1, value=50) + rows(1, 19999)
                               + "".join(f"2025-01-01 00:00:00,{n}\n" for n in kept))
    if rule == "refuse":
        assert "line 20002 and line 20003" in demand.reason("logger.csv")


def test_rows_appended_to_a_compressed_file_do_not_replay_earlier_ones(demand):
    path = demand.updates / "logger.csv.gz"
    path.write_bytes(gzip.compress(table(0, 2).encode()))
    demand.drop(table(0, 1, value=50), "fix.csv")
    with gzip.open(path, "at") as file:
        file.write(rows(2, 1))
    assert demand.latest() == table(0, 1, value=50) + rows(1, 2)


def test_a_row_that_an_append_completes_is_read_whole(demand):
    demand.drop(HEADER + "2024-01-01,12", "x.csv")
    with open(demand.updates / "x.csv", "a") as file:
        file.write("34\n2024-01-02,5\n")
    assert demand.latest() == HEADER + "2024-01-01,1234\n2024-01-02,5\n"


def test_under_replace_the_whole_appended_file_counts(demand):
    demand.drop(table(0, 2), "replace/all/x.csv")
    with open(demand.updates / "replace/all/x.csv", "a") as file:
        file.write(rows(2, 1))
    assert demand.latest() == table(0, 3)


def test_a_committed_file_lingers_and_is_not_applied_again(demand):
    demand.drop(table(0, 2), "a.csv")
    demand.drop(table(0, 1, value=50), "fix.csv")
    path = (demand.updates / "a.csv").rename(demand.updates / "b.csv")
    path.chmod(0o444)
    os.utime(path, (5, 5))
    assert path.stat().st_mtime == 5 and path.read_text() == table(0, 2)
    path.unlink()
    assert demand.results() == ["committed", "committed"]


@pytest.mark.parametrize("copy", ["rsync -a", "rsync -a --inplace", "cp -p", "install -p"])
def test_a_file_sent_again_unchanged_is_skipped(seriesfs, mounter, store, mount, demand, copy):
    source = mount.parent / "feed.csv"
    source.write_text(table(0, 2))
    os.utime(source, (1e9, 1e9))
    send = f"{copy} feed.csv data/demand/updates/"
    assert shell(send, mount.parent).returncode == 0
    demand.drop(table(0, 1, value=50), "fix.csv")
    seriesfs("unmount", mount)
    mounter(store, mount)
    assert shell(send, mount.parent).returncode == 0
    assert demand.results() == ["committed", "committed", "skipped"]
    os.utime(source, (2e9, 2e9))
    assert shell(send, mount.parent).returncode == 0
    assert demand.latest() == table(0, 2)


def test_a_repeat_is_skipped_though_another_tool_sends_it(mount, demand):
    (mount.parent / "feed.csv").write_text(table(0, 2))
    shell("cp -p feed.csv data/demand/updates/", mount.parent, check=True)
    demand.drop(table(0, 1, value=50), "fix.csv")
    shell("install -p feed.csv data/demand/updates/", mount.parent, check=True)
    assert demand.results() == ["committed", "committed", "skipped"]


def test_an_mtime_set_just_after_a_large_write_stays(demand):
    with open(demand.updates / ".x", "wb", buffering=0) as file:
        for _ in range(20):
            file.write(bytes(1 << 18))
            os.utime(file.fileno(), (5, 5))
            status = (demand.updates / ".x").stat()
            assert (status.st_size, status.st_mtime) == (file.tell(), 5)
        (demand.updates / ".x").unlink()


def test_scratch_counts_when_it_is_renamed(demand):
    for name in (".x.csv", "x.part"):
        demand.drop(table(0, 2), name)
    assert demand.log() == []
    (demand.updates / "x.part").unlink()
    (demand.updates / ".x.csv").rename(demand.updates / "merge/x.csv")
    assert demand.latest() == table(0, 2)
    assert [entry["source"] for entry in demand.log()] == ["x.csv"]


def test_a_rename_with_mtime_0_is_an_interrupted_rsync(demand):
    demand.drop(table(0, 2), ".x.csv.abcdef")
    os.utime(demand.updates / ".x.csv.abcdef", (0, 0))
    with fails_with(errno.EBADMSG):
        (demand.updates / ".x.csv.abcdef").rename(demand.updates / "x.csv")
    assert demand.versions() == 0 and "rsync" in demand.reason("x.csv")


def test_abandoned_scratch_is_kept(seriesfs, mount, demand, store):
    demand.drop(table(0, 2), "x.part")
    with fails_with(errno.ENOTEMPTY):
        demand.path.rmdir()
    seriesfs("unmount", mount)
    assert store.read("demand/rejected/x.part") == table(0, 2)
    assert os.listdir(store.path / "spool") == []


def test_a_name_that_is_not_read_is_pointed_out_and_can_still_be_renamed(demand):
    for name in ("x.csv.part", ".x", "Thumbs.db", "x.export"):
        demand.drop(table(0, 2), name)
    wait_until(demand.log)
    assert [(entry["source"], entry["result"]) for entry in demand.log()] == [
        ("x.export", "skipped")]
    assert "until it is renamed" in demand.reason("x.export")
    (demand.updates / "x.export").rename(demand.updates / "x.csv")
    assert demand.latest() == table(0, 2) and os.listdir(demand.rejected) == []


def test_desktop_litter_leaves_no_trace(seriesfs, mounter, store, mount, demand):
    for name in (".DS_Store", "._x.csv", "~$x.xlsx", ".~lock.x.csv#", "Thumbs.db", "desktop.ini"):
        demand.drop("litter", name)
        (demand / name).write_text("litter")
    seriesfs("unmount", mount)
    mounter(store, mount)
    assert demand.log() == [] and os.listdir(demand.rejected) == []


def test_two_programs_may_each_be_replacing_settings(mount):
    paths = [Folder(mount, name).settings for name in ("a", "b")]
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        for thread, path in zip((one, other), paths):
            thread.submit(path.unlink).result()
        for thread, path in zip((one, other), paths):
            with thread.submit(open, path, "x").result() as file:
                file.write("[dataset]\ndescription = New\n")
    assert all("description = New" in path.read_text() for path in paths)


def test_a_file_unlinked_while_open_is_never_committed(demand):
    with open(demand.updates / "x.csv", "w+") as file:
        file.write(table(0, 2))
        file.flush()
        (demand.updates / "x.csv").unlink()
        file.write(rows(2, 1))
        file.seek(0)
        assert file.read() == table(0, 3)
    assert demand.log() == []


def test_a_drop_outlives_a_rename_of_its_dataset(mount, demand):
    with open(demand.updates / "x.csv", "w") as file:
        demand.path.rename(mount / "load")
        file.write(table(0, 2))
    assert Folder(mount, "load").latest() == table(0, 2)


PRINT = r"printf '[dataset]\nKEY = Hourly\n'"
INSERT = r"s/^\[dataset\]/&\rKEY = Hourly/"
EDITS = {
    "redirection": f"{PRINT} > dataset.ini",
    "append": f"{PRINT} >> dataset.ini",
    "sed": r"sed -i 's/^\[dataset\]/&\nKEY = Hourly/' dataset.ini",
    "vim": vim("dataset.ini", f"%{INSERT}"),
    "vim, moving it aside": vim("dataset.ini", f"set backupcopy=no | %{INSERT}"),
    "cp": f"{PRINT} > ../../new.ini; cp ../../new.ini dataset.ini",
    "mv": f"{PRINT} > ../../new.ini; mv ../../new.ini dataset.ini",
}


@pytest.mark.parametrize("way", EDITS)
def test_settings_are_saved_by_any_editor(demand, way):
    if way.startswith("vim") and not shutil.which("vim"):
        pytest.skip("vim is not installed")
    demand.drop(table(0, 2))
    before = demand.settings.read_text()
    assert shell(EDITS[way].replace("KEY", "descripton"), demand.path).returncode != 0
    assert demand.settings.read_text() == before
    assert "descripton" in demand.reason("dataset.ini")

    done = shell(EDITS[way].replace("KEY", "description"), demand.path)
    assert done.returncode == 0, done.stderr
    assert "\ndescription = Hourly\n" in demand.settings.read_text()
    assert demand.versions() == 1


def test_settings_that_change_the_rows_make_a_version_or_are_refused(demand):
    demand.drop("time,code,name\n2024-01-01,7,x\n")
    with fails_with(errno.EBADMSG):
        demand.settings.write_text("[dataset]\nnumber = name\n")
    demand.settings.write_text("[dataset]\ntext = code\n")
    assert demand.versions() == 2
    demand.settings.write_text("")
    assert "\ntext = code\n" in demand.settings.read_text()
