"""A workbook that was made from a dataset goes back into it as its edits alone."""

import io
import json
import os
import random
import re
import sqlite3
import zipfile
from datetime import datetime, timedelta

import pytest
from workbooks import Window

HEADER = "time,site,x,note\n"
ROWS = ["2024-03-01,a,1.50,007\n", "2024-03-01,b,0.30000000000000004,=1+1\n",
        "2024-03-02,a,9007199254740993,1/2\n", "2024-03-02,b,1e3,\n"]
TABLE = HEADER + "".join(ROWS)


class Sheets:
    """The dataset `d`, and workbooks of it."""

    def __init__(self, store, folder):
        self.store, self.folder = store, folder

    def open(self, path="edit", author=None):
        return Window(self.store.read_bytes(f"d/{path}/data.xlsx"), author)

    def save(self, window, *options, status=0, name="data.xlsx", dataset="d"):
        (self.folder / name).write_bytes(window if isinstance(window, bytes) else window.saved())
        done = self.store.run("import", dataset, self.folder / name, "--json", *options,
                              status=status)
        return json.loads(done.stdout)

    def save_again(self, window):
        """Outside edit/, a save that takes back an earlier one has to be confirmed."""
        return self.save(window, "--force")

    def refusal(self, window, *options):
        before = self.latest()
        refused = self.save(window, *options, status=1)
        assert self.latest() == before
        return json.dumps(refused, ensure_ascii=False).replace('\\"', '"')

    def correct(self, text):
        self.store.put("d", text, "--mode", "merge")

    def latest(self):
        return self.store.read("d/latest/data.csv")


@pytest.fixture
def empty(store, tmp_path):
    return Sheets(store, tmp_path)


@pytest.fixture
def sheets(empty):
    empty.store.put("d", TABLE, "--set", "keys=site")
    return empty


def counts(result):
    return result["added"], result["changed"], result["removed"]


@pytest.mark.parametrize("path", ["latest", "edit", "versions/1/where/site/a/columns/x"])
def test_an_untouched_workbook_makes_no_version_and_undoes_nothing(sheets, path):
    content = sheets.store.read_bytes(f"d/{path}/data.xlsx")
    sheets.correct("time,site,x\n2024-03-01,a,7\n2024-03-09,a,8\n")
    assert sheets.save(content)["result"] == "unchanged"
    assert sheets.save(Window(content))["result"] == "unchanged"


def test_only_edited_cells_apply_beside_what_others_did(sheets, tmp_path):
    sheets.store.run("export", "d", "--to", tmp_path / "out.xlsx")
    window = Window((tmp_path / "out.xlsx").read_bytes()).set(D3="checked", C5=None)
    sheets.correct("time,site,x,more\n2024-03-01,a,7,\n2024-03-01,b,,5\n")
    assert counts(sheets.save(window)) == (0, 2, 0)
    assert sheets.latest() == (
        "time,site,x,note,more\n2024-03-01,a,7,007,\n2024-03-01,b,0.30000000000000004,checked,5\n"
        "2024-03-02,a,9007199254740993,1/2,\n2024-03-02,b,,,\n")


def test_order_formats_and_other_sheets_are_no_edits(sheets):
    window = sheets.open()
    window.fill(window.rows()[::-1]).sheet["D4"].data_type = "s"
    window.sheet["A2"].number_format = "General"
    window.sheet["C5"].number_format = "yyyy-mm-dd"
    window.sheet.row_dimensions[3].hidden = True
    window.sheet.move_range("B1:B5", cols=3)
    window.sheet.insert_rows(1)
    window.set(A1="My title").book.create_sheet("notes", 0).append(["time", "site", "x"])
    assert sheets.save(window)["result"] == "unchanged"


def test_a_value_typed_again_keeps_its_spelling(sheets):
    assert sheets.save(sheets.open().set(C2="1.5", A5="2024-03-02"))["result"] == "unchanged"


def test_settings_for_a_feed_do_not_bear_on_untouched_cells(empty):
    empty.store.put("d", "time,x,note\n2024-03-01,1,NA\n2024-03-02,2,\" a \"\n")
    window = empty.open().set(B3=2.5, A4=datetime(2024, 3, 3), B4=3)
    empty.save(window, "--set", "time_format=%d/%m/%Y", "--set", "header_line=3",
               "--set", "decimal=,", "--set", "missing=1")
    assert empty.latest() == 'time,x,note\n2024-03-01,1,NA\n2024-03-02,2.5," a "\n2024-03-03,3,\n'


def test_rows_are_added_and_deleted(sheets):
    window = sheets.open()
    window.sheet.delete_rows(2)
    window.set(A5=datetime(2024, 3, 3), B5="c", C5=4.25)
    assert counts(sheets.save(window)) == (1, 0, 1)
    assert sheets.latest() == HEADER + "".join(ROWS[1:]) + "2024-03-03,c,4.25,\n"


def test_only_a_workbook_from_edit_deletes_rows(sheets):
    window = sheets.open("latest").set(C2=2)
    window.sheet.delete_rows(3, 3)
    result = sheets.save(window)
    assert counts(result) == (0, 1, 0) and "3 of its rows are not in the sheet" in result["notes"]


def test_a_row_whose_key_is_edited_moves_with_all_its_digits(sheets):
    assert counts(sheets.save(sheets.open().set(A3=datetime(2024, 3, 5), B2="c"))) == (2, 0, 2)
    assert sheets.latest() == (HEADER + "2024-03-01,c,1.50,007\n" + ROWS[2] + ROWS[3] +
                               "2024-03-05,b,0.30000000000000004,=1+1\n")


def test_only_a_value_that_left_its_cell_lends_its_digits(sheets):
    sheets.save(sheets.open().set(D3="seen", C5=0.3))
    assert sheets.latest() == TABLE.replace("=1+1", "seen").replace("1e3", "0.3")


@pytest.mark.parametrize("options", [["--mode", "merge"], ["--columns", "x"]])
def test_a_new_row_is_empty_in_a_column_that_the_sheet_lacks(sheets, options):
    window = sheets.open()
    window.sheet.delete_cols(4)
    sheets.save(window.set(C2=2, A6=datetime(2024, 3, 3), B6="c", C6=4), *options)
    assert sheets.latest() == TABLE.replace("1.50", "2") + "2024-03-03,c,4,\n"


def test_a_value_typed_under_an_earlier_unit_is_a_conflict(sheets):
    sheets.store.run("alter", "d", "--set", "x.unit=kW")
    window = sheets.open()
    sheets.store.run("alter", "d", "--set", "x.unit=MW")
    assert "unit is MW" in sheets.refusal(window.set(C5=2))
    assert counts(sheets.save(window.set(C5=None))) == (0, 1, 0)


def test_an_exported_selection_is_held_against_that_selection(sheets, tmp_path):
    sheets.store.run("export", "d", "--select", "where/site/b/columns/note",
                     "--to", tmp_path / "out.xlsx")
    sheets.correct("time,site,note\n2024-03-01,b,later\n")
    window = Window((tmp_path / "out.xlsx").read_bytes())
    assert counts(sheets.save(window.set(C3="ok"))) == (0, 1, 0)
    assert sheets.latest() == TABLE.replace("=1+1", "later").replace("1e3,", "1e3,ok")


def test_what_lies_outside_the_selection_is_untouched(sheets):
    window = sheets.open("edit/range/2024-03-02/columns/x")
    window.sheet.delete_rows(2, 1)
    sheets.save(window.set(C2=6))
    assert sheets.latest() == TABLE.replace("9007199254740993", "").replace("1e3", "6")
    assert "outside the rows" in sheets.refusal(window.set(A2=datetime(2024, 3, 1)))
    assert "outside the rows" in sheets.refusal(sheets.open("edit/where/site/a").set(B2="b"))


def test_the_cell_that_rows_were_chosen_by_can_be_mended(sheets):
    sheets.save(sheets.open("edit/where/note/1%2F2").set(D2="half"))
    assert sheets.latest() == TABLE.replace("1/2", "half")


@pytest.mark.parametrize("cells, reason", [
    ({"C3": "high"}, 'data.xlsx:3: column "x"'),
    ({"A4": "soon"}, "data.xlsx:4"),
    ({"A4": None}, "data.xlsx:4"),
    ({"A6": "Total", "C6": 12}, "data.xlsx:6"),
    ({"B3": "a"}, "data.xlsx:3: the sheet has another row"),
    ({"A2": "2024-03-02"}, "data.xlsx:2: the sheet has another row"),
    ({"C2": "=1+1"}, "never calculated"),
    ({"C2": "#N/A"}, 'data.xlsx:2: column "x": the cell shows the error #N/A'),
    ({"D2": "#REF!"}, "shows the error #REF!"),
    ({"F2": "mine"}, "column 6 has a cell, but no name"),
    ({"E1": "y"}, "was not in the workbook"),
    ({"E1": "x"}, "is there twice"),
    ({"D1": None}, "is missing"),
    ({"A1": "when"}, "lost its header"),
])
def test_a_bad_cell_is_refused_with_its_line(sheets, cells, reason):
    assert reason in sheets.refusal(sheets.open().set(**cells))


def test_merged_cells_are_not_taken_for_emptied_ones(sheets):
    window = sheets.open()
    window.sheet.merge_cells("C2:C3")
    assert "merged" in sheets.refusal(window)


def test_merge_mode_brings_columns_and_empties_nothing(sheets):
    window = sheets.open().set(D1="y", D2=1, D3=2, D4=None, C5=None)
    sheets.correct("time,site,x\n2024-03-01,a,7\n")
    sheets.save(window, "--mode", "merge")
    assert sheets.latest().splitlines() == [
        "time,site,x,note,y", "2024-03-01,a,7,007,1", ROWS[1].strip() + ",2",
        ROWS[2].strip() + ",", ROWS[3].strip() + ","]


def test_a_scope_narrows_the_edits(sheets):
    window = sheets.open("latest").set(C2=2, D2="no")
    assert "outside the rows" in sheets.refusal(window, "--where", "site=b")
    sheets.save(window, "--columns", "x")
    assert sheets.latest() == TABLE.replace("1.50", "2")


def test_a_conflict_commits_nothing_and_names_the_cell(sheets):
    window = sheets.open().set(C2=2, C5=3)
    sheets.correct("time,site,x\n2024-03-01,a,7\n")
    (problem,) = sheets.save(window, status=1)["problems"]
    assert problem.items() >= {"column": "x", "base": "1.50", "ours": "7", "theirs": "2"}.items()
    sheets.save(window.set(C2=1.5))
    assert sheets.latest() == TABLE.replace("1.50", "7").replace("1e3", "3")


def test_later_saves_change_a_cell_again_or_put_it_back(sheets):
    window = sheets.open()
    for value, stored in [(2, "2"), (3, "3"), (0.3, "0.30000000000000004")]:
        assert counts(sheets.save_again(window.set(C3=value))) == (0, 1, 0)
        assert sheets.latest() == TABLE.replace("0.30000000000000004", stored)


def test_a_later_save_leaves_what_others_made_of_an_earlier_one(sheets):
    window = sheets.open()
    sheets.save(window.set(C2=2))
    sheets.correct("time,site,x\n2024-03-01,a,7\n")
    sheets.save(window.set(C5=3))
    assert sheets.latest() == TABLE.replace("1.50", "7").replace("1e3", "3")
    assert "conflict" in sheets.refusal(window.set(C2=1.5), "--force")


def test_two_windows_on_one_version_undo_nothing(sheets):
    one, other = sheets.open(), sheets.open()
    sheets.save(one.set(C2=2))
    sheets.save(other.set(C5=3))
    sheets.save_again(one.set(C2=4))
    assert sheets.latest() == TABLE.replace("1.50", "4").replace("1e3", "3")


@pytest.mark.parametrize("difference", ["author", "name", "no copy"])
def test_copies_of_one_file_undo_nothing(sheets, difference):
    folder = "latest" if difference == "no copy" else "edit"
    content = sheets.store.read_bytes(f"d/{folder}/data.xlsx")
    one, other = Window(content), Window(content, "other" if difference == "author" else None)
    sheets.save(one.set(C2=2))
    sheets.save(other.set(C5=3), name="mine.xlsx" if difference == "name" else "data.xlsx")
    sheets.save(one.set(D5="ok"))
    assert sheets.latest() == TABLE.replace("1.50", "2").replace("1e3,", "3,ok")


@pytest.mark.parametrize("first, second", [
    ({"C2": 2}, {"C5": 3}), ({"C2": 2}, {"C2": 3}), ({"C2": 2}, {}), ({"C2": None}, {"D2": "x"}),
    ({"A6": "2024-03-09", "B6": "a"}, {"C5": 3}), (dict.fromkeys(["A2", "B2", "C2", "D2"]), {})])
def test_what_may_be_another_copy_undoes_nothing_unasked(sheets, first, second):
    content = sheets.store.read_bytes("d/edit/data.xlsx")
    sheets.save(Window(content).set(**first))
    assert "in the row 2024-03-0" in sheets.refusal(Window(content).set(**second))


def test_each_name_of_a_copy_goes_on_from_its_own_last_save(sheets):
    content = sheets.store.read_bytes("d/edit/data.xlsx")
    one, other = Window(content), Window(content)
    sheets.save(one.set(C2=2))
    assert "whose edits stay" in sheets.save(other.set(C5=3), name="other.xlsx")["notes"]
    sheets.save_again(one.set(C2=1.5))
    assert sheets.latest() == TABLE.replace("1e3", "3")


def test_a_new_name_does_not_repeat_what_others_have_taken_back(sheets):
    window = sheets.open()
    sheets.save(window.set(C2=2))
    sheets.store.run("revert", "d", 1)
    sheets.save(window.set(C5=3), name="second.xlsx")
    assert sheets.latest() == TABLE.replace("1e3", "3")


def test_the_file_as_it_was_opened_undoes_no_save(sheets):
    content = sheets.store.read_bytes("d/edit/data.xlsx")
    window = Window(content)
    sheets.save(window.set(C2=2))
    assert sheets.save(content)["result"] == "unchanged"
    assert counts(sheets.save_again(window.set(C2=3))) == (0, 1, 0)


def test_a_dry_run_is_no_save(sheets):
    window = sheets.open().set(C2=2)
    assert counts(sheets.save(window, "--dry-run")) == counts(sheets.save(window)) == (0, 1, 0)
    assert "newest version is 2" in sheets.refusal(window.set(C2=3), "--if-version", "1")


def test_emptying_deletes_nothing_and_deleting_most_must_be_confirmed(empty):
    start = datetime(2024, 1, 1)
    empty.store.put("d", "time,x\n" + "".join(f"{start + timedelta(hours=at)},1\n"
                                              for at in range(300)))
    window = empty.open()
    rows = window.rows()
    assert "emptied" in empty.refusal(window.fill([]), "--force")
    assert "would remove 200 of the 300 rows" in empty.refusal(window.fill(rows[:100]))
    assert counts(empty.save(window, "--force")) == (0, 0, 200)


def test_a_pruned_version_takes_its_saves_along(sheets):
    window = sheets.open()
    sheets.save(window.set(C2=2))
    sheets.store.run("prune", "d", "--keep", "1")
    (database,) = sheets.store.path.glob("*.db")
    assert not sqlite3.connect(database).execute(
        "SELECT name FROM memos WHERE name LIKE 'save/%'").fetchall()
    assert "version 1 that has been pruned" in sheets.refusal(window.set(C2=3))
    assert counts(sheets.save(window, "--force")) == (0, 1, 0)


def forget_by_pruning(sheets, window):
    sheets.store.run("tag", "d@1", "opened")
    sheets.correct("time,site,x\n2024-03-09,a,8\n")
    sheets.store.run("prune", "d", "--keep", "1")


def forget_by_other_copies(sheets, window):
    for number in range(256):
        sheets.save(sheets.open().set(C5=number))


def forget_by_other_savers(sheets, window):
    for number in range(8):
        sheets.save(window, name=f"copy-{number}.xlsx")


@pytest.mark.parametrize("forget",
                         [forget_by_pruning, forget_by_other_copies, forget_by_other_savers])
def test_a_cell_that_is_put_back_after_a_forgotten_save_is_not_ignored(sheets, forget):
    window = sheets.open()
    sheets.save(window.set(C2=2))
    forget(sheets, window)
    assert "no longer remembered" in sheets.refusal(window.set(C2=1.5))
    assert "no longer remembered" in sheets.refusal(window.set(C3=7))
    assert counts(sheets.save(sheets.open().set(C2=1.5))) == (0, 1, 0)
    sheets.store.run("check")


def test_the_markers_of_forgotten_saves_are_bounded_and_no_edit_is_ignored(sheets):
    saved, unsaved = sheets.open(), sheets.open()
    sheets.save(saved.set(C2=2))
    other = sheets.open().set(C5=1).saved()
    with zipfile.ZipFile(io.BytesIO(other)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for number in range(256 + 1024 + 10):
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, re.sub(rb"copy \w{16}", b"copy %016x" % number, part))
        sheets.save(copy.getvalue(), "--force")
    assert sqlite3.connect(sheets.store.path / "store.db").execute(
        "SELECT count(*) FROM memos WHERE name LIKE 'save/%'").fetchall() == [(256 + 1024,)]
    assert "too old to tell" in sheets.refusal(saved.set(C2=1.5))
    assert counts(sheets.save(unsaved.set(C3=7), "--force")) == (0, 1, 0)
    assert counts(sheets.save(unsaved.set(C4=8))) == (0, 1, 0)
    assert counts(sheets.save(sheets.open().set(C2=1.5))) == (0, 1, 0)
    sheets.store.run("check")


def test_a_version_of_the_same_number_in_a_restored_store_is_another(sheets, seriesfs, tmp_path):
    sheets.store.run("backup", tmp_path / "backup")
    sheets.correct("time,site,x\n2024-03-01,a,7\n")
    window = sheets.open()
    sheets.store.path = tmp_path / "backup"
    sheets.correct("time,site,x\n2024-03-01,a,8\n")
    assert "this store does not have" in sheets.refusal(window)


@pytest.mark.parametrize("path", ["every/1mo", "head/1"])
def test_computed_rows_are_not_taken_for_stored_ones(sheets, path):
    assert "cannot be edited" in sheets.refusal(sheets.open(f"latest/{path}"))
    sheets.store.run("cat", f"d/edit/{path}/data.xlsx", status=1)


def test_elsewhere_and_in_other_modes_it_is_a_file_like_any_other(sheets, tmp_path):
    window = sheets.open()
    assert counts(sheets.save(window, "--set", "keys=site", dataset="other")) == (4, 0, 0)
    sheets.correct("time,site,x\n2024-03-09,a,7\n")
    with zipfile.ZipFile(tmp_path / "mail.zip", "w") as archive:
        archive.write(tmp_path / "data.xlsx", "data.xlsx")
    for files in [tmp_path / "mail.zip"], [tmp_path / "data.xlsx"] * 2:
        assert "one of several files" in sheets.store.run("import", "d", *files, status=1).stderr
    assert sheets.save(window, "--mode", "replace", "--force")["removed"] == 1


@pytest.mark.parametrize("values", ["0000", "1234"])
@pytest.mark.parametrize("row", [1, 2])
def test_a_row_of_the_repeated_hour_is_the_one_that_was_edited(empty, values, row):
    times = [f"{datetime(2024, 10, 26, 23) + timedelta(hours=at)}Z" for at in range(4)]

    def table(cells):
        return "time,x\n" + "".join(f"{time},{cell}\n" for time, cell in zip(times, cells))

    empty.store.put("d", table(values), "--set", "timezone=Europe/Berlin")
    window = empty.open().set(**{f"B{row + 2}": 9})
    expected = table(values[:row] + "9" + values[row + 1:])
    empty.save(window)
    assert empty.latest() == expected
    window.fill(window.rows()[::-1])
    if values == "0000":
        assert "showed this time twice" in empty.refusal(window)
    else:
        assert empty.save(window)["result"] == "unchanged"


def test_rows_that_share_a_key_are_edited_one_by_one(empty):
    empty.store.put("d", "time,x\n" + "".join(f"2024-03-01,{x}\n" for x in (1, 2, 2, 3)),
                    "--set", "duplicates=keep")
    window = empty.open()
    day = datetime(2024, 3, 1)
    empty.save(window.fill([[day, 2], [day, 2], [day, 3]]))
    empty.save_again(window.fill([[day, 1], [day, 2], [day, 2], [day, 4], [day, 5]]))
    assert empty.latest() == "time,x\n" + "".join(f"2024-03-01,{x}\n" for x in (1, 2, 2, 4, 5))
    empty.store.run("check")


def test_a_reference_table_and_typed_columns_are_edited(empty):
    empty.store.put("d", "id,on,seen,n\n007,true,2024-03-01 10:00:00,\n8,False,,\n",
                    "--set", "time=none", "--set", "keys=id", "--set", "boolean=on",
                    "--set", "timestamp=seen")
    empty.save(empty.open().set(B2=False, C3=datetime(2024, 3, 2, 11), A4="9", D4="new"))
    assert empty.latest().lower() == ("id,on,seen,n\n007,false,2024-03-01 10:00:00,\n"
                                      "8,false,2024-03-02 11:00:00,\n9,,,new\n")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SERIESFS_SEEDS", 2))))
def test_random_saves_from_two_windows_follow_a_model(empty, seed):
    """Each window's save is merged into the rows by cell, against that window's last save."""
    chance = random.Random(seed)
    stored = {day: [day, day] for day in range(1, 9)}

    def text(rows):
        return "time,x,y\n" + "".join(f"2024-03-{day:02},{x},{y}\n"
                                      for day, (x, y) in sorted(rows.items()))

    def merged(base, ours, theirs):
        if theirs == base or theirs == ours or ours == base:
            return ours if theirs == base else theirs
        if not isinstance(ours, list) or not isinstance(theirs, list):
            raise LookupError
        return [merged(*cells) for cells in zip(base or [None, None], ours, theirs)]

    empty.store.put("d", text(stored))
    windows = [[empty.open(), dict(stored)] for _ in range(2)]
    for _ in range(25):
        window, last = chosen = chance.choice(windows)
        rows = dict(last)
        for day in chance.sample(range(1, 12), 2):
            rows[day] = chance.choice([None, [day, day], [chance.randrange(3), day],
                                       [day, chance.randrange(3)]])
        rows = {day: row for day, row in rows.items() if row}
        window.fill(chance.sample([[datetime(2024, 3, day), *row] for day, row in rows.items()],
                                  len(rows)))
        try:
            result = {day: merged(last.get(day), stored.get(day), rows.get(day))
                      for day in range(1, 12)}
        except LookupError:
            assert "conflict" in empty.refusal(window, "--force")
            continue
        empty.save_again(window)
        chosen[1], stored = rows, {day: row for day, row in result.items() if row}
        assert empty.latest() == text(stored)


def test_edits_follow_columns_that_were_renamed_or_dropped_meanwhile(sheets):
    window = sheets.open()
    sheets.store.run("alter", "d", "--rename", "x=load", "--rename", "site=station",
                     "--drop", "note", "--set", "text=station")
    sheets.save(window.set(C2=2, A6=datetime(2024, 3, 3), B6="007", C6=4))
    lines = sheets.latest().splitlines()
    assert [*lines[:2], lines[-1]] == ["time,station,load", "2024-03-01,a,2", "2024-03-03,007,4"]
    assert "dropped the column" in sheets.refusal(window.set(D2="lost"))


def test_edited_cells_obey_the_rules_of_their_columns(empty):
    empty.store.put("d", "time,x,y,note\n2024-03-01,1,1,a\n", "--set", "text=note",
                    "--set", "integer=y")
    empty.store.run("alter", "d", "--set", "x.maximum=10", "--set", "y.required=true")
    assert "maximum" in empty.refusal(empty.open().set(B2=11))
    assert "whole number" in empty.refusal(empty.open().set(C2=1.5))
    assert "required" in empty.refusal(empty.open().set(C2=None))
    assert counts(empty.save(empty.open("edit/columns/x").set(B2=10))) == (0, 1, 0)


@pytest.mark.parametrize("options, first, typed, stored", [
    ([], "2024-03-01", datetime(2024, 3, 2, 12), "2024-03-02 12:00:00"),
    (["--set", "timezone=Europe/Berlin"], "2024-03-01 10:00:00Z", datetime(2024, 7, 1, 12),
     "2024-07-01 10:00:00Z"),
    (["--set", "timezone=Europe/Berlin"], "2024-03-01", datetime(2024, 7, 1), "2024-07-01"),
    ([], "2024-03-01 10:00:00+01:00", "2024-07-01 12:00:00+02:00", "2024-07-01 10:00:00Z"),
    ([], "2024-03-01 00:00:00.000000001", datetime(2024, 7, 1), "2024-07-01 00:00:00.000000000"),
])
def test_a_new_rows_time_is_read_as_the_sheet_shows_times(empty, options, first, typed, stored):
    empty.store.put("d", f"time,x\n{first},1\n", *options)
    assert counts(empty.save(empty.open().set(B2=2, A3=typed, B3=3))) == (1, 1, 0)
    assert empty.latest().endswith(f",2\n{stored},3\n")


def test_a_new_column_may_come_under_an_alias(sheets):
    sheets.store.run("alter", "d", "--set", "more.aliases=extra")
    sheets.save(sheets.open().set(E1="extra", E2=1), "--mode", "merge")
    assert sheets.latest().startswith("time,site,x,note,more\n2024-03-01,a,1.50,007,1\n")


def test_a_key_of_times_takes_a_finer_one(empty):
    empty.store.put("d", "time,issued,x\n2024-03-02,2024-03-01,1\n", "--set", "keys=issued")
    empty.save(empty.open().set(A3=datetime(2024, 3, 2), B3=datetime(2024, 3, 1, 6), C3=2))
    assert empty.open().rows()[1] == [datetime(2024, 3, 2), datetime(2024, 3, 1, 6), 2]
    empty.store.run("check")


def test_edits_far_down_and_far_apart_keep_their_lines(empty):
    lines = [f"{datetime(2024, 1, 1) + timedelta(hours=at)},1,a\n" for at in range(9000)]
    empty.store.put("d", "time,x,note\n" + "".join(lines))
    window = empty.open().set(C2502="two\nlines", B9001="bad")
    assert 'data.xlsx:9001: column "x"' in empty.refusal(window)
    empty.save(window.set(B9001=2))
    lines[2500], lines[-1] = lines[2500].replace("a", '"two\nlines"'), lines[-1].replace(",1", ",2")
    assert empty.latest() == "time,x,note\n" + "".join(lines)


@pytest.mark.parametrize("key", ["#1", "Total", "time", "--", "NA", "2024-01-01", " a"])
@pytest.mark.parametrize("timed", [True, False])
def test_no_key_makes_its_row_pass_for_a_title_or_a_total(empty, key, timed):
    def table(value):
        return ("time," * timed + "id,note\n" + "2024-03-01," * timed + f'"{key}",{value}\n' +
                "2024-03-02," * timed + "z,b\n")

    empty.store.put("d", table("a"), "--set", "keys=id", "--set", "text=id,note",
                    *[] if timed else ["--set", "time=none"])
    before = empty.latest()
    empty.save(empty.open().set(**{"C2" if timed else "B2": "note"}))
    assert empty.latest() == before.replace(",a\n", ",note\n")


def test_a_typed_time_is_in_the_zone_that_the_sheet_shows(empty):
    empty.store.put("d", "time,x\n2024-03-01 10:00Z,1\n", "--set", "timezone=Europe/Berlin")
    window = empty.open()
    empty.store.run("alter", "d", "--set", "timezone=Asia/Tokyo")
    empty.save(window.set(A3=datetime(2024, 3, 2, 11), B3=2))
    assert empty.latest().endswith("2024-03-02 10:00:00Z,2\n")


@pytest.mark.parametrize("check, cells", [("far_time", {"A2": datetime(2204, 3, 1)}),
                                          ("respelled_key", {"B2": 7})])
def test_a_new_rows_key_is_checked_for_accidents(empty, check, cells):
    empty.store.put("d", "time,site,x\n2024-03-01,007,1\n", "--set", "keys=site")
    window = empty.open().set(**cells)
    empty.store.run("alter", "d", "--rename", "site=station")
    assert f'"check": "{check}"' in empty.refusal(window)
    assert counts(empty.save(window, "--set", f"skip_checks={check}")) == (1, 0, 1)
    assert counts(empty.save(window.set(A3=datetime(2024, 3, 2), B3="008"))) == (1, 0, 0)


def test_a_padded_key_that_was_typed_is_guarded_like_any_other(sheets, tmp_path):
    sheets.save(sheets.open().set(B2="007"))
    (tmp_path / "later.csv").write_text("time,site,x,note\n2024-03-09,7,1,\n")
    refused = sheets.store.run("import", "d", tmp_path / "later.csv", status=1)
    assert "new spelling" in refused.stderr


def test_a_cell_keeps_its_columns_type_when_names_were_swapped_meanwhile(empty):
    empty.store.put("d", "time,x,y\n2024-03-01,1,a\n", "--set", "integer=x", "--set", "text=y")
    window = empty.open()
    empty.store.run("alter", "d", "--rename", "x=y", "--rename", "y=x")
    empty.save(window.set(B2=5, C2="b"))
    assert empty.latest() == "time,y,x\n2024-03-01,5,b\n"
