"""The everyday questions, by path and in DuckDB's SQL. Each answer is held against the other."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl
from polars.testing import assert_frame_equal

from benchmark import answers, shapes
from benchmark.product import Store
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.systems.duck import DuckDB
from benchmark.timing import describe, sample, time_call


@dataclass
class Question:
    selectors: str
    sql: str  # over the table `data`, in the same order of rows
    file: str = "data.csv"


def listed(*names: str) -> str:
    return ", ".join(names)


def rows_where(shape: Shape, selectors: str, condition: str) -> Question:
    return Question(selectors, f"FROM data WHERE {condition} ORDER BY {listed(*shape.identity)}")


def any_of(shape: Shape) -> Question:
    if shape.keys:
        return rows_where(shape, "where/series/S007,S150", "series IN ('S007', 'S150')")
    return rows_where(shape, "where/status/warn,fault", "status IN ('warn', 'fault')")


def between(shape: Shape) -> Question:
    column, least = ("volume", 3000) if shape.keys else ("temperature", 20)
    return rows_where(shape, f"where/{column}/{least}..", f"{column} >= {least}")


def none_of(shape: Shape) -> Question:
    if shape.keys:
        return rows_where(shape, "except/series/S007,S150", "series NOT IN ('S007', 'S150')")
    return rows_where(shape, "except/status/warn,fault", "status NOT IN ('warn', 'fault')")


def ends(shape: Shape, side: str, count: int) -> Question:
    """Joining the times that an aggregate finds is far quicker than a window function."""
    peak, direction = ("max", "DESC") if side == "tail" else ("min", "ASC")
    sql = f"FROM (FROM data ORDER BY time {direction} LIMIT {count}) ORDER BY time"
    if shape.keys:
        times = f"{peak}(time)" if count == 1 else f"unnest({peak}(time, {count}))"
        sql = (f"FROM data SEMI JOIN (SELECT series, {times} AS time FROM data GROUP BY series) "
               "USING (series, time) ORDER BY time, series")
    return Question(f"{side}/{count}", sql)


def grouped(shape: Shape, period: str, *calls: str) -> str:
    columns = listed(f"date_trunc('{period}', time) AS time", *shape.keys, *calls)
    return f"SELECT {columns} FROM data GROUP BY ALL"


def daily(shape: Shape, *functions: str) -> Question:
    spellings = {"first": "arg_min({}, time)", "last": "arg_max({}, time)", "std": "stddev({})"}
    calls = [spellings.get(function, function + "({})").format(column) + f" AS {column}"
             + (f"_{function}" if len(functions) > 1 else "")
             for column in shape.numbers for function in functions]
    return Question(f"every/1d/agg/{','.join(functions)}",
                    f"{grouped(shape, 'day', *calls)} ORDER BY {listed(*shape.identity)}")


def filled(shape: Shape, how: str) -> Question:
    """The rows of panel come every 15 minutes, with gaps. A filter gives sensors its own."""
    period, step, kept, condition = ("15m", "15 minutes", "", "true") if shape.keys else (
        "1m", "1 minute", "except/status/warn,fault/", "status NOT IN ('warn', 'fault')")
    identity = listed(*shape.identity)
    partition = "PARTITION BY series" if shape.keys else ""
    values = [f"last_value({name} IGNORE NULLS) OVER ({partition} ORDER BY time) AS {name}"
              if how == "previous" else name for name in shape.numbers]
    means = listed(f"time_bucket(INTERVAL '{step}', time) AS time", *shape.keys,
                   *(f"avg({name}) AS {name}" for name in shape.numbers))
    grid = listed(f"unnest(generate_series(min(time), max(time), INTERVAL '{step}')) AS time",
                  *shape.keys)
    return Question(f"{kept}every/{period}/fill/{how}", f"""
        WITH means AS (SELECT {means} FROM data WHERE {condition} GROUP BY ALL),
             grid AS (SELECT {grid} FROM means {"GROUP BY series" if shape.keys else ""})
        SELECT {listed(identity, *values)} FROM grid LEFT JOIN means USING ({identity})
        ORDER BY {identity}""")


def wide(shape: Shape) -> Question | None:
    return Question("columns/price/wide", "PIVOT (SELECT time, series, price FROM data) ON series "
                    "USING first(price) ORDER BY time") if shape.keys else None


def gaps(shape: Shape) -> Question:
    """Each series is judged by its commonest step. Leaving some rows out gives sensors gaps."""
    kept, condition = (".", "true") if shape.keys else ("where/status/ok", "status = 'ok'")
    partition = "PARTITION BY series" if shape.keys else ""
    keys = "".join(f"{key}, " for key in shape.keys)
    return Question(kept, f"""
        WITH steps AS (
                SELECT {keys} lag(time) OVER ({partition} ORDER BY time) AS last_time,
                    time AS next_time, epoch(time - last_time) AS step FROM data WHERE {condition}),
             usual AS (SELECT {keys} mode(step) AS usual FROM steps GROUP BY ALL)
        SELECT {keys} last_time, next_time, (step / usual)::BIGINT - 1 AS missing_rows,
            (usual / 60)::BIGINT || 'm' AS time_step
        FROM steps {"JOIN usual USING (series)" if shape.keys else ", usual"}
        WHERE step > 1.5 * usual ORDER BY {keys} last_time""", "gaps.csv")


JOBS: dict[str, Callable[[Shape], Question | None]] = {
    "any-of": any_of,
    "between": between,
    "except": none_of,
    "head": lambda shape: ends(shape, "head", 10),
    "last-rows": lambda shape: ends(shape, "tail", 1),
    "candles": lambda shape: daily(shape, "first", "max", "min", "last"),
    "median": lambda shape: daily(shape, "median"),
    "std": lambda shape: daily(shape, "std"),
    "fill-empty": lambda shape: filled(shape, "empty"),
    "fill-previous": lambda shape: filled(shape, "previous"),
    "wide": wide,
    "gaps": gaps,
}


def difference(path: Path, expected: pl.DataFrame) -> str:
    try:
        answer = pl.read_csv(path, infer_schema=False)
        times = {name: pl.Datetime("ns") for name, kind in expected.schema.items()
                 if kind.is_temporal()}
        answer = answer.with_columns(answers.parse_times(answer[name]) for name in times)
        numbers = {name: pl.Float64 for name, kind in expected.schema.items() if kind.is_numeric()}
        assert_frame_equal(answer.cast(numbers), expected.cast({**times, **numbers}))
    except Exception as error:
        return describe(error)
    return ""


def ask(run: Run, store: Store, duck: DuckDB, question: Question) -> dict[str, Figure]:
    def print_answer(sink: IO[bytes]) -> None:
        duck.database.execute(question.sql).pl().write_csv(sink)

    path = f"data/latest/{question.selectors}/{question.file}"
    expected = duck.database.execute(question.sql).pl()
    own = sample(run.repeat, lambda _: store.first_read(path))
    with open(os.devnull, "wb") as sink:
        rival = sample(run.repeat, lambda _: time_call(lambda: print_answer(sink)))
    own.problem = own.problem or difference(store.cat(path), expected)
    return {"seriesfs": own, "DuckDB": rival}


def load(store: Store, shape: Shape) -> None:
    store.command("import", "data", shape.path, *(f"--set=keys={key}" for key in shape.keys))


def measure_shape(run: Run, shape: Shape) -> None:
    with run.store() as store, run.folder() as folder, closing(
            DuckDB(shape, run.timeout_s, folder)) as duck:
        load(store, shape)
        duck.load(shape.path)
        for job in filter(run.wants, JOBS):
            if question := JOBS[job](shape):
                title = f"{question.selectors}/{question.file}".removesuffix("data.csv")
                run.record(Row(f"Questions to {shape.name}", f"`{title.removeprefix('./')}`",
                               ask(run, store, duck, question), Target("ahead", 2)))


def measure_growth(run: Run, name: str) -> None:
    figures = {}
    for label, scale in [("a tenth of the rows", run.scale / 10), ("seriesfs", run.scale)]:
        with run.store() as store:
            load(store, shapes.generated(name, scale))
            figures[label] = sample(run.quick_repeat,
                                    lambda _: store.first_read("data/latest/tail/1/data.csv"))
    run.record(Row("The last row of each series", name, figures, Target("within", 1.5)))


def measure(run: Run) -> None:
    names = [name for name in ("sensors", "panel") if name in run.shapes]
    for name in names:
        measure_shape(run, shapes.generated(name, run.scale))
    for name in names if run.wants("last-rows") else []:
        measure_growth(run, name)
