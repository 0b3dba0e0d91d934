"""Workbooks as people and libraries save them, nested JSON, and files that give no rows."""

import gzip
import json

import pytest

from importing import column, read, refusal
from test_containers import CLEAN, LINKS, zipped

FORMATS = ["General", "yyyy-mm-dd", "0.0 kWh", "h:mm", "[h]:mm", "0%", "mm:ss.000"]
TABLE = [["time", "x"], ["2024-03-01", 1.5]]


def shown(value, code):
    return f's="{FORMATS.index(code)}"', f"<v>{value}</v>"


def day(serial):
    return shown(serial, "yyyy-mm-dd")


def cell(place, value):
    if isinstance(value, str):
        value = 't="inlineStr"', f"<is><t>{value}</t></is>"
    elif not isinstance(value, tuple):
        value = "", f"<v>{value}</v>"
    return '<c r="{}" {}>{}</c>'.format(place, *value)


def sheet(rows, merged):
    body = "".join(f'<row r="{line}">' + "".join(
        cell(f"{letter}{line}", value) for letter, value in zip("ABCDEF", row) if value is not None)
        + "</row>" for line, row in enumerate(rows, 1))
    ranges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    return f"<worksheet><sheetData>{body}</sheetData><mergeCells>{ranges}</mergeCells></worksheet>"


def book(merged=(), ending="", **sheets):
    """A sheet of None is a chart, and one named Hidden is hidden."""
    entries = "".join(f'<sheet name="{name}" id="{name}" state="{name.lower()}"/>'
                      for name in sheets)
    links = "".join(f'<Relationship Id="{name}" Target="./worksheets/{name}.xml" '
                    f'Type="{LINKS}/{"chart" if rows is None else "work"}sheet"/>'
                    for name, rows in sheets.items())
    codes = "".join(f'<numFmt numFmtId="{164 + number}" formatCode="{code}"/>'
                    for number, code in enumerate(FORMATS))
    styles = "".join(f'<xf numFmtId="{164 + number}"/>' for number in range(len(FORMATS)))
    return zipped({
        "xl/workbook.xml": f"<workbook><sheets>{entries}</sheets>{ending}</workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships>{links}<Relationship Id="s" '
                                      f'Type="{LINKS}/styles" Target="s.xml"/></Relationships>',
        "xl/s.xml": f"<styleSheet>{codes}<cellXfs>{styles}</cellXfs></styleSheet>",
        **{f"xl/worksheets/{name}.xml": sheet(rows or [], merged) for name, rows in sheets.items()},
    })


@pytest.mark.parametrize("before", [
    {"Chart": None}, {"Empty": []}, {"About": [["Readings of the east meter"]]},
    {"Cover": [["Report", "Energy"], ["Created", day(45000)], ["Rows", 500]]},
    {"Contents": [[1, "Summary"], [2, "Data"], [3, "Notes"]]},
    {"Hidden": [["time", "x"], [2020, 7]]},
])
def test_the_first_sheet_with_data_is_read(store, before):
    assert read(store, book(**before, Data=TABLE), "x.xlsx") == CLEAN.decode()


def test_other_sheets_are_named_and_can_be_chosen(store):
    content = book(March=TABLE, April=[["time", "x"], ["2024-04-01", 2]])
    assert read(store, content, "x.xlsx") == CLEAN.decode()
    assert 'can choose: ""April""' in store.read("d/log.csv")
    for name in ("april", "2"):
        assert column(read(store, content, "x.xlsx", sheet=name), 1) == ["1.5", "2"]
    assert '"March", "April"' in refusal(store, content, "x.xlsx", sheet="May")


def test_a_faulty_table_does_not_lead_to_the_next_sheet(store):
    content = book(First=[["a", "b"], [1, 2], [3, 4]], Second=TABLE)
    assert 'in sheet "First"' in refusal(store, content, "x.xlsx")


def test_merged_cells_belong_to_each_row(store):
    rows = [["Title"], [], ["day", "site", "x"], [day(45352), "a", 1], [None, "b", 2],
            [day(45353), None, 3], [None, "a", 4]]
    content = book(["A6:A7", "A1:C2", "A4:A5", "B5:B6"], Data=rows)
    assert read(store, content, "x.xlsx") == \
        "day,site,x\n2024-03-01,a,1\n2024-03-01,b,2\n2024-03-02,a,4\n2024-03-02,b,3\n"


def test_formulas_need_their_results(store):
    def formulas(*results):
        rows = [[day(45352 + number), ("", f"<f>1</f><v>{result}</v>")]
                for number, result in enumerate(results)]
        return book(ending='<calcPr fullCalcOnLoad="1"/>',
                    Data=[["time", "x", "y"], *rows, ["Total", None, ("", "<f>1</f><v>0</v>")]])

    assert "x.xlsx:2: a formula was never calculated" in refusal(store, formulas(0, 0), "x.xlsx")
    assert column(read(store, formulas(0, 2), "x.xlsx"), 1) == ["0", "2"]


@pytest.mark.parametrize("dates, meant", [
    ([day(45599), day(45629), "13/03/2024"], ["2024-03-11", "2024-03-12", "2024-03-13"]),
    ([day(45599), day(45629), "03/13/2024"], ["2024-03-11", "2024-03-12", "2024-03-13"]),
    ([day(45362), day(45363), "13/03/2024"], ["2024-03-11", "2024-03-12", "2024-03-13"]),
    ([day(45323), day(45352), "31/12/2024"], None),
])
def test_half_converted_dates(store, dates, meant):
    content = book(Data=[["date", "x"], *([date, 1] for date in dates)])
    if meant:
        assert column(read(store, content, "x.xlsx"), 0) == meant
    else:
        assert "swapped day and month" in refusal(store, content, "x.xlsx")


@pytest.mark.parametrize("value, meant", [
    (shown(1.5, "0.0 kWh"), "1.5"), (shown(1.5, "h:mm"), "36:00:00"), (shown(0.05, "0%"), "0.05"),
    (shown(-0.0625, "[h]:mm"), "-01:30:00"), (shown(0.00001, "mm:ss.000"), "00:00:00.864"),
    (('t="b"', "<v>false</v>"), "FALSE"), ("_xD83D__xDE00_ _xD83D_", "😀 _xD83D_"),
    (" east ", "east"),
])
def test_cells_are_what_the_sheet_shows(store, value, meant):
    content = book(Data=[["time", "duration"], [day(45352), value]])
    assert column(read(store, content, "x.xlsx", time="time"), 1) == [meant]


def test_stored_spaces_come_back(store):
    own = read(store, 'time,site,x\n2024-03-01," east",1\n', keys="site")
    assert read(store, store.read_bytes("d/latest/data.xlsx"), "x.xlsx") == own


def test_fractions_do_not_join_percentages(store):
    read(store, "time,x\n2024-03-01,5%\n")
    content = book(Data=[["time", "x"], [day(45353), shown(0.05, "0%")]])
    assert "only shown as percentages" in refusal(store, content, "x.xlsx")


def test_gzip_may_be_padded(store):
    assert read(store, gzip.compress(CLEAN) + bytes(200000), "x.csv.gz") == CLEAN.decode()
    assert "damaged" in refusal(store, gzip.compress(CLEAN) + b"\0more", "x.csv.gz")


ROWS = [{"time": "2024-03-01", "x": 1.5}, {"time": "2024-03-02", "x": 2}]


@pytest.mark.parametrize("document", [
    {"created": "2024-05-01", "units": [{"x": "]\""}], "data": {"rows": ROWS}, "next": None},
    [{"page": 1}, ROWS], {"series": [{"updated": "2024-05-01", "data": ROWS}]},
])
def test_rows_in_a_nested_array(store, document):
    assert read(store, json.dumps(document, indent=1), "x.json") == \
        "time,x\n2024-03-01,1.5\n2024-03-02,2\n"
    assert "not valid JSON" in refusal(store, json.dumps(document)[:-1], "x.json")


def test_json_whose_rows_are_in_doubt_is_refused(store):
    both = json.dumps({"hourly": ROWS, "daily": ROWS[:1]})
    assert "`sheet = hourly` or `sheet = daily`" in refusal(store, both, "x.json")
    assert read(store, both, "x.json", sheet="daily") == CLEAN.decode()
    series = {"series": [{"id": name, "data": ROWS} for name in "ab"]}
    assert "several arrays" in refusal(store, json.dumps(series), "x.json")
    columns = {"time": "2024-05-01", "days": ["2024-03-01", "2024-03-02"], "x": [1, 2]}
    assert "an object for each row" in refusal(store, json.dumps(columns), "x.json")


@pytest.mark.parametrize("content, name, kept", [
    (b"\n \n", "x.csv", False), (b"time,x\n", "x.csv", False), (b"a;b\n", "x.csv", False),
    (b"Title\ntime,x\n,[kW]\n", "x.csv", False), (b"[]", "x.json", False),
    (book(Data=TABLE[:1], Empty=[]), "x.xlsx", False),
    (b"Access denied\n", "x.csv", True), (b"# time,x\n# 2024-03-01,1\n", "x.csv", True),
    (b"time,x\nyesterday,high\n", "x.csv", True), (b"time,x\nTotal,5\n", "x.csv", True),
    (book(Chart=None), "x.xlsx", True), (book(Empty=[], Hidden=TABLE), "x.xlsx", True),
    (book(About=[["Readings"]]), "x.xlsx", True),
], ids=lambda value: "" if isinstance(value, bytes) else None)
def test_only_a_file_without_content_is_skipped(demand, content, name, kept):
    try:
        (demand.updates / name).write_bytes(content)
    except OSError:
        assert kept
    assert demand.results() == ["rejected" if kept else "skipped"]
    assert (demand.rejected / name).exists() == kept
