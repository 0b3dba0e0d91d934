"""The dtype that a first frame had never changes what a later value means."""

import numpy as np
import pandas as pd
import pytest
from frames import assert_same

package = pytest.importorskip("seriesfs", reason="the Python package is not built")

DAYS = pd.to_datetime(["2024-03-01", "2024-03-02", "2024-03-03"]).rename("day")


@pytest.mark.parametrize("value", [1.5, 2**60 + 1, True, "007", DAYS[0], pd.Timedelta("90s")])
def test_a_column_of_only_none_leaves_its_type_to_later_values(store, value):
    frames = package.Store(store)
    first = pd.DataFrame({"a": [1., 2], "b": [None, None]}, DAYS[:2])
    frames.write("d", first)
    assert_same(frames.read("d"), first)
    frames.write("d", pd.DataFrame({"a": [3.], "b": [value]}, DAYS[2:]))
    assert frames.write("d", first)["result"] == "unchanged"
    assert frames.read("d").b.dropna().tolist() == [value]


@pytest.mark.parametrize("is_index", [True, False])
def test_a_count_is_an_integer_whatever_it_counts(store, is_index):
    frames = package.Store(store)
    frame = pd.DataFrame({"took": pd.to_timedelta([5, 6, 7], "s"),
                          "grade": pd.Categorical([7, 8, 7])}, DAYS)
    frames.write("d", frame if is_index else frame.reset_index())
    counts = frames.read("d", every="1mo", agg="count")[["took", "grade"]]
    assert counts.dtypes.tolist() == [np.int64] * 2
    assert counts.to_numpy().tolist() == [[3, 3]]


@pytest.mark.parametrize("step", [1, -1])
def test_each_version_knows_whether_its_numbers_are_durations(store, step):
    frames = package.Store(store)
    sent = [pd.DataFrame({"a": values}, DAYS)
            for values in ([1.5, 2, 3], pd.to_timedelta([4, 5, 6], "s"))][::step]
    for frame in sent:
        frames.write("d", frame, mode="replace")
    for number, frame in enumerate(sent, 1):
        assert frames.read("d", number).a.tolist() == frame.a.tolist()


def test_arrow_durations_come_back(store):
    pyarrow = pytest.importorskip("pyarrow")
    took = pd.array([1500, None, 3], pd.ArrowDtype(pyarrow.duration("ms")))
    frame = pd.DataFrame({"took": took}, DAYS)
    package.Store(store).write("d", frame)
    assert_same(package.Store(store).read("d"), frame)
