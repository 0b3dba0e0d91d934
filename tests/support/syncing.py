"""Helpers for the tests of sync."""

import json
import sqlite3
from contextlib import closing

import pytest
from conftest import Store


@pytest.fixture
def stores(seriesfs, tmp_path):
    """stores("a") is a store that the first import or sync creates."""
    return lambda name: Store(seriesfs, tmp_path / name)


@pytest.fixture
def share(tmp_path):
    """An empty remote in a directory."""
    return tmp_path / "remote"


@pytest.fixture(params=["directory", "s3"])
def remote(request, tmp_path):
    """An empty remote of each kind."""
    if request.param == "directory":
        return tmp_path / "remote"
    return request.getfixturevalue("minio").url(request.getfixturevalue("prefix"))


def sync(store, remote, *arguments, status=0):
    return json.loads(store.run("sync", remote, "--json", *arguments, status=status).stdout)


def ask(store, sql, *values):
    with closing(sqlite3.connect(store.path / "store.db")) as database, database:
        return database.execute(sql, values).fetchall()


def datasets(store):
    return [name for name, in ask(store, "SELECT name FROM datasets ORDER BY name")]


def history(store, dataset):
    """By number, the hash of each version that is kept."""
    return dict(ask(store, "SELECT number, hash FROM versions JOIN datasets ON dataset = id"
                           " WHERE name = ?", dataset))


def tags(store, dataset):
    return dict(ask(store, "SELECT tags.name, version FROM tags JOIN datasets ON dataset = id"
                           " WHERE datasets.name = ?", dataset))


def contents(store):
    """All that users can read of every dataset, by path."""
    paths = [f"{dataset}/{name}" for dataset in datasets(store) for name in (
        "dataset.ini", "log.csv", *(f"tags/{tag}/info.json" for tag in tags(store, dataset)),
        *(f"versions/{number}/data.csv" for number in history(store, dataset)))]
    return {path: store.read_bytes(path) for path in paths}


def latest(store, dataset="demand"):
    return store.read(f"{dataset}/latest/data.csv")
