"""What a dataset should hold after any history, worked out the slow and obvious way.

It follows the manual's words and shares nothing with the engine. Columns whose names start with
"n" hold numbers. A row is a dict of its filled cells, under the identity (time, keys, ordinal); the
time is "" in a reference table, and the ordinal counts rows of one key under `duplicates = keep`.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from decimal import Decimal


class Refused(Exception):
    """Its argument is "refused" or "clash"."""


def csv_line(cells):
    def spelled(text):
        plain = text == text.strip(" \t") and not any(mark in text for mark in ',"\r\n')
        return text if plain else '"' + text.replace('"', '""') + '"'
    return ",".join(map(spelled, cells)) + "\n"


@dataclass(frozen=True)
class Version:
    columns: tuple = ()  # in their order, keys too, without the time
    required: frozenset = frozenset()  # those that an update may not leave out
    rows: dict = field(default_factory=dict)


@dataclass
class Delivery:
    mode: str
    columns: list  # the time too
    rows: list  # of dicts by column
    interval: tuple = None  # (from, to), where "" is an open end
    where: str = None  # the one station that it speaks for
    only: list = None  # the columns that it speaks for
    more: tuple = ()  # (columns, rows) of each further file

    @property
    def files(self):
        return [(self.columns, self.rows), *self.more]

    def written(self, columns):
        return [column for column in columns if self.only is None or column in self.only]

    def covers(self, name):
        return within(self.interval, name[0]) and (self.where is None or name[1][0] == self.where)


def within(interval, time):
    return not interval or (interval[0] <= time and (not interval[1] or time < interval[1]))


def same_value(column, stored, sent):
    if stored == sent:
        return True
    return bool(stored and sent) and column[0] == "n" and Decimal(stored) == Decimal(sent)


def differing(before, after):
    return [name for name in before.keys() | after.keys()
            if before.get(name) is not after.get(name) and before.get(name) != after.get(name)]


class Model:
    def __init__(self, timed, keys, keep):
        self.timed, self.keys, self.keep = timed, keys, keep
        self.versions = [Version()]  # by number; 0 is the state before the first
        self.retracted = set()
        self.retractions = set()  # the versions that a retraction made
        self.resent = []  # (version before, version made, times whose values came again)
        self.replaced_keys = {}  # by version, as the last retraction found them
        self.lines = {}  # each row as it was last printed, which saves time

    @property
    def head(self):
        return self.versions[-1]

    @property
    def newest(self):
        return len(self.versions) - 1

    def csv(self, number):
        version = self.versions[number]
        columns = ("time",) * self.timed + version.columns
        lines = [self.line(name, version.rows[name], columns) for name in sorted(version.rows)]
        return csv_line(columns).encode() + b"".join(lines)

    def line(self, name, row, columns):
        printed, line = self.lines.get(name, (None, None))
        if printed != (row, columns):
            cells = {**row, **self.key_cells(name)}
            line = csv_line([cells.get(column, "") for column in columns]).encode()
            self.lines[name] = (row, columns), line
        return line

    def key_cells(self, name):
        return {"time": name[0], **dict(zip(self.keys, name[1]))}

    def value_columns(self, columns):
        return [column for column in columns if column != "time" and column not in self.keys]

    def commit(self, version):
        """Returns what the log should say."""
        before, after = self.head.rows, version.rows
        fates = Counter("added" if name not in before else
                        "removed" if name not in after else "changed"
                        for name in differing(before, after))
        altered = bool(fates) or version.columns != self.head.columns
        if altered:
            self.versions.append(version)
        return {"result": "committed" if altered else "unchanged",
                "version": self.newest if altered else None,
                **{fate: fates[fate] for fate in ("added", "changed", "removed")}}

    def events_of(self, delivery, columns, rows):
        """One file's rows within the interval, as a list for each key."""
        events, columns = defaultdict(list), delivery.written(self.value_columns(columns))
        for row in rows:
            key = (row.get("time", ""), tuple(row[column] for column in self.keys))
            if not within(delivery.interval, key[0]):
                continue
            if events[key] and not self.keep and delivery.mode != "delete":
                raise Refused("refused")
            events[key].append({column: row[column] for column in columns})
        return events

    def overlay(self, mode, earlier, later):
        """The rows of one key that two files have."""
        if mode in ("new", "delete"):
            return earlier
        if self.keep:
            return earlier + later if mode == "replace" else later
        cells = self.combine("update" if mode == "replace" else mode, earlier[0], later[0])
        return [{**dict.fromkeys([*earlier[0], *later[0]], ""), **cells}]

    def identify(self, delivery):
        """The rows of all the delivery's files, by identity."""
        events = {}
        for file in [self.events_of(delivery, *file) for file in delivery.files]:
            for key, rows in file.items():
                earlier = events.get(key)
                events[key] = self.overlay(delivery.mode, earlier, rows) if earlier else rows
        seen = {key: len(rows) for key, rows in events.items()}
        rows = {(*key, n): row for key, rows in events.items() for n, row in enumerate(rows)}
        if not self.keep:
            return rows
        # A retraction may have left gaps, which stay unless the key gets more rows than it has.
        stored = defaultdict(list)
        for name in sorted(self.head.rows):
            stored[name[:2]].append(name)
        return {stored[name[:2]][name[2]] if seen[name[:2]] <= len(stored[name[:2]]) else name: row
                for name, row in rows.items()}

    def columns_after(self, delivery):
        head = self.head
        files = [[column for column in columns if column in self.keys]
                 + delivery.written(self.value_columns(columns)) for columns, _ in delivery.files]
        sent = tuple(dict.fromkeys(
            column for (columns, _), taken in zip(delivery.files, files)
            for column in columns if column in taken))
        if not self.newest:
            return Version(sent, frozenset(sent))
        narrowed = delivery.interval or delivery.where or delivery.only
        if delivery.mode == "replace" and not narrowed:
            return Version(sent, head.required & set(sent))
        new = tuple(column for column in sent if column not in head.columns)
        required = set(delivery.only or head.required) - set(self.keys)
        if delivery.mode in ("update", "new") and (new or any(required - set(f) for f in files)):
            raise Refused("refused")
        return Version(head.columns + new, head.required)

    @staticmethod
    def combine(mode, stored, sent):
        row = {} if mode == "replace" else dict(stored)
        for column, value in sent.items():
            old = stored.get(column, "")
            if same_value(column, old, value) or (not value and mode in ("merge", "insert")):
                value = old
            elif old and mode == "insert":
                raise Refused("clash")
            row[column] = value
        return {column: value for column, value in row.items() if value}

    def without(self, delivery, is_gone):
        """The stored rows, of which some are removed or lose the delivery's columns."""
        rows = {}
        for name, row in self.head.rows.items():
            if not is_gone(name):
                rows[name] = row
            elif delivery.only:
                rest = {column: row[column] for column in row if column not in delivery.only}
                if rest or not row:
                    rows[name] = rest
        return rows

    def deliver(self, delivery):
        mode, stored = delivery.mode, self.head.rows
        shape = self.head if mode == "delete" else self.columns_after(delivery)
        if self.keep and (mode in ("merge", "insert")
                          or (delivery.only and mode in ("update", "replace"))):
            raise Refused("refused")
        sent = self.identify(delivery)
        named = {name[:2] for name in sent}
        if mode == "delete":
            return self.commit(replace(shape, rows=self.without(
                delivery, (lambda name: name[:2] in named) if sent else delivery.covers)))
        if not sent:
            raise Refused("refused")

        written = sent
        if mode == "new":
            named -= {name[:2] for name in stored}
            written = {name: cells for name, cells in sent.items() if name[:2] in named}
        rows = self.without(
            delivery, delivery.covers if mode == "replace" else lambda name: name[:2] in named)
        for name, cells in written.items():
            kept = rows.get(name, {}) if mode == "replace" else {}
            rows[name] = {**kept, **self.combine(mode, stored.get(name, {}), cells)}
        again = [name[0] for name, cells in written.items() if name in stored and any(
            value and same_value(column, stored[name].get(column, ""), value)
            for column, value in cells.items())]
        before = self.newest
        logged = self.commit(replace(shape, rows=rows))
        self.resent.append((before, logged["version"], again))
        return {**logged,
                "unchanged": len(sent) - sum(rows[name] != stored.get(name) for name in written),
                "discarded": sum(not within(delivery.interval, row.get("time", ""))
                                 for _, file in delivery.files for row in file)}

    def revert(self, number):
        return self.commit(self.versions[number])

    def clone(self, number):
        clone = Model(self.timed, self.keys, self.keep)
        return clone, clone.commit(self.versions[number])

    def stands(self, number):
        return number not in self.retracted and number not in self.retractions

    def changed_by(self, number, columns=None):
        """The rows that the version added or removed, or changed (in one of those columns)."""
        before, after = self.versions[number - 1].rows, self.versions[number].rows
        return [name for name in differing(before, after)
                if not columns or name not in before or name not in after
                or set(differing(before[name], after[name])).intersection(columns)]

    def retraction_needs_force(self, number):
        times = [name[0] for name in self.changed_by(number)]
        first, last = min(times, default="z"), max(times, default="")
        return any(first <= time <= last for before, made, again in self.resent
                   if before >= number and made not in self.retracted for time in again)

    def last_sound_state(self, name, column=None):
        """(Row exists, cell) after the last write to either that is not withdrawn."""
        def state(number):
            row = self.versions[number].rows.get(name)
            return row is not None, (row or {}).get(column)

        def writes(number):
            return state(number) != state(number - 1) or (
                not state(number)[0] and name[:2] in self.replaced_keys.get(number, ()))

        return next((state(number) for number in range(self.newest, 0, -1)
                     if self.stands(number) and writes(number)), state(0))

    def retracted_row(self, number, name, columns):
        """The row once that version is withdrawn, or None if there is none."""
        before, left = (self.versions[n].rows.get(name) for n in (number - 1, number))
        row = self.head.rows.get(name)
        if (left is None) != (row is None):
            return row
        row = dict(row or {})
        whole = before is None or left is None
        for column in columns if whole else columns.intersection(differing(before, left)):
            if row.get(column) == (left or {}).get(column):
                row[column] = self.last_sound_state(name, column)[1]
        row = {column: value for column, value in row.items() if value}
        return row if row or self.last_sound_state(name)[0] else None

    def retract(self, number):
        """Columns that the version added stay, and those that it dropped come back last."""
        before, left = self.versions[number - 1:number + 1]
        columns = self.head.columns + tuple(
            column for column in before.columns if column not in left.columns + self.head.columns)
        self.retracted.add(number)
        rows = dict(self.head.rows)
        self.replaced_keys = {version: {name[:2] for name in self.changed_by(version, columns)}
                              for version in range(1, self.newest + 1) if self.keep}
        held_back = [(earlier, name) for earlier in sorted(self.retracted) if earlier < number
                     for name in self.changed_by(earlier)
                     if name[2] and name not in rows and name not in self.versions[earlier].rows]
        for version, name in [(number, name) for name in self.changed_by(number)] + held_back:
            rows[name] = self.retracted_row(version, name, set(columns))
            if rows[name] is None:
                del rows[name]

        logged = self.commit(Version(columns, self.head.required, rows))
        if logged["version"]:
            self.retractions.add(logged["version"])
        return logged
