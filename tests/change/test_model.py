"""Random histories through the real program must end as the model in model.py says.

Every version's bytes and size and every logged count are compared. $SERIESFS_SEEDS=N runs N seeds
of each kind instead of one.
"""

import csv
import errno
import io
import itertools
import json
import os
import random
import zipfile
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import pytest
from deliveries import options_of
from model import Delivery, Model, Refused, csv_line

SEEDS = range(int(os.environ.get("SERIESFS_SEEDS", 1)))
COUNTS = ("added", "changed", "removed", "unchanged", "discarded")
WORDS = ["ok", "fault", "a,b", 'say "so"', "two\nlines", " padded ", "Größe", "=SUM(A1)", "x;y"]


@dataclass
class Shape:
    slots: int  # how many different times there are, or keys if there is no time
    steps: int
    stations: tuple = ()
    timed: bool = True
    keep: bool = False
    numbers: int = 3
    text_bytes: int = 0
    retractions: int = 7  # for every 40 deliveries

    @property
    def keys(self):
        return ("station",) if self.stations or not self.timed else ()

    @property
    def settings(self):
        return {"keys": ",".join(self.keys) or "none",
                **({} if self.timed else {"time": "none"}),
                **({"duplicates": "keep"} if self.keep else {})}


# A segment ends at 8,192 rows, 256 K cells or 2 MB, so the last five shapes have several.
SHAPES = {
    "tiny": Shape(slots=12, steps=50),
    "panel": Shape(slots=90, steps=40, stations=("", "B", "a", "a b", "Å")),
    "reference": Shape(slots=200, steps=30, timed=False),
    "events": Shape(slots=100, steps=30, stations=("x", "y"), keep=True),
    "crowded-events": Shape(slots=4, steps=60, keep=True, numbers=1, retractions=30),
    "tall": Shape(slots=14000, steps=16, numbers=1),
    "wide": Shape(slots=1600, steps=4, numbers=200),
    "long-texts": Shape(slots=260, steps=24, text_bytes=24000),
    "long-panel": Shape(slots=7, steps=20, stations=tuple(f"s{n}" for n in range(40)),
                        text_bytes=24000),
    "long-events": Shape(slots=120, steps=20, keep=True, text_bytes=24000),
}


class Author:
    """Makes up deliveries that fit what a model holds, and now and then one that does not."""

    def __init__(self, shape, chance):
        self.shape, self.chance = shape, chance
        self.serial = itertools.count()
        self.key_columns = ["time"] * shape.timed + list(shape.keys)
        self.focus = chance.randrange(shape.slots)  # patches pile up here, until they fold

    @staticmethod
    def time(slot):
        return str(datetime(1969, 12, 31, 20) + timedelta(minutes=37 * slot))

    def value(self, column):
        chance = self.chance
        if column[0] == "t":
            padding = self.shape.text_bytes if column == "text" else 0
            return chance.choice(WORDS) + "-" * padding + f"{next(self.serial)}z"
        if chance.random() < 0.03:
            return chance.choice(["9007199254740993", "1e-7", "2.50E+3", "-0.0", "+4", "0"])
        return f"{chance.uniform(-900, 900):.{chance.choice([0, 1, 2, 2, 2, 9])}f}"

    def cell(self, column, stored, mode):
        roll = self.chance.random()
        if stored and (roll < 0.4 or mode == "insert"):
            respell = column[0] == "n" and roll < 0.1 and "e" not in stored.lower()
            return stored + ("0" if "." in stored else ".0") if respell else stored
        return "" if roll > 0.85 else self.value(column)

    def slots(self, small=False):
        chance, count = self.chance, self.shape.slots
        if small:
            return [self.focus + chance.randrange(5)]
        start = chance.choice([self.focus, self.focus, chance.randrange(count)])
        kind = chance.choice(["few", "few", "few", "scattered", "run"])
        if kind == "scattered":
            return chance.sample(range(count), min(count // 3, 40))
        return range(start, start + chance.randint(1, 4 if kind == "few" else count // 2))

    def interval(self, slots, small):
        start, end = min(slots) + self.chance.randint(-2, 1), max(slots) + self.chance.randint(0, 2)
        ends = [self.time(start), self.time(max(end, start + 1))]
        if not small and self.chance.random() < 0.1:
            ends[self.chance.randrange(2)] = ""
        return tuple(ends)

    def names(self, slots, share):
        shape = self.shape
        if not shape.timed:
            return [("", (f"k{slot}",), 0) for slot in slots]
        series = [(station,) for station in shape.stations] or [()]
        return [(self.time(slot), keys, ordinal) for slot in slots for keys in series
                if keys == series[0] or self.chance.random() < share
                for ordinal in range(self.chance.randint(1, 4) if shape.keep else 1)]

    def rows(self, model, mode, names, columns):
        rows = []
        for name in names:
            stored = model.head.rows.get(name, {})
            cells = {column: self.cell(column, stored.get(column), mode) for column in columns}
            if columns and not any(cells.values()):
                cells[columns[0]] = self.value(columns[0])
            rows.append({**model.key_cells(name), **cells})
        return rows

    def finish(self, mode, columns, rows, interval=None):
        columns = self.key_columns + columns
        if self.chance.random() < 0.3:
            self.chance.shuffle(columns)
            self.chance.shuffle(rows)
        return Delivery(mode, columns, rows, interval)

    def first(self, model):
        columns = [f"n{n}" for n in range(self.shape.numbers)] + ["text"]
        slots = [slot for slot in range(self.shape.slots) if slot % 10 != 7]
        rows = self.rows(model, "update", self.names(slots, 0.9), columns)
        return self.finish(self.chance.choice(["update", "replace"]), columns, rows)

    def columns(self, model, mode):
        chance, whole = self.chance, mode in ("update", "new")
        needed = model.head.required if whole and chance.random() < 0.95 else ()
        stored = model.value_columns(model.head.columns)
        columns = [column for column in stored
                   if column in needed or column == "text" or chance.random() < 0.8]
        if not columns or chance.random() < (0.03 if whole else 0.2):
            columns.append(chance.choice("nt") + f"_late{next(self.serial)}")
        return columns

    def snapshot(self, model):
        """All that is stored, with a few rows changed, added and left out."""
        columns = self.columns(model, "replace")
        touched = self.names(self.slots(), 0.5)
        gone = {name[:2] for name in touched + self.names(self.slots(), 0.5)}
        rows = [{**dict.fromkeys(columns, ""), **row, **model.key_cells(name)}
                for name, row in sorted(model.head.rows.items()) if name[:2] not in gone]
        return self.finish("replace", columns, rows + self.rows(model, "replace", touched, columns))

    def narrow(self, model, delivery):
        """Now and then, makes it speak for one station or for some columns."""
        chance, stations = self.chance, [station for station in self.shape.stations if station]
        if stations and chance.random() < 0.4:
            station = chance.choice(stations)
            rows = [row for row in delivery.rows if row["station"] == station]
            left_out = chance.choice(["station", None])
            if rows or not delivery.columns:
                delivery = replace(delivery, where=station, rows=rows, columns=[
                    column for column in delivery.columns if column != left_out])
        stored, sent = map(model.value_columns, (model.head.columns, delivery.columns))
        if chance.random() < 0.25:
            only = chance.sample(sent, (len(sent) + 1) // 2)
            if delivery.mode in ("replace", "delete"):
                only.append(chance.choice(stored))
            delivery = replace(delivery, only=only)
        return delivery

    def split(self, model, delivery):
        """Into files that overlap a little, and that may lack a column."""
        chance, rows, files = self.chance, delivery.rows, []
        optional = [column for column in model.value_columns(delivery.columns)
                    if column not in model.head.required or delivery.mode in ("merge", "insert")]
        if delivery.only or (delivery.mode == "replace" and not delivery.interval):
            optional = []
        for part in (rows[:len(rows) // 2:2], rows[len(rows) // 2:], rows[1:len(rows) // 2:2]):
            taken = {(row.get("time"), row.get("station")) for row in part}
            again = chance.choice(rows)
            if (again.get("time"), again.get("station")) not in taken:
                part = part + [{**again, **{
                    column: self.cell(column, again[column], delivery.mode)
                    for column in model.value_columns(delivery.columns)}}]
            left_out = chance.choice(optional + [None])
            columns = [column for column in delivery.columns if column != left_out]
            files.append((columns if model.value_columns(columns) else delivery.columns, part))
        return replace(delivery, columns=files[0][0], rows=files[0][1], more=tuple(files[1:]))

    def delivery(self, model, small=False):
        delivery = self.narrow(model, self.plain_delivery(model, small))
        several = delivery.rows and self.chance.random() < 0.25
        return self.split(model, delivery) if several else delivery

    def plain_delivery(self, model, small):
        chance, slots = self.chance, self.slots(small)
        mode = chance.choice(["update"] * 4 + ["merge", "insert", "replace"] * 2
                             + ["new", "delete"])
        interval = None
        if self.shape.timed and mode in ("replace", "delete") and (small or chance.random() < 0.6):
            interval = self.interval(slots, small)
        if mode == "replace" and not interval:
            return self.snapshot(model)
        if mode == "delete" and interval:
            return Delivery(mode, [], [], interval)

        columns = [] if mode == "delete" else self.columns(model, mode)
        manner = "merge" if mode == "insert" and chance.random() < 0.3 else mode
        rows = self.rows(model, manner, self.names(slots, 0.1 if small else 0.5), columns)
        if mode != "delete" and chance.random() < 0.03:
            rows.append(rows[0])
        return self.finish(mode, columns, rows, interval)


def content_of(columns, rows):
    lines = [columns] + [[row[column] for column in columns] for row in rows]
    return "".join(map(csv_line, lines)).encode()


def archive_of(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for number, file in enumerate(files):
            archive.writestr(f"{number}.csv", content_of(*file))
    return out.getvalue()


def folder_of(delivery):
    names = ["where", "station", delivery.where] if delivery.where else []
    names += ["columns", ",".join(delivery.only)] if delivery.only else []
    names += [delivery.mode] if delivery.mode != "update" else []
    if delivery.interval:
        names.append("..".join(delivery.interval).replace(" ", "T"))
    elif delivery.mode == "replace":
        names.append("all")
    return "/".join(names)


class Commands:
    """Drives a store by commands alone."""

    def __init__(self, store):
        self.store = store
        self.pending_settings = []

    def create(self, name, settings):
        self.pending_settings = [f"--set={key}={value}" for key, value in settings.items()]

    def run(self, *arguments):
        return json.loads(self.store.run(*arguments, "--json", status=None).stdout)

    def deliver(self, name, delivery):
        options = ["--force", *options_of(folder_of(delivery)), *self.pending_settings]
        self.pending_settings = []
        if not delivery.columns:
            return self.run("import", name, *options)
        if not delivery.more:
            return self.store.put(name, content_of(*delivery.files[0]), *options, status=None)
        paths = [self.store.path.parent / f"{n}.csv" for n in range(len(delivery.files))]
        for path, file in zip(paths, delivery.files):
            path.write_bytes(content_of(*file))
        return self.run("import", name, *paths, *options)

    def read(self, path):
        return self.store.read_bytes(path)


class Drops(Commands):
    """Drives a store through its mount, wherever a mount can do the job."""

    def __init__(self, store, mount):
        super().__init__(store)
        self.mount = mount
        self.serial = itertools.count()

    def create(self, name, settings):
        (self.mount / name).mkdir()
        lines = [f"{key} = {value}\n" for key, value in settings.items()]
        lines.append("skip_checks = cut_line,stops_early,missing_series,second_source\n")
        (self.mount / name / "dataset.ini").write_text("[dataset]\n" + "".join(lines))

    def deliver(self, name, delivery):
        if not delivery.columns:
            return super().deliver(name, delivery)
        source, failure = f"{next(self.serial)}.{'zip' if delivery.more else 'csv'}", None
        content = archive_of(delivery.files) if delivery.more else content_of(*delivery.files[0])
        try:
            (self.mount / name / "updates" / folder_of(delivery) / source).write_bytes(content)
        except OSError as error:
            failure = {errno.EBADMSG: "refused", errno.EEXIST: "clash"}[error.errno]

        log = csv.DictReader(io.StringIO(self.read(f"{name}/log.csv").decode()))
        [line] = [line for line in log if line["source"] == source]
        return {**line, "error": failure, "version": int(line["version"] or 0) or None,
                **{count: int(line[count] or 0) for count in COUNTS}}

    def read(self, path):
        size = (self.mount / path).stat().st_size
        content = (self.mount / path).read_bytes()
        assert len(content) == size, path
        return content


class History:
    """Takes each step in the program and in the model, and compares."""

    def __init__(self, driver, shape, seed):
        self.driver, self.shape = driver, shape
        self.chance = random.Random(seed)
        self.author = Author(shape, self.chance)
        self.name = "first"
        self.models = {self.name: Model(shape.timed, shape.keys, shape.keep)}
        self.verified = {}  # the hash of each version that was found right, by its path

    @property
    def model(self):
        return self.models[self.name]

    def compare(self, logged, expected):
        print("   ", expected)
        assert {key: logged.get(key) for key in expected} == expected, logged
        if expected.get("version"):
            path = f"{self.name}/versions/{expected['version']}/data.csv"
            content, wanted = self.driver.read(path), self.model.csv(expected["version"])
            pairs = itertools.zip_longest(content.split(b"\n"), wanted.split(b"\n"))
            for line, wanted_line in pairs if content != wanted else ():
                assert line == wanted_line, path
            self.verified[path] = hash(content)

    def deliver(self, delivery=None):
        delivery = delivery or self.author.delivery(self.model)
        print(folder_of(delivery)[:200], [(names[:9], len(rows)) for names, rows in delivery.files])
        try:
            expected = self.model.deliver(delivery)
        except Refused as refusal:
            expected = {"result": "rejected", "error": refusal.args[0]}
        self.compare(self.driver.deliver(self.name, delivery), expected)

    def pile_up_patches(self):
        for _ in range(14):
            self.deliver(self.author.delivery(self.model, small=True))

    def recent_version(self):
        return max(1, self.model.newest - int(self.chance.expovariate(0.35)))

    def revert(self):
        number = self.recent_version()
        print("revert", number)
        self.compare(self.driver.run("revert", self.name, number), self.model.revert(number))

    def retract(self):
        model, number = self.model, self.recent_version()
        if number == 1 or not model.stands(number):
            return
        print("retract", number)
        logged = self.driver.run("retract", self.name, number)
        if logged["result"] == "rejected":
            assert "--force" in logged["message"]
            assert any(before >= number and again for before, _, again in model.resent)
            logged = self.driver.run("retract", self.name, number, "--force")
        else:
            assert not model.retraction_needs_force(number)
        self.compare(logged, model.retract(number))

    def clone(self):
        number, name = self.recent_version(), f"clone{len(self.models)}"
        print("clone", number)
        logged = self.driver.run("clone", f"{self.name}@{number}", name)
        self.models[name], expected = self.model.clone(number)
        self.name = name
        self.compare(logged, expected)
        return number

    def switch(self):
        self.name = self.chance.choice(list(self.models))
        print("on", self.name)

    def run(self):
        self.driver.create(self.name, self.shape.settings)
        self.deliver(self.author.first(self.model))
        steps = {self.deliver: 40, self.retract: self.shape.retractions, self.revert: 3,
                 self.clone: 1, self.switch: 2}
        chosen = self.chance.choices(list(steps), steps.values(), k=self.shape.steps)
        chosen.insert(self.chance.randrange(len(chosen) // 2), self.pile_up_patches)
        for step in chosen:
            step()

    def check_nothing_changed(self):
        assert len(self.verified) == sum(model.newest for model in self.models.values())
        for path, digest in self.verified.items():
            assert hash(self.driver.read(path)) == digest, path
        self.driver.store.run("check")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", ["tiny", "panel", "reference", "events", "long-texts"])
def test_histories_by_command(store, shape, seed):
    history = History(Commands(store), SHAPES[shape], f"command {shape} {seed}")
    history.run()
    history.check_nothing_changed()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_histories_through_a_mount(store, mount, mounter, seriesfs, shape, seed):
    history = History(Drops(store, mount), SHAPES[shape], f"mount {shape} {seed}")
    history.run()
    seriesfs("unmount", mount)  # or the page cache would answer
    mounter(store, mount)
    history.check_nothing_changed()


@pytest.mark.parametrize("seed", SEEDS)
def test_retracted_events_are_as_if_they_had_never_come(store, seed):
    """Needs no model: since no value comes twice, a key has the rows of its last standing file."""
    chance, values = random.Random(f"events {seed}"), itertools.count()
    days = [f"2024-01-{day:02}" for day in range(1, 29)]
    standing = {}

    def content(events):
        return "time,n\n" + "".join(f"{day},{n}\n" for day in sorted(events) for n in events[day])

    for step in range(24):
        if step > 4 and len(standing) > 1 and chance.random() < 0.5:
            number = chance.choice(list(standing)[1:])
            store.run("retract", "d", number)
            del standing[number]
        else:
            events = {day: [next(values) for _ in range(chance.randint(1, 4))]
                      for day in chance.sample(days, 20)}
            standing[store.put("d", content(events), "--set=duplicates=keep")["version"]] = events
        assert store.read("d/latest/data.csv") == content(
            {day: rows for events in standing.values() for day, rows in events.items()})
