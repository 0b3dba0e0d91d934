"""Workbooks, JSON, NRT and archives, and a dataset's own output."""

import gzip
import io
import json
import os
import tarfile
import zipfile

import pytest

from importing import column, read, refusal

CLEAN = b"time,x\n2024-03-01,1.5\n"
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=0) as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zstd_frame(content):
    """One block that is not compressed, without a checksum."""
    return (b"\x28\xb5\x2f\xfd\x20" + bytes([len(content)])
            + (len(content) << 3 | 1).to_bytes(3, "little") + content)


ARCHIVES = {
    "x.csv.gz": gzip.compress(CLEAN, 0),
    "x.CSV.GZ": gzip.compress(CLEAN[:9], 0) + gzip.compress(CLEAN[9:], 0),
    "x.csv.zst": zstd_frame(CLEAN),
    "x.zip": zipped({"in/": "", "in/größe.csv": CLEAN, "__MACOSX/in/._größe.csv": "junk"}),
    "x.tar.gz": tarred("./x.jsonl", b'{"time": "2024-03-01", "x": 1.5}'),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_archives_are_read_only_when_whole(store, name):
    content = ARCHIVES[name]
    assert "damaged" in refusal(store, content[:-5], name)
    if not name.endswith(".zst"):
        assert "damaged" in refusal(store, content.replace(b"1.5", b"1.6"), name)
    assert read(store, content, name) == CLEAN.decode()


@pytest.mark.parametrize("content, name, words", [
    (zipped({"in.zip": zipped({"a.csv": CLEAN, "b.csv": CLEAN})}), "x.zip", "more than one file"),
    (zipped({"a.xls": CLEAN}), "x.zip", ".xls"),
    (CLEAN, "x.ods", ".ods"),
    (CLEAN, "x.xlsx", "damaged"),
    (zipped({"a.csv": CLEAN}), "x.xlsx", "workbook"),
    (gzip.compress(bytes(2**22)) * 70, "x.csv.gz", "limit"),
], ids=["two", "xls", "ods", "no zip", "no workbook", "expansion"])
def test_other_containers_are_refused(store, content, name, words):
    assert words in refusal(store, content, name)


def workbook(*rows, properties="", strings=""):
    """Each row is a list of cells: text, or the attributes and content of a <c> element."""
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c {}>{}</c>".format(*value)

    body = "".join(f'<row r="{number}">{"".join(map(cell, row))}</row>'
                   for number, row in enumerate(rows, 1) if row)
    parts = {"worksheet": "first.xml", "styles": "/xl/styles.xml", "sharedStrings": "strings.xml"}
    return zipped({
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}">{properties}<sheets>'
                           '<sheet r:id="worksheet"/><sheet r:id="other"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": "<Relationships>" + "".join(
            f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{path}"/>'
            for kind, path in parts.items()) + "</Relationships>",
        "xl/styles.xml": '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0 &quot;days'
                         '&quot;;[Red]0"/></numFmts><cellStyleXfs><xf numFmtId="14"/>'
                         "</cellStyleXfs><cellXfs>" + "".join(f'<xf numFmtId="{format}"/>'
                                                              for format in (0, 14, 22, 20, 164))
                         + "</cellXfs></styleSheet>",
        "xl/strings.xml": f"<sst>{strings}</sst>",
        "xl/first.xml": f"<worksheet {MAIN}><sheetData>{body}</sheetData></worksheet>",
    }, zipfile.ZIP_DEFLATED)


def number(value, style=""):
    return f's="{["", "date", "moment", "clock", "days"].index(style)}"', f"<v>{value}</v>"


@pytest.mark.parametrize("cells, properties, meant", [
    ([number(45352, "date")], "", "2024-03-01"),
    ([number(43890, "date")], '<workbookPr date1904="1"/>', "2024-03-01"),
    ([number(45352.5, "date")], "", "2024-03-01 12:00:00"),
    ([number(45352.041666666664, "moment")], "", "2024-03-01 01:00:00"),
    ([number(45352.00000144, "moment")], "", "2024-03-01 00:00:00.124"),
    ([number(45352, "date"), number(0.75, "clock")], "", "2024-03-01 18:00:00"),
    ([number(1, "date")], "", "1900-01-01"),
    ([number(2, "date")], '<fileVersion appName="Calc"/>', "1900-01-01"),
    (["13.03.2024"], "", "2024-03-13"),
])
def test_times_in_a_sheet(store, cells, properties, meant):
    content = workbook(["date", "time"][:len(cells)], cells, properties=properties)
    assert column(read(store, content, "x.xlsx"), 0) == [meant]


def test_values_in_a_sheet(store):
    cells = [number("0.10000000000000001"), number("1.2E-3"), number(1.234, "days"),
             ('t="b"', "<v>1</v>"), ('t="e"', "<v>#N/A</v>"), ("", "<f>1+1</f><v>2</v>"),
             ('r="I4" t="s"', "<v>0</v>"), "1,5"]
    strings = "<si><r><t>a_x000D_</t></r><r><t>_x005F_x0041_</t></r><rPh><t>no</t></rPh></si>"
    content = workbook(["Title"], [], ["time", *"abcdefghi"], [number(45352, "date"), *cells],
                       strings=strings)
    text = read(store, content, "x.xlsx", decimal=",", time_format="%d.%m.%Y")
    assert text.endswith('\n2024-03-01,0.1,0.0012,1.234,TRUE,,2,,"a\r_x0041_",1.5\n')


@pytest.mark.parametrize("row, words", [
    (["2024-02-30", "two\nlines"], "calendar"),
    (["2024-03-02", ("", "<f>1+1</f><v></v>")], "formula"),
    (["2024-03-02", "a", "b"], "no name"),
])
def test_a_sheets_problems_name_its_rows(store, row, words):
    content = workbook(["time", "x"], ["2024-03-01", "two\nlines"], [], row)
    message = refusal(store, content, "x.xlsx")
    assert "x.xlsx:4: " in message and words in message


OBJECTS = ['{"time": "2024-03-01", "x": 1.50, "tags": {"a b": [1.0, "] \\""]}}',
           '{"x": 9007199254740993, "time": "2024-03-02", "tags": null, "s": " \\u00e9\\n"}']


@pytest.mark.parametrize("content", ["\n\n".join(OBJECTS), "[\n" + ",".join(OBJECTS) + "]\n"])
def test_json_keeps_spellings(store, content):
    assert read(store, content, "x.json") == (
        'time,x,tags,s\n2024-03-01,1.50,"{""a b"":[1.0,""] \\""""]}",\n'
        '2024-03-02,9007199254740993,," é\n"\n')


@pytest.mark.parametrize("line", [
    '{"time": "2024-03-03", "x": 1', '{"time": "2024-03-03", "x": 1, "x": 2}', '{"x": 3}', "[1]",
    '{"time": "2024-03-03", "x": [1 2]}', '{"time": "Total", "x": 3}', '{"x": oops}',
    '{"time": "2024-03-03", "x": ' + "[" * 65 + "]" * 65 + "}",
])
def test_bad_json_is_refused_with_its_line(store, line):
    assert "x.jsonl:3: " in refusal(store, "\n".join([*OBJECTS, line]), "x.jsonl")


@pytest.mark.parametrize("content, name", [
    ('{"time": "2024-03-01", "x": "é"}', "x.jsonl"), ("\ufefftime,x\n2024-03-01,é\n", "x.csv"),
])
def test_the_encoding_of_other_files_does_not_garble_utf8(store, content, name):
    assert read(store, content, name, encoding="windows-1252") == "time,x\n2024-03-01,é\n"


@pytest.mark.parametrize("encoding, word", [("windows-1258", "Hanoi"), ("windows-1255", "שלום")])
def test_the_last_letter_is_kept_where_an_accent_could_follow(store, encoding, word):
    content = f"time,x\n2024-03-01,{word}"
    assert read(store, content.encode(encoding), encoding=encoding) == content + "\n"


def test_nrt_is_in_utc_and_its_units_are_no_part_of_a_name(store):
    read(store, "datetime\tship:t [°C]\tship:t (quality_flag)\tship:id [text]\n"
                '2019-02-28 15:50:00.000\t2.443\t1\t17\n', "x.nrt")
    text = read(store, "datetime\tship:t []\tship:t (quality_flag)\tship:id\n"
                       '2019-02-28T15:50:01\t2.5\t2\t"a\n', "y.NRT")
    assert text == ("datetime,ship:t [°C],ship:t (quality_flag),ship:id [text]\n"
                    '2019-02-28 15:50:00Z,2.443,1,17\n2019-02-28 15:50:01Z,2.5,2,"""a"\n')


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])
@pytest.mark.parametrize("mode", ["update", "replace"])
def test_own_output_goes_back_in_unchanged(store, name, mode):
    settings = {"time": "Tag,Stunde", "timezone": "Europe/Berlin", "separator": ";", "decimal": ",",
                "time_format": "%d.%m.%Y %H", "encoding": "windows-1252", "header_line": 2,
                "names": "Tag,Stunde,x,Größe,code"}
    rows = ["1;1,234;é;007", '2;0,12345678901234567;" NA ";1,5', "2;-1e-30;=1+1;-", "3;1.000;;#"]
    content = "Title\na;b;c;d;e\n" + "".join(f"29.10.2023;{row}\n" for row in rows)
    before = read(store, content.encode("windows-1252"), **settings)
    after = read(store, store.read_bytes("d/latest/" + name), name, mode=mode, **settings)
    # A replacement is taken at its word, and a sheet has only 15 digits.
    rounds = (name, mode) == ("data.xlsx", "replace")
    assert after == (before.replace("01234567,", "012346,") if rounds else before)
    assert json.loads(store.read("d/latest/info.json"))["version"] == 1 + rounds


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])
@pytest.mark.parametrize("cell, rows", [("NA", 1), ("NA", 9000), ("-", 1), ("€", 1), ("1 234", 1),
                                        ('" 7"', 1), ("-9999", 1), ("n.a.", 1)])
def test_own_output_keeps_text_that_a_number_column_would_alter(store, name, cell, rows):
    read(store, f"time,x\n{1700000000 + rows},word\n")
    lines = [f"{1700000000 + row},{cell if row == rows else row}\n" for row in range(rows + 1)]
    before = read(store, "time,x\n" + "".join(lines))
    assert before.endswith(f",{cell}\n")
    own = store.read_bytes("d/latest/" + name)
    assert read(store, own, name, mode="replace", missing="-9999,n.a.") == before
    assert json.loads(store.read("d/latest/info.json"))["version"] == 2


def test_a_snapshot_that_corrects_the_last_word_makes_a_number_column(store):
    content = "time,x\n2024-03-01,1O\n2024-03-02,NA\n"
    assert read(store, content) == content
    assert read(store, content.replace("O", "0"), mode="replace") == (
        "time,x\n2024-03-01,10\n2024-03-02,\n")


def test_a_library_that_cannot_be_loaded_is_named_and_stops_nothing_else(store, tmp_path):
    (tmp_path / "libarchive.so.13").touch()
    (tmp_path / "x.zip").write_bytes(zipped({"x.csv": CLEAN}))
    broken = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    store.run("import", "d", "-", input=CLEAN.decode(), env=broken)
    for words in (["import", "d", tmp_path / "x.zip"], ["cat", "d/latest/data.xlsx"]):
        assert "libarchive.so.13" in store.run(*words, env=broken, status=1).stderr
