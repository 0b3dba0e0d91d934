"""Rows that a sheet shows under one key: an edit goes to the right one, or is refused."""

import pytest
from workbooks import Window

KEPT = "time,x,note\n2024-03-01,{},a\n2024-03-01,{},b\n2024-03-01,{},c\n"
REPEATED_HOUR = "time,x\n2024-10-27 00:00:00Z,{}\n2024-10-27 01:00:00Z,{}\n"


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
    window = Window(store.read_bytes("d/edit/data.xlsx")).set(B2=typed[0], B3=typed[1])
    if not is_clear:
        assert "with their offsets" in save(store, window, tmp_path, 1)
        window.set(A2="2024-10-27 02:00+02:00", A3="2024-10-27 02:00+01:00")
    save(store, window, tmp_path)
    assert store.read("d/latest/data.csv") == REPEATED_HOUR.format(*typed)
