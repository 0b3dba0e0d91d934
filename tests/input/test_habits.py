"""Habits of banks, laboratories and statistics offices that could lose a sign, a part or a row."""

import pytest

from importing import column, read, refusal


def daily(name, *cells):
    return f"day,{name}\n" + "".join(f"2024-03-{n:02},{cell}\n" for n, cell in enumerate(cells, 1))


@pytest.mark.parametrize("name, cells", [
    ("amount", ["1.50 DR", "2.25 DR"]), ("amount", ["1.50 Cr", "2.25"]),
    ("Betrag", ["1.50 S", "2.25 S"]), ("lat", ["33.9S", "34.1S"]), ("lon", ["94.8W", "95.4W"])])
def test_a_sign_is_not_taken_off_as_a_unit(store, name, cells):
    message = refusal(store, daily(name, *cells))
    assert "may be its sign" in message and f"`text = {name}`" in message
    assert column(read(store, daily(name, *cells), text=name), 1) == cells


def test_watts_are_no_hemisphere(store):
    assert column(read(store, daily("load", "94.8W", "95.4W")), 1) == ["94.8", "95.4"]


@pytest.mark.parametrize("cells", [["1.5*", "2.5*", "3#"], ["1.5", "2.5*", "3"]])
def test_footnote_marks_are_taken_off_on_request(store, cells):
    assert "`number = sun`" in refusal(store, daily("sun", *cells))
    assert column(read(store, daily("sun", *cells), number="sun"), 1) == ["1.5", "2.5", "3"]


@pytest.mark.parametrize("cells", [["<0.5", "<0.2", "<0.1", "3.1"], ["<0.5", "< 0.2"]])
def test_values_below_a_limit_do_not_silently_make_text(store, cells):
    assert "`text = lead`" in refusal(store, daily("lead", *cells))


def test_classes_with_an_open_end_are_text(store):
    assert column(read(store, daily("age", "<18", ">65")), 1) == ["<18", ">65"]


@pytest.mark.parametrize("cell, time", [
    ("15/Jan/2024:10:00:00 +0100", "2024-01-15 09:00:00Z"),
    ('"Jan 15, 2024 @ 10:00:00.000"', "2024-01-15 10:00:00"),
    ("01/15/2024 as of 01/12/2024", "2024-01-15")])
def test_spellings(store, cell, time):
    assert column(read(store, f"when,x\n{cell},1\n"), 0) == [time]


@pytest.mark.parametrize("header, parts", [
    ("Year,Quarter", ["Q1", "Q2"]), ("Year,Quarter", ["1", "2"]), ("Year,Period", ["M01", "M04"]),
    (",", ["January", "April"])])
def test_a_year_is_joined_with_its_part(store, header, parts):
    for year in (2023, 2024):
        text = read(store, f"{header},x\n{year},{parts[0]},1\n{year},{parts[1]},2\n")
    assert text.split()[1:] == ["2023-01-01,1", "2023-04-01,2", "2024-01-01,1", "2024-04-01,2"]


def test_labels_that_tell_events_apart_are_no_keys(store):
    rows = [f"2024-03-0{1 + (a + b) % 2},{kind},{fund},1.5\n"
            for a, kind in enumerate(["buy", "sell", "fee", "tax"])
            for b, fund in enumerate(["red", "green", "blue", "grey"])]
    content = "day,action,fund,amount\n" + "".join(rows)
    assert "`duplicates = keep`" in refusal(store, content)
    assert read(store, content, duplicates="keep").count("\n") == 17


def test_numbered_footnotes_below_times_as_columns(store):
    text = read(store, 'Goods,2022,2023\nFood 1,5,6\n\nFootnotes:\n1,"Food includes drinks."\n')
    assert column(text, 2) == ["5", "6"]


def test_a_last_column_that_only_late_rows_of_a_spaced_table_have(store):
    rows = "".join(f"{2000 + n // 12} {n % 12 + 1:3} {n:5}.5 {n:4}\n" for n in range(96))
    content = "yyyy  mm    tmax rain\n" + rows + "2008   1     7.5    3  Provisional\n"
    advice = {"names": "yyyy,mm,tmax,rain,column_5", "short_rows": "pad"}
    assert f"`names = {advice['names']}` and `short_rows = pad`" in refusal(store, content)
    assert "expected" in refusal(store, content + "2008   2            3\n", **advice)
    assert read(store, content, **advice).endswith("95.5,95,\n2008-01-01,7.5,3,Provisional\n")
