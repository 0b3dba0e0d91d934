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
    ["1", "007"], ["1", "NA", "word", "-"], ["1,5", "2,5,8", "1,2,3", "4,5,6"],
    ["192.168.100.200"], ["€", "€"],
    ["1", "0x1F"], ["12B", "14B"], ["12", "14A", "16A"], ["12", "14", "12B"], ["1st", "2nd"],
    ["4th", "5th"], ["5 Main", "7 Main"], ["3M", "6M"], ["1Y", "10Y"], ["5m", "5m"],
    ["1m", "15min", "1h"], ["2024-Q1", "2024-Q2"], ["1.2", "1.10", "1.2.3"], ["v1.2", "v1.3"],
    ["(555) 123-4567"], ["555-1234"], ["+41 791 234 567"], ["1.6 TDI", "2.0 TSI"], ["12-A"],
    ["1 month", "2 years"], ["CAD001", "CAD002"], ["33.9°S"], ["0-14", "65+"],
    ["1.5", "2.5", "007", "a", "b"],
])
def test_text_is_kept_as_it_is(store, cells):
    assert first_column(store, table(",", cells)) == ("text", cells)


@pytest.mark.parametrize("separator, cell, other, meant", [
    (";", "1.234", "2,5", "1234"), (";", "1.234", "2.5", "1.234"),
    (";", "1,234", "2,5", "1.234"), (",", "1,234", "2.5", "1234"),
    (";", "2,5", "2.5", "2.5"),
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
    message = refusal(store, table(",", ["twelve"], ["1"]))
    assert '"twelve" is not a number' in message and "text = x" in message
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


@pytest.mark.parametrize("separator, written, meant, logged", [
    (",", ["$10.50", "-$1", "$-2", "($1,204.00)", "$ (3)", "$.50", "7", "$ -"],
     ["10.50", "-1", "-2", "-1204.00", "-3", ".50", "7", "0"],
     'took off "$", read parentheses as a minus'),
    (",", ["$1,234"], ["1234"], 'took off "$"'),
    (";", ["1.204,50 €", "12,- €", "3,10-\u00a0€"], ["1204.50", "12", "-3.10"], 'took off "€"'),
    (";", ["CHF 1'204.50", "CHF 12.–"], ["1204.50", "12"], 'took off "CHF"'),
    (";", ["R$ 1.204,50"], ["1204.50"], 'took off "R$"'),
    (",", ["₹12,34,567.00"], ["1234567.00"], 'took off "₹"'),
    (",", ["1.08%", "-0.20 %", "+3%", "0", "NA"], ["1.08", "-0.20", "3", "0", ""], 'took off "%"'),
    (";", ["40,50-", "250,00"], ["-40.50", "250.00"], "moved a trailing minus"),
    (",", ["−3.5", "–2", "１２．５", "1.5e−3"], ["-3.5", "-2", "12.5", "1.5e-3"], "made signs"),
    (",", ["41.5 kW", "38kW"], ["41.5", "38"], 'took off "kW"'),
    (",", ["-4.5 °F", "100 °F"], ["-4.5", "100"], 'took off "°F"'),
    (",", ["12 µg/m³"], ["12"], 'took off "µg/m³"'),
    (",", ["230V", "231V"], ["230", "231"], 'took off "V"'),
    (",", ["1 crate", "12 crates"], ["1", "12"], 'took off "crate"'),
    (",", ["273.15K", "280.00K"], ["273.15", "280.00"], 'took off "K"'),
    (",", ["273.15K", "32.94M", "1.2B", "950"], ["273150", "32940000", "1200000000", "950"],
     "multiplied out"),
    (",", ["0.54K"], ["540"], "multiplied out"),
])
def test_amounts_are_numbers(store, separator, written, meant, logged):
    assert first_column(store, table(separator, written)) == ("number", meant)
    assert f'column ""x"": {logged}'.replace('off "', 'off ""') in \
        store.read("d/log.csv").replace('"", ', '", ')


def test_amounts_beside_units_and_a_total(store):
    content = "date,cost\n,USD\n2024-03-01,$1.50\nTotal,$1.50\n"
    assert read(store, content) == "date,cost\n2024-03-01,1.50\n"


def advice(store, content, *arguments):
    """Each way out that the refusal offers, as arguments."""
    problem = store.put("d", content, *arguments, status=1)["problems"][0]
    return [[f"--set={key}={value}" for key, value in way.items()] for way in problem["settings"]]


@pytest.mark.parametrize("columns, given, results", [
    ([["1.5", "unavailable", "2.5"]], [], [["1.5", "", "2.5"], ["1.5", "unavailable", "2.5"]]),
    ([["off", "off", "2.5"]], [], [["", "", "2.5"], ["off", "off", "2.5"]]),
    ([["1", "2", "3", "<1", "-99"], ["1", "2", "3", "4", "no, data"], ["1", "2", "3", "4", "5"]],
     ["--set=missing=-99", "--set=text=z"],
     [["1", "2", "3", "", ""], ["1", "2", "3", "<1", "-99"]]),
    ([["$1", "$2", "#DIV/0!"]], [], [["1", "2", ""], ["$1", "$2", "#DIV/0!"]]),
    ([["1", "2", "3", "12B"]], [], [["1", "2", "3", "12B"]]),
    ([["1.5", "2,5"]], [], [["1.5", "2,5"]]),
    ([["2,5"], ["2.5"]], [], [["2.5"], ["2,5"]]),
    ([["2,5"]], ["--set=decimal=."], [["2.5"], ["2,5"]]),
    ([["5 kW", "2 MW"]], [], [["5 kW", "2 MW"]]),
    ([["$5", "€2"]], [], [["$5", "€2"]]),
    ([["5%", "0.05"]], [], [["5", "0.05"]]),
])
def test_numbers_never_silently_become_text(store, columns, given, results):
    content = table(",", *columns)
    ways = advice(store, content, *given)
    assert len(ways) == len(results)
    for number, (way, result) in enumerate(zip(ways, results)):
        store.put(f"d{number}", content, *given, *way)
        rows = csv.reader(store.read(f"d{number}/latest/data.csv").splitlines()[1:])
        assert [row[1] for row in rows] == result


def test_one_advice_covers_all_words_in_a_stored_number_column(store):
    store.put("d", table(",", ["1"]))
    content = table(",", ["off", "2", "err"])
    assert [problem["line"] for problem in store.put("d", content, status=1)["problems"]] == [2, 4]
    assert advice(store, content) == [["--set=missing=off,err"], ["--set=text=x"]]


@pytest.mark.parametrize("words, numbers", [(1, 30000), (20000, 40000)])
def test_words_among_numbers_are_found_in_long_files(store, words, numbers):
    for cells in (["off"] * words + ["7"] * numbers, ["7"] * numbers + ["off"] * words):
        rows = "".join(f"{1700000000 + second},{cell}\n" for second, cell in enumerate(cells))
        assert advice(store, "time,x\n" + rows)[0] == ["--set=missing=off"]


def test_a_unit_binds_later_files(store):
    own = read(store, table(",", ["5 kW"]))
    assert read(store, own, mode="replace") == own
    read(store, table(",", ["6"]))
    assert 'is in "kW", but' in refusal(store, table(",", ["2 MW"]))
    assert first_column(store, table(",", ["2 MW"]), mode="replace") == ("number", ["2"])
    assert 'is in "MW", but' in refusal(store, table(",", ["5 kW"]))


def test_percentages_do_not_join_fractions_unasked(store):
    read(store, table(",", ["0.05"]))
    assert advice(store, table(",", ["5%"])) == [["--set=number=x"]]


def test_thousands_follow_earlier_multiples(store):
    read(store, table(",", ["1.5M"]))
    assert first_column(store, table(",", ["273.15K"]))[1] == ["273150"]


def test_a_formula_that_guards_zeros_is_its_text(store):
    content = 'time,x\n2024-03-01,="12"\n2024-03-02,"=""007"""\n2024-03-03,=""\n'
    for _ in range(2):
        assert first_column(store, content) == ("text", ["12", "007", ""])


def test_a_stored_formula_comes_back_as_it_is(store):
    own = read(store, json.dumps({"time": "2024-03-01", "x": '="007"'}), "x.json")
    assert '"=""007"""' in own and read(store, own) == read(store, own, mode="replace") == own


def test_measurements_after_a_long_outage_do_not_become_text(store):
    cells = ["offline"] * 20000 + ["1.5"] * 15000
    text = "time,v\n" + "".join(f"{1700000000 + i},{cell}\n" for i, cell in enumerate(cells))
    assert "`missing = offline`" in refusal(store, text)


def test_a_grown_file_is_held_against_a_unit_far_above_its_new_rows(store):
    text = "time,v,w\n1700000000,1,5%\n" + "".join(f"{1700000001 + i},1,\n" for i in range(20000))
    read(store, text)
    assert '"5%" has a unit' in refusal(store, text + "1700020001,1,0.05\n")
