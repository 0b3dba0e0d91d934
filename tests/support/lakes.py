"""A Delta table in a folder that tests export to, read, and write as another engine."""

import json

import pytest


class Lake:
    """The Delta table that a test exports to."""

    def __init__(self, store, path):
        self.store = store
        self.path = path

    def run(self, *arguments, dataset="d", **options):
        return self.store.run("export", dataset, "--to", f"delta:{self.path}", *arguments,
                              **options)

    def export(self, *arguments, **options):
        return json.loads(self.run("--json", *arguments, **options).stdout)

    def refusal(self, *arguments, **options):
        """The message of an export that must fail and leave every file as it was."""
        before = self.contents()
        message = self.run(*arguments, status=1, **options).stderr
        assert self.contents() == before
        return message

    def contents(self):
        return {file: file.read_bytes() for file in self.path.rglob("*") if file.is_file()}

    def commit(self, version):
        return self.path / "_delta_log" / f"{version:020}.json"

    def actions(self, version, kind):
        lines = map(json.loads, self.commit(version).read_text().splitlines())
        return [line[kind] for line in lines if kind in line]

    def types(self, version):
        (metadata,) = self.actions(version, "metaData")
        return {field["name"]: field["type"]
                for field in json.loads(metadata["schemaString"])["fields"]}

    def open(self, version=None):
        return pytest.importorskip("deltalake").DeltaTable(self.path, version=version)

    def read(self, version=None, only=None, **options):
        """The columns by name, or `only` that one, in the order of the first."""
        table = self.open(version).to_pyarrow_table(**options)
        table = table.sort_by(table.column_names[0])
        return table[only].to_pylist() if only else table.to_pydict()

    def write(self, columns, **options):
        """Writes as another engine."""
        table = pytest.importorskip("pyarrow").table(columns)
        pytest.importorskip("deltalake").write_deltalake(self.path, table, **options)
