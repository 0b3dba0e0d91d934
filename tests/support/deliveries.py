"""Sends files to the dataset "d" by either route, so one test covers the mount and `import`."""

import itertools
import json
from urllib.parse import unquote

import pytest
from conftest import Folder


def options_of(folder):
    """What `import` is told in place of a folder below updates/."""
    options, names = [], iter(filter(None, folder.split("/")))
    for name in names:
        if name == "where":
            options.append(f"--where={next(names)}={unquote(next(names))}")
        elif name == "columns":
            options.append(f"--columns={next(names)}")
        elif name[0].isalpha():
            options += [f"--mode={name}"] * (name != "all")
        else:
            options.append(f"--interval={name}")
    return options


class Route:
    def __init__(self, store):
        self.store = store
        self.serial = itertools.count()

    def attempt(self, content, folder, name):
        data = content.encode() if isinstance(content, str) else content
        return self.deliver(data, folder, name or f"{next(self.serial)}.csv")

    def send(self, content, folder="", name=None):
        """Returns the line of the log."""
        logged, refusal = self.attempt(content, folder, name)
        assert not refusal
        return logged

    def refusal(self, content, folder="", name=None):
        logged, refusal = self.attempt(content, folder, name)
        assert refusal, logged
        return refusal

    def latest(self):
        return self.store.read("d/latest/data.csv")


class ByImport(Route):
    def __init__(self, store, directory):
        super().__init__(store)
        self.directory, self.settings = directory, []

    def configure(self, *settings):
        self.settings += [f"--set={setting}" for setting in settings]

    def deliver(self, data, folder, name):
        (self.directory / name).write_bytes(data)
        done = self.store.run("import", "d", self.directory / name, "--json", *options_of(folder),
                              *self.settings, status=None)
        logged = json.loads(done.stdout)
        return logged, logged["message"] if done.returncode else None


class ByMount(Route):
    def __init__(self, store, mount):
        super().__init__(store)
        self.folder = Folder(mount, "d")

    def configure(self, *settings):
        self.folder.settings.write_text(self.folder.settings.read_text() + "\n".join(settings))

    def deliver(self, data, folder, name):
        try:
            (self.folder.updates / folder / name).write_bytes(data)
        except OSError:
            return self.folder.log()[-1], self.folder.reason(name)
        logged = self.folder.log()[-1]
        return {**logged, "notes": logged["message"]}, None


@pytest.fixture(name="route", params=["import", "mount"])
def fixture_route(request, store, tmp_path):
    if request.param == "import":
        return ByImport(store, tmp_path)
    return ByMount(store, request.getfixturevalue("mount"))
