"""A file that has grown is an append, however it arrives, so that a feed undoes no correction."""

import errno
import gzip
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from conftest import processes_naming
from mounted import HEADER, fails_with, rows, shell, table

CORRECTED = table(0, 1, value=50)
OLD_MEMO = ("32 c3ffaeabbe7ce372 5.000000000", -2828155582235102049)
SENDERS = {
    "cp": "cp log.csv data/demand/updates/",
    "cp -p": "cp -p log.csv data/demand/updates/",
    "cat": "cat log.csv > data/demand/updates/log.csv",
    "install": "install log.csv data/demand/updates/",
    "rsync": "rsync -a log.csv data/demand/updates/",
    "rsync --inplace": "rsync -aI --inplace log.csv data/demand/updates/",
    "import": "$SERIESFS import store demand log.csv",
}


def save(demand, content, name):
    (demand.updates / name).write_bytes(content)


def append(demand, text, name="log.csv"):
    with open(demand.updates / name, "a") as file:
        file.write(text)


def import_file(store, text, *options, status=0):
    path = store.path.parent / "log.csv"
    path.write_text(text)
    return json.loads(store.run("import", "demand", path, "--json", *options, status=status).stdout)


@pytest.mark.parametrize("tool", SENDERS)
def test_a_grown_file_undoes_no_correction(seriesfs, mounter, store, mount, demand, tool):
    def send(text):
        (mount.parent / "log.csv").write_text(text)
        done = shell(f"SERIESFS={seriesfs.path}; {SENDERS[tool]}", mount.parent)
        assert done.returncode == 0, done.stderr

    send(table(0, 2))
    demand.drop(CORRECTED, "fix.csv")
    send(table(0, 3))
    assert demand.latest() == CORRECTED + rows(1, 2)
    seriesfs("unmount", mount)
    mounter(store, mount)
    for count in (3, 3, 3, 4, 4):
        send(table(0, count))
    assert demand.latest() == CORRECTED + rows(1, 3)
    assert demand.results()[3:] in (["skipped", "committed", "skipped"], ["skipped", "committed"])


def test_import_and_the_mount_share_what_they_remember(store, demand):
    demand.drop(table(0, 2), "log.csv")
    demand.drop(CORRECTED, "fix.csv")
    assert import_file(store, table(0, 3), "--dry-run")["added"] == 1
    assert import_file(store, table(0, 3))["changed"] == 0
    assert import_file(store, table(0, 3))["result"] == "skipped"
    assert import_file(store, table(0, 3) + "\n")["result"] == "skipped"
    demand.drop(table(0, 4), "log.csv")
    assert demand.latest() == CORRECTED + rows(1, 3)


@pytest.mark.parametrize("how", ["another folder", "another name", "replace", "force", "stdin",
                                 "an earlier row differs", "the same file"])
def test_any_other_file_applies_whole(store, demand, how):
    folder = "replace/all/" if how == "replace" else ""
    demand.drop(table(0, 2), folder + "log.csv")
    demand.drop(CORRECTED, "fix.csv")
    if how == "force":
        import_file(store, table(0, 3), "--force")
    elif how == "stdin":
        store.put("demand", table(0, 3))
    elif how == "an earlier row differs":
        demand.drop(table(0, 1) + rows(1, 2, value=7), "log.csv")
    else:
        name = {"another folder": "merge/log.csv", "another name": "log2.csv"}.get(how, "log.csv")
        demand.drop(table(0, 2 if how == "the same file" else 3), folder + name)
    assert demand.latest().startswith(table(0, 1))


def test_a_logger_that_starts_over_is_followed_again(demand):
    for text in (table(5, 1), table(5, 2), HEADER, table(0, 1)):
        demand.drop(text, "log.csv")
    demand.drop(CORRECTED, "fix.csv")
    for text in (table(0, 1), table(0, 2)):
        demand.drop(text, "log.csv")
    assert demand.latest() == CORRECTED + rows(1, 1) + rows(5, 2)


def test_an_unfinished_last_line_counts_as_new(demand):
    demand.drop(HEADER + "2024-01-01,1\n2024-01-02,12", "log.csv")
    demand.drop(HEADER + "2024-01-01,50\n", "fix.csv")
    demand.drop(HEADER + "2024-01-01,1\n2024-01-02,1234\n2024-01-03,5", "log.csv")
    demand.drop(HEADER + "2024-01-03,60\n", "fix.csv")
    demand.drop(HEADER + "2024-01-01,1\n2024-01-02,1234\n2024-01-03,5\n2024-01-04,6\n", "log.csv")
    assert demand.latest() == (HEADER + "2024-01-01,50\n2024-01-02,1234\n2024-01-03,60\n"
                               "2024-01-04,6\n")


def test_an_unfinished_last_row_of_several_lines_counts_as_new(demand):
    start = 'time,note,load\n2024-01-01,"a\nb",1\n2024-01-02,"c\nd",12'
    demand.drop(start, "log.csv")
    demand.drop("time,note,load\n2024-01-01,fixed,50\n", "fix.csv")
    demand.drop(start + "34\n", "log.csv")
    fixed = "time,note,load\n2024-01-01,fixed,50\n"
    assert demand.latest() == fixed + '2024-01-02,"c\nd",1234\n'
    demand.drop("time,note,load\n2024-01-02,e,60\n", "fix.csv")
    demand.drop(start + "34\n2024-01-03,f,5\n", "log.csv")
    assert demand.latest() == fixed + "2024-01-02,e,60\n2024-01-03,f,5\n"


def test_revert_forgets_a_feed_but_a_scheduled_copy_does_not_undo_it(store, mount, demand):
    (mount.parent / "bad.csv").write_text(table(9, 1))
    for count in (1, 2):
        demand.drop(table(0, count), "log.csv")
    shell("cp -p bad.csv data/demand/updates/", mount.parent, check=True)
    store.run("revert", "demand", "1")
    shell("cp -p bad.csv data/demand/updates/", mount.parent, check=True)
    assert demand.latest() == table(0, 1)
    append(demand, rows(2, 1))
    assert demand.latest() == table(0, 3)
    store.run("revert", "demand", "1")
    demand.drop(table(0, 3), "log.csv")
    assert demand.latest() == table(0, 3)


@pytest.mark.parametrize("is_reverted", [False, True])
def test_a_feed_goes_on_in_a_clone(store, tmp_path, is_reverted):
    def send(dataset, count):
        (tmp_path / "log.csv").write_text(table(0, count))
        store.run("import", dataset, tmp_path / "log.csv")
        return store.run("cat", f"{dataset}/latest/data.csv").stdout

    store.put("d", table(0, 1))
    if is_reverted:
        store.run("revert", "d", 1)
    send("d", 2)
    send("d", 3)
    store.put("d", CORRECTED)
    store.run("clone", "d", "newest")
    store.run("clone", "d@1", "earlier")
    assert send("newest", 4) == CORRECTED + rows(1, 3)
    assert send("earlier", 4) == table(0, 4)


def test_a_recipe_that_copies_over_a_feed_makes_it_start_again(store, tmp_path):
    log, recipe = tmp_path / "log.csv", tmp_path / "copy.yaml"
    recipe.write_text("d: {type: import_from_dataset, params: {dataset_name: e, refresh: false}}")
    store.put("e", table(0, 1))
    log.write_text(table(0, 3))
    store.run("import", "d", log)
    store.run("run", recipe)
    log.write_text(table(0, 4))
    store.run("import", "d", log)
    assert store.run("cat", "d/latest/data.csv").stdout == table(0, 4)


def as_json_lines(text, line_end="\n"):
    return "".join('{{"time": "{}", "load": {}}}'.format(*line.split(",")) + line_end
                   for line in text.splitlines()[1:])


def as_zip(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("log.csv", text)
    return content.getvalue()


FORMS = {
    "zip": ("log.zip", as_zip),
    "compressed anew": ("log.csv.gz", lambda text: gzip.compress(text.encode())),
    "JSON Lines": ("log.jsonl", lambda text: as_json_lines(text).encode()),
    "JSON, CR CR LF": ("log.jsonl", lambda text: as_json_lines(text, "\r\r\n").encode()),
    "JSON, two on a line": ("log.jsonl",
                            lambda text: as_json_lines(text).replace("\n", "", 1).encode()),
    "compressed JSON": ("log.jsonl.gz", lambda text: gzip.compress(as_json_lines(text).encode())),
    "UTF-16": ("log.csv", lambda text: text.encode("utf-16")),
    "CR LF": ("log.csv", lambda text: text.replace("\n", "\r\n").encode()),
    "CR CR LF": ("log.csv", lambda text: text.replace("\n", "\r\r\n").encode()),
    "footer": ("log.csv", lambda text: f"{text}\nEnd of report\n".encode()),
    "closing comment": ("log.csv", lambda text: f"{text}# {len(text)} bytes\n".encode()),
}


@pytest.mark.parametrize("count", [2, 20_000])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_grows_in_any_form(demand, form, count):
    name, encode = FORMS[form]
    if form == "UTF-16":
        demand.settings.write_text("[input]\nencoding = UTF-16\n")
    save(demand, encode(table(0, count)), name)
    demand.drop(CORRECTED + rows(count - 1, 1, value=60), "fix.csv")
    for more in (1, 1, 3):
        save(demand, encode(table(0, count + more)), name)
    assert demand.latest() == (CORRECTED + rows(1, count - 2) + rows(count - 1, 1, value=60)
                               + rows(count, 3))
    assert demand.results()[-3:] == ["committed", "skipped", "committed"]


def test_what_rows_far_above_settled_holds_for_new_ones(demand):
    """Only the first row tells day from month, and the decimal mark from a thousands mark."""
    demand.drop("time;load\n12/13/2020 00:00;1\n", "other.csv")
    start = datetime(2024, 2, 1)
    lines = [f"{start + timedelta(seconds=i):%d/%m/%Y %H:%M:%S};1\n" for i in range(20_000)]
    demand.drop("time;load\n01/13/2020 00:00:00;1\n", "another.csv")
    demand.drop("time;load\n13/01/2024 00:00:00;2,5\n" + "".join(lines), "log.csv")
    append(demand, "03/02/2024 00:00:00;1.234\n")
    append(demand, "04/02/2024 00:00:00;1,234\n")
    assert demand.latest().endswith("2024-02-03 00:00:00,1234\n2024-02-04 00:00:00,1.234\n")


def test_a_repeated_hour_is_told_apart_across_appends(demand):
    demand.settings.write_text("[dataset]\ntimezone = Europe/Berlin\n")
    end = datetime(2024, 10, 27, 3)
    lines = [f"{end - timedelta(minutes=i)},1\n" for i in range(16_400, 0, -1)]
    demand.drop(HEADER + "".join(lines) + "2024-10-27 02:00:00,2\n", "log.csv")
    append(demand, "2024-10-27 02:01:00,3\n")
    assert [line[11:] for line in demand.latest().splitlines()[-3:]] == [
        "00:59:00Z,1", "01:00:00Z,2", "01:01:00Z,3"]


def test_a_fault_in_new_rows_has_its_line_in_the_file(demand):
    demand.drop(table(0, 20_000), "log.csv")
    append(demand, rows(20_000, 1))
    with fails_with(errno.EBADMSG):
        append(demand, "2025-01-01 00:00:00,high\n")
    assert ":20003:" in demand.reason("log.csv")
    with fails_with(errno.EBADMSG):
        append(demand, rows(0, 1, value=7))
    assert "line 2 and line 20003" in demand.reason("log.csv")


def test_an_appended_line_is_not_paid_for_by_reading_the_file(mount, demand):
    (daemon,) = processes_naming(mount)

    def bytes_read():
        demand.versions()
        with open(f"/proc/{daemon}/io") as file:
            return int(file.readline().split()[1])

    text = table(0, 300_000)
    demand.drop(text, "log.csv")
    before = bytes_read()
    append(demand, rows(300_000, 1))
    assert bytes_read() - before < len(text) / 4
    assert demand.log()[-1]["added"] == "1"


@pytest.mark.parametrize("copy", ["cp a.csv b.csv data/demand/updates/", "python"])
def test_a_plain_copy_after_one_that_kept_the_mtime_applies(mount, demand, copy):
    for day, name in enumerate(("a.csv", "b.csv")):
        (mount.parent / name).write_text(table(day, 1))
    shell("cp -p a.csv b.csv data/demand/updates/", mount.parent, check=True)
    demand.drop(table(0, 2, value=50), "fix.csv")
    if copy == "python":
        for name in ("a.csv", "b.csv"):
            shutil.copyfile(mount.parent / name, demand.updates / name)
    else:
        shell(copy, mount.parent, check=True)
    assert demand.latest() == table(0, 2)


def test_an_mtime_that_is_set_late_still_marks_a_repeat(demand):
    late = ("import os, sys, time; file = open(sys.argv[1], 'w'); file.write(sys.argv[2]); "
            "file.close(); time.sleep(0.4); os.utime(sys.argv[1], (5, 5))")
    words = [sys.executable, "-c", late, demand.updates / "x.csv", table(0, 1)]
    subprocess.run(words, check=True)
    demand.drop(CORRECTED, "fix.csv")
    subprocess.run(words, check=True)
    assert demand.results() == ["committed", "committed", "skipped"]


def test_a_repeated_skip_is_logged_once(demand):
    for _ in range(3):
        for name in ("a.csv", "b.csv"):
            demand.drop(HEADER, name)
    assert demand.results() == ["skipped", "skipped"]


def test_a_receipt_of_release_0_1_still_counts(store, mount, demand):
    """The memo is as that release wrote it, for these bytes with an mtime of 5."""
    demand.drop(CORRECTED, "fix.csv")
    with closing(sqlite3.connect(store.path / "store.db")) as database, database:
        database.execute("INSERT INTO memos VALUES (1, 'drop/update//log.csv', ?, ?)", OLD_MEMO)
    (mount.parent / "log.csv").write_text(table(0, 1))
    os.utime(mount.parent / "log.csv", (5, 5))
    shell("cp -p log.csv data/demand/updates/", mount.parent, check=True)
    demand.drop(table(0, 2), "log.csv")
    assert demand.latest() == CORRECTED + rows(1, 1)
