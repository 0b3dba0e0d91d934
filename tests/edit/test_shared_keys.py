"""Rows that a sheet shows under one key: an edit goes to the right one, or is refused."""

import pytest
from workbooks import Window

KEPT = "time,x,note\n2024-03-01,{},a\n2024-03-01,{},b\n2024-03-01,{},c\n"
REPEATED_HOUR = ("time,x\n2024-10-26 23:00:00Z,0\n2024-10-27 00:00:00Z,{}\n"
                 "2024-10-27 01:00:00Z,{}\n2024-10-27 02:00:00Z,0\n")


def save(store, window, folder, status=0):
    (folder / "data.xlsx").write_bytes(window.saved())
    return store.run("import", "d", folder / "data.xlsx", status=status).stderr


@pytest.mark.parametrize("before, shown, after", [
    ((1, 2, 3), (2, 2, 3), (2, 2, 3)), ((1, 2, 3), (7, 8, 9), (7, 8, 9)),
    ((0, 0, 1), (1, 0, 1), (1, 0, 1)), ((1, 2, 3), (1, 3), (1, "", 3)),
    ((1, 2, 3), (2, 3, 4), None), ((1, 2, 3), (2, 1, 3), None), ((1, 2, 3), (20, 3), None),
    ((1, 1, 3), (1, 3), None)])
def test_a_value_stays_with_the_columns_that_the_sheet_lacks(store, tmp_path, before, shown, after):
    store.put("d", KEPT.format(*before), "--set", "duplicates=keep")
    window = Window(store.read_bytes("d/edit/columns/x/data.xlsx"))
    day = window.rows()[0][0]
    said = save(store, window.fill([[day, x] for x in shown]), tmp_path, 0 if after else 1)
    assert store.read("d/latest/data.csv") == KEPT.format(*after or before)
    assert after or "with all columns" in said


@pytest.mark.parametrize("typed, is_clear", [((2, 2), True), ((1, 1), True), ((2, 3), False),
                                             ((2, 1), False)])
def test_a_value_stays_in_its_showing_of_the_repeated_hour(store, tmp_path, typed, is_clear):
    store.put("d", REPEATED_HOUR.format(1, 2), "--set", "timezone=Europe/Berlin")
    window = Window(store.read_bytes("d/edit/data.xlsx")).set(B3=typed[0], B4=typed[1])
    if not is_clear:
        assert "with their offsets" in save(store, window, tmp_path, 1)
        window.set(A3="2024-10-27 02:00+02:00", A4="2024-10-27 02:00+01:00")
    save(store, window, tmp_path)
    assert store.read("d/latest/data.csv") == REPEATED_HOUR.format(*typed)


def test_a_new_row_goes_behind_those_that_a_filter_hides(store, tmp_path):
    store.put("d", KEPT.format(1, 2, 3), "--set", "duplicates=keep")
    window = Window(store.read_bytes("d/edit/where/note/a/data.xlsx"))
    save(store, window.set(A3="2024-03-01", B3=2, C3="b"), tmp_path)
    assert store.read("d/latest/data.csv") == KEPT.format(1, 2, 3) + "2024-03-01,2,b\n"


def test_a_new_row_does_not_fill_one_that_a_filter_hides(store, tmp_path):
    store.put("d", "time,x,note\n2024-03-01,1,a\n2024-03-02,,b\n")
    window = Window(store.read_bytes("d/edit/where/note/a/data.xlsx")).set(A3="2024-03-02", B3=7)
    assert "data.xlsx:3: 2024-03-02 is stored already" in save(store, window, tmp_path, 1)


def test_a_conflict_names_its_row_in_the_sheet(store, tmp_path):
    store.put("d", KEPT.format(1, 2, 3), "--set", "duplicates=keep")
    window = Window(store.read_bytes("d/edit/data.xlsx")).set(B2=5, B4=6)
    store.put("d", KEPT.format(1, 2, 4))
    assert 'data.xlsx:4: column "x": conflict' in save(store, window, tmp_path, 1)
