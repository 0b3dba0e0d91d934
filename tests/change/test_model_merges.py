"""Random histories on a dataset and its clones must merge as a simple model says.

The model keeps every version whole, with the set of all versions that it includes.
$SERIESFS_SEEDS=N runs N times as many histories.
"""

import csv
import io
import itertools
import json
import os
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pytest

SEEDS = range(2 * int(os.environ.get("SERIESFS_SEEDS", 1)))
VALUES = ["", "1", "2", "3.5", "-4"]
ABSENT = object()


@dataclass
class Table:
    names: dict  # by a column's identity
    rows: dict  # by key, the filled cells by identity
    includes: frozenset = field(default=frozenset(), compare=False)

    def named_rows(self):
        return {key: {self.names[column]: value for column, value in row.items()}
                for key, row in self.rows.items()}

    def only(self, columns):
        return {key: {column: value for column, value in row.items() if column in columns}
                for key, row in self.rows.items()}


def choose(base, ours, theirs, side, conflict):
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    conflict()
    return theirs if side == "theirs" else ours


def merge_names(base, ours, theirs, side, conflicts):
    names = {}
    for column in {**ours.names, **theirs.names}:
        old, own, other = (table.names.get(column) for table in (base, ours, theirs))
        keeper = ours if own else theirs
        written = old and not (own and other) and any(
            row.get(column) not in (None, base.rows.get(key, {}).get(column))
            for key, row in keeper.rows.items())
        if written:
            conflicts.add(None)
            name = other if side == "theirs" else own
        else:
            name = choose(old, own, other, side, lambda: conflicts.add(None))
        if name:
            names[column] = name
    return names


def merge_tables(base, ours, theirs, side):
    """The result, and the conflicts: each a key and an identity, or None for a whole column."""
    conflicts = set()
    names = merge_names(base, ours, theirs, side, conflicts)
    tables = [table.only(names) for table in (base, ours, theirs)]
    for table, rows in ((ours, tables[1]), (theirs, tables[2])):  # A drop that lost is no change.
        for column in (names.keys() & base.names.keys()) - table.names.keys():
            for key in rows.keys() & base.rows.keys():
                if column in base.rows[key]:
                    rows[key][column] = base.rows[key][column]
    rows = {}
    for key in set().union(*tables):
        old, own, other = (table.get(key, ABSENT) for table in tables)
        if old == own == other:
            row = own
        elif ABSENT in (own, other):
            kept = own if other is ABSENT else other
            row = choose(old, own, other, side, lambda: conflicts.update(
                (key, column) for column in names if kept.get(column) != old.get(column)))
        else:
            old = {} if old is ABSENT else old
            cells = {column: choose(old.get(column), own.get(column), other.get(column), side,
                                    lambda: conflicts.add((key, column))) for column in names}
            row = {column: value for column, value in cells.items() if value}
        if row is not ABSENT:
            rows[key] = row
    return Table(names, rows), conflicts


class Family:
    """A dataset and its clones, in the store and in the model."""

    def __init__(self, store, seed, hours, stations):
        self.store = store
        self.chance = random.Random(seed)
        self.numbers = itertools.count()
        self.versions = {"main": []}
        self.pruned = set()
        self.merged = 0
        keys = [(str(datetime(2024, 1, 1) + timedelta(hours=hour)), station)
                for hour in range(hours) for station in stations]
        self.hot = self.chance.sample(keys, 14)
        first = Table({name: name for name in "abc"},
                      {key: dict.fromkeys("abc", "1") for key in set(keys) - set(self.hot[:4])})
        self.send("main", first, first.rows, "--set", "keys=station")

    def newest(self, name):
        return self.versions[name][-1]

    def add(self, name, table, also=frozenset()):
        history = self.versions[name]
        earlier = history[-1].includes if history else frozenset()
        history.append(Table(table.names, table.rows, earlier | also | {(name, len(history) + 1)}))

    def settle(self, name, table, result):
        if json.loads(result.stdout)["version"]:
            self.add(name, table)

    def send(self, name, table, keys, *options):
        lines = [["time", "station", *table.names.values()]] + [
            [*key, *(table.rows.get(key, {}).get(column, "") for column in table.names)]
            for key in sorted(keys)]
        text = "".join(",".join(line) + "\n" for line in lines)
        self.settle(name, table, self.store.run("import", name, "-", "--json", "--force", *options,
                                                input=text))

    def write(self, name):
        table = self.newest(name)
        rows = {key: dict(table.rows.get(key, {})) for key in self.chance.sample(self.hot, 3)}
        for key, row in rows.items():
            row[self.chance.choice(list(table.names))] = self.chance.choice(VALUES)
            rows[key] = {column: value for column, value in row.items() if value}
        self.send(name, Table(table.names, {**table.rows, **rows}), rows)

    def delete(self, name):
        table, gone = self.newest(name), self.chance.choice(self.hot)
        rows = {key: row for key, row in table.rows.items() if key != gone}
        self.send(name, Table(table.names, rows), [gone], "--mode", "delete")

    def add_column(self, name):
        table, key = self.newest(name), self.chance.choice(self.hot)
        column = f"new{next(self.numbers)}"
        rows = {**table.rows, key: {**table.rows.get(key, {}), column: "2"}}
        self.send(name, Table({**table.names, column: column}, rows), [key], "--mode", "merge")

    def rename(self, name):
        table = self.newest(name)
        column, new = self.chance.choice(list(table.names)), f"name{next(self.numbers)}"
        self.settle(name, Table({**table.names, column: new}, table.rows), self.store.run(
            "alter", name, "--rename", f"{table.names[column]}={new}", "--json"))

    def drop(self, name):
        table = self.newest(name)
        gone = self.chance.choice(list(table.names))
        names = {column: own for column, own in table.names.items() if column != gone}
        if gone != "a":
            self.settle(name, Table(names, table.only(names)),
                        self.store.run("alter", name, "--drop", table.names[gone], "--json"))

    def revert(self, name):
        number = self.chance.choice([number for number in range(1, len(self.versions[name]) + 1)
                                     if (name, number) not in self.pruned][-3:])
        self.settle(name, self.versions[name][number - 1],
                    self.store.run("revert", name, number, "--json"))

    def prune(self, name):
        done = json.loads(self.store.run("prune", name, "--keep", 1, "--json").stdout)
        self.pruned |= {(name, number) for number in done["versions"]}

    def clone(self, name, new):
        self.store.run("clone", name, new)
        self.versions[new] = []
        self.add(new, self.newest(name), self.newest(name).includes)

    def stored(self, name):
        header, *lines = csv.reader(io.StringIO(self.store.read(f"{name}/latest/data.csv")))
        return header[2:], {
            tuple(line[:2]): {column: cell for column, cell in zip(header[2:], line[2:]) if cell}
            for line in lines}

    def merge(self, name, branch):
        ours, theirs = self.newest(name), self.newest(branch)
        common = [self.versions[own][number - 1] for own, number in ours.includes & theirs.includes]
        [base] = [one for one in common if not any(one.includes < two.includes for two in common)]
        expected, conflicts = merge_tables(base, ours, theirs, None)
        done = json.loads(self.store.run("merge", name, branch, "--json",
                                         status=int(bool(conflicts))).stdout)
        if conflicts:
            assert done["error"] == "conflict"
            assert None in conflicts or {
                ((problem["time"], problem["keys"]["station"]), problem["column"])
                for problem in done["problems"]
            } == {(key, expected.names[column]) for key, column in conflicts}
            side = self.chance.choice(["ours", "theirs"])
            expected, _ = merge_tables(base, ours, theirs, side)
            done = json.loads(self.store.run("merge", name, branch, "--json", f"--{side}").stdout)

        names, rows = self.stored(name)
        assert (sorted(names), rows) == (sorted(expected.names.values()), expected.named_rows())
        assert (done["added"], done["removed"], done["changed"]) == (
            len(expected.rows.keys() - ours.rows.keys()),
            len(ours.rows.keys() - expected.rows.keys()),
            sum(ours.rows.get(key, row) != row for key, row in expected.rows.items()))
        assert done["version"] or theirs == base
        if done["version"]:
            self.add(name, expected, theirs.includes)
            self.merged += 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("hours, stations, steps", [(10, "AB", 90), (1500, "ABCDEFGH", 16)],
                         ids=["small", "many segments"])
def test_random_histories_merge_as_the_model_does(store, seed, hours, stations, steps):
    family = Family(store, seed, hours, stations)
    pairs = [("main", "one"), ("one", "two"), ("main", "three")][:1 + seed % 3]
    for origin, clone in pairs:
        family.write(origin)
        family.clone(origin, clone)
    actions = [family.write] * 10 + [family.delete] * 3 + [
        family.add_column, family.rename, family.drop, family.revert, family.revert, family.prune]
    for step in range(steps):
        pair = family.chance.sample(family.chance.choice(pairs), 2)
        if step % 4 == 3:
            family.merge(*pair)
        else:
            family.chance.choice(actions)(pair[0])
    assert family.merged
    store.run("check")
