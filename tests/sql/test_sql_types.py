"""Whatever a column's type, the server gives back what was stored, or the export is refused."""

import csv
import io
import os
import random
import re
from decimal import Decimal, InvalidOperation

SEED = int(os.environ.get("SERIESFS_SEED", 1))
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
NUMBERS = ["0", "1", "2", "24", "-0.1", "0.12345", "1.5", "300", "2024", "16777217", "0.100000001",
           "9007199254740993", "1e-50", "1e40", "inf", ""]
TEXTS = ["a", "A", "ab ", "abc   ", "ж😀", "x" * 70, "007", "2", "now", '{"b": 1,  "a": 2}', "b,a",
         "12:00:00.75", "12:00", "23:59:60", UUID, UUID.upper(), "it's", "10.0.0.1/8", ""]
TIMES = ["2024-01-02", "2024-01-02 03:04:05", "2024-01-02 03:04:05.75", "1969-12-31 23:59:59",
         "2024-01-02 03:04:05.123456789", "2024-01-02 03:04:05Z", "1970-01-01 00:00:00Z",
         "2040-01-01 00:00:00Z", ""]
SETTINGS = {"number": NUMBERS, "text": TEXTS, "timestamp": TIMES}

# For each type: the kind of value that suits it, one that it must take, and ones that tempt it.
SHARED = {
    "smallint": ("number", "300", "1.5"), "bigint": ("number", "9007199254740993", "1e40"),
    "decimal(8,2)": ("number", "1.5", "0.12345"), "float4": ("number", "-0.1", "0.100000001"),
    "float8": ("number", "0.12345", "9007199254740993"), "text": ("text", "ж😀"),
    "varchar(3)": ("text", "ab ", "abc   "), "char(3)": ("text", "007", "a", "ab "),
    "date": ("timestamp", "2024-01-02"), "uuid": ("text", UUID, UUID.upper()),
    "time(0)": ("text", "12:00:00", "12:00:00.75", "12:00"), "time(2)": ("text", "12:00:00.75"),
    "json": ("text", '{"b": 1,  "a": 2}'),
}
POSTGRESQL = {
    "money": ("number", None, "0.12345"), "name": ("text", None, "x" * 70),
    "jsonb": ("text", None, '{"b": 1,  "a": 2}'), "interval": ("text", None, "2"),
    '"char"': ("text", None, "ab "), "bytea": ("text", None, "a"), "oid": ("number", None, "-1"),
    "numeric(3,-1)": ("number", "300", "24"), "numeric": ("number", "1e-50"),
    "cents": ("number", "1.5", "0.12345"), "mood": ("text", "a", "A"),
    "numeric(3,1)[]": ("text", None, "{1.25}"), "boolean": ("text", "true", "ye"),
    "timestamp(0)": ("timestamp", TIMES[1], TIMES[2]), "timestamptz": ("timestamp", TIMES[5]),
}
MARIADB = {
    "bit(8)": ("number", None, "1"), "enum('10','20','a','it''s')": ("text", "it's", "2", "A"),
    "set('a','b')": ("text", None, "b,a"), "year": ("number", "2024", "24", "0"),
    "timestamp NOT NULL": ("timestamp", TIMES[5], "", TIMES[6]),
    "int AUTO_INCREMENT KEY": ("number", "0", ""), "tinyint unsigned": ("number", "24", "-1"),
    "double(20,17)": ("number", None, "-0.1"), "binary(3)": ("text", None, "a"),
    "tinytext": ("text", "a", "ж" * 127 + "   "), "int AS (5)": ("number", None, "1"),
    "varchar(9) CHARACTER SET latin1": ("text", "é", "ж😀"), "datetime": ("timestamp", *TIMES[1:3]),
}


def meaning(text, as_text):
    """Numbers and times may be spelled otherwise, but text must come back letter for letter."""
    if as_text:
        return text
    try:
        return Decimal(text)
    except InvalidOperation:
        text = re.sub(r"(Z|\+00)$", "", text)
        return re.sub(r"\.?0*$", "", text) if "." in text else text.removesuffix(" 00:00:00")


def test_a_value_arrives_exactly_or_is_refused(store, db):
    print("seed", SEED)
    chance = random.Random(SEED)
    if db.is_postgresql:
        db.sql("CREATE DOMAIN cents AS numeric(8,2); CREATE TYPE mood AS ENUM ('a', 'b')")
    types = SHARED | (POSTGRESQL if db.is_postgresql else MARIADB)
    cases = []
    for name, (kind, held, *tempting) in types.items():
        other = chance.choice(list(SETTINGS))
        cases += [(name, kind, value, value is held) for value in [held, *tempting]
                  if value is not None]
        cases += [(name, drawn, chance.choice(SETTINGS[drawn]), False) for drawn in (kind, other)]
    db.sql("".join(f"CREATE TABLE c{i} (t date, v {case[0]});" for i, case in enumerate(cases)))

    datasets, accepted = {}, []
    for i, (name, kind, value, must_fit) in enumerate(cases):
        if (kind, value) not in datasets:
            dataset = datasets[kind, value] = f"d{len(datasets)}"
            content = io.StringIO()
            csv.writer(content, quoting=csv.QUOTE_ALL).writerows([["t", "v"], [TIMES[0], value]])
            store.put(dataset, content.getvalue(), "--set=time=t", f"--set={kind}=v", "--force")
        done = store.run("export", datasets[kind, value], "--to", db.url(), f"--table=c{i}",
                         "--method", chance.choice(["append", "overwrite"]), status=None)
        assert done.returncode == 0 or (done.returncode == 1 and not must_fit), (name, done.stderr)
        if done.returncode == 0:
            accepted.append(i)

    # concat() has PostgreSQL print a value as it would for a client.
    rows = db.rows(" UNION ALL ".join(
        f"SELECT {i}, CAST(concat(v) AS {'text' if db.is_postgresql else 'char'}) FROM c{i}"
        for i in range(len(cases))))
    assert sorted(int(i) for i, _ in rows) == accepted
    for i, found in rows:
        name, kind, value, _ = cases[int(i)]
        found = {"NULL": "", "t": "true", "f": "false"}.get(found, found)
        if name == "boolean":
            value = {"0": "false", "1": "true"}.get(value, value)
        as_text = kind == "text" == types[name][0] and not name.startswith("time")
        assert meaning(found, as_text) == meaning(value, as_text), (name, kind, value)
