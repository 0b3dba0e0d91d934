"""Separators, headers and the lines around a table."""

import pytest

from importing import read, refusal

CLEAN = "time,a,b\n2024-03-01,1.5,x\n2024-03-02,2,y\n"
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
ROWS = FIRST + SECOND

SHAPES = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN[:-1],
    "bom": "\ufeff" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"time"," a ","b"\n"2024-03-01"," 1.5", "x"\n"2024-03-02","2","y" \n',
    "titles": 'Report, "March\nA title, with, commas, and more\n\n' + CLEAN,
    "padded title": "Report,,\n,,\n" + CLEAN,
    "dated titles": "Station,North\nCreated,2024-04-01\nUntil,2024-05-01\n" + CLEAN,
    "date as a title": "Report\n2024-04-01\n" + CLEAN,
    "table of facts": "Site,Since,Height\nNorth,1999-01-01,12\n\n" + CLEAN,
    "commas in the title only": "a, b, c, d, e, f, g, h, i, j, k\n" + CLEAN.replace(",", ";"),
    "long preamble": "# a remark, with a comma\n" * 1500 + CLEAN,
    "comments": '# one,"two\n' + HEADER + "# three\n" + FIRST + '#four\n' + SECOND,
    "header behind #": "# remark\n# " + CLEAN,
    "units": HEADER + "UTC,m/s,\n" + ROWS,
    "units without a time": HEADER + ",[kW],[-]\n,Avg,Smp\n" + ROWS,
    "units behind #": "#" + HEADER + "#day,degC,text\n" + ROWS,
    "groups above": ",Sensor,Sensor\n" + CLEAN,
    "rdb formats": HEADER + "10d,8n,4s\n" + ROWS,
    "ruled": HEADER + "-----,---,---\n" + ROWS + "=====\n",
    "blank rows": HEADER + "\n,,\n" + FIRST + "  \n" + SECOND + "\n\n\x1a",
    "joined files": "\ufeffTitle\n" + HEADER + FIRST + "\ufeffTitle\n" + HEADER + SECOND,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after rows": HEADER + ROWS.replace("\n", ",\n"),
    "separator after header": "time,a,b,\n" + ROWS,
    "empty first column": "".join("," + line for line in (HEADER, FIRST, SECOND)),
    "total": CLEAN + "Grand total,3.5,\nMean,1.75,\n",
    "notes": CLEAN + "\nSource: the office, 2024\n(2 rows)\nProvisional values,,\n",
    "pandas index": ",time,a,b\n0," + FIRST + "1," + SECOND,
    "pandas index twice saved": "Unnamed: 0,time,a,b\n0," + FIRST + "1," + SECOND,
    "pandas time index": ",a,b\n" + ROWS,
    "r row names": '"time","a","b"\n"1",' + FIRST + '"2",' + SECOND,
    "newest first": HEADER + SECOND + FIRST,
    "time last": "a,b,time\n1.5,x,2024-03-01\n2,y,2024-03-02\n",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_rows(store, shape):
    assert read(store, SHAPES[shape]) == CLEAN


@pytest.mark.parametrize("content, settings", [
    (ROWS, {"names": "time,a,b"}),
    ("Title\nwhen,c,d\n" + ROWS, {"names": "time,a,b"}),
    ("when,c\n" + ROWS, {"names": "time,a,b"}),
    ('1,"2\n2024-01-01,3,4\n' + CLEAN, {"header_line": 3}),
    (CLEAN.replace(",", "~"), {"separator": "~"}),
    (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
])
def test_settings_settle_a_shape(store, content, settings):
    assert read(store, content, **settings) == CLEAN


@pytest.mark.parametrize("content, line, words", [
    (CLEAN + "2024-03-03,1\n", 4, "short_rows = pad"),
    (CLEAN + "2024-03-03,1,5,z\n", 4, "expected 3 fields, found 4"),
    (CLEAN + "2024-03-03,1,5,\n", 4, "expected 3 fields, found 4"),
    ("time,a\n2024-03-01,1,5\n2024-03-02,2,5\n", 2, "`names = time,a,column_3`"),
    ("id,time,a\n1,2024-03-01,1,5\n2,2024-03-02,2,5\n", 2, "expected 3 fields"),
    ("Site,North\n" + HEADER + "2024-03-01,1\n", 3, "expected 3 fields"),
    (CLEAN + ",3,z\n", 4, "no time"),
    (HEADER + ",3,z\n" + ROWS, 2, "no time"),
    (HEADER + ",,z\n" + ROWS, 2, "no time"),
    (HEADER + "NaT,3,z\n" + ROWS, 2, "not a time"),
    (CLEAN + "#N/A,3,z\n", 4, "not a time"),
    (CLEAN + "yesterday,3,z\n", 4, "not a time"),
    (CLEAN + "not recorded,3,z\n", 4, "not a time"),
    (CLEAN + "2024-03-0", 4, "fields"),
    (CLEAN + "2 rows in all\n", 4, "fields"),
    (HEADER + FIRST + "Total,1.5,\n" + SECOND, 3, "not a time"),
    (HEADER + FIRST + "time,b,a\n2024-03-02,y,2\n", 3, "not a time"),
    (HEADER + '2024-03-01,1,"open\n' + SECOND, 2, "quote"),
    (HEADER + '2024-03-01,1,"open\n2024-03-02,2,"y"\n', 2, "quote"),
    (HEADER + '2024-03-01,1,"a"b\n' + SECOND, 2, "quote"),
    (ROWS, 1, "names = "),
    (FIRST, 1, "names = "),
    ("Title\n" + ROWS, 2, "names = "),
    ("Title,,\n" + ROWS, 2, "names = "),
    (FIRST + HEADER + SECOND, 1, "holds a time"),
    ("20240301,1\n20240302,2\n", 1, "names"),
    ("one,two\nthree,four\n2024-03-01,1\n", 1, "header_line"),
    ("a,b\n1,2\n3,4\n", 1, "time = none"),
    ("a,time\nx,2024-03-01\ny", 3, "fields"),
    ("time,note\n2024-03-01,x\n,the max value\n", 3, "no time"),
    ("when,a\n" + ",0\n" * 40 + "2024-03-01,1\n", 2, "no time"),
    (HEADER + "2024-03-01,1,a\0\n" + SECOND, 2, "encoding"),
    ((HEADER + "2024-03-01,1,é\n" + SECOND).encode("latin-1"), 2, "encoding"),
    (("é\n" + CLEAN).encode("latin-1"), 1, "encoding"),
    (CLEAN.encode("utf-16"), 1, "encoding"),
])
def test_a_refusal_names_the_line_and_the_cause(store, content, line, words):
    message = refusal(store, content)
    assert f"x.csv:{line}: " in message and words in message


@pytest.mark.parametrize("content", ["", "\n\n", HEADER, "Title\n" + HEADER + "UTC,m,\n", "a,b"])
def test_a_file_without_rows_says_so(store, content):
    message = refusal(store, content)
    assert "no rows" in message or "empty" in message


def test_problems_are_listed_by_line_up_to_a_hundred(store):
    read(store, "time,a,b\n2024-03-01,1,2\n")
    message = refusal(store, "time,a,b\n" + "2024-03-01,p,q\n" * 60)
    assert message.index('x.csv:2: column "b"') < message.index('x.csv:3: column "a"')
    assert "x.csv:51: " in message and "x.csv:52: " not in message and "and 20 more" in message


def test_facts_above_the_header_need_no_familiar_names(store):
    table = "foo,v\n2024-01-01,1\n"
    assert read(store, "Name,Foo\nStart,2024-01-01\nEnd,2024-01-02\n\n" + table) == table


def test_short_rows_may_be_padded(store):
    assert read(store, "time,a,b\n2024-03-01,1\n", short_rows="pad") == "time,a,b\n2024-03-01,1,\n"


def test_repeated_and_empty_names_are_told_apart(store):
    text = read(store, "time,x,x,,X,time\n2024-03-01,1,2,3,4,5\n")
    assert text.startswith("time,x,x_2,column_4,X,time_2\n")


def test_a_quote_inside_a_bare_field_is_text(store):
    text = read(store, 'time,a,b\n2024-03-01,5" pipe,"x\ny"\n2024-03-02,6" pipe,z\n')
    assert text == 'time,a,b\n2024-03-01,"5"" pipe","x\ny"\n2024-03-02,"6"" pipe",z\n'


def test_names_and_keys_match_in_any_case_and_composition(store):
    read(store, "time,Café,Ort\n2024-03-01,1,Köln\n", keys="Ort")
    text = read(store, "ORT,CAFE\u0301,Time\nKo\u0308ln,2,2024-03-01\n")
    assert text == "time,Café,Ort\n2024-03-01,2,Köln\n"


def test_a_reference_table_keeps_every_line(store):
    text = "code,name\n#1,Total\n-,-\nNA,none\n"
    assert read(store, "A title\n" + text, time="none", keys="code") == text


def test_the_log_says_how_a_file_was_read(store):
    read(store, "Title\nDatum;x;y\n13/03/2024;1,5;2\n\n14/03/2024;2;oops\nSumme;3,5;\n")
    log = store.read("d/log.csv")
    for words in ("semicolons", "header on line 2", "day first", "decimal comma", "oops",
                  "1 blank line", "1 closing line"):
        assert words in log


@pytest.mark.parametrize("content", [
    "time,a\n2024-03-01," + "x" * (2**20 + 1) + "\n",
    "time,a\n2024-03-01,1" + " " * 2**22 + "\n",
    "time," + "n" * 1025 + "\n2024-03-01,1\n",
    "time" + ",a" * 2**14 + "\n2024-03-01" + ",1" * 2**14 + "\n",
], ids=["cell", "row", "name", "columns"])
def test_input_past_a_limit_is_refused(store, content):
    assert "limit" in refusal(store, content)
