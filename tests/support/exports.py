"""Makes up a table, and saves it in one of the many ways in which real programs would."""

import csv
import gzip
import io
import json
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from xml.sax.saxutils import escape

NUMBER = re.compile(r"-?\d+(\.\d+)?")
STEPS = {"quarter hour": timedelta(minutes=15), "hour": timedelta(hours=1), "day": timedelta(1)}
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%Y", "%d-%b-%Y",
         "%b %d, %Y", "%Y%m%d", "%d-%m-%Y"]
COARSE_DATES = {"month": ["%Y-%m", "%b %Y", "%YM%m", "%Y-%m-%d"], "year": ["%Y"]}
CLOCKS = ["%H:%M", "%H:%M:%S", "%-I:%M %p"]
SERIES = {"station": ["North", "South", "New York"], "sensor_id": ["1001", "1002", "2050"],
          "Kreis": ["Köln", "Ulm", "Kiel"]}


@dataclass
class Export:
    name: str
    content: bytes
    rows: list  # as rows_of() gives them
    names: list  # of the value columns, or None if the file has none

    def __str__(self):
        return f"{self.name}:\n{self.content[:900].decode(errors='replace')}"


def rows_of(data_csv):
    """The names of data.csv after the time, and its rows with their numbers as such."""
    names, *rows = csv.reader(io.StringIO(data_csv))

    def value(cell):
        return Decimal(cell).normalize() if NUMBER.fullmatch(cell) else cell

    return names[1:], sorted(([row[0], *map(value, row[1:])] for row in rows), key=str)


class Writer:
    """Every choice is made once, so a file keeps to its own habits."""

    def __init__(self, random, awkward):
        self.random = random
        self.awkward = awkward
        self.step = self.pick(*STEPS, "day", "month", "year")
        self.clocked = self.step in ("quarter hour", "hour")
        self.container = self.pick("csv", "csv", "csv", "txt", "gz", "zip", "xlsx", "json")
        self.separator = self.pick(",", ",", ";", "\t", "|", " ")
        self.typed = self.container in ("xlsx", "json")
        self.spaced = self.separator == " " and not self.typed
        self.shape = "long" if self.container == "json" else self.pick("long", "long", "pivot")
        plain = [date for date in DATES if " " not in date or not self.spaced]
        self.date = self.pick(*COARSE_DATES.get(self.step, plain))
        if self.spaced and " " in self.date:
            self.date = "%Y-%m"
        self.clock = self.pick(*CLOCKS)
        self.comma = not self.typed and self.chance(0.4)
        self.grouped = not self.typed and self.chance(0.3)
        money = "{} €" if self.comma else "${}"
        self.affix = "{}" if self.typed or self.spaced else self.pick(*["{}"] * 6, money, "{} kWh")
        self.minus = "-" if self.typed else self.pick("-", "-", "-", "−")
        self.missing = self.pick("NA", "NaN", "-", "null", *[] if self.spaced else ["", ""])
        self.titles = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def make_times(self):
        day = self.random.randint(1, 6 if self.awkward else 28)
        start = datetime(self.random.randint(1995, 2024), self.random.randint(1, 12), day)
        count = self.random.randint(3, 6 if self.awkward else 30)
        if self.step == "year":
            return [datetime(start.year - i, 1, 1) for i in reversed(range(count))]
        if self.step == "month":
            return [datetime(start.year - 3 + i // 12, i % 12 + 1, 1) for i in range(count)]
        return [start + i * STEPS[self.step] for i in range(count)]

    def make_number(self, decimals):
        return Decimal(self.random.randint(-10**3, 10**self.pick(3, 5, 7))).scaleb(-decimals)

    def spell(self, number):
        if number is None:
            return self.missing
        text = f"{number:,f}" if self.grouped else f"{number:f}"
        if self.comma:
            text = text.translate(str.maketrans(".,", ",."))
        return self.affix.format(text.replace("-", self.minus))

    def time_cells(self):
        """The names of the time's columns, a function for their cells, and the zone's suffix."""
        if not self.clocked:
            name = "Year" if self.step == "year" else self.pick("Date", "Datum", "period")
            return [name], lambda time: [time.strftime(self.date)], ""
        both = f"{self.date} {self.clock}"
        return self.pick(
            (["Timestamp"], lambda time: [time.strftime(both)], ""),
            (["Date", "Time"], lambda time: [time.strftime(self.date), f"{time:%H:%M}"], ""),
            (["Year", "Month", "Day", "Hour", "Minute"],
             lambda time: [str(part) for part in time.timetuple()[:5]], ""),
            (["time"], lambda time: [f"{time:%Y-%m-%dT%H:%M:%S}Z"], "Z"),
            (["time"], lambda time: [f"{time + timedelta(hours=2):%Y-%m-%dT%H:%M}+02:00"], "Z"),
            (["Time (UTC)"], lambda time: [time.strftime(both)], "Z"),
            (["ts"], lambda time: [str((time - datetime(1970, 1, 1)) // timedelta(seconds=1))],
             "Z"))

    def long_lines(self, table, key, names):
        time_names, cells_of, suffix = self.time_cells()
        header = [time_names + key + names]
        if len(names) == 4 and not key and len(time_names) == 1 and not self.spaced \
                and self.container != "json":
            header = self.pick([["", "a", "", "b", ""], [*time_names, "x", "y", "x", "y"]],
                               [[*time_names, "a", "a", "b", "b"], ["", "x", "y", "x", "y"]])
            names[:] = ["a x", "a y", "b x", "b y"]
        body = [cells_of(time) + label + [*map(self.spell, row)] for time, label, row in table]
        if self.chance(0.3):
            body.reverse()
        if self.container == "json" or len(header) > 1:
            return header + body, suffix
        if self.awkward and not key and len(time_names) == 1 and not suffix \
                and self.date not in ("%Y", "%Y%m%d") and self.chance(0.3):
            names.clear()
            return body, suffix
        if not self.spaced and self.chance(0.2):
            return [["", *header[0]], *([str(i), *row] for i, row in enumerate(body))], suffix
        if not self.spaced and self.chance(0.2):
            header.append([""] * len(time_names + key) + ["[kW]"] * len(names))
        if not key and self.chance(0.3):
            totals = [sum(filter(None, column), Decimal(0))
                      for column in zip(*(row for _, _, row in table))]
            body.append(["Total", *["" for _ in time_names[1:]], *map(self.spell, totals)])
        return header + body, suffix

    def pivot_lines(self, table, key):
        """Times of day go beside their date. Only whole lines can be written."""
        lines = {}
        for time, label, (number,) in table:
            front = (*label, time.strftime(self.date)) if self.clocked else tuple(label)
            name = f"{time:%H:%M}" if self.clocked else time.strftime(self.date)
            lines.setdefault(front, {})[name] = self.spell(number)
        header = key + ["Date"] * self.clocked + list(next(iter(lines.values())))
        return [header] + [[*front, *cells.values()] for front, cells in lines.items()]

    def text(self, lines):
        end = self.pick("\n", "\r\n")
        if self.spaced:
            widths = [max(map(len, column)) for column in zip(*lines)]
            justify = self.pick(str.rjust, str.ljust)
            body = "".join("  ".join(map(justify, line, widths)) + end for line in lines)
        else:
            if self.awkward and self.shape == "long" and self.chance(0.5):
                lines = [line[:-1] if i > 1 and not line[-1] else line
                         for i, line in enumerate(lines)]
            out = io.StringIO()
            csv.writer(out, delimiter=self.separator, lineterminator=end,
                       quoting=self.pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)).writerows(lines)
            body = out.getvalue()
        notes = self.pick("", "", f"{end}Source: the office{end}")
        return (self.pick("", "\ufeff") + "".join(title + end for title in self.titles)
                + body + notes).encode()

    def save(self, lines):
        if self.container == "json":
            objects = [json.dumps(dict(zip(lines[0], line))) for line in lines[1:]]
            return "x.json", self.pick("\n".join(objects), f"[{','.join(objects)}]").encode()
        if self.container == "xlsx":
            return "x.xlsx", workbook([[title] for title in self.titles] + lines)
        text = self.text(lines)
        if self.container == "gz":
            return "x.csv.gz", gzip.compress(text, 0)
        if self.container == "zip":
            return "x.zip", zipped({"x.csv": text})
        return f"x.{self.container}", text

    def export(self):
        times = self.make_times()
        if self.shape == "pivot" and self.clocked:
            times = [time + timedelta(days) for days in (0, 1) for time in times[:24]]
        keyed = self.chance(0.4) or (self.shape == "pivot" and not self.clocked)
        key = [self.pick(*SERIES)] if keyed else []
        labels = [[label] for label in SERIES[key[0]][:self.pick(2, 3)]] if key else [[]]
        names = ["value"] if self.shape == "pivot" else ["load", "temp", "rain", "wind"][
            :self.random.randint(1, 4)]
        if self.container != "json":
            self.titles = self.pick([], [], ["A report", ""], ["# made by us", "# unit: kW"])
            if self.chance(0.15):
                self.titles, self.missing = ["Missing value: -9999", ""], "-9999"
        decimals = [self.pick(0, 1, 2, 3) for _ in names]
        table = [(time, label, [None if i > 1 and self.chance(0.1) else self.make_number(places)
                                for places in decimals])
                 for label in labels for i, time in enumerate(times)]
        if self.shape == "pivot":
            lines, suffix = self.pivot_lines(table, key), ""
        else:
            lines, suffix = self.long_lines(table, key, names)
        form = "%Y-%m-%d %H:%M:%S" + suffix if self.clocked else "%Y-%m-%d"
        right = "\n" + "".join(
            ",".join([time.strftime(form), *label, *("" if n is None else f"{n:f}" for n in row)])
            + "\n" for time, label, row in table)
        return Export(*self.save(lines), rows_of("time" + right)[1], key + names if names else None)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(lines):
    def cell(text):
        if NUMBER.fullmatch(text):
            return f"<c><v>{text}</v></c>"
        return f'<c t="inlineStr"><is><t>{escape(text)}</t></is></c>' if text else "<c/>"

    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def link(kind, target):
        return (f'<Relationships><Relationship Id="r" Type="{links}/{kind}" Target="{target}"/>'
                "</Relationships>")

    rows = "".join(f"<row>{''.join(map(cell, line))}</row>" for line in lines)
    return zipped({
        "xl/sheet.xml": f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>",
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link("worksheet", "sheet.xml"),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}"><sheets>'
                           '<sheet name="a" r:id="r"/></sheets></workbook>'})


def make_export(random, awkward=False):
    """An awkward one is short and sloppy, so that it is often refused."""
    return Writer(random, awkward).export()
