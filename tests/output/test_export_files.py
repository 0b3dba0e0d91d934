"""seriesfs export to files."""

import csv
import os
import resource
import signal
import zipfile
from datetime import datetime

import pytest

FIRST = 't,n,x,note\n2024-01-01,1,1.50,"a,b"\n2024-01-02,,2.5,\n'
SECOND = "t,n,x,note\n2024-02-01,7,3,c\n"


@pytest.fixture
def export(store, home):
    store.put("d", FIRST)
    store.put("d", SECOND, "--mode=replace")
    return lambda name, *words, **options: store.run("export", name, "--to", *words, **options)


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx"])
def test_a_file_is_replaced_in_one_step_by_what_the_tree_shows(store, export, home, extension):
    real = home / f"real.{extension}"
    real.write_text("old")
    real.chmod(0o640)
    (home / f"link.{extension}").symlink_to(real)
    with open(real) as reader:
        export("d@1", f"link.{extension}")
        assert reader.read() == "old"
    assert real.read_bytes() == store.read_bytes(f"d/versions/1/data.{extension}")
    assert real.stat().st_mode & 0o777 == 0o640
    assert len(os.listdir(home)) == 2


def test_a_write_that_fails_leaves_the_old_file(store, export, home):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    store.put("long", "t,note\n2024-01-01," + "x" * 500_000 + "\n")
    (home / "out.csv").write_text("old")
    assert "too large" in export("long", "out.csv", status=1, preexec_fn=limit_files).stderr
    assert os.listdir(home) == ["out.csv"] and (home / "out.csv").read_text() == "old"


def test_append_to_csv_follows_its_header(export, home):
    export("d@1", "new.csv", "--method=append")
    export("d", "new.csv", "--method=append")
    assert (home / "new.csv").read_text() == FIRST + "2024-02-01,7,3,c\n"

    (home / "theirs.csv").write_text('note,"o,ther",T,x,n\nz,1,2020-01-01,0,0')
    export("d", "theirs.csv", "--method=append")
    assert (home / "theirs.csv").read_text().endswith(",0,0\nc,,2024-02-01,3,7\n")

    (home / "narrow.csv").write_text("t,n,x\n")
    assert '"note"' in export("d", "narrow.csv", "--method=append", status=1).stderr
    assert (home / "narrow.csv").read_text() == "t,n,x\n"


def test_append_to_parquet_keeps_its_types(export):
    parquet = pytest.importorskip("pyarrow.parquet")
    export("d@1", "out.parquet")
    for _ in range(16):
        export("d", "out.parquet", "--method=append")
    assert parquet.read_table("out.parquet").to_pydict() == {
        "t": [datetime(2024, 1, 1), datetime(2024, 1, 2), *[datetime(2024, 2, 1)] * 16],
        "n": [1, None, *[7] * 16], "x": [1.5, 2.5, *[3.0] * 16], "note": ["a,b", None, *["c"] * 16]}

    parquet.write_table(parquet.read_table("out.parquet"), "theirs.parquet")
    assert "seriesfs wrote" in export("d", "theirs.parquet", "--method=append", status=1).stderr


def test_append_to_parquet_of_the_first_release(export, home):
    """That did not give plain times the older annotation, TIMESTAMP_MICROS."""
    parquet = pytest.importorskip("pyarrow.parquet")
    export("d@1", "out.parquet")
    content = (home / "out.parquet").read_bytes()
    assert content.count(b"\x01t\x25\x14\x4c") == 1
    size = int.from_bytes(content[-8:-4], "little") - 2
    (home / "out.parquet").write_bytes(content[:-8].replace(b"\x01t\x25\x14\x4c", b"\x01t\x6c")
                                       + size.to_bytes(4, "little") + b"PAR1")
    export("d", "out.parquet", "--method=append")
    assert parquet.read_table("out.parquet")["t"].to_pylist() == [
        datetime(2024, 1, 1), datetime(2024, 1, 2), datetime(2024, 2, 1)]


def test_append_to_xlsx_adds_rows_to_an_untouched_export(store, export, home):
    export("d@1", "out.xlsx")
    export("d", "out.xlsx", "--method=append")
    store.run("import", "back", "out.xlsx")
    assert store.read("back/latest/data.csv") == FIRST.replace("1.50", "1.5") + "2024-02-01,7,3,c\n"

    with zipfile.ZipFile(home / "out.xlsx", "a") as workbook:
        workbook.writestr("xl/more.xml", "<kept/>")
    assert "another program" in export("d", "out.xlsx", "--method=append", status=1).stderr


@pytest.mark.parametrize("extension, content", [
    ("parquet", "t,n,x,note\n2024-03-01,9007199254740993,1,a\n"),
    ("parquet", "t,n,x,note\n2024-03-01,true,1,a\n"),
    ("parquet", "t,n,x,note\n2024-03-01,a,1,a\n"),
    ("parquet", "t,n,x,note\n2024-03-01 10:00Z,1,1,a\n"),
    ("parquet", "t,n,y,note\n2024-03-01,1,1,a\n"),
    ("xlsx", "t,n,y,note\n2024-03-01,1,1,a\n"),
    ("xlsx", "t,n\n2024-03-01,1\n"),
])
def test_append_refuses_columns_that_do_not_fit(store, export, home, extension, content):
    file = home / f"out.{extension}"
    export("d@1", file)
    before = file.read_bytes()
    store.put("other", content)
    export("other", file, "--method=append", status=1)
    assert file.read_bytes() == before and os.listdir(home) == [file.name]


@pytest.mark.parametrize("extension", ["parquet", "xlsx"])
def test_booleans_and_timestamps_are_appended(store, export, home, extension):
    header, rows = "t,on,at\n", ["2024-03-01,true,2024-02-01 06:00:00\n", "2024-03-02,false,\n"]
    for name, row in zip("ab", rows):
        store.put(name, header + rows[0], "--set=timestamp=at")
        store.put(name, header + row, "--mode=replace", "--force")
        export(name, f"out.{extension}", "--method=append")
    store.run("import", "back", home / f"out.{extension}", "--set=timestamp=at")
    lines = store.read("back/latest/data.csv").lower().splitlines()[1:]
    cells = [line.split(",")[1:] for line in lines]
    assert cells == [["true", "2024-02-01 06:00:00"], ["false", ""]]


def test_a_damaged_parquet_footer_is_survived(export, home):
    export("d@1", "out.parquet")
    whole = (home / "out.parquet").read_bytes()
    for at in range(len(whole) - 1, len(whole) - 400, -11):
        (home / "out.parquet").write_bytes(whole[:at] + b"\xfc" + whole[at + 1:])
        assert export("d", "out.parquet", "--method=append", status=None).returncode in (0, 1)


def test_bad_destinations_are_named(export):
    assert ".csv, .parquet, .arrow or .xlsx" in export("d", "out.json", status=1).stderr
    assert "No such file" in export("d", "absent/out.csv", status=1).stderr
    assert "[source nowhere]" in export("d", "nowhere", status=1).stderr
    export("d@9", "out.csv", status=1)
    export("d", "out.csv", "--method=upsert", status=2)
    export("d", "out.csv", "--table=t", status=2)
    assert os.listdir() == []


def test_every_export_is_logged_but_bad_usage_is_not(store, export, home):
    export("d@1", "out.csv")
    export("d@9", "out.csv", status=1)
    export("d", "absent/out.csv", status=1)
    export("d", "out.ods", status=1)
    export("d", "me:s3cr3t@host/db", status=1)
    export("d", "out.csv", "--table", "t", status=2)
    text = store.read("d/log.csv")
    sent, *refused = list(csv.DictReader(text.splitlines()))[2:]
    assert [sent[name] for name in ("action", "source", "result", "version", "message")] == [
        "export", f"{home}/out.csv", "unchanged", "",
        f"exported version 1, 2 rows, to {home}/out.csv"]
    assert [(entry["action"], entry["result"]) for entry in refused] == [("export", "rejected")] * 4
    assert "s3cr3t" not in text
