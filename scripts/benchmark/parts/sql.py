"""A million rows of sensors to and from each server, against the server's own client."""

import os
from pathlib import Path

from benchmark import answers, shapes
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.servers import MariaDB, PostgreSQL, Server
from benchmark.timing import sample, time_command

JOBS = ["export", "pull"]
ROWS = 1_000_000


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


def measure(run: Run) -> None:
    shape = shapes.with_rows("sensors", round(ROWS * run.scale))
    for kind in (PostgreSQL, MariaDB):
        with kind(durable=True) as server:
            measure_server(run, server, shape)
