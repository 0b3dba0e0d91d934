#!/usr/bin/env python3
"""An example pipeline: forecasts each item's daily sales by a linear model.

It reads the dataset `sales` (date, item, price, units) and prints one stage as CSV:

  preprocessing    the history and the days ahead, with the columns that the model uses
  prediction       expected units for the days ahead
  postprocessing   whole units that are never negative, and their revenue

Rows after an item's last sale that have a price but no units are planned prices.
"""

import csv
import io
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean

HORIZON_DAYS = 14
LEAST_HISTORY_DAYS = 14
RIDGE = 1e-9  # gives an input that never varies the weight 0, where least squares has no answer

Row = dict[str, object]


@dataclass
class Day:
    when: date
    item: str
    price: float
    units: float | None
    trend: int  # days since the item's first

    def columns(self) -> Row:
        return {"price": self.price, "trend": self.trend, "weekday": self.when.isoweekday()}

    def inputs(self) -> list[tuple[str, float]]:
        """The model's inputs, each under the name of the column that it comes from."""
        weekdays = [("weekday", float(self.when.isoweekday() == day)) for day in range(2, 8)]
        return [("price", self.price), ("trend", self.trend), *weekdays]


def read_sales() -> dict[str, dict[date, dict[str, str]]]:
    command = [os.environ.get("SERIESFS_PROGRAM", "seriesfs"), "cat", os.environ["SERIESFS_STORE"],
               "sales/latest/columns/item,price,units/data.csv"]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        sys.exit(done.returncode)
    sales: dict[str, dict[date, dict[str, str]]] = {}
    for row in csv.DictReader(io.StringIO(done.stdout)):
        day = date.fromisoformat(next(iter(row.values()))[:10])
        sales.setdefault(row["item"], {})[day] = row
    return sales


def preprocess(item: str, rows: dict[date, dict[str, str]]) -> list[Day]:
    """Every day up to the horizon. One without a price keeps the price before it."""
    sold = [day for day, row in rows.items() if row["units"]]
    prices = [float(row["price"]) for row in rows.values() if row["price"]]
    if len(sold) < LEAST_HISTORY_DAYS or not prices:
        sys.exit(f"{item} needs a price, and sales on {LEAST_HISTORY_DAYS} days")
    days, price = [], prices[0]
    for trend in range((sold[-1] - sold[0]).days + 1 + HORIZON_DAYS):
        when = sold[0] + timedelta(trend)
        row = rows.get(when, {})
        price = float(row.get("price") or price)
        units = float(row["units"]) if row.get("units") else None
        days.append(Day(when, item, price, units, trend))
    return days


def solve(equations: list[list[float]]) -> list[float]:
    """Gauss-Jordan elimination. Normal equations with a ridge need no pivoting."""
    for i, pivot in enumerate(equations):
        pivot[:] = [value / pivot[i] for value in pivot]
        for row in equations:
            if row is not pivot:
                row[:] = [value - row[i] * other for value, other in zip(row, pivot)]
    return [row[-1] for row in equations]


class Model:
    """Least squares on centred inputs, so the intercept is the mean of the history."""

    def __init__(self, days: list[Day]) -> None:
        units = [day.units for day in days if day.units is not None]
        inputs = list(zip(*([value for _, value in day.inputs()]
                            for day in days if day.units is not None)))
        self.base = fmean(units)
        self.means = [fmean(column) for column in inputs]
        centred = [[value - mean for value in column] for column, mean in zip(inputs, self.means)]
        equations = [[sum(a * b for a, b in zip(column, other)) for other in [*centred, units]]
                     for column in centred]
        for i, equation in enumerate(equations):
            equation[i] += RIDGE * (1 + equation[i])
        self.weights = solve(equations)

    def shapley_values(self, day: Day) -> dict[str, float]:
        """Exact: in a linear model, a column adds the same whichever others have joined."""
        shares: dict[str, float] = {}
        for (name, value), weight, mean in zip(day.inputs(), self.weights, self.means):
            shares[name] = shares.get(name, 0) + weight * (value - mean)
        return shares

    def predict(self, day: Day) -> float:
        return self.base + sum(self.shapley_values(day).values())


def asked(option: str) -> bool:
    return os.environ.get(f"SERIESFS_{option}") == "true"


def preprocessing(days: list[Day]) -> list[tuple[Day, Row]]:
    return [(day, {**day.columns(), "units": day.units}) for day in days]


def prediction(days: list[Day]) -> list[tuple[Day, Row]]:
    model, rows = Model(days), []
    for day in days[-HORIZON_DAYS:]:
        row: Row = {"units": f"{model.predict(day):z.4f}"}
        if asked("PREPROCESSED_COLUMNS"):
            row.update(day.columns())
        if asked("SHAPLEY_VALUES"):
            shares = {"base": model.base, **model.shapley_values(day)}
            row.update({f"shapley_{name}": f"{share:z.4f}" for name, share in shares.items()})
        rows.append((day, row))
    return rows


def postprocessing(days: list[Day]) -> list[tuple[Day, Row]]:
    model = Model(days)
    ahead = [(day, max(0, round(model.predict(day)))) for day in days[-HORIZON_DAYS:]]
    return [(day, {"units": units, "revenue": f"{units * day.price:.2f}"}) for day, units in ahead]


def main() -> None:
    stages = {stage.__name__: stage for stage in (preprocessing, prediction, postprocessing)}
    stage = stages[os.environ["SERIESFS_STEP"]]
    rows = [{"date": day.when, "item": day.item, **row}
            for item, history in read_sales().items()
            for day, row in stage(preprocess(item, history))]
    if not rows:
        sys.exit("there are no sales")
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="") as output:
        writer = csv.DictWriter(output, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
