"""edit/data.xlsx, as spreadsheets open and save it."""

import errno
import fcntl
import io
import os
import re
import zipfile

import pytest
from conftest import Folder
from mounted import fails_with, shell, table
from workbooks import Window, libreoffice

TABLE = "time,load,note\n2024-03-01,1.50,007\n2024-03-02,2,\n2024-04-01,0.30000000000000004,\n"


@pytest.fixture
def book(demand):
    demand.drop(TABLE)
    return demand / "edit/data.xlsx"


def save_in_place(book, content):
    book.write_bytes(content)


def save_by_rename(book, content):
    book.with_name("lu1234.tmp").write_bytes(content)
    book.with_name("lu1234.tmp").rename(book)
    os.chmod(book, 0o600)


def save_after_removal(book, content):
    book.with_name("5A3F1000").write_bytes(content)
    book.unlink()
    assert not book.exists() and not book.exists()
    book.with_name("5A3F1000").rename(book)


def save_with_backup(book, content):
    book.with_name("5A3F1000").write_bytes(content)
    book.rename(book.with_name("7C1D22E0.tmp"))
    assert not book.exists()
    try:
        book.with_name("5A3F1000").rename(book)
    except OSError:
        book.with_name("7C1D22E0.tmp").rename(book)
        raise
    book.with_name("7C1D22E0.tmp").unlink()


def save_by_mv(book, content):
    outside = book.parents[3] / "outside.xlsx"
    outside.write_bytes(content)
    if shell(f"mv {outside} {book}", outside.parent).returncode:
        raise OSError(errno.EBADMSG, "mv failed")


@pytest.mark.parametrize("save", [save_in_place, save_by_rename, save_after_removal,
                                  save_with_backup])
def test_each_save_is_one_version_and_a_refused_one_is_kept(demand, book, save):
    window = Window(book.read_bytes())
    save(book, window.set(B2=5).saved())
    demand.drop("time,load,note\n2024-03-02,7,\n")
    save(book, window.set(B2=6).saved())
    assert demand.latest() == TABLE.replace("1.50", "6").replace(",2,", ",7,")
    assert Window(book.read_bytes()).sheet["B3"].value == 7

    refused = window.set(B3=8).saved()
    with fails_with(errno.EBADMSG):
        save(book, refused)
    assert (demand.rejected / "data.xlsx").read_bytes() == refused
    assert 'base "2", ours "7", theirs "8"' in demand.reason("data.xlsx")
    assert [(entry["action"], entry["result"]) for entry in demand.log()[1:]] == [
        ("edit", "committed"), ("update", "committed"), ("edit", "committed"), ("edit", "rejected")]
    assert os.listdir(book.parent) == ["data.xlsx"]


def save_by_cp(book, content):
    outside = book.parents[3] / "outside.xlsx"
    outside.write_bytes(content)
    if shell(f"cp {outside} {book}", outside.parent).returncode:
        raise OSError(errno.EBADMSG, "cp failed")


def save_by_file_manager(book, content):
    book.with_name(".goutputstream-A1B2C3").write_bytes(content)
    book.with_name(".goutputstream-A1B2C3").rename(book)


@pytest.mark.parametrize("save", [save_by_mv, save_by_cp, save_by_file_manager])
def test_a_file_that_is_copied_in_takes_nothing_back_until_it_is_confirmed(demand, book, save):
    content = book.read_bytes()
    save(book, Window(content).set(B2=5).saved())
    with fails_with(errno.EBADMSG):
        save(book, Window(content).set(B3=6).saved())
    assert "another copy" in demand.reason("data.xlsx")
    assert demand.latest() == TABLE.replace("1.50", "5")
    assert shell("mv rejected/data.xlsx edit/", demand.path).returncode == 0
    assert demand.latest() == TABLE.replace(",2,", ",6,")


def test_a_refused_copy_joins_the_first_under_another_name(demand, book):
    content = book.read_bytes()
    (demand.updates / "data.xlsx").write_bytes(Window(content).set(B2=5).saved())
    with fails_with(errno.EBADMSG):
        (demand.updates / "data.xlsx").write_bytes(Window(content).set(B3=6).saved())
    assert shell("mv rejected/data.xlsx updates/other.xlsx", demand.path).returncode == 0
    assert demand.latest() == TABLE.replace("1.50", "5").replace(",2,", ",6,")


@pytest.mark.parametrize("properties", [
    b"<cp:lastModifiedBy/><cp:revision>1</cp:revision>",
    b"<cp:lastModifiedBy/><dcterms:modified>2000-01-01T00:00:00Z</dcterms:modified>"])
def test_saves_follow_each_other_without_personal_data(demand, book, properties):
    """As LibreOffice writes them if it removes personal information, or applies no user data."""
    window = Window(book.read_bytes())
    for value, stored in (5, "5"), (6, "6"), (1.5, "1.50"):
        content = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(window.set(B2=value).saved())) as saved:
            members = {name: saved.read(name) for name in saved.namelist()}
        members["docProps/core.xml"], count = re.subn(
            rb"<dcterms:modified.*</dcterms:modified>", properties, members["docProps/core.xml"])
        assert count == 1
        with zipfile.ZipFile(content, "w") as archive:
            for name, member in members.items():
                archive.writestr(name, member)
        save_by_rename(book, content.getvalue())
        assert demand.latest() == TABLE.replace("1.50", stored)


def test_a_save_fails_rather_than_blanks_a_cell(store, demand, book):
    store.run("alter", "demand", "--set", "load.maximum=10", "--set", "load.invalid=blank")
    window = Window(book.read_bytes())
    with fails_with(errno.EBADMSG):
        book.write_bytes(window.set(B2=55).saved())
    assert "maximum" in demand.reason("data.xlsx")
    book.write_bytes(window.set(B2=5).saved())
    assert demand.latest() == TABLE.replace("1.50", "5")


def test_each_opening_is_another_copy_of_one_size_and_time(demand, book):
    status, copies = book.stat(), [book.read_bytes() for _ in range(2)]
    assert copies[0] != copies[1] and {len(copy) for copy in copies} == {status.st_size}
    assert zipfile.ZipFile(io.BytesIO(copies[0])).testzip() is None
    demand.drop("time,load,note\n2024-03-02,7,\n")
    assert book.stat().st_mtime_ns == status.st_mtime_ns


def test_one_user_does_not_lock_out_another(book):
    lock = book.with_name(".~lock.data.xlsx#")
    lock.write_text("mine")
    with open(book, "r+b") as one, open(book, "r+b") as other:
        for file in one, other:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert shell(f"set -C; echo theirs > '{lock.name}'", book.parent).returncode == 0
    assert lock.read_text() == "mine" and os.listdir(book.parent) == ["data.xlsx"]
    lock.unlink()


@pytest.mark.parametrize("script", ["rm data.xlsx", "mv data.xlsx old.xlsx", ": > data.xlsx",
                                    "truncate -s 0 data.xlsx", "truncate -s 100 data.xlsx",
                                    "mv data.xlsx ../../../away.xlsx", "touch data.xlsx",
                                    "mv data.xlsx x.tmp; mv x.tmp data.xlsx", "rm -rf ../edit"])
def test_taking_the_file_away_deletes_nothing(demand, book, script):
    shell(script, book.parent)
    assert len(Window(book.read_bytes()).rows()) == 3
    assert (demand.latest(), demand.versions()) == (TABLE, 1)


def test_selections_are_edited_and_only_as_xlsx(demand, book):
    part = demand / "edit/range/2024-03/columns/load/data.xlsx"
    assert os.listdir(part.parent) == ["data.xlsx"]
    window = Window(part.read_bytes())
    save_by_rename(part, window.fill(window.rows()[:1]).set(B2=5).saved())
    assert demand.latest() == TABLE.replace("1.50", "5").replace("2024-03-02,2,\n", "")
    for name in "data.csv", "every", "columns/nothing":
        assert not (demand / "edit" / name).exists()
    with fails_with(errno.EACCES):
        book.with_name("data.csv").write_text(TABLE)


def test_deleting_most_rows_is_confirmed_by_moving_the_workbook_back(demand):
    demand.drop(table(0, 300))
    book = demand / "edit/data.xlsx"
    window = Window(book.read_bytes())
    with fails_with(errno.EBADMSG):
        save_by_rename(book, window.fill(window.rows()[:10]).saved())
    assert shell("mv rejected/data.xlsx edit/", demand.path).returncode == 0
    assert demand.latest() == table(0, 10)
    save_by_rename(book, window.set(B2=5).saved())
    assert demand.versions() == 3 and os.listdir(demand.rejected) == []


def test_another_datasets_workbook_is_refused(mount, demand, book):
    other = Folder(mount, "other")
    assert os.listdir(other / "edit") == []
    other.drop(TABLE.replace("1.50", "9"))
    with fails_with(errno.EBADMSG):
        book.write_bytes((other / "edit/data.xlsx").read_bytes())
    assert "made from this dataset" in demand.reason("data.xlsx") and demand.versions() == 1


def test_saves_follow_each_other_by_any_way_and_over_a_remount(seriesfs, store, mounter, mount,
                                                               demand, book, tmp_path):
    window = Window(book.read_bytes())
    book.write_bytes(window.set(B2=5).saved())
    seriesfs("unmount", mount)
    (tmp_path / "data.xlsx").write_bytes(window.set(B2=6).saved())
    store.run("import", "demand", tmp_path / "data.xlsx", "--force")
    mounter(store, mount)
    (demand.updates / "data.xlsx").write_bytes(window.set(B3=7).saved())
    book.write_bytes(window.set(C3="x").saved())
    seriesfs("unmount", mount)
    mounter(store, mount)
    book.write_bytes(window.set(B2=1.5, B3=2, C3=None).saved())
    assert (demand.latest(), demand.versions()) == (TABLE, 6)


def test_libreoffice_saves_exactly_the_edits_while_another_writer_commits(store, demand, tmp_path):
    lines = ["time,load,note,on\n",
             "1899-12-31 00:00:00.000,1.50,007,true\n",
             "2024-03-01 13:00:00.001,0.30000000000000004,=1+1,False\n",
             '2024-03-01 13:00:00.999,9007199254740993,"a\r\nb\tc\rd\n",\n',
             '2024-03-02 00:00:00.000,1e-7," größe 😀 ",\n',
             "2024-03-03 00:00:00.000,123456789012345,_x0041_\x01,\n",
             "2024-03-04 00:00:00.000,-0.0,1e3,\n",
             "9999-12-31 23:59:59.999,9.95,TRUE,\n"]
    store.put("demand", "".join(lines), "--force", "--set", "boolean=on")

    def check(versions):
        assert (demand / "latest/data.csv").read_bytes().decode() == "".join(lines)
        assert demand.versions() == versions

    def change(line, old, new):
        lines[line] = lines[line].replace(old, new)

    def commit_line(line, old, new):
        change(line, old, new)
        store.put("demand", lines[0] + lines[line], "--force")

    with libreoffice(tmp_path / "profile") as office:
        assert office("open", demand / "edit/data.xlsx")
        assert office("save")
        check(1)

        office("type", "B2", "=2*21")
        commit_line(6, "-0.0", "5")
        assert office("save")
        change(1, "1.50", "42")
        check(3)

        office("type", "B2", "43")
        office("type", "C3", "checked")
        commit_line(4, "1e-7", "6")
        assert office("save")
        change(1, "42", "43")
        change(2, "=1+1", "checked")
        check(5)

        office("type", "B7", "8")
        assert not office("save")
        assert 'ours "5", theirs "8"' in demand.reason("data.xlsx")
        check(5)

        office("type", "B7", "0")
        office("type", "B2", "1.5")
        office("delete", 6)
        office("sort_down", "A2:D7")
        office("hide", 3)
        assert office("save")
        change(1, "43", "1.50")
        del lines[5]
        check(6)

        for cell, text in ("A9", "2024-03-05"), ("B9", "0.1"), ("C9", "008"):
            office("enter", cell, text)
        assert office("save")
        lines.insert(6, "2024-03-05 00:00:00.000,0.1,008,\n")
        check(7)
        office("close")
    assert os.listdir(demand / "edit") == ["data.xlsx"]


def test_moving_back_once_confirms_all_the_accidents_of_a_save(demand):
    demand.drop(table(0, 300))
    window = Window((demand / "edit/data.xlsx").read_bytes())
    rows, sent = window.rows(), demand.updates / "mine.xlsx"
    sent.write_bytes(window.set(B2=-5).saved())
    demand.latest()
    with fails_with(errno.EBADMSG):
        sent.write_bytes(window.fill(rows[:10]).set(A12=rows[0][0].replace(year=2204)).saved())
    reason = (demand.rejected / "mine.xlsx.error.txt").read_text()
    assert all(words in reason for words in ("would undo", "would remove 290", "decades"))
    assert shell("mv rejected/mine.xlsx updates/", demand.path).returncode == 0
    assert demand.latest().startswith(table(0, 10) + "2204-")
