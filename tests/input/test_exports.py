"""Random exports of known tables are read right or refused, and a refusal's advice works.

$SERIESFS_SEEDS=N runs N rounds.
"""

import itertools
import json
import os
from random import Random

import pytest

from exports import make_export, rows_of

SEEDS = range(int(os.environ.get("SERIESFS_SEEDS", 1)))
FILES = 100
STEPS_MAX = 3


class Importer:
    def __init__(self, store):
        self.store = store
        self.datasets = (f"d{number}" for number in itertools.count())

    def attempt(self, export, settings):
        """Whether it was read right, or else None and the settings that the refusal advises."""
        path, dataset = self.store.path.parent / export.name, next(self.datasets)
        path.write_bytes(export.content)
        options = [f"--set={key}={value}" for key, value in settings.items()]
        done = self.store.run("import", dataset, path, "--json", *options, status=None)
        self.message = done.stdout
        if done.returncode:
            assert done.returncode == 1, export
            problems = json.loads(done.stdout).get("problems") or [{}]
            return None, problems[0].get("settings", [])
        self.message += (text := self.store.read(f"{dataset}/latest/data.csv"))[:400]
        names, rows = rows_of(text)
        return rows == export.rows and export.names in (None, names), []

    def follow(self, export, settings, choices):
        """Whether one of the alternatives leads to the right table."""
        for choice in choices:
            right, further = self.attempt(export, settings | choice)
            if right or (len(settings) < STEPS_MAX and self.follow(
                    export, settings | choice, [more for more in further if more != choice])):
                return True
        return False


@pytest.mark.parametrize("seed", SEEDS)
def test_an_export_is_read_right_or_refused(store, seed):
    importer, read = Importer(store), 0
    for number in range(FILES):
        export = make_export(Random(f"{seed} {number}"))
        right, _ = importer.attempt(export, {})
        assert right is not False, f"{number}: {export}\n{importer.message}"
        read += bool(right)
    assert read >= 0.8 * FILES


@pytest.mark.parametrize("seed", SEEDS)
def test_following_the_advice_gives_the_table(store, seed):
    importer, refused = Importer(store), 0
    for number in range(FILES):
        export = make_export(Random(f"{seed} {number}"), awkward=True)
        right, choices = importer.attempt(export, {})
        refused += right is None
        assert right or importer.follow(export, {}, choices), (
            f"{number}: {export}\n{importer.message}")
    assert refused >= 0.1 * FILES
