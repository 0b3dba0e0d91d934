"""What is shown of an address, and that asking for TLS never gives plain text."""

from urllib.parse import quote

import pytest
from sql_servers import start
from benchmark.servers import PASSWORD, MariaDB, PostgreSQL, free_port


def with_tls(kind, *options):
    class WithTls(kind):
        def set_up(self):
            self.spawn("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key",
                       "-out", "cert", "-subj", "/CN=127.0.0.1",
                       "-addext", "subjectAltName=IP:127.0.0.1").wait()
            return [*super().set_up(), *(option.format(self.folder) for option in options)]
    return WithTls


@pytest.fixture(scope="module")
def tls_postgresql():
    yield from start(with_tls(PostgreSQL, "--ssl=on", "--ssl_cert_file={}/cert",
                              "--ssl_key_file={}/key"))


@pytest.fixture(scope="module")
def tls_mariadb():
    yield from start(with_tls(MariaDB, "--ssl-cert={}/cert", "--ssl-key={}/key"))


def ask(store, url, expression, **options):
    return store.run("pull", "d", "--from", url, "--preview", "--query",
                     f"SELECT date '2024-01-01' AS t, ({expression}) AS v", **options)


@pytest.mark.parametrize("options, lines", [
    ("?ssl_ca={}", ""),
    ("?ssl_ca={}", "ssl-verify-server-cert=0\nssl-ca=/elsewhere"),
    ("?ssl=verify", "ssl-verify-server-cert=0\nssl-enforce=0\nssl-ca={}"),
    ("", "ssl-ca={}"),
])
def test_mariadb_gives_tls_or_a_refusal(store, mariadb, tls_mariadb, home, options, lines):
    cert = tls_mariadb.folder / "cert"
    with open(home / ".my.cnf", "a") as file:
        print(lines.format(cert), file=file)
    cipher = ("SELECT variable_value FROM information_schema.session_status "
              "WHERE variable_name = 'Ssl_version'")
    assert "TLS" in ask(store, tls_mariadb.url() + options.format(cert), cipher).stdout
    assert "SSL" in ask(store, mariadb.url() + options.format(cert), "1", status=1).stderr


@pytest.mark.parametrize("line, status", [
    ("ssl", 1), ("ssl-verify-server-cert", 1), ("ssl-mode = REQUIRED", 1), ("ssl-enforce=1", 1),
    ("ssl=0", 0), ("[mysqldump]\nssl", 0)])
def test_switches_in_my_cnf_count(store, mariadb, home, line, status):
    with open(home / ".my.cnf", "a") as file:
        print(line, file=file)
    assert ("SSL" in ask(store, mariadb.url(), "1", status=status).stderr) == bool(status)


@pytest.mark.parametrize("way", ["!include {}/my.cnf", "!includedir {}", "MYSQL_HOME"])
def test_switches_in_other_option_files_count(store, mariadb, home, monkeypatch, way):
    folder = home / "options"
    folder.mkdir()
    (folder / "my.cnf").write_text("[client]\nssl-verify-server-cert\n")
    if way == "MYSQL_HOME":
        monkeypatch.setenv(way, str(folder))
    else:
        with open(home / ".my.cnf", "a") as file:
            print(way.format(folder), file=file)
    assert "SSL" in ask(store, mariadb.url(), "1", status=1).stderr


@pytest.mark.parametrize("options, variable", [
    ("?sslrootcert={}", None), ("?sslmode=allow&sslrootcert={}", None), ("?ssl=true", None),
    ("?ssl_min_protocol_version=TLSv1.2", None), ("?service=ours", None), ("", "PGSSLROOTCERT")])
def test_postgresql_gives_tls_or_a_refusal(store, postgresql, tls_postgresql, home, monkeypatch,
                                           options, variable):
    cert = tls_postgresql.folder / "cert"
    (home / "services").write_text(f"[ours]\nsslrootcert={cert}\n")
    monkeypatch.setenv("PGSERVICEFILE", str(home / "services"))
    if variable:
        monkeypatch.setenv(variable, str(cert))
    version = "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    assert "TLS" in ask(store, tls_postgresql.url() + options.format(cert), version).stdout
    assert "SSL" in ask(store, postgresql.url() + options.format(cert), "1", status=1).stderr


@pytest.mark.parametrize("source", [
    "sqlserver://127.0.0.1:{};user=sa;password=s3cr3t",
    "sqlserver://127.0.0.1,{};pwd=s3cr3t",
    "sqlserver://127.0.0.1:{};user=sa;password=x@s3cr3t", "mysql://127.0.0.1:{}/db&password=s3cr3t",
    "sqlserver://127.0.0.1:{}/db?KeyStoreSecret=s3cr3t", "Server=127.0.0.1,{};Key=s3cr3t",
    "sqlserver://127.0.0.1:{}/db?app=x;PWD=s3cr3t", "mysql://127.0.0.1:{}/db?user=me;pwd=s3cr3t",
    "postgresql://127.0.0.1:{}/db?oauth_client_secret=s3cr3t",
    "postgresql://127.0.0.1:{}/db?password=x&s3cr3t=1",
    "postgresql://127.0.0.1:{}/db?sslmode=require;password=s3cr3t",
    "postgresql://127.0.0.1:{}/db?options=-c%20app.key%3Ds3cr3t",
])
def test_only_harmless_parts_are_shown(store, odbc, source):
    odbc("FreeTDS")
    store.put("d", "t,v\n2024-01-01,1\n")
    said = store.run("export", "d", "--to", source.format(free_port()), status=1).stderr
    assert "s3cr3t" not in said + store.read("d/log.csv")


def test_a_pull_is_never_repeated_without_one_of_its_options(store, postgresql, monkeypatch):
    postgresql.fill("d", 1)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    store.run("pull", "d", "--from", postgresql.url() + "?options=-csearch_path%3Dpublic")
    store.run("pull", "d")
    assert "hidden" in ask(store, postgresql.url() + "?options=-capp.key%3Dhidden",
                           "current_setting('app.key')").stdout
    store.run("pull", "d", "--from", postgresql.url() + "?options=-capp.key%3Dhidden")
    assert "sources.ini" in store.run("pull", "d", status=1).stderr
    assert "hidden" not in store.read("d/log.csv")


def test_libpq_takes_a_list_of_hosts(store, postgresql):
    port, folder = postgresql.server.port, quote(str(postgresql.server.folder), safe="")
    url = postgresql.url().replace(f":{port}/", f":{port},{folder}/")
    assert ask(store, url, "1").stdout == "t,v\n2024-01-01,1\n"
