"""data.arrow, as pyarrow, pandas and polars read it."""

import io

import pandas
import pytest
from parquet_files import OWN, as_csv


def test_the_same_rows_give_the_same_bytes(store):
    header, *rows = as_csv(20000).splitlines(keepends=True)
    store.put("whole", header + "".join(rows))
    for part in (rows[9001:], rows[:77], rows[77:9001:2], rows[78:9001:2]):
        store.put("parts", header + "".join(part))
    parts, whole = (store.read_bytes(f"{name}/latest/data.arrow") for name in ("parts", "whole"))
    assert parts == whole


def test_it_is_an_export_target(store, tmp_path):
    store.put("d", as_csv(30))
    store.run("export", "d", "--to", tmp_path / "x.arrow")
    assert (tmp_path / "x.arrow").read_bytes() == store.read_bytes("d/latest/data.arrow")


@pytest.mark.parametrize("name", OWN)
@pytest.mark.parametrize("selection", ["", "range/1999/"])
def test_it_has_the_values_of_data_parquet(store, name, selection):
    pa = pytest.importorskip("pyarrow")
    store.put("d", OWN[name], *(["--set", "keys=site"] if name == "text" else []))
    table = pa.ipc.open_file(store.read_bytes(f"d/latest/{selection}data.arrow")).read_all()
    table.validate(full=True)
    parquet = io.BytesIO(store.read_bytes(f"d/latest/{selection}data.parquet"))
    pandas.testing.assert_frame_equal(table.to_pandas(), pandas.read_parquet(parquet))


def test_every_reader_takes_it_from_a_mount(demand):
    pa, polars = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    demand.drop(as_csv(20000))
    path = demand.updates.parent / "latest/data.arrow"
    expected = pandas.read_parquet(path.with_suffix(".parquet"))
    with pa.memory_map(str(path)) as mapped:
        pandas.testing.assert_frame_equal(pa.ipc.open_file(mapped).read_pandas(), expected)
    pandas.testing.assert_frame_equal(pandas.read_feather(path), expected)
    for frame in (polars.read_ipc(path), polars.scan_ipc(path).collect()):
        assert frame.equals(polars.read_parquet(path.with_suffix(".parquet")))
