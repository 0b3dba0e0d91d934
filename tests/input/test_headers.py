"""Headers on several lines, unnamed columns, declared markers and totals without a label."""

import pytest

from importing import read, refusal

ROWS = "2024-03-01,1,2,3,4\n2024-03-02,5,6,7,8\n"
JOINED = "day,N lo,N hi,S lo,S hi\n" + ROWS


@pytest.mark.parametrize("header", [
    "day,N,,S,\n,lo,hi,lo,hi\n",
    ",N,,S,\nday,lo,hi,lo,hi\n",
    "day,N,N,S,S\nday,lo,hi,lo,hi\n",
    "A title,,,,\nday,N,N,S,S\n,lo,hi,lo,hi\n",
    ",N,N,S,S\n,lo,hi,lo,hi\nday,,,,\n",
    "Side,N,N,S,S\nKind,lo,hi,lo,hi\nday,,,,\n",
    ",N,,S,\nday,lo,hi,lo,hi\n,[m],[m],[m],[m]\n",
])
def test_levels_are_joined(store, header):
    assert read(store, header + ROWS) == JOINED
    assert read(store, header + ROWS) == JOINED


@pytest.mark.parametrize("header, names", [
    (",N,,S,\nday,a,b,c,d\n", "N a,N b,S c,S d"),
    ("day,E,E,t,u\n,kWh,MJ,,\n", "E kWh,E MJ,t,u"),
    (",a,a,b,b\n,1,2,1,2\nday,,,,\n", "a 1,a 2,b 1,b 2"),
    (",a,b,c,d\n,X,X,X,X\nday,,,,\n", "a X,b X,c X,d X"),
    (",A,,,\n,x,,y,\nday,p,q,p,q\n", "x p,x q,y p,y q"),
    ("TOA5,one,two,three,four\nday,a,b,c,d\nTS,m,m,s,s\n", "a,b,c,d"),
    ("Site:,North,,,\nday,a,a,c,d\n", "a,a_2,c,d"),
])
def test_only_levels_are_joined(store, header, names):
    assert read(store, header + ROWS) == f"day,{names}\n" + ROWS


def test_a_dataset_keeps_the_names_that_it_took_from_one_line(store):
    text = read(store, "day,lo,hi,lo_2,hi_2\n" + ROWS)
    assert read(store, ",N,,S,\nday,lo,hi,lo,hi\n" + ROWS) == text


def numbered(numbers):
    rows = (f"{number},{1700000000 + i},1\n" for i, number in enumerate(numbers))
    return ",time,v\n" + "".join(rows)


@pytest.mark.parametrize("numbers, kept", [
    ([0, 1, 2], False), ([1, 2, 3], False), ([0, 1, 0, 1], False), ([2, 1, 0], False),
    ([1001, 3777, 2050], True), ([1001, 1002, 1003], True), ([0, 1, 5], True),
    ([*range(20000), 77], True),
], ids=lambda value: str(value)[:20])
def test_an_unnamed_column_is_dropped_only_if_it_counts_the_rows(store, numbers, kept):
    assert ("column_1" in read(store, numbered(numbers))) == kept
    assert ("column_1" in read(store, numbered([0, 1] if kept else [4, 9]))) == kept


@pytest.mark.parametrize("title, cell, stored", [
    ("# missing_value = -9999", "-9999.0", ""),
    ("The value for missing source data that cannot be computed: -999", "-999", ""),
    ("Missing months are denoted by -99.99.", "-99.99", ""),
    ("NoData,999.9", "999.9", ""),
    ("Fehlwert: -7777", "-7777", ""),
    ("Missing value: M", "M", ""),
    ("Missing values: 3", "3", "3"),
    ("Number of missing values: 999", "999", "999"),
    ("Missing since 1999-09-09", "1999", "1999"),
    ("Height: -999", "-999", "-999"),
])
def test_a_marker_that_the_titles_declare_is_used(store, title, cell, stored):
    text = "day,a,b\n2024-03-01,1,2\n2024-03-02,{},2\n"
    assert read(store, f"{title}\n" + text.format(cell)) == text.format(stored)


@pytest.mark.parametrize("total", [",6,8,10,12\n", "\n,6,,5,\n\nSource: the office\n"])
def test_a_total_needs_no_label(store, total):
    assert read(store, JOINED + total) == JOINED


@pytest.mark.parametrize("last", [",6,8,10,13\n", ",3,4,5,6\n", ",6,8,10,12\n2024-03-03,0,0,0,0\n"])
def test_a_row_that_lost_its_time_is_no_total(store, last):
    assert "x.csv:4: " in refusal(store, JOINED + last)


def test_a_total_is_checked_against_every_row(store):
    rows = "time;v\n" + "".join(f"{1700000000 + i};0,5\n" for i in range(20000))
    assert "no time" in refusal(store, rows + ";9999,5\n")
    assert read(store, rows + ";10000,0\n").count("\n") == 20001
