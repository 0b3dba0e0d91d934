"""Arrow files as input, on Debian's packages alone: the seeds, and a dataset's own output."""

import gzip
import os
import struct
from errno import EBADMSG

import pytest
from arrow_files import SEEDS, WRITERS
from importing import read, refusal
from mounted import fails_with
from parquet_files import OWN, SEED_ROWS, as_csv

CSV = as_csv(SEED_ROWS)
FILE = (SEEDS / "file").read_bytes()
STREAM = (SEEDS / "stream").read_bytes()
END = b"\xff\xff\xff\xff\0\0\0\0"
SECOND_BATCH = STREAM.rindex(b"\xff\xff\xff\xff" + STREAM[
    8 + struct.unpack_from("<I", STREAM, 4)[0]:][4:8])


@pytest.mark.parametrize("writer", WRITERS)
def test_each_framing_codec_and_layout_gives_what_the_csv_would(store, writer):
    assert read(store, (SEEDS / writer).read_bytes(), "x.feather") == CSV
    assert store.put("d", CSV)["result"] == "unchanged"


@pytest.mark.parametrize("form, content", [
    ("arrow", STREAM), ("feather", FILE), ("arrows.gz", gzip.compress(STREAM)),
], ids=["stream", "file", "packed"])
def test_standard_input_is_read_in_the_format_that_is_named(store, form, content):
    store.put("d", content, "--format", form)
    assert store.read("d/latest/data.csv") == CSV


DAMAGED = {
    "text": (CSV, "is not an Arrow file"),
    "version 1": (b"FEA1" + bytes(40) + b"FEA1", "is Feather version 1"),
    "last byte": (FILE[:-1], "is incomplete"),
    "no footer": (FILE[:FILE.rindex(END) + 8], "is incomplete"),
    "hole": (FILE[:800] + FILE[808:], "is damaged"),
    "footer length": (FILE[:-10] + struct.pack("<I", 2**31) + b"ARROW1", "is damaged"),
    "between batches": (STREAM[:SECOND_BATCH], "is incomplete"),
    "within a batch": (STREAM[:-100], "is incomplete"),
    "zeros for a batch": (STREAM[:SECOND_BATCH].ljust(len(STREAM), b"\0"), "is damaged"),
    "two streams": (STREAM + STREAM, "more follows the end"),
    "offset": (STREAM.replace(struct.pack("<3i", 0, 7, 13), struct.pack("<3i", 0, 9999, 13)),
               "outside its buffer"),
    "frame": ((SEEDS / "zstd").read_bytes().replace(b"\x28\xb5\x2f\xfd", b"junk", 1),
              "cannot be unpacked"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_damaged_file_is_refused_by_name(store, case):
    content, reason = DAMAGED[case]
    message = refusal(store, content, "x.arrow")
    assert "x.arrow" in message and reason in message
    store.run("cat", "d/latest/data.csv", status=1)


@pytest.mark.parametrize("zone", [[], ["--set", "timezone=Europe/Berlin"]], ids=["plain", "zoned"])
@pytest.mark.parametrize("name", OWN)
def test_a_datasets_own_arrow_is_no_change(store, name, zone):
    store.put("d", OWN[name], *zone, *(["--set", "keys=site"] if name == "text" else []))
    own = store.read_bytes("d/latest/data.arrow")
    for mode in ("update", "merge", "insert", "replace"):
        assert store.put("d", own, "--format", "arrow", "--mode", mode)["result"] == "unchanged"


def test_every_drop_folder_takes_it(demand):
    header, first, *_ = CSV.splitlines(keepends=True)
    for folder in ("", "merge", "insert", "new", "replace/all", "replace/2024-03"):
        if folder:
            demand.drop(header + first, f"delete/{folder.replace('/', '')}.csv")
        (demand.updates / folder / "x.arrow").write_bytes(FILE)
        assert demand.latest() == CSV
    (demand.updates / "delete/x.arrow").write_bytes(STREAM)
    assert demand.latest() == header


@pytest.mark.parametrize("content", [FILE, STREAM], ids=["file", "stream"])
def test_a_refusal_fails_the_write_that_ends_the_file(demand, content):
    demand.drop("time,other\n2024-03-01 00:00:00,1\n")
    file = os.open(demand.updates / "x.arrow", os.O_WRONLY | os.O_CREAT)
    os.write(file, content[:-4])
    with fails_with(EBADMSG):
        os.write(file, content[-4:])
    with fails_with(EBADMSG):
        os.close(file)
    assert demand.versions() == 1


@pytest.mark.parametrize("whole, end", [(FILE, b"ARROW1"), (STREAM, END)], ids=["file", "stream"])
def test_a_write_that_only_looks_like_the_end_goes_through(demand, whole, end):
    content = whole.replace(struct.pack("<q", (-3) ** 20), end.ljust(8, b"\0"))
    middle = content.index(end, 8) + len(end)
    with open(demand.updates / "x.arrow", "wb", buffering=0) as out:
        out.write(content[:middle])
        out.write(content[middle:])
    assert demand.latest() == CSV.replace(str(3 ** 20), str(int.from_bytes(end, "little")))
