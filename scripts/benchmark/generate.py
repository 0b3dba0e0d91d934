"""Seeded data, as frames of cell text in the form of data.csv.

Each generator makes the rows with the given numbers, so that a large file
can be written in pieces.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

START = np.datetime64("2018-01-01T00:00:00", "ms")
SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
SECONDS = "%Y-%m-%d %H:%M:%S"
MILLISECONDS = SECONDS + "%.3f"

Array = NDArray[Any]


def times(offsets_ms: Array, spelling: str = SECONDS) -> pl.Series:
    moments = START + offsets_ms.astype("timedelta64[ms]")
    return pl.Series(moments).dt.strftime(spelling)


def fixed(values: Array, decimals: int) -> pl.Series:
    """Spells every value with the same number of decimals."""
    unit = 10 ** decimals
    scaled = pl.Series(np.rint(values * unit).astype(np.int64))
    if decimals == 0:
        return scaled.cast(pl.String)
    return pl.select(pl.concat_str(
        pl.when(scaled < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        scaled.abs() // unit,
        pl.lit("."),
        (scaled.abs() % unit).cast(pl.String).str.zfill(decimals),
    )).to_series()


def walk(rng: Generator, rows: int, step: float) -> Array:
    return np.cumsum(rng.normal(0, step, rows))


def words(rng: Generator, rows: int, choices: list[str]) -> pl.Series:
    """Draws from the choices, the earlier ones far more often."""
    weights = 1 / np.arange(1, len(choices) + 1) ** 1.2
    drawn = rng.choice(len(choices), rows, p=weights / weights.sum())
    return pl.Series(choices).gather(drawn)


def sensors(rng: Generator, row: Array) -> pl.DataFrame:
    """A row a minute: walks, daily cycles, a counter and a status word."""
    rows = len(row)
    day = np.sin(2 * np.pi * row / 1440)
    status = rng.choice(3, rows, p=[0.97, 0.025, 0.005])
    return pl.DataFrame({
        "time": times(row * MINUTE_MS),
        "temperature": fixed(12 + 8 * day + rng.normal(0, 0.3, rows), 2),
        "humidity": fixed(60 - 20 * day + rng.normal(0, 2, rows), 1),
        "pressure": fixed(960 + walk(rng, rows, 0.02), 2),
        "wind": fixed(np.abs(4 + 2 * day + rng.normal(0, 1.5, rows)), 1),
        "level": fixed(np.abs(5 + walk(rng, rows, 0.004)), 3),
        "power": fixed(500 + 300 * day + rng.normal(0, 25, rows), 0),
        "counter": fixed(2 * row[0] + np.cumsum(rng.poisson(2, rows)), 0),
        "status": pl.Series(["ok", "warn", "fault"]).gather(status),
    })


def panel(rng: Generator, row: Array) -> pl.DataFrame:
    """200 series, with absent rows, empty cells and a 17-digit column."""
    rows, series = len(row), 200
    slot = row + row // 19 - (row % 19 == 0) * rng.integers(0, 2, rows)
    step, member = np.divmod(slot.clip(0), series)
    step_in_piece = step - step[0]
    moves = rng.normal(0, 0.001, (step_in_piece[-1] + 1, series))
    prices = rng.uniform(10, 500, series) * np.exp(np.cumsum(moves, axis=0))
    price = prices[step_in_piece, member]
    names = pl.Series([f"S{number:03}" for number in range(series)])
    return pl.DataFrame({
        "time": times(step * 15 * MINUTE_MS),
        "series": names.gather(member),
        "price": fixed(price, 2),
        "ask": fixed(price + rng.integers(1, 6, rows) / 100, 2),
        "volume": fixed(rng.lognormal(6, 1, rows), 0).scatter(
            np.flatnonzero(rng.random(rows) < 0.03), None),
        "score": pl.Series(rng.normal(0, 1, rows)).cast(pl.String),
    })


def station(rng: Generator, row: Array, name: str) -> pl.DataFrame:
    """One weather station, with a row an hour."""
    rows = len(row)
    day, year = np.sin(2 * np.pi * row / 24), np.cos(2 * np.pi * row / 8760)
    mean = rng.uniform(5, 20)
    return pl.DataFrame({
        "time": times(row * 60 * MINUTE_MS),
        "station": pl.repeat(name, rows, eager=True),
        "temperature": fixed(mean + 4 * day - 9 * year + rng.normal(0, 0.8, rows), 1),
        "humidity": fixed(65 - 15 * day + rng.normal(0, 4, rows), 0),
        "pressure": fixed(990 + walk(rng, rows, 0.2), 1),
        "wind": fixed(np.abs(4 + day + rng.normal(0, 1.5, rows)), 1),
    })


def wide(rng: Generator, row: Array) -> pl.DataFrame:
    """300 number columns of 1 to 3 decimals."""
    columns = {"time": times(row * 10 * MINUTE_MS)}
    for number in range(300):
        decimals = 1 + number % 3
        values = rng.uniform(0, 200) + walk(rng, len(row), 8 / 10 ** decimals)
        columns[f"tag_{number:03}"] = fixed(values, decimals)
    return pl.DataFrame(columns)


def events(rng: Generator, row: Array) -> pl.DataFrame:
    """Irregular times and mostly text, with commas and quotes in it."""
    rows = len(row)
    syllables = "ka lo mi ren tas vü po shi del an or net".split()
    names = [first + second + third for first in syllables
             for second in syllables for third in syllables]
    rng.shuffle(names)
    outcomes = ["finished", "served from the cache", "queued, will retry",
                "refused: over quota", 'failed with "connection reset"']
    return pl.select(
        time=times(row * 10_000 + rng.integers(1, 10_000, rows), MILLISECONDS),
        level=words(rng, rows, ["info", "debug", "warning", "error"]),
        host=pl.format("{}.example", words(rng, rows, names[:40])),
        user=words(rng, rows, names),
        duration=fixed(rng.lognormal(3, 1, rows), 1),
        message=pl.format(
            'Request {} for "/{}/{}", from {}, {}',
            fixed(rng.integers(10 ** 7, 10 ** 8, rows), 0),
            words(rng, rows, names[:30]), words(rng, rows, names),
            words(rng, rows, names[:200]), words(rng, rows, outcomes)),
    )
