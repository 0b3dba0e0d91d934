"""where/ and release/ on columns of another type or unit: the right rows, or the way out."""

import pytest
from reading import Reader


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


def test_a_range_in_a_text_column(reader):
    reader.put("time,store,ends,size\n2024-01-01,2,2024-02-10,1..5\n"
               "2024-01-01,10,2024-03-10,a..b\n", "--set", "keys=store")
    for selector, setting in [("where/store/1..5", "number"), ("except/STORE/7,..5", "number"),
                              ("where/ends/2024-02..2024-03", "timestamp")]:
        assert f"a text column: list it under `{setting}`" in reader.refusal(f"{selector}/data.csv")
    assert len(reader.lines("where/size/1%2E%2E5,a..b,../data.csv")) == 3
    reader.store.run("alter", "d", "--set", "number=store", "--set", "timestamp=ends")
    for selector in ["where/store/1..5", "where/ends/2024-02..2024-03"]:
        assert reader.lines(f"{selector}/data.csv")[1:] == ["2024-01-01,2,2024-02-10,1..5"]


def test_a_release_of_rows_in_two_units(reader):
    reader.put("time,load,n\n2024-01-01,1000 kW,1\n", "--at", "2024-01-02")
    reader.put("time,load,n\n2024-01-01,1 MW,1\n2024-01-02,2 MW,2\n", "--mode", "replace",
               "--at", "2024-01-03")
    for name in ("first", "1d"):
        refusal = reader.refusal(f"release/{name}/data.csv")
        assert 'version 1 has "load" in kW' in refusal and "range/2024-01-02../" in refusal
        assert reader.lines(f"release/{name}/range/2024-01-02../data.csv")[1:] == ["2024-01-02,2,2"]
        assert len(reader.lines(f"release/{name}/columns/n/data.csv")) == 3


def test_a_corrected_label_is_no_other_unit(reader):
    reader.put("time,load\n2024-01-01,1 kW\n")
    reader.put("time,load\n2024-01-01,2 kW\n")
    settings = reader.mount / "d/dataset.ini"
    settings.write_text(settings.read_text().replace("unit = kW", "unit = MW"))
    assert reader.lines("release/first/columns.csv")[2].endswith(",MW")
    assert reader.lines("release/first/data.csv")[1:] == ["2024-01-01,1"]


@pytest.mark.parametrize("old, new", [("text", "number"), ("integer", "text")])
def test_a_release_outlasts_a_new_type_of_a_key(reader, old, new):
    def text(days, stores, value):
        return "time,store,a\n" + "".join(f"2024-01-0{day},{store},{value}\n"
                                          for day in days for store in stores)

    stores = range(1, 12_000)  # so that one day takes several blocks
    reader.put(text([1], stores[::2], 1), "--set=keys=store", f"--set={old}=store",
               "--at=2024-01-02")
    reader.put(text([1, 2], stores, 2), "--at=2024-01-03", "--force")
    reader.store.run("alter", "d", f"--set={old}=", f"--set={new}=store")
    reader.put(text([1, 2, 3], [9, 10], 3), "--force")
    order = sorted(stores, key=str if new == "text" else int)
    assert reader.lines("release/first/range/..2024-01-03/data.csv")[1:] == [
        f"2024-01-0{day},{store},{1 if day == 1 and store % 2 else 2}"
        for day in (1, 2) for store in order]
    wanted = "9" if new == "text" else "9.0"
    assert reader.lines(f"release/1d/where/store/{wanted}/data.csv")[1:] == [
        "2024-01-01,9,1", "2024-01-02,9,2"]


def test_a_release_joins_no_series_that_were_apart(reader):
    reader.put("time,store,a\n2024-01-01,7,1\n2024-01-01,007,2\n", "--set=keys=store")
    reader.put("time,store,a\n2024-01-01,7,3\n", "--mode=replace", "--force")
    reader.store.run("alter", "d", "--set=number=store")
    assert '"007" in the key "store"' in reader.refusal("release/first/data.csv")


def test_keys_that_alter_sets_leave_unrevised_rows_to_a_release(reader):
    reader.put("time,site,a\n2024-01-01,A,1\n", "--set=keys=none")
    reader.store.run("alter", "d", "--set=keys=site")
    assert reader.lines("release/first/data.csv")[1:] == ["2024-01-01,A,1"]
