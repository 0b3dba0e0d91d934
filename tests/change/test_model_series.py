"""The model's random histories, in panels that come by series as well as by time.

Each series has hundreds of rows, over a span and at a rate of its own, so windows have several
segments. Besides each version's bytes, reads of parts of it are compared too.
"""

import csv
import io
import os
import random
from dataclasses import dataclass, replace

import pytest
from model import Delivery
from test_model import SEEDS, Author, Drops, History, Shape

AUTHOR_COLUMNS = ["_committed_at", "_user", "_source", "_message"]


@dataclass
class Panel(Shape):
    sensors: tuple = ()  # the values of a second key column

    @property
    def keys(self):
        return ("station", "sensor") if self.sensors else ("station",)


STATIONS = ("07", "A", "a", "a b", "k", "m", "Å")
PANELS = {
    "stations": Panel(slots=900, steps=22, stations=STATIONS, numbers=1, text_bytes=500),
    "sensors": Panel(slots=700, steps=18, stations=STATIONS[:4], sensors=("", "rain", "wind"),
                     numbers=1),
    "events": Panel(slots=500, steps=18, stations=STATIONS[:5], keep=True, numbers=1),
}


class PanelAuthor(Author):
    def __init__(self, shape, chance):
        super().__init__(shape, chance)
        self.spans = {}
        for station in shape.stations:
            first = chance.choice([0, 0, chance.randrange(shape.slots // 3)])
            end = chance.choice([shape.slots, chance.randrange(2 * shape.slots // 3, shape.slots)])
            self.spans[station] = range(first, end, chance.choice([1, 1, 1, 2]))

    def names_of(self, station, slots):
        series = [(station, sensor) for sensor in self.shape.sensors] or [(station,)]
        return [(self.time(slot), keys, ordinal) for slot in slots for keys in series
                for ordinal in range(self.chance.randint(1, 3) if self.shape.keep else 1)]

    def names(self, slots, share):
        first, *others = self.chance.sample(self.shape.stations, len(self.shape.stations))
        stations = [first] + [station for station in others if self.chance.random() < share]
        return sorted(name for station in stations for name in self.names_of(station, slots))

    def one_station(self, model, station, mode="update", slots=None):
        columns = model.value_columns(model.head.columns) or ["n0", "text"]
        rows = self.rows(model, mode, self.names_of(station, slots or self.spans[station]), columns)
        return replace(self.finish(mode, columns, rows), where=station if model.newest else None)

    def first(self, model):
        return self.one_station(model, self.shape.stations[2])

    def by_series(self, model):
        """All of a station again, more of it, or none of it for some time."""
        chance = self.chance
        station = chance.choice(self.shape.stations)
        start = chance.randrange(-200, self.shape.slots + 100)
        slots = range(start, start + chance.randrange(250, 600))
        if chance.random() < 0.2:
            return Delivery("delete", [], [], self.interval(slots, False), where=station)
        return self.one_station(model, station, chance.choice(["update", "replace", "new"]),
                                chance.choice([None, slots, slots]))

    def delivery(self, model, small=False):
        if small or self.chance.random() < 0.55:
            return super().delivery(model, small)
        return self.by_series(model)


def filled_cells(content):
    return [{column: value for column, value in row.items() if value}
            for row in csv.DictReader(io.StringIO(content.decode(), newline=""))]


class PanelHistory(History):
    def __init__(self, driver, shape, seed):
        super().__init__(driver, shape, seed)
        self.author = PanelAuthor(shape, self.chance)
        self.first_kept = {}  # by dataset, once it has been pruned

    def recent_version(self):
        return max(super().recent_version(), self.first_kept.get(self.name, 1))

    def cells(self, version, name):
        cells = {**self.model.key_cells(name), **version.rows[name]}
        return {column: value for column, value in cells.items() if value}

    def compare(self, logged, expected):
        """Before the file is read whole, since the page cache would answer after that."""
        if number := expected.get("version"):
            wanted = self.model.csv(number)
            with open(self.driver.mount / f"{self.name}/versions/{number}/data.csv", "rb") as file:
                for offset in [len(wanted) - 1, *self.chance.sample(range(len(wanted)), 3)]:
                    assert os.pread(file.fileno(), 5000, offset) == wanted[offset:offset + 5000]
            self.compare_series(self.chance.randrange(len(self.shape.keys)))
        super().compare(logged, expected)

    def pick_series(self, key):
        """The path of one value of a key column, and a test for the names of its rows."""
        value = self.chance.choice(self.shape.sensors[1:] if key else self.shape.stations)
        return (f"{self.name}/latest/where/{self.shape.keys[key]}/{value}",
                lambda name: name[1][key] == value)

    def compare_series(self, key):
        path, is_picked = self.pick_series(key)
        head = self.model.head
        assert filled_cells(self.driver.read(f"{path}/data.csv")) == [
            self.cells(head, name) for name in sorted(filter(is_picked, head.rows))]

    def compare_history(self):
        path, is_picked = self.pick_series(self.chance.randrange(len(self.shape.keys)))
        wanted, before = [], self.model.versions[0]
        for number in range(self.first_kept.get(self.name, 1), self.model.newest + 1):
            after = self.model.versions[number]
            for name in sorted(filter(is_picked, before.rows.keys() | after.rows.keys())):
                if before.rows.get(name) != after.rows.get(name):
                    change = ("added" if name not in before.rows else
                              "removed" if name not in after.rows else "changed")
                    wanted.append({"_version": str(number), "_change": change,
                                   **self.cells(before if change == "removed" else after, name)})
            before = after
        assert [{name: cell for name, cell in row.items() if name not in AUTHOR_COLUMNS}
                for row in filled_cells(self.driver.read(f"{path}/history.csv"))] == wanted

    def prune(self):
        first = self.first_kept[self.name] = max(1, self.model.newest - 2)
        self.driver.store.run("prune", self.name, "--keep", self.model.newest - first + 1)

    def pile_up_patches(self):
        for _ in range(10):
            self.deliver(self.author.delivery(self.model, small=True))

    def run(self):
        self.driver.create(self.name, self.shape.settings)
        self.deliver(self.author.first(self.model))
        for station in self.chance.sample(self.shape.stations, len(self.shape.stations) - 1):
            self.deliver(self.author.one_station(self.model, station))
        steps = [self.deliver] * self.shape.steps + [self.retract] * 5 + [
            self.revert, self.pile_up_patches, self.compare_history, self.compare_history]
        self.chance.shuffle(steps)
        for step in [*steps, self.clone, self.deliver, self.deliver, self.retract, self.switch,
                     self.prune, self.deliver, self.revert, self.compare_history]:
            step()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", PANELS)
def test_panels_by_series_and_by_time(store, mount, shape, seed):
    PanelHistory(Drops(store, mount), PANELS[shape], f"series {shape} {seed}").run()
    store.run("check")


def test_a_panel_that_is_filled_in_backwards_takes_no_more_room(store):
    chance = random.Random(1)
    days = ["".join(f"2024-01-{day:02} {hour:02}:00:00,s{station:03},{chance.randrange(1000)}\n"
                    for hour in range(24) for station in range(500)) for day in range(1, 13)]
    header, sizes = "time,station,level\n", [0]
    for name, order in (("forwards", days), ("backwards", days[::-1])):
        for day in order:
            store.put(name, header + day, "--set=keys=station")
        assert store.read(f"{name}/latest/data.csv") == header + "".join(days)
        sizes.append(store.size_bytes() - sum(sizes))
    assert sizes[2] < 1.25 * sizes[1]
    store.run("check")
