"""Random pandas frames, of every dtype that the installed pandas has."""

import datetime
import decimal
import sys

import numpy as np
import pandas as pd

PANDAS = int(pd.__version__.partition(".")[0])
HAS_PYARROW = "pyarrow" in sys.modules  # pandas imports it if it can
UNITS = ["s", "ms", "us", "ns"] if PANDAS >= 2 else ["ns"]
ZONES = [None, "UTC", "Europe/Berlin", "America/St_Johns",
         datetime.timezone(datetime.timedelta(hours=-3, minutes=-30))]
WORDS = ["ok", "a,b", 'say "hi"', "two\nlines", " padded ", "007", "1.50", "NA", "null", "true",
         "=1+1", "2024-03-01", "Zürich", "e\u0301", "東京", "🙂", "x" * 300]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def gaps(rng, rows):
    """Never the first row, as a column without any value has no type."""
    return (rng.random(rows) < pick(rng, [0, 0.02, 0.6])) & (np.arange(rows) > 0)


def with_nulls(rng, values, null=None):
    objects = np.array(values, object)
    objects[gaps(rng, len(objects))] = null
    return objects


def integers(rng, rows):
    limits = np.iinfo(pick(rng, INTEGERS))
    values = rng.integers(limits.min, limits.max, rows, limits.dtype, endpoint=True)
    values[-2:] = np.array([limits.min, limits.max], limits.dtype)[-rows:]
    return values >> limits.dtype.type(pick(rng, [0, limits.bits - 7]))


def any_floats(rng, rows):
    width = pick(rng, [2, 4, 8, 8])
    values = np.frombuffer(rng.bytes(rows * width), f"f{width}").copy()
    values[np.isnan(values)] = np.nan
    values[-3:] = [np.inf, -0.0, 0.0][-rows:]
    return values


def measurements(rng, rows):
    values = rng.normal(0, 10.0 ** rng.integers(-3, 17), rows).round(pick(rng, [0, 2, 5, 25]))
    values[gaps(rng, rows)] = np.nan
    return values.astype(pick(rng, ["float32", "float64", "float64"]))


def booleans(rng, rows):
    return rng.random(rows) < 0.5


def nullable(rng, rows):
    values = pd.array(pick(rng, [integers, booleans, measurements])(rng, rows))
    values[gaps(rng, rows)] = pd.NA
    return values


def words(rng, rows):
    texts = [WORDS[index] for index in rng.integers(len(WORDS), size=rows)]
    return texts if rng.random() < 0.7 else [f"{text}{row}" for row, text in enumerate(texts)]


def strings(rng, rows):
    dtypes = [object, "string[python]", *["string[pyarrow]"] * HAS_PYARROW,
              *["str"] * (PANDAS >= 3)]
    texts = with_nulls(rng, words(rng, rows), pick(rng, [None, np.nan]))
    return pd.Series(texts, dtype=pick(rng, dtypes))


def categories(rng, rows):
    if rng.random() < 0.3:
        return pd.Categorical(rng.integers(-5, 5, rows))
    texts = list(with_nulls(rng, words(rng, rows)))
    if rng.random() < 0.5:
        return pd.Categorical(texts)
    return pd.Categorical(texts, ["unused", *dict.fromkeys(filter(None, texts))], ordered=True)


def decimals(rng, rows):
    scale, factor = pick(rng, [0, 2, 12]), pick(rng, [1, 10 ** 20 + 1, 10 ** 40 + 1])
    return with_nulls(rng, [decimal.Decimal(f"{int(digits) * factor}e-{scale}")
                            for digits in rng.integers(-10 ** 9, 10 ** 9, rows)])


def rising_times(rng, rows):
    unit, zone = pick(rng, UNITS), pick(rng, ZONES)
    per_second = 1000 ** ["s", "ms", "us", "ns"].index(unit)
    step = pick(rng, [1, per_second, 3600 * per_second, *[86400 * per_second] * (rows < 1000)])
    ticks = 1_603_497_600 * per_second + np.cumsum(rng.integers(1, 4, rows)) * step
    times = pd.DatetimeIndex(ticks.view(f"M8[{unit}]"))
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def timestamps(rng, rows):
    return rising_times(rng, rows)[rng.permutation(rows)].where(~gaps(rng, rows)).array


def durations(rng, rows):
    values = rng.integers(-10 ** 17, 10 ** 17, rows).view(f"m8[{pick(rng, UNITS)}]")
    values[gaps(rng, rows)] = np.array("NaT", values.dtype)
    return values


def dates(rng, rows):
    return with_nulls(rng, rng.integers(-20000, 40000, rows).astype("M8[D]").astype(object))


def arrow_backed(rng, rows):
    import pyarrow
    values = pick(rng, [integers, booleans, measurements, timestamps, words])(rng, rows)
    return pd.arrays.ArrowExtensionArray(pyarrow.array(values, from_pandas=True))


COLUMNS = [integers, any_floats, measurements, booleans, nullable, strings, categories, decimals,
           timestamps, durations, dates, *[arrow_backed] * HAS_PYARROW]


def random_frame(rng):
    """Sorted by its index: a time, and perhaps a key."""
    rows = pick(rng, [1, 7, 300, 300, 20_000])
    makers = [pick(rng, COLUMNS) for _ in range(rng.integers(1, 7))]
    frame = pd.DataFrame({f"{make.__name__}_{place}": make(rng, rows)
                          for place, make in enumerate(makers)})
    times = rising_times(rng, rows).rename(pick(rng, [None, "when"]))
    if rng.random() < 0.7:
        return frame.set_axis(times)
    keys = np.resize(pick(rng, [["A", "B", "C"], [-1, 2, 10]]), rows)
    return frame.set_axis(pd.MultiIndex.from_arrays([times[np.arange(rows) // 3], keys],
                                                    names=[times.name, "site"]))


def assert_same(got, expected):
    pd.testing.assert_frame_equal(got, expected, check_exact=True, check_freq=False,
                                  check_index_type=True)
    for (name, column), (_, other) in zip(got.items(), expected.items()):
        if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
            assert (np.signbit(column.fillna(0)) == np.signbit(other.fillna(0))).all(), name
