"""Fixtures for database servers of the tests' own, each started once, and for faults on the way."""

import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from benchmark.servers import DATABASE, MariaDB, PostgreSQL

ODBC_DRIVERS = {"FreeTDS": "libtdsodbc.so", "postgresql": "psqlodbcw.so", "mariadb": "libmaodbc.so"}


def start(kind):
    if not kind.is_installed():
        pytest.skip(f"{kind.program} is not installed; scripts/deps --tools installs it")
    with kind() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_server():
    yield from start(PostgreSQL)


@pytest.fixture(scope="session")
def mariadb_server():
    yield from start(MariaDB)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home and current directory, so that no sources or passwords of the user's count."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CONFIG_HOME", "SERIESFS_SOURCES", "PGPASSWORD", "PGPASSFILE", "PGSERVICE",
                 "MYSQL_PWD", "MYSQL_HOME", "MARIADB_HOME", "SQLCMDPASSWORD"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def odbc(home, monkeypatch):
    """odbc(name) makes one of ODBC_DRIVERS the only driver there is."""
    def register(name):
        found = list(Path("/usr/lib").glob(f"*/odbc/{ODBC_DRIVERS[name]}"))
        if not found:
            pytest.skip(f"{ODBC_DRIVERS[name]} is not installed; scripts/deps --tools installs it")
        (home / "odbcinst.ini").write_text(f"[{name}]\nDriver = {found[0]}\n")
        monkeypatch.setenv("ODBCSYSINI", str(home))
        # MariaDB's driver 3.1 leaks a kilobyte of its own for each connection.
        (home / "leaks").write_text("leak:libmaodbc.so\n")
        monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={home}/leaks:print_suppressions=0")
    return register


class Database:
    """An emptied database, as one of the drivers reaches it. Its SQL quotes names with "."""

    def __init__(self, server, through_odbc):
        self.server, self.through_odbc = server, through_odbc
        self.is_postgresql = isinstance(server, PostgreSQL)
        self.sql = server.sql
        self.plain, self.zoned = (("timestamp", "timestamptz") if self.is_postgresql
                                  else ("datetime", "timestamp"))
        self.schema = "public" if self.is_postgresql else DATABASE
        self.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public" if self.is_postgresql else
                 f"DROP DATABASE {DATABASE}; CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4")

    def url(self, **changes):
        url = self.server.url(**changes)
        if not self.through_odbc:
            return url
        # MariaDB's driver takes several statements at once only with this flag.
        option = "" if self.is_postgresql else "&OPTION=67108864&CHARSET=utf8mb4"
        return f"sqlserver://{url.split('://')[1]}?driver={self.server.scheme}{option}"

    def rows(self, query):
        return [line.split("\t") for line in self.sql(query).splitlines()]

    @contextmanager
    def session(self):
        """Gives a function that runs SQL on one connection, and returns the first line."""
        client = [word for word in self.server.client("SQL")
                  if word not in ("--command", "--execute") and not word.endswith("SQL")]
        with subprocess.Popen(client + ([] if self.is_postgresql else ["--unbuffered"]), text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            def ask(sql):
                print(sql, file=process.stdin, flush=True)
                return process.stdout.readline().strip()
            yield ask

    def tables(self):
        return sorted(self.sql("SELECT table_name FROM information_schema.tables "
                               f"WHERE table_schema = '{self.schema}'").splitlines())

    def types(self, table):
        return self.sql("SELECT data_type FROM information_schema.columns WHERE table_schema = "
                        f"'{self.schema}' AND table_name = '{table}' ORDER BY ordinal_position"
                        ).splitlines()

    def fill(self, table, rows):
        numbers = (f"generate_series(1, {rows}) seq" if self.is_postgresql else f"seq_1_to_{rows}")
        step = "seq * interval '1 s'" if self.is_postgresql else "interval seq second"
        self.sql(f"CREATE TABLE {table} AS SELECT timestamp '2024-01-01 00:00:00' + {step} AS t, "
                 f"seq AS v FROM {numbers}")


def open_database(request, name):
    # Should a driver ever fall back on its default socket, that is not the host's.
    home = request.getfixturevalue("home")
    (home / ".my.cnf").write_text(f"[client]\nsocket = {home}/no-socket\n")
    server = request.getfixturevalue(f"{name.removeprefix('odbc-')}_server")
    if name.startswith("odbc-"):
        request.getfixturevalue("odbc")(server.scheme)
    return Database(server, name.startswith("odbc-"))


@pytest.fixture(params=["postgresql", "mariadb"])
def db(request):
    """Each server, through its own library."""
    return open_database(request, request.param)


@pytest.fixture(params=["postgresql", "mariadb", "odbc-postgresql", "odbc-mariadb"])
def any_db(request):
    """Each server, through its own library and through ODBC."""
    return open_database(request, request.param)


@pytest.fixture
def postgresql(request):
    return open_database(request, "postgresql")


@pytest.fixture
def mariadb(request):
    return open_database(request, "mariadb")


@contextmanager
def listening(serve):
    """Gives a loopback port, and calls serve(connection) on a thread for each that comes."""
    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def failing_link(server, after_bytes):
    """A port that leads to the server, and hangs up once that much has gone either way."""
    def pump(source, sink):
        left = after_bytes
        with suppress(OSError):
            while left and (data := source.recv(min(left, 65536))):
                sink.sendall(data)
                left -= len(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve(client):
        with client, socket.create_connection(("127.0.0.1", server.port)) as upstream:
            back = threading.Thread(target=pump, args=[upstream, client], daemon=True)
            back.start()
            pump(client, upstream)
            back.join()

    return listening(serve)
