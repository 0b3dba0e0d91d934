"""Imports a file as a dataset's next version, and gives back its data.csv or its refusal."""


def drop(store, content, name, settings, status):
    path = store.path.parent / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    mode = settings.pop("mode", "update")
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    return store.run("import", "d", path, "--mode", mode, *options, status=status)


def read(store, content, name="x.csv", **settings):
    drop(store, content, name, settings, 0)
    return store.read("d/latest/data.csv")


def refusal(store, content, name="x.csv", **settings):
    return drop(store, content, name, settings, 1).stderr


def column(text, index):
    """The cells below the header, of a data.csv without quotes."""
    return [line.split(",")[index] for line in text.splitlines()[1:]]
