"""Number spellings, missing values and the types that follow from them."""

import csv
import json

import pytest

from importing import read, refusal


def table(separator, *columns):
    rows = [["time", *"xyz"[:len(columns)]]]
    rows += [[f"2024-03-{day:02}", *cells] for day, cells in enumerate(zip(*columns), 1)]
    return "".join(separator.join(f'"{cell}"' if separator in cell else cell for cell in row) + "\n"
                   for row in rows)


def first_column(store, content, **settings):
    cells = [row[1] for row in csv.reader(read(store, content, **settings).splitlines()[1:])]
    columns = json.loads(store.read("d/latest/info.json"))["columns"]
    return next(column["type"] for column in columns if column["name"] == "x"), cells


KEPT = ["1.50", "-0", "+1", ".5", "5.", "1e-3", "1E+400", "-inf", "Infinity", "9007199254740993",
        "123456789012345678901234567890.5", "-01"]


@pytest.mark.parametrize("separator, written, meant", [
    (",", KEPT, KEPT),
    (";", ["1,50", "-0,125", "1,5E-3", ",5", "1234567890,123456789"],
     ["1.50", "-0.125", "1.5E-3", ".5", "1234567890.123456789"]),
    (",", ["1,5", "2"], ["1.5", "2"]),
    (";", ["1.234", "1,5", "1.234.567,8"], ["1234", "1.5", "1234567.8"]),
    (";", ["1.234", "1.234.567"], ["1234", "1234567"]),
    (";", ["1.234", "0.125"], ["1.234", "0.125"]),
    (",", ["1,234", "-1,234.5"], ["1234", "-1234.5"]),
    (",", ["1,234", "1,234,567"], ["1234", "1234567"]),
    (",", ["1.234"], ["1.234"]),
    ("\t", ["1.234"], ["1.234"]),
    (";", ["1 234,5", "1\u00a0234", "1\u202f234", "1'234"], ["1234.5", "1234", "1234", "1234"]),
    (",", ["1", "NA", "n/a", "#N/A", "nan", "NULL", "None", "-", "***", "?", "–"],
     ["1"] + [""] * 10),
])
def test_numbers(store, separator, written, meant):
    assert first_column(store, table(separator, written)) == ("number", meant)


@pytest.mark.parametrize("cells", [
    ["1", "007"], ["1", "NA", "word", "-"], ["1,5", "2,5,8"], ["1.5", "2,5"], ["12,34,567"],
    ["192.168.100.200"], ["€", "€"], ["1", "0x1F"], ["5%"],
])
def test_text_is_kept_as_it_is(store, cells):
    assert first_column(store, table(",", cells)) == ("text", cells)


@pytest.mark.parametrize("separator, cell, other, meant", [
    (";", "1.234", "2,5", "1234"), (";", "1.234", "2.5", "1.234"),
    (";", "1,234", "2,5", "1.234"), (",", "1,234", "2.5", "1234"),
    (",", "2,5", "2.5", "2,5"), (";", "2,5", "2.5", "2.5"),
])
def test_another_column_may_decide(store, separator, cell, other, meant):
    assert first_column(store, table(separator, [cell], [other]))[1] == [meant]


@pytest.mark.parametrize("separator, cell, by_point, by_comma", [
    (",", "1,234", "1234", "1.234"), (";", "1,234", "1234", "1.234"),
    (";", "1.234", "1.234", "1234"),
])
def test_a_doubtful_mark_needs_the_setting(store, separator, cell, by_point, by_comma):
    content = table(separator, ["5", cell])
    message = refusal(store, content)
    assert f'x.csv:3: column "x": "{cell}"' in message and "decimal = ," in message
    assert first_column(store, content, decimal=".")[1] == ["5", by_point]
    assert first_column(store, content, decimal=",")[1] == ["5", by_comma]


def test_one_mistyped_comma_does_not_make_thousands(store):
    assert "decimal = ." in refusal(store, table(",", ["1.234", "1.235", "1,24"]))


def test_missing_compares_numbers_by_value(store):
    content = table(";", ["-9999", "-9999,00", "-9,999e3", "-999", "gap", "1,5"])
    assert first_column(store, content, missing="-9999.0,gap")[1] == ["", "", "", "-999", "", "1.5"]


def test_markers_decide_no_type(store):
    read(store, table(",", ["NA", ""]))
    assert first_column(store, table(",", ["NA", "word"])) == ("text", ["NA", "word"])


def test_stored_types_bind_later_files(store):
    read(store, table(",", ["1"], ["word"]))
    assert read(store, table(";", ["007"], ["1,50"])).endswith(',007,"1,50"\n')
    message = refusal(store, table(",", ["12 kg"], ["1"]))
    assert '"12 kg" is not a number' in message and "text = x" in message
    assert "decimal" in refusal(store, table(";", ["1,5", "2.5"], ["a", "b"]))


def test_settings_name_types(store):
    content = table(",", ["007"], ["1.50"])
    assert first_column(store, content, number="x", text="y") == ("number", ["007"])


def test_a_snapshot_of_the_same_cells_keeps_their_types(store):
    read(store, table(",", ["1"], ["word"]))
    own = read(store, table(",", ["007"], ["12"]))
    info = store.read("d/latest/info.json")
    assert read(store, own, mode="replace") == own
    assert store.read("d/latest/info.json") == info
    read(store, own, mode="replace", number="y")
    assert store.read("d/latest/info.json") != info
