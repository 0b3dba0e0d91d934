"""The failures that `--json` prints, as exceptions."""

import json
from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """`kind` is the "error" of `--json`, and `problems` its list of what is wrong where."""

    def __init__(self, message: str, kind: str = "system",
                 problems: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.kind = kind
        self.problems = list(problems)


class Refused(Error, ValueError):
    """The rows or the options are wrong, or do not fit the dataset. Nothing was changed."""


class Clash(Refused):
    """An insert would replace a stored value."""


class VersionConflict(Refused):
    """The newest version is not `if_version`. Read it, and try again."""


class Accident(Refused):
    """The change is probably a mistake. `force=True` confirms it."""


class NotFound(Error, LookupError):
    """There is no such store, dataset, version, column or selection."""


CLASSES: dict[str, type[Error]] = {
    "refused": Refused, "no_rows": Refused, "usage": Refused, "clash": Clash,
    "accident": Accident, "version_conflict": VersionConflict, "not_found": NotFound,
}


def parse(text: str) -> Error:
    failure = json.loads(text)
    kind = failure["error"]
    return CLASSES.get(kind, Error)(failure["message"], kind, failure["problems"])


def refuse_column(name: str, reason: str) -> Refused:
    return Refused(f'column "{name}" {reason}', "refused", [{"column": name, "message": reason}])
