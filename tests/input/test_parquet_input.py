"""Parquet files as input, on Debian's packages alone: the seeds, and a dataset's own output."""

import gzip
import io
import random
import struct
import zipfile
from errno import EBADMSG, EEXIST

import pytest
from importing import read, refusal
from mounted import fails_with
from parquet_files import OWN, SEED_ROWS, SEEDS, WRITERS, as_csv

CSV = as_csv(SEED_ROWS)
FILE = (SEEDS / "pandas").read_bytes()


@pytest.mark.parametrize("writer", WRITERS)
def test_each_codec_and_encoding_gives_what_the_csv_would(store, writer):
    assert read(store, (SEEDS / writer).read_bytes(), "x.parquet") == CSV
    assert store.put("d", CSV)["result"] == "unchanged"


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("out/_SUCCESS", "")
        archive.writestr("out/.part-0.parquet.crc", "crc")
        archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize("form, content", [
    ("parquet", FILE), ("parquet.gz", gzip.compress(FILE)), ("csv", CSV),
    ("zip", zipped("out/part-0.snappy.parquet", FILE)),
], ids=lambda value: value if len(value) < 12 else "")
def test_standard_input_is_read_in_the_format_that_is_named(store, form, content):
    store.put("d", content, "--format", form)
    assert store.read("d/latest/data.csv") == CSV


def test_a_named_format_outranks_the_extension_and_must_be_known(store, tmp_path):
    path = tmp_path / "x.csv"
    path.write_bytes(FILE)
    assert "parquet, " in store.run("import", "d", path, "--format", "orc", status=2).stderr
    store.run("import", "d", path, "--format", "parquet")
    assert store.read("d/latest/data.csv") == CSV


@pytest.mark.parametrize("content, reason", [
    (CSV, "is not a Parquet file"),
    (FILE[:-1], "is incomplete"),
    (FILE[:400], "is incomplete"),
    (FILE[:400] + FILE[800:], "damaged"),
    (FILE[:-8] + struct.pack("<I", 2**32 - 1) + b"PAR1", "footer is damaged"),
    (b"PARE" + FILE[4:-4] + b"PARE", "is encrypted"),
], ids=["text", "last byte", "cut", "hole", "length", "encrypted"])
def test_a_damaged_file_is_refused_by_name(store, content, reason):
    message = refusal(store, content, "x.parquet")
    assert "x.parquet" in message and reason in message
    store.run("cat", "d/latest/data.csv", status=1)


def test_no_changed_bit_gets_past_the_checksums(store):
    whole = (SEEDS / "checksums").read_bytes()
    pages_end = len(whole) - 8 - struct.unpack("<I", whole[-8:-4])[0]
    read(store, whole, "x.parquet")
    chance = random.Random(1)
    results = set()
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[chance.randrange(pages_end)] ^= 1 << chance.randrange(8)
        done = store.run("import", "d", "-", "--format", "parquet", input=bytes(damaged),
                         text=False, status=None)
        results.add(done.returncode)
        assert store.read("d/latest/data.csv") == CSV
    assert 1 in results and results <= {0, 1}


@pytest.mark.parametrize("zone", [[], ["--set", "timezone=Europe/Berlin"]], ids=["plain", "zoned"])
@pytest.mark.parametrize("name", OWN)
def test_a_datasets_own_parquet_is_no_change(store, name, zone):
    store.put("d", OWN[name], *zone, *(["--set", "keys=site"] if name == "text" else []))
    own = store.read_bytes("d/latest/data.parquet")
    for mode in ("update", "merge", "insert", "replace"):
        assert store.put("d", own, "--format", "parquet", "--mode", mode)["result"] == "unchanged"


def test_every_drop_folder_takes_it(demand):
    header, first, *rest = CSV.splitlines(keepends=True)
    demand.drop(CSV)
    for folder in ("", "merge", "insert", "new", "replace/all", "replace/2024-03"):
        demand.drop(header + first, f"delete/first{folder.replace('/', '')}.csv")
        assert demand.latest() == header + "".join(rest)
        (demand.updates / folder / "x.parquet").write_bytes(FILE)
        assert demand.latest() == CSV
    (demand.updates / "delete/x.parquet").write_bytes(FILE)
    assert demand.latest() == header


@pytest.mark.parametrize("stored, folder, code", [
    ("time,other\n2024-03-01 00:00:00,1\n", "", EBADMSG),
    (CSV.replace("pump 1\n", "pump\n"), "insert", EEXIST),
], ids=["columns", "clash"])
def test_a_refusal_fails_the_write_that_ends_the_file(demand, stored, folder, code):
    demand.drop(stored)
    file = open(demand.updates / folder / "x.parquet", "wb", buffering=0)
    with fails_with(code), file:
        file.write(FILE[:4])
        file.write(FILE[4:-4])
        for _ in range(2):
            with fails_with(code):
                file.write(FILE[-4:])
    assert demand.versions() == 1
    assert (demand.rejected / "x.parquet").read_bytes() == FILE


def test_a_write_that_only_looks_like_the_end_goes_through(demand):
    file = (SEEDS / "plain").read_bytes().replace(b"pump", b"PAR1", 1)
    middle = file.index(b"PAR1", 4) + 4
    with open(demand.updates / "x.parquet", "wb", buffering=0) as out:
        out.write(file[:middle])
        out.write(file[middle:])
    assert demand.latest() == CSV.replace("pump", "PAR1", 1)
