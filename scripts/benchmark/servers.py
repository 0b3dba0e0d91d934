"""Throwaway PostgreSQL and MariaDB servers, for the benchmark and the tests.

Each lives in a temporary folder, listens on a free loopback port, and reads no settings of the
host. This module needs only the standard library.
"""

import glob
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

USER = "analyst"
PASSWORD = "s3cr3t p@ss:w/rd"
DATABASE = "postgres"  # the one that initdb makes, and so also in MariaDB
PATIENCE_SECONDS = 60


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def find_program(name: str) -> str | None:
    folders = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    return shutil.which(name, path=os.pathsep.join([*folders, "/usr/sbin", os.environ["PATH"]]))


class Server:
    """As a context manager, it is running, and has an empty DATABASE that USER may change."""

    scheme: str
    program: str
    stop_signal: int

    def __init__(self, durable: bool = False) -> None:
        self.durable = durable
        self.port = free_port()
        self.process: subprocess.Popen[bytes] | None = None

    @classmethod
    def is_installed(cls) -> bool:
        return find_program(cls.program) is not None

    def url(self, password: str | None = PASSWORD, port: int | None = None) -> str:
        login = USER if password is None else f"{USER}:{quote(password, safe='')}"
        return f"{self.scheme}://{login}@127.0.0.1:{port or self.port}/{DATABASE}"

    def client(self, sql: str) -> list[str]:
        """The command that runs SQL in the server's own client, and prints bare rows with tabs."""
        raise NotImplementedError

    def set_up(self) -> list[str]:
        """Makes the server's files, and returns its arguments."""
        raise NotImplementedError

    def sql(self, sql: str) -> str:
        done = subprocess.run(self.client(sql), capture_output=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return done.stdout.decode()

    def spawn(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        """Neither server runs as root."""
        account: dict[str, Any] = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen([find_program(program) or program, *arguments], cwd=self.folder,
                                    env={"PATH": "/usr/sbin:/usr/bin:/bin"}, stdout=log, stderr=log,
                                    stdin=subprocess.DEVNULL, **account)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while subprocess.run(self.client("SELECT 1"), capture_output=True).returncode:
            if not self.process or self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.05)

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix=f"seriesfs-{self.scheme}-"))
        try:
            self.process = self.spawn(self.program, *self.set_up())
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
        shutil.rmtree(self.folder)


class PostgreSQL(Server):
    scheme = "postgresql"
    program = "postgres"
    stop_signal = signal.SIGQUIT

    def set_up(self) -> list[str]:
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        self.spawn("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", f"--username={USER}",
                   "--pwfile=password", "--auth-host=scram-sha-256", "--auth-local=trust",
                   "data").wait()
        return ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", str(self.folder),
                *([] if self.durable else ["-F"])]

    def client(self, sql: str) -> list[str]:
        return [find_program("psql") or "psql", "--no-psqlrc", "--quiet", "--no-align",
                "--tuples-only", "--field-separator=\t", "--pset=null=NULL", "--command", sql,
                f"host={self.folder} port={self.port} user={USER} dbname={DATABASE} "
                "client_encoding=UTF8 options='-cTimeZone=UTC -cDateStyle=ISO'"]


class MariaDB(Server):
    scheme = "mariadb"
    program = "mariadbd"
    stop_signal = signal.SIGKILL

    def set_up(self) -> list[str]:
        options = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        if not self.durable:
            options += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        self.spawn("mariadb-install-db", *options, "--skip-test-db", "--skip-name-resolve",
                   "--auth-root-authentication-method=socket").wait()
        (self.folder / "init.sql").write_text(
            f"CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO {USER} IDENTIFIED BY '{PASSWORD}';\n")
        (self.folder / "init.sql").chmod(0o644)
        return [*options, f"--init-file={self.folder}/init.sql", f"--socket={self.folder}/socket",
                "--bind-address=127.0.0.1", f"--port={self.port}", "--skip-name-resolve"]

    def client(self, sql: str) -> list[str]:
        return ["mariadb", "--no-defaults", f"--socket={self.folder}/socket", f"--user={USER}",
                f"--password={PASSWORD}", "--default-character-set=utf8mb4", "--batch", "--raw",
                "--quick", "--skip-column-names", "--local-infile", DATABASE, "--execute",
                f"SET time_zone = '+00:00', sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'; {sql}"]
