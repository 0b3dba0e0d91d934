"""The model's random histories, with a file among them that keeps growing and is sent whole."""

import csv
import errno
import io

import pytest
from model import Delivery, Refused
from test_model import COUNTS, SEEDS, SHAPES, Drops, History, content_of


class FedHistory(History):
    """The model is given only the rows that the file has gained since it was last accepted."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.columns, self.rows = [], []
        self.accepted = {}  # how many of those rows each dataset has had

    def key(self, row):
        return tuple(row[column] for column in self.author.key_columns)

    def revert(self):
        super().revert()
        self.accepted.pop(self.name, None)

    def clone(self):
        origin, newest = self.name, self.model.newest
        if super().clone() == newest:
            self.accepted[self.name] = self.accepted.get(origin, 0)

    def deliver(self, delivery=None):
        super().deliver(delivery)
        if not delivery and self.chance.random() < 0.6:
            self.grow()

    def send(self, content):
        folder = self.driver.mount / self.name
        if self.chance.random() < 0.3:
            path = self.driver.mount.parent / "feed.csv"
            path.write_bytes(content)
            return self.driver.run("import", self.name, path)
        failure = None
        try:
            (folder / "updates/feed.csv").write_bytes(content)
        except OSError as error:
            failure = {errno.EBADMSG: "refused"}[error.errno]
        *_, line = csv.DictReader(io.StringIO(self.driver.read(f"{self.name}/log.csv").decode()))
        return {**line, "error": failure, "version": int(line["version"] or 0) or None,
                **{count: int(line[count] or 0) for count in COUNTS}}

    def grow(self):
        author, model = self.author, self.model
        values = model.value_columns(model.head.columns)
        if self.columns != author.key_columns + values:  # it starts over, with another header
            self.columns, self.rows, self.accepted = author.key_columns + values, [], {}
        seen = set(map(self.key, self.rows))
        rows = self.rows + [row for row in author.rows(model, "update",
                                                       author.names(author.slots(), 0.5), values)
                            if self.key(row) not in seen]
        if len(rows) == len(self.rows):
            return
        new = rows[self.accepted.get(self.name, 0):]
        print("feed of", len(rows), "rows, with", len(new), "new")
        try:
            expected = model.deliver(Delivery("update", self.columns, new, None))
            self.rows, self.accepted[self.name] = rows, len(rows)
        except Refused as refusal:
            expected = {"result": "rejected", "error": refusal.args[0]}
        self.compare(self.send(content_of(self.columns, rows)), expected)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", ["panel", "reference", "events", "long-texts"])
def test_histories_with_a_growing_file(store, mount, shape, seed):
    history = FedHistory(Drops(store, mount), SHAPES[shape], f"feed {shape} {seed}")
    history.run()
    history.check_nothing_changed()
