"""data.xlsx, as openpyxl and LibreOffice read it, and as it goes back into its dataset."""

import csv
import io
import json
import resource
import shutil
import signal
import subprocess
import time
import zipfile
from datetime import datetime, timedelta

import pytest

BERLIN = ["--set", "timezone=Europe/Berlin"]
TEXTS = ["=1+1", "007", "@SUM(A1)", " padded ", "two\nlines", "<r>a&b</r>", "_x0041_", "größe 😀"]


def csv_of(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def daily(values):
    return csv_of([("time", "x")] + [(f"2024-03-{day + 1:02}", value)
                                     for day, value in enumerate(values)])


def at_times(times):
    return csv_of([("time", "x")] + [(moment, place) for place, moment in enumerate(times)])


def autumn(minutes, sites=("a",)):
    """Rows at these minutes after 00:00Z, where Berlin's repeated hour starts and lasts 120."""
    start = datetime(2024, 10, 27)
    return csv_of([("time", "site", "x")] + [(f"{start + timedelta(minutes=at)}Z", site, at)
                                             for at in minutes for site in sites])


@pytest.fixture
def workbook(store, tmp_path):
    """workbook(csv, *options) imports, and returns a data.xlsx that goes back in as no change."""

    def convert(content, *options):
        rows = store.put("d", content, *options)["added"]
        path = tmp_path / "data.xlsx"
        path.write_bytes(store.read_bytes("d/latest/data.xlsx"))
        back = json.loads(store.run("import", "d", path, "--json").stdout)
        assert (back["result"], back["unchanged"]) == ("unchanged", rows)
        assert store.run("ls", "d/versions").stdout.replace("/", "").split() == ["1"]
        return path

    return convert


def sheet_of(path):
    return pytest.importorskip("openpyxl").load_workbook(path).active


def column_of(path, letter):
    return [cell.value for cell in sheet_of(path)[letter][1:]]


def test_the_header_is_frozen_and_columns_are_wide_enough(workbook):
    sheet = sheet_of(workbook("time,a rather long name,x\n2024-03-01 13:00:00,,1\n"))
    assert [cell.value for cell in sheet[1]] == ["time", "a rather long name", "x"]
    assert [cell.value for cell in sheet[2]] == [datetime(2024, 3, 1, 13), None, 1]
    assert sheet.freeze_panes == "A2"
    assert sheet.column_dimensions["A"].width > len("2024-03-01 13:00:00")
    assert sheet.column_dimensions["B"].width > len("a rather long name")


def test_numbers_are_numbers_unless_a_spreadsheet_would_alter_them(workbook):
    numbers = {"1.50": 1.5, "-7": -7, "1e300": 1e300, "999999999999999": 999999999999999,
               "0.30000000000000004": 0.3, "1.2345678901234567": 1.23456789012346, "9.95": 9.95}
    texts = ["9007199254740993", "0.12345678901234567891", "123456789012345.67", "-inf", "1e999"]
    assert column_of(workbook(daily([*numbers, *texts])), "B") == [*numbers.values(), *texts]


def test_text_is_never_a_formula(workbook):
    cells = sheet_of(workbook(daily(TEXTS + ["a\rb\x01\ufffe", "_x0041\x02"])))["B"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells[:6]] == TEXTS[:6]


@pytest.mark.parametrize("times, options, expected", [
    (["1899-12-31", "1900-02-28", "1900-03-01"], [],
     ["1899-12-31", "1900-02-28", datetime(1900, 3, 1)]),
    (["2024-03-01"], BERLIN, [datetime(2024, 3, 1)]),
    (["2024-07-01 10:00:00Z"], BERLIN, [datetime(2024, 7, 1, 12)]),
    (["2024-07-01 10:00:00Z"], [], [datetime(2024, 7, 1, 10)]),
    (["2024-07-01 12:00:00+02:00"], [], ["2024-07-01 10:00:00Z"]),
    (["2024-03-01 00:00:00.000001", "9999-12-31 23:59:59.999"], [],
     ["2024-03-01 00:00:00.000001", datetime(9999, 12, 31, 23, 59, 59, 999000)]),
    (["2024-03-01 00:00:00.000000001Z", "2024-03-01 01:00:00Z"], BERLIN,
     ["2024-03-01 01:00:00.000000001+01:00", datetime(2024, 3, 1, 2)]),
    (["1850-01-01 00:00:00Z", "2024-01-01 00:00:00Z"], BERLIN,
     ["1850-01-01 00:00:00Z", datetime(2024, 1, 1, 1)]),
])
def test_times_are_wall_times_or_else_exact_text(workbook, times, options, expected):
    assert column_of(workbook(at_times(times), "--force", *options), "A") == expected


@pytest.mark.parametrize("step, sites", [(60, "a"), (15, "a"), (60, "abc"), (20, "ab")])
def test_a_repeated_hour_that_row_order_tells_apart_is_real_dates(workbook, step, sites):
    minutes = range(-120, 240, step)
    path = workbook(autumn(minutes, sites), *BERLIN, "--set", "keys=site")
    start = datetime(2024, 10, 27, 2)
    assert column_of(path, "A") == [start + timedelta(minutes=at if at < 60 else at - 60)
                                    for at in minutes for _ in sites]


@pytest.mark.parametrize("minutes, expected", [
    ([-60, 30, 180], ["2024-10-27 02:30:00+02:00"]),
    ([-60, 90, 180], ["2024-10-27 02:30:00+01:00"]),
    ([-60, 10, 100, 180], ["2024-10-27 02:10:00+02:00", "2024-10-27 02:40:00+01:00"]),
])
def test_a_repeated_hour_that_row_order_cannot_tell_has_offsets(workbook, minutes, expected):
    assert column_of(workbook(autumn(minutes), *BERLIN), "A")[1:-1] == expected


@pytest.mark.parametrize("minutes", [
    [0, 60], [30, 70], [-60, 0, 0, 180], [-60, 0, 60, 180], [-60, 0, 0, 60, 60, 180],
    [-60, 10, 50, 70, 110], [10, 50, 70, 110, 180], [-60, 50, 50, 70, 180],
])
@pytest.mark.parametrize("duplicates", ["keep", "last"])
def test_any_rows_in_the_repeated_hour_come_back(workbook, minutes, duplicates):
    workbook(autumn(minutes), *BERLIN, "--set", f"duplicates={duplicates}")


def test_a_reference_table_comes_back(workbook):
    path = workbook("id,x\n007,1\n8,\n", "--set", "time=none", "--set", "keys=id")
    assert column_of(path, "A") == ["007", "8"]


def test_the_same_rows_give_the_same_bytes(store, workbook):
    first = workbook(daily([1, 2])).read_bytes()
    time.sleep(1)
    assert store.read_bytes("d/latest/data.xlsx") == first


def test_libreoffice_shows_the_same_values(workbook, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    numbers = ["1.5", "-7", "9.95", "123456789012345", "9007199254740993", "", "0.001", "inf"]
    rows = [["time", "number", "text"]] + [[f"{1895 + 20 * at}-03-01 13:00:0{at}.250", *cells]
                                           for at, cells in enumerate(zip(numbers, TEXTS))]
    subprocess.run(["soffice", f"-env:UserInstallation=file://{tmp_path}/profile", "--headless",
                    "--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir",
                    tmp_path, workbook(csv_of(rows))], check=True, capture_output=True, timeout=300)
    with open(tmp_path / "data.csv", encoding="utf-8", newline="") as shown:
        assert list(csv.reader(shown)) == rows


def test_too_many_rows_are_refused_with_a_hint(store):
    store.put("d", "time,x\n" + "".join(f"{1700000000 + at},1\n" for at in range(2**20)))
    refused = store.run("cat", "d/latest/data.xlsx", status=1)
    assert "range/ or every/" in refused.stderr and not refused.stdout


def test_the_widest_dataset_fits(workbook):
    names = [f"c{at}" for at in range(16383)]
    sheet = sheet_of(workbook(csv_of([["time", *names], ["2024-03-01", *"1" * len(names)]])))
    assert (sheet["XFD1"].value, sheet["XFD2"].value) == (names[-1], 1)


@pytest.mark.parametrize("text", ["x" * 32768, "😀" * 16384], ids=["letters", "pairs"])
def test_a_cell_is_never_cut_short(store, workbook, text):
    workbook(daily([text[:-1]]))
    store.put("d", daily([text]))
    assert 'column "x", row 1: too long' in store.run("cat", "d/latest/data.xlsx", status=1).stderr


@pytest.mark.parametrize("missing", [1, 100_000])
def test_a_sheet_without_room_is_an_error(store, workbook, missing):
    path = workbook(at_times(datetime(2024, 1, 1) + timedelta(hours=at) for at in range(3000)))
    room = zipfile.ZipFile(path).getinfo("xl/worksheets/sheet1.xml").file_size - missing

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    refused = store.run("cat", "d/latest/data.xlsx", status=1, preexec_fn=limit_file_size)
    assert "the workbook" in refused.stderr and not refused.stdout
