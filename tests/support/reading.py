"""Tables to read from, and a reader that asks both the mount and `seriesfs cat`."""

import io

import numpy as np
import pandas as pd

SEED = 20240301
NUMBERS = ["load", "count", "noise"]


class Reader:
    """Reads paths below the newest version of the dataset "d"."""

    def __init__(self, store, mount):
        self.store = store
        self.mount = mount

    def put(self, content, *arguments):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        return self.store.put("d", text, *arguments)

    def bytes(self, path, version="latest"):
        file = self.mount / "d" / version / path
        content = file.read_bytes()
        assert file.stat().st_size == len(content)
        assert self.store.read_bytes(f"d/{version}/{path}") == content
        return content

    def text(self, path, version="latest"):
        return self.bytes(path, version).decode()

    def lines(self, path, version="latest"):
        return self.text(path, version).splitlines()

    def history(self, selectors=".", version="latest"):
        """The lines of history.csv, without who made each version. That must have no comma."""
        return [line.rsplit(",", 4)[0] for line in self.lines(f"{selectors}/history.csv", version)]

    def frame(self, path, version="latest", **options):
        return pd.read_csv(io.StringIO(self.text(path, version)), **options)

    def refusal(self, path):
        """What `cat` says of a path that the mount does not have."""
        assert not (self.mount / "d/latest" / path).exists()
        done = self.store.run("cat", f"d/latest/{path}", status=1)
        assert not done.stdout
        return done.stderr


def with_holes(random, values):
    """Some scattered cells and one long stretch go missing."""
    values = pd.Series(values).mask(random.random(len(values)) < 0.1)
    values.iloc[len(values) // 3:len(values) // 2] = None
    return values


def measured(keys):
    """Gives each row of `keys` numbers of several spellings, and a text."""
    random, rows = np.random.default_rng(SEED), len(keys)
    return keys.reset_index(drop=True).assign(
        load=with_holes(random, random.normal(0, 100, rows).round(2)),
        state=random.choice(["ok", "low", "a/b, 5%"], rows),
        count=random.integers(-5, 5, rows),
        noise=with_holes(random, random.normal(0, 1, rows) * 10.0 ** random.integers(-7, 4, rows)),
    )


def times(start, rows, seconds, zone=None):
    first = pd.Timestamp(start, tz=zone and "UTC")
    return pd.Series(first + pd.to_timedelta(np.arange(rows) * seconds, unit="s"), name="time")


def single_table():
    """It runs from 1969 into 1971, over several segments."""
    return measured(times("1969-03-20 00:07", 20000, 47 * 60).to_frame())


def panel_table():
    """Series come and go, and one has an empty key."""
    keys = pd.MultiIndex.from_product(
        [times("1969-12-01", 700, 5 * 3600), ["", "10", "9", "east", "west"], list("abcdef")],
        names=["time", "site", "unit"]).to_frame(index=False)
    return measured(keys[np.random.default_rng(SEED).random(len(keys)) < 0.8])


def event_table():
    random = np.random.default_rng(SEED)
    keys = pd.DataFrame({"time": random.choice(times("2023-12-20", 3000, 1999), 20000),
                         "site": random.choice(["east", "west"], 20000)})
    return measured(keys.sort_values(["time", "site"]))


def zoned_table():
    """All of 2023 in Berlin, with its days of 23 and 25 hours."""
    return measured(times("2022-12-31 23:00", 365 * 48, 1800, "UTC").to_frame())


# Each table, with its keys and the settings that it needs.
TABLES = {
    "single": (single_table, [], []),
    "panel": (panel_table, ["site", "unit"], ["--set", "keys=site,unit"]),
    "events": (event_table, ["site"], ["--set", "keys=site", "--set", "duplicates=keep"]),
    "zoned": (zoned_table, [], ["--set", "timezone=Europe/Berlin"]),
}


def load(reader, name):
    make, keys, settings = TABLES[name]
    table = make()
    reader.put(table, *settings)
    return table, keys


def period_starts(moments, period):
    """Hours count in UTC, which has Berlin's grid; days and more follow the local calendar."""
    if period in ("90s", "15m", "1h"):
        return moments.dt.floor(pd.Timedelta(period.replace("m", "min")))
    if moments.dt.tz:
        moments = moments.dt.tz_convert("Europe/Berlin").dt.tz_localize(None)
    unit = {"1d": "D", "1w": "W", "1mo": "M", "1q": "Q", "1y": "Y"}[period]
    return moments.dt.to_period(unit).dt.start_time


def aggregated(table, keys, period, aggregate, columns=NUMBERS):
    groups = table.assign(time=period_starts(table["time"], period)).groupby(["time", *keys])
    options = {"min_count": 1} if aggregate == "sum" else {}
    return groups[columns].agg(aggregate, **options).reset_index()


def assert_same_rows(actual, expected):
    """`actual` is as pandas read it from CSV, so `expected` takes the same way."""
    expected = pd.read_csv(io.StringIO(expected.to_csv(index=False)))
    assert len(expected), "an empty expectation shows little"
    for frame in (actual, expected):
        if "time" in frame:
            frame["time"] = pd.to_datetime(frame["time"])
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-9, atol=1e-12)
