"""A million rows of sensors to and from each server, against the server's own client.

Also a mirror of 100 changed rows, in a large table against a small one.
"""

import json
import os
import random
from pathlib import Path

from benchmark import answers, shapes
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.servers import MariaDB, PostgreSQL, Server
from benchmark.timing import sample, time_command

JOBS = ["export", "pull", "mirror"]
ROWS = 1_000_000
MIRRORED_ROWS = (30_000, 3_000_000)
CHANGED_ROWS = 100


def commands(server: Server, file: Path) -> tuple[str, str]:
    """The client's quickest ways to fill the table `copied`, and to print `exported`."""
    if isinstance(server, PostgreSQL):
        return f"\\copy copied from '{file}' csv header", "\\copy exported to stdout csv header"
    return (f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE copied COLUMNS TERMINATED BY ',' "
            "IGNORE 1 LINES", "SELECT * FROM exported")


def measure_server(run: Run, server: Server, shape: shapes.Shape) -> None:
    load, dump = commands(server, shape.path)
    like = "(LIKE exported)" if isinstance(server, PostgreSQL) else "LIKE exported"

    def clear(table: str) -> None:
        server.sql(f"DROP TABLE IF EXISTS {table}")
        os.sync()

    def export(_: int) -> Figure:
        clear("exported")
        return store.command("export", "data", "--to", server.url(), "--table", "exported")

    def client_load(_: int) -> Figure:
        clear("copied")
        server.sql(f"CREATE TABLE copied {like}")
        return Figure(time_command(server.client(load)).samples)

    def pull(number: int) -> Figure:
        return store.command("pull", f"pulled{number}", "--from", server.url(),
                             "--table", "exported")

    def client_dump(_: int) -> Figure:
        with open(store.folder / "dump", "wb") as output:
            return Figure(time_command(server.client(dump), output).samples)

    with run.store() as store:
        store.command("import", "data", shape.path)
        export(0)
        for job, ours, theirs in (("export", export, client_load), ("pull", pull, client_dump)):
            if not run.wants(job):
                continue
            figures = {"seriesfs": sample(run.repeat, ours), "client": sample(run.repeat, theirs)}
            if job == "pull":
                answers.check(shape, store.cat("pulled0/latest/data.csv"),
                              answers.read(shape, shape.path))
            run.record(Row("SQL servers", f"{job}, {type(server).__name__}", figures,
                           Target("within", 1.5)))


def time_mirrors(run: Run, server: Server, rows: int) -> dict[str, Figure]:
    """For changes to the last rows, and to rows all over the table."""
    shape = shapes.with_rows("sensors", rows)
    with open(shape.path) as file:
        time_name, column, *_ = next(file).split(",")
        times = [line.partition(",")[0] for line in file]
    table, chance = f"mirrored{rows}", random.Random(1)

    def export() -> Figure:
        with open(store.folder / "result", "wb") as output:
            return store.command("export", "data", "--to", server.url(), "--table", table,
                                 "--method", "mirror", "--json", output=output)

    def mirror(changed: list[str]) -> Figure:
        value = chance.randrange(10 ** 6, 10 ** 7)
        change = store.folder / "change.csv"
        change.write_text(f"{time_name},{column}\n" + "".join(f"{t},{value}\n" for t in changed))
        store.command("import", "data", change, "--mode", "merge", "--force")
        os.sync()
        figure = export()
        result = json.loads((store.folder / "result").read_text())
        found = server.sql(f'SELECT count(*), count(CASE WHEN "{column}" = {value} THEN 1 END) '
                           f"FROM {table}").split()
        if result["sent"] != len(changed) or found != [str(rows), str(len(changed))]:
            figure.problem = f"{result['notes']}; the table has {' and '.join(found)} rows"
        return figure

    with run.store() as store:
        store.command("import", "data", shape.path)
        export()
        return {"recent": sample(run.quick_repeat, lambda _: mirror(times[-CHANGED_ROWS:])),
                "scattered": sample(run.quick_repeat,
                                    lambda _: mirror(chance.sample(times, CHANGED_ROWS)))}


def measure_mirror(run: Run, server: Server) -> None:
    small, large = (max(round(rows * run.scale), 10 * CHANGED_ROWS) for rows in MIRRORED_ROWS)
    figures = {f"{rows:,} rows": time_mirrors(run, server, rows) for rows in (small, large)}
    for place in ("recent", "scattered"):
        run.record(Row("Mirrors", f"{CHANGED_ROWS} {place} rows, {type(server).__name__}",
                       {size: each[place] for size, each in figures.items()},
                       Target("within", 1.5), subject=f"{large:,} rows"))


def measure(run: Run) -> None:
    for kind in (PostgreSQL, MariaDB):
        with kind(durable=True) as server:
            if run.wants("export", "pull"):
                measure_server(run, server, shapes.with_rows("sensors", round(ROWS * run.scale)))
            if run.wants("mirror"):
                measure_mirror(run, server)
